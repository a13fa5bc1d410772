package html

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/report"
	"github.com/madcap/madcap/internal/text"
)

// operationTable is one of the tables of a fabric in operation.
type operationTable struct {
	Title string
	flow.Table
}

func operationTables(r *renderer, subnet report.Subnet) (tables []operationTable) {
	const mostMembers = 40
	titles := map[report.Part]string{
		report.Counters: "Counters above zero", report.Partitions: "Partitions", report.Groups: "Multicast groups",
		report.Sweeps: "Sweeps", report.Requesters: "Who asks the SA",
	}
	for _, part := range report.OperationParts {
		if t := subnet.Operation(part, mostMembers, r.clock); len(t.Rows) > 0 {
			tables = append(tables, operationTable{titles[part], fitTable(r, *t)})
		}
	}
	return tables
}

// drawCounters gives the worst ports a lane each, with the counter that rose most. The ports come worst first.
func drawCounters(ports []flow.PortCounters, duration time.Duration) *drawing {
	const mostLanes, laneHeight, gap = 6, 64, 52
	d := &drawing{Width: pageWidth, Label: "Rising counters over time"}
	across := timeAxis{0, duration, chartLeft, chartRight}
	top, rising := px(38), 0
	for _, c := range ports {
		h, rose := risingMost(&c)
		if !rose {
			continue
		}
		if rising++; rising > mostLanes {
			continue
		}
		most := slices.MaxFunc(h.Samples, func(a, b flow.Sample) int { return cmp.Compare(a.Value, b.Value) }).Value
		up := newCountAxis(int64(min(most, 1<<60)), 2, top, top+laneHeight)
		up.draw(d, across.left, across.right)
		d.text("strong", chartLeft, top-25, shorten(c.Socket.String(), longestLabel))
		d.text("faint", chartLeft, top-10, shorten(h.Counter.String(), longestLabel))
		var curve, dots strings.Builder
		move := "M"
		for _, s := range append(h.Samples, flow.Sample{Mark: c.Last, Value: h.Last}) {
			x, y := across.x(s.At), up.y(int64(min(s.Value, 1<<60)))
			fmt.Fprintf(&curve, "%s%v %v", move, x, y)
			dots.WriteString(dot(x, y))
			move = "L"
		}
		tone := "note"
		if h.Faulty() {
			tone = "error"
		}
		d.path("curve "+tone, curve.String())
		d.last().Tip = fmt.Sprintf("%v rose by %d, %s", h.Counter, h.Rise, text.Rate(h.Rate()))
		d.path("curve readings "+tone, dots.String())
		top += laneHeight + gap
	}
	if rising == 0 {
		return nil
	}
	across.draw(d, 38, top-gap)
	d.Height, d.Caption = top-gap+24, "Each dot is a reading. Red shows a bad link."
	if rising > mostLanes {
		d.Caption += fmt.Sprintf(" The worst %d of %d ports are drawn.", mostLanes, rising)
	}
	return d
}

func risingMost(c *flow.PortCounters) (worst flow.CounterHistory, rose bool) {
	for _, h := range c.Counters {
		if h.Rise > h.Relinked && (!rose || h.Faulty() && !worst.Faulty() || h.Faulty() == worst.Faulty() && h.Rise > worst.Rise) {
			worst, rose = h, true
		}
	}
	return worst, rose
}

// drawSweeps gives each kind of sweep a lane, and marks the waits in it.
func drawSweeps(sweeps []flow.Sweep, duration time.Duration) *drawing {
	const laneHeight, barHeight, leastWidth, mostTips = 38, 14, 2, 200
	if len(sweeps) == 0 {
		return nil
	}
	var kinds []flow.SweepKind
	for _, kind := range []flow.SweepKind{flow.HeavySweep, flow.LightSweep, flow.Scan} {
		if slices.ContainsFunc(sweeps, func(s flow.Sweep) bool { return s.Kind == kind }) {
			kinds = append(kinds, kind)
		}
	}
	bottom := px(len(kinds))*laneHeight + 4
	d := &drawing{Width: pageWidth, Height: bottom + 24, Label: "Sweeps over time"}
	across := timeAxis{0, duration, chartLeft, chartRight}
	across.draw(d, 0, bottom)
	for i, kind := range kinds {
		d.text("", chartLeft, px(i)*laneHeight+14, string(kind))
	}
	// Sweeps that fall on one spot are drawn once.
	drawn := map[[3]int]bool{}
	var rest, waits strings.Builder
	for _, s := range sweeps {
		lane := slices.Index(kinds, s.Kind)
		bar := func(from, until time.Duration) string {
			x, width := across.x(from), max(leastWidth, across.x(until)-across.x(from))
			return box(x, px(lane)*laneHeight+20, width, barHeight)
		}
		spot := [3]int{lane, int(across.x(s.First.At)), int(across.x(s.Last.At))}
		switch {
		case drawn[spot]:
			continue
		case len(drawn) < mostTips:
			d.path("bars", bar(s.First.At, s.Last.At))
			d.last().Tip = strings.TrimSuffix(fmt.Sprintf("%s, %s; %s", report.FrameSpan(s.First.Frame, s.Last.Frame), text.Duration(s.Duration()), report.SweepTrigger(&s)), "; ")
		default:
			rest.WriteString(bar(s.First.At, s.Last.At))
		}
		drawn[spot] = true
		if len(s.Waits) > 0 {
			w := s.Waits[0]
			waits.WriteString(bar(w.First.At, w.First.At+w.For))
		}
	}
	d.path("bars", rest.String())
	d.Legend = append(d.Legend, legendEntry{"bars", "sweep"})
	d.series("bars resent", waits.String(), "its longest wait for a node")
	return d
}
