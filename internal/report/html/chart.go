package html

import (
	"fmt"
	"slices"
	"strings"

	"github.com/madcap/madcap/internal/text"
)

// A chart is a drawing with a time axis. All of it from chartLeft on stretches to the width that there is,
// but its text keeps its size. Charts share their margins, so that one moment lies at one place.
const (
	chartLeft  px = 52
	chartRight    = pageWidth
	// longestLabel fits the narrowest chart.
	longestLabel px = 260
)

// plotWidths is the least that the style sheet gives the plot, on screens of three sizes. A label that
// has no room at one of them gets the class that hides it there.
var plotWidths = []struct {
	width px
	class string
}{{900, " no-room"}, {520, " needs-wide"}, {240, " needs-medium"}}

// chart is a drawing as the template takes it.
type chart struct {
	*drawing
	ViewBox string
	Paths   []shape
	Labels  []label
}

type label struct {
	shape
	// Left is in pixels in the margin, and else a percentage of the plot.
	Left string
}

func newChart(d *drawing, clock text.Clock) chart {
	c := chart{drawing: d, ViewBox: fmt.Sprintf("%v 0 %v %v", chartLeft, chartRight-chartLeft, d.Height)}
	for _, s := range d.Shapes {
		if s.Path != "" {
			s.Tip = clock.Fill(s.Tip)
			c.Paths = append(c.Paths, s)
			continue
		}
		if s.tick != nil && clock.Wall() {
			s.Text = clock.Start.Add(s.tick.at).In(clock.Zone).Format("15:04:05." + strings.Repeat("0", max(3, s.tick.decimals)))
		}
		l := label{s, (s.X - chartLeft).String()}
		if s.X >= chartLeft {
			l.Left = (100 * l.share()).String() + "%"
		}
		c.Labels = append(c.Labels, l)
	}
	shown := make([]*label, len(c.Labels))
	for i := range shown {
		shown[i] = &c.Labels[i]
	}
	for _, plot := range plotWidths {
		var kept []*label
		for _, l := range shown {
			if l.fits(plot.width, kept) {
				kept = append(kept, l)
			} else {
				l.Class += plot.class
			}
		}
		shown = kept
	}
	return c
}

func (l *label) share() px { return (l.X - chartLeft) / (chartRight - chartLeft) }

// extent returns where a label starts and ends on a plot of some width.
func (l *label) extent(plot px) (from, to px) {
	from, width := min(l.X-chartLeft, 0)+max(l.share(), 0)*plot, textWidth(l.Text)
	switch classes := strings.Fields(l.Class); {
	case slices.Contains(classes, "middle"):
		from -= width / 2
	case slices.Contains(classes, "end"):
		from -= width
	}
	return from, from + width
}

func (l *label) fits(plot px, others []*label) bool {
	const rightMargin = 28
	from, to := l.extent(plot)
	if to > plot+rightMargin || l.room != 0 && to-from > l.room*plot/(chartRight-chartLeft) {
		return false
	}
	return !slices.ContainsFunc(others, func(other *label) bool {
		otherFrom, otherTo := other.extent(plot)
		return other.Y == l.Y && from < otherTo+charWidth && otherFrom < to+charWidth
	})
}
