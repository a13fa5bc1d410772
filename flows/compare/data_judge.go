package compare

import (
	"cmp"
	"slices"
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/internal/align"
	"github.com/madcap/madcap/pcaps"
)

// markResends ties together the sends of each data packet in one capture.
func (r *recording) markResends() {
	order := make([]int32, len(r.data))
	for i := range order {
		order[i] = int32(i)
	}
	compare := func(i, j int32) int {
		a, b := &r.data[i], &r.data[j]
		if a.psn != b.psn {
			return cmp.Compare(a.psn, b.psn)
		}
		return cmp.Or(a.path.number-b.path.number, cmp.Compare(a.qpn, b.qpn), cmp.Compare(kindOf(a), kindOf(b)))
	}
	slices.SortFunc(order, func(i, j int32) int { return cmp.Or(compare(i, j), cmp.Compare(i, j)) })
	for n := 1; n < len(order); n++ {
		// No queue pair waits for longer. With no MAD to show that a capture copies packets, a copy is told by its haste.
		const copyTime, longestTimeout = time.Millisecond, time.Minute
		first, again := &r.data[order[n-1]], &r.data[order[n]]
		if pause := again.at - first.at; first.opcode.IsRC() && compare(order[n-1], order[n]) == 0 && pause < longestTimeout && (pause > copyTime || r.MADs > 0) {
			first.resent, again.repeat = true, true
		}
	}
}

// kind tells apart the packets that may have one PSN on one queue pair.
type kind uint8

const (
	request kind = iota
	readData
	acknowledgement
)

func kindOf(d *datum) kind {
	switch {
	case d.opcode == decode.OpAcknowledge:
		return acknowledgement
	case d.opcode.IsResponse():
		return readData
	}
	return request
}

// hasUnsharedData reports whether the other capture lacks a request that was sent only once, and holds
// others of that direction from before and after.
func (r *recording) hasUnsharedData() bool {
	lacks := map[*path]bool{} // has each path that the other capture has shown
	for i := range r.data {
		d := &r.data[i]
		switch lacked, shown := lacks[d.path]; {
		case d.twin != unmatched && lacked:
			return true
		case d.twin != unmatched:
			lacks[d.path] = false
		case shown && d.opcode.IsRC() && kindOf(d) == request && !d.resent && !d.repeat:
			lacks[d.path] = true
		}
	}
	return false
}

// mergeData lists each data packet once, in the order of time.
func (c *comparison) mergeData(recordings [2]*recording) {
	for side, r := range recordings {
		for i := range r.data {
			d := &r.data[i]
			d.at += c.covered[side].from
			switch {
			case d.twin == unmatched:
				d.fate = Undecided
			case Side(side) == A:
				c.joinData(d, &recordings[B].data[d.twin])
			default:
				continue
			}
			c.data = append(c.data, d)
		}
	}
	// Past the limit, the two captures hold much the same packets.
	if past := max(recordings[A].Data, recordings[B].Data) - maxData; past > 0 {
		c.Data.Fates[Outside] = past
	}
	slices.SortStableFunc(c.data, func(a, b *datum) int { return cmp.Compare(a.at, b.at) })
}

func (c *comparison) joinData(a, b *datum) {
	a.resent, a.repeat = a.resent || b.resent, a.repeat || b.repeat
	a.path.sharedData++
	frames := [2]pcaps.FrameNumber{a.frame, b.frame}
	c.noteShared(frames)
	a.path.noteICRCs([2]icrc{a.icrc, b.icrc}, frames, a.at)
}

// noteShared widens the stretch of each capture in which the other is known to have run.
func (c *comparison) noteShared(frames [2]pcaps.FrameNumber) {
	for side, frame := range frames {
		s := &c.sharedFrames[side]
		s.first, s.last = min(frame, cmp.Or(s.first, frame)), max(frame, s.last)
	}
}

// dataCount sums up one direction. The first four are as align.BeyondChance takes them.
type dataCount struct {
	absent, resent, missed, held int
	// settled counts the packets that the receiver's capture lacks though nobody sent them again.
	settled int
}

// judgeData gives each data packet that only one capture holds its fate. Only its sender's doing can
// prove it lost: captures drop bulk data without a word.
func (c *comparison) judgeData(recordings [2]*recording) {
	for _, d := range c.data {
		switch {
		case d.fate == Shared:
		case !d.path.seenByBoth() && d.path.sharedData+d.path.reverse.sharedData == 0:
			d.fate = Elsewhere
		case !c.covers(d, recordings[d.side.Other()]):
			d.fate = Outside
		case d.resent:
			d.path.vote(d.side)
		}
	}
	for _, p := range c.paths.all {
		p.elect()
	}
	counts := c.findMissedData()
	for _, d := range c.data {
		if n := counts[d.path]; d.fate == Undecided && d.path.Placed && (d.resent || d.repeat) {
			blind := d.path.shared+d.path.sharedData == 0 && (n.settled > n.absent || c.Captures[d.side.Other()].Missed > 0)
			missed := n.missed + c.Captures[d.side.Other()].Missed
			if !blind && align.BeyondChance(n.absent, n.resent, missed, n.held+c.Shared) {
				d.fate = Lost
			}
		}
	}
}

// covers reports whether the other capture was running, and being compared, when a packet passed.
func (c *comparison) covers(d *datum, other *recording) bool {
	span, shared := c.covered[d.side.Other()], c.sharedFrames[d.side]
	if other.Data > len(other.data) && d.at > other.data[len(other.data)-1].at-c.margin() {
		return false
	}
	return (d.frame > shared.first || d.at > span.from+c.margin()) && (d.frame < shared.last || d.at < span.to-c.margin())
}

// findMissedData marks the packets that arrived though one capture lacks them, and counts each direction.
func (c *comparison) findMissedData() map[*path]*dataCount {
	type stream struct {
		path *path
		qpn  decode.QPN
	}
	counts := map[*path]*dataCount{}
	// A reliable connection moves on only once all before has arrived, so this goes from the end.
	movedOn := map[stream]bool{}
	for _, d := range slices.Backward(c.data) {
		if counts[d.path] == nil {
			counts[d.path], counts[d.path.reverse] = new(dataCount), new(dataCount)
		}
		n, s := counts[d.path], stream{d.path, d.qpn}
		needed := d.opcode.IsRC() && kindOf(d) != acknowledgement
		switch {
		case d.fate == Outside || d.fate == Elsewhere:
		case d.fate == Undecided && d.path.Placed && d.side != d.path.Sender:
			d.fate = Missed
			counts[d.path.reverse].missed++ // the capture that leaks is the receiver's of the other direction
		case d.fate == Undecided && needed && !d.resent && movedOn[s]:
			d.fate = Missed
			n.missed++
		case d.resent || d.repeat:
			n.resent++
			if d.fate == Undecided {
				n.absent++
			}
		case d.fate == Shared:
			n.held++
			movedOn[s] = movedOn[s] || needed
		default:
			n.settled++
		}
	}
	return counts
}
