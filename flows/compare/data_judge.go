package compare

import (
	"cmp"
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/internal/align"
	"github.com/madcap/madcap/flows/internal/spill"
	"github.com/madcap/madcap/pcaps"
)

// markResends ties together the sends of each data packet in one capture.
func (r *recording) markResends(store *spill.Store) {
	// No queue pair waits for longer. With no MAD to show that a capture copies packets, a copy is told by its haste.
	const copyTime, longestTimeout = time.Millisecond, time.Minute
	sends, repeats := spill.NewSorter(store), spill.NewSorter(store)
	for i, d := range r.data.All() {
		sends.Add(spill.Row{int64(d.path)<<32 | int64(kindOf(d))<<24 | int64(d.qpn), int64(d.psn)<<32 | int64(i), int64(d.at)})
	}
	before := spill.Row{none}
	for row := range sends.Drain() {
		same, pause := row[0] == before[0] && row[1]>>32 == before[1]>>32, time.Duration(row[2]-before[2])
		if same && pause < longestTimeout && (pause > copyTime || r.MADs > 0) {
			repeats.Add(spill.Row{int64(int32(before[1])), int64(int32(row[1]))})
		}
		before = row
	}
	// In the order of the capture, each packet lies near the one before.
	for row := range repeats.Drain() {
		if first := r.data.Edit(int(row[0])); first.opcode.IsRC() {
			first.resent = true
			r.data.Edit(int(row[1])).repeat = true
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
	lacks := map[path]bool{} // has each path that the other capture has shown
	for _, d := range r.data.All() {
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
func (c *Comparison) mergeData() {
	byTime := spill.NewSorter(c.store)
	for side, r := range c.recordings {
		for i := range r.data.Len() {
			d := r.data.Edit(i)
			d.at += c.covered[side].from
			r.lastData = d.at
			switch {
			case d.twin == unmatched:
				d.fate = Undecided
			case Side(side) == A:
				c.joinData(d, c.recordings[B].data.Get(int(d.twin)))
			default:
				continue
			}
			byTime.Add(spill.Row{int64(d.at), int64(side), int64(i)})
		}
	}
	c.data = spill.NewArray[datum](c.store)
	for row := range byTime.Drain() {
		c.data.Append(c.recordings[row[1]].data.Get(int(row[2])))
	}
	c.recordings[A].data.Free()
	c.recordings[B].data.Free()
	// Past the limit, the two captures hold much the same packets.
	if past := max(c.Captures[A].Data, c.Captures[B].Data) - maxData; past > 0 {
		c.DataFates[Outside] = past
	}
}

func (c *Comparison) joinData(a *datum, b datum) {
	a.resent, a.repeat = a.resent || b.resent, a.repeat || b.repeat
	c.way(a.path).sharedData++
	frames := [2]pcaps.FrameNumber{a.frame, b.frame}
	c.noteShared(frames)
	c.noteICRCs(a.path, [2]icrc{a.icrc, b.icrc}, frames, a.at)
}

// noteShared widens the stretch of each capture in which the other is known to have run.
func (c *Comparison) noteShared(frames [2]pcaps.FrameNumber) {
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
func (c *Comparison) judgeData() {
	for i := range c.data.Len() {
		switch d := c.data.Edit(i); {
		case d.fate == Shared:
		case !c.pair(d.path).seenByBoth() && c.way(d.path).sharedData+c.way(d.path.reverse()).sharedData == 0:
			d.fate = Elsewhere
		case !c.covers(d, c.recordings[d.side.Other()]):
			d.fate = Outside
		case d.resent:
			c.vote(d.path, d.side)
		}
	}
	c.elect()
	counts := c.findMissedData()
	defer counts.Free()
	for i, d := range c.data.All() {
		if w := c.way(d.path); d.fate == Undecided && w.placed && (d.resent || d.repeat) {
			n := counts.Get(int(d.path))
			blind := w.shared+w.sharedData == 0 && (n.settled > n.absent || c.Captures[d.side.Other()].Missed > 0)
			missed := n.missed + c.Captures[d.side.Other()].Missed
			if !blind && align.BeyondChance(n.absent, n.resent, missed, n.held+c.Shared) {
				c.data.Edit(i).fate = Lost
			}
		}
	}
}

// covers reports whether the other capture was running, and being compared, when a packet passed.
func (c *Comparison) covers(d *datum, other *recording) bool {
	span, shared := c.covered[d.side.Other()], c.sharedFrames[d.side]
	if other.Data > maxData && d.at > other.lastData-c.margin() {
		return false
	}
	return (d.frame > shared.first || d.at > span.from+c.margin()) && (d.frame < shared.last || d.at < span.to-c.margin())
}

// findMissedData marks the packets that arrived though one capture lacks them, and counts each direction.
func (c *Comparison) findMissedData() (byPath *spill.Array[dataCount]) {
	counts := spill.NewArray[dataCount](c.store)
	// A reliable connection moves on only once all before has arrived, so this goes from the end.
	movedOn := map[stream]bool{}
	for i := c.data.Len() - 1; i >= 0; i-- {
		d := c.data.Edit(i)
		n, w, s := counts.Edit(int(d.path)), c.way(d.path), stream{d.path, d.qpn}
		needed := d.opcode.IsRC() && kindOf(d) != acknowledgement
		switch {
		case d.fate == Outside || d.fate == Elsewhere:
		case d.fate == Undecided && w.placed && d.side != w.sender:
			d.fate = Missed
			counts.Edit(int(d.path.reverse())).missed++ // the capture that leaks is the receiver's of the other direction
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
