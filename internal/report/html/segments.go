package html

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/gopacket"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/text"
)

const (
	// mostPoints bounds each series of a transfer's chart.
	mostPoints = 512
	// The mostPauses longest pauses, of at least leastPause, may be cut out of its time axis.
	mostPauses = 6
	leastPause = 100 * time.Millisecond
)

// point is a segment number at a time.
type point struct {
	at      time.Duration
	segment int64
}

// points keeps an even sample of a series, and its last point.
type points struct {
	kept   []point
	latest point
	count  int
	// halvings is how often every other point was dropped.
	halvings int
}

func (p *points) add(next point) {
	if len(p.kept) == mostPoints {
		for i := range mostPoints / 2 {
			p.kept[i] = p.kept[2*i]
		}
		p.kept = p.kept[:mostPoints/2]
		p.halvings++
	}
	if p.count%(1<<p.halvings) == 0 {
		p.kept = append(p.kept, next)
	}
	p.latest = next
	p.count++
}

func (p *points) all() []point {
	if p.count == 0 {
		return nil
	}
	return slices.Compact(append(slices.Clip(p.kept), p.latest))
}

type interval struct{ from, until time.Duration }

func (i interval) length() time.Duration { return i.until - i.from }

// segments follows a transfer, in bounded memory, to chart it.
type segments struct {
	data, resent, acks, window points
	// offences holds the frames at which findings begin.
	offences points
	// lost is the segment that a finding takes for lost, and when it was due, once due is set.
	lost point
	due  bool
	// fate is what became of that segment if it was not lost, and sent the highest segment so far.
	fate    string
	sent    int64
	highest int64
	span    interval
	started bool
	// pauses is sorted by length, the longest first.
	pauses []interval
}

func (s *segments) add(step *flow.Step, m flow.Membership, offence bool) {
	var h decode.RMPP
	if h.DecodeFromBytes(step.Packet.MAD.LayerPayload(), gopacket.NilDecodeFeedback) != nil {
		return
	}
	if !s.started {
		s.started, s.span = true, interval{step.At, step.At}
		if h.Type == decode.RMPPData && h.First {
			s.window.add(point{step.At, 1})
		}
	}
	if pause := (interval{s.span.until, step.At}); pause.length() >= leastPause {
		s.pauses = append(s.pauses, pause)
		slices.SortStableFunc(s.pauses, func(a, b interval) int { return cmp.Compare(b.length(), a.length()) })
		s.pauses = s.pauses[:min(len(s.pauses), mostPauses)]
	}
	s.span.until = step.At

	at := point{step.At, int64(h.Segment)}
	switch {
	case h.Type == decode.RMPPData && m.Repeat:
		s.resent.add(at)
	case h.Type == decode.RMPPData:
		s.data.add(at)
	case h.Type == decode.RMPPAck && !m.Forward:
		s.acks.add(at)
		if granted := int64(h.LengthOrWindow); granted != s.window.latest.segment {
			s.window.add(point{step.At, granted})
		}
	default:
		return
	}
	if h.Type == decode.RMPPData {
		if offence && s.lost.segment == 0 && s.sent > 0 && at.segment > s.sent+1 {
			s.lost.segment, s.fate = s.sent+1, "skipped"
		}
		s.sent = max(s.sent, at.segment)
	}
	if h.Type == decode.RMPPData && !s.due && s.lost.segment != 0 && at.segment >= s.lost.segment {
		s.lost.at, s.due = step.At, true
	}
	if offence {
		s.offences.add(at)
	}
	s.highest = max(s.highest, at.segment)
}

// brokenAxis is a time axis with pauses cut out.
type brokenAxis []timeAxis

func (b brokenAxis) x(at time.Duration) px {
	return b[max(0, slices.IndexFunc(b, func(a timeAxis) bool { return at <= a.until }))].x(at)
}

// axis cuts out each pause that would leave the bursts around it too narrow to read.
func (s *segments) axis(left, right px) (axis brokenAxis) {
	const gap, leastWidth = 76, 16
	busy := s.span.length()
	var cuts []interval
	for i := range s.pauses {
		rest := busy
		for _, shorter := range s.pauses[i:] {
			rest -= shorter.length()
		}
		if s.pauses[i].length() > rest {
			cuts, busy = append(cuts, s.pauses[i]), busy-s.pauses[i].length()
		}
	}
	slices.SortFunc(cuts, func(a, b interval) int { return cmp.Compare(a.from, b.from) })
	spare := right - left - px(len(cuts))*(gap+leastWidth) - leastWidth
	from := s.span.from
	for _, cut := range append(cuts, interval{from: s.span.until}) {
		share := 1 / px(len(cuts)+1)
		if busy > 0 {
			share = px(cut.from-from) / px(busy)
		}
		axis = append(axis, timeAxis{from, cut.from, left, left + leastWidth + spare*share})
		from, left = cut.until, axis[len(axis)-1].right+gap
	}
	return axis
}

// draw charts segment number against time. A transfer of one DATA frame has no chart.
func (s *segments) draw() *drawing {
	const left, right, top, bottom = chartLeft, chartRight, 42, 266
	if s.data.count+s.resent.count < 2 {
		return nil
	}
	d := &drawing{Width: pageWidth, Height: bottom + 24, Label: "Segment number against time, with the window"}
	across, up := s.axis(left+20, right-20), newCountAxis(s.highest+1, 6, top, bottom)
	d.text("", left, 12, "segment")
	if s.acks.count > 0 {
		s.drawWindow(d, across, up, right)
	}
	up.draw(d, left, right)
	for i, stretch := range across {
		stretch.draw(d, top, bottom)
		if i > 0 {
			const inset = 8
			before := across[i-1]
			d.path("pause warning", box(before.right+inset, top, stretch.left-before.right-2*inset, bottom-top))
			d.text("middle warning", (before.right+stretch.left)/2, top-8, text.Duration(stretch.from-before.until))
		}
	}
	dots := func(series *points) string {
		var path strings.Builder
		for _, p := range series.all() {
			path.WriteString(dot(across.x(p.at), up.y(p.segment)))
		}
		return path.String()
	}
	size := "dots"
	if s.highest < 100 {
		size = "dots large"
	}
	if x, y := across.x(s.lost.at), up.y(s.lost.segment); s.due {
		d.series("dots halo", dot(x, y), fmt.Sprintf("segment %d, %s", s.lost.segment, cmp.Or(s.fate, "likely lost")))
		d.text("error strong", x+5*charWidth, y+4, fmt.Sprint(s.lost.segment, " ", cmp.Or(s.fate, "lost")))
	} else {
		d.series("dots halo", dots(&s.offences), "a finding begins")
	}
	d.series(size+" acks", dots(&s.acks), "ACK")
	d.series(size, dots(&s.data), "DATA")
	d.series(size+" resent", dots(&s.resent), "DATA sent again")
	if len(across) > 1 {
		d.Legend = append(d.Legend, legendEntry{"pause warning", "pause, not to scale"})
	}
	if halvings := max(s.data.halvings, s.resent.halvings, s.acks.halvings); halvings > 0 {
		d.Caption = fmt.Sprintf("The longest series shows 1 frame in %d.", 1<<halvings)
	}
	return d
}

// drawWindow shades what the receiver allows. A window above the chart has no edge.
func (s *segments) drawWindow(d *drawing, across brokenAxis, up countAxis, right px) {
	var area, edge strings.Builder
	steps := s.window.all()
	for i, p := range steps {
		from, until, y := across.x(p.at), right, up.y(p.segment)
		if i+1 < len(steps) {
			until = across.x(steps[i+1].at)
		}
		if i == 0 {
			fmt.Fprintf(&area, "M%v %v", from, up.bottom)
		} else {
			edge.WriteString(line(from, up.y(steps[i-1].segment), from, y))
		}
		fmt.Fprintf(&area, "V%vH%v", y, until)
		if p.segment <= up.most {
			edge.WriteString(line(from, y, until, y))
		}
	}
	if len(steps) > 0 {
		d.series("window", fmt.Sprintf("%sV%v", &area, up.bottom), "window: what the receiver allows")
		d.path("edge", edge.String())
	}
}
