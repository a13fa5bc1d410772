package html

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/report/fields"
)

// traffic counts MADs over time.
type traffic struct {
	step time.Duration
	// all includes repeats.
	all, repeats []int64
}

func newTraffic(duration time.Duration) *traffic {
	const mostBars = 200
	step := max(time.Microsecond, roundStep(duration, mostBars))
	bars := duration/step + 1
	return &traffic{step, make([]int64, bars), make([]int64, bars)}
}

func (t *traffic) add(step *flow.Step) {
	if step.Packet.Content != decode.ContentMAD || step.Copy {
		return
	}
	bar := min(int(step.At/t.step), len(t.all)-1)
	t.all[bar]++
	if fields.IsRepeat(step) {
		t.repeats[bar]++
	}
}

func (t *traffic) axis() timeAxis {
	lastBar := t.step * time.Duration(len(t.all)-1)
	return timeAxis{0, lastBar + min(t.step, math.MaxInt64-lastBar), chartLeft, chartRight}
}

// draw gives the MAD rate, and below it a lane for each rule with a mark at each offence.
func (t *traffic) draw(findings []*finding) *drawing {
	const top, bottom, laneHeight = 26, 126, 34
	most := slices.Max(t.all)
	lanes := lanesOf(findings)
	if most == 0 && len(lanes) == 0 {
		return nil
	}
	end := bottom + px(len(lanes))*laneHeight + 6
	d := &drawing{Width: pageWidth, Height: end + 24, Label: "MAD rate and findings over time"}
	across, up := t.axis(), newCountAxis(most, 3, top, bottom)
	across.draw(d, top, end)
	up.draw(d, chartLeft, chartRight)
	heading := "MADs per " + roundDuration(t.step)
	if peak := float64(most) / t.step.Seconds(); peak >= 1 {
		heading += fmt.Sprintf(", peak %.0f/s", peak)
	}
	d.text("", chartLeft, top-12, heading)
	d.series("bars", t.bars(t.all, up), "MADs")
	d.series("bars resent", t.bars(t.repeats, up), "of which sent again")

	for i, lane := range lanes {
		y := bottom + px(i)*laneHeight + 30
		d.text("rule "+lane[0].Severity.String(), chartLeft, y-11, lane[0].Rule)
		d.last().Link = lane[0].Anchor()
		for _, f := range lane {
			marks := line(across.x(slices.Min(f.offences)), y, across.x(slices.Max(f.offences)), y)
			for _, at := range f.offences {
				marks += line(across.x(at), y-5, across.x(at), y+5)
			}
			d.path("offences "+f.Severity.String(), marks)
			d.last().Tip, d.last().Link = f.Title, f.Anchor()
		}
	}
	if len(lanes) > 0 {
		d.Caption = fmt.Sprintf("A finding is marked at its frames, up to the first %d.", flow.MaxFrames)
	}
	return d
}

func (t *traffic) bars(counts []int64, up countAxis) string {
	const leastHeight = 2.5 // a lone retry stays visible beside a sweep
	var path strings.Builder
	width := (chartRight - chartLeft) / px(len(counts))
	for i, n := range counts {
		if n > 0 {
			height := max(leastHeight, up.bottom-up.y(n))
			path.WriteString(box(chartLeft+px(i)*width, up.bottom-height, width-0.5, height))
		}
	}
	return path.String()
}

// lanesOf groups by rule the findings that have a place in time.
func lanesOf(findings []*finding) (lanes [][]*finding) {
	for _, f := range findings {
		if len(f.offences) == 0 {
			continue
		}
		if i := slices.IndexFunc(lanes, func(lane []*finding) bool { return lane[0].Rule == f.Rule }); i >= 0 {
			lanes[i] = append(lanes[i], f)
		} else {
			lanes = append(lanes, []*finding{f})
		}
	}
	return lanes
}
