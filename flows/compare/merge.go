package compare

import (
	"cmp"
	"time"

	"github.com/madcap/madcap/flows/internal/align"
	"github.com/madcap/madcap/flows/internal/spill"
	"github.com/madcap/madcap/pcaps"
)

// merger puts the MADs of both captures into one order.
type merger struct {
	*Comparison
	// zero is the time of the first, on A's clock.
	zero time.Duration
}

// merge lists each MAD once, on A's clock.
func (c *Comparison) merge(skew time.Duration, steady bool) {
	a, b := c.recordings[A], c.recordings[B]
	c.covered[A].to = a.length
	c.moveToClockOfA(skew, steady)
	c.mads = spill.NewArray[mad](c.store)
	g := merger{Comparison: c}
	onlyB := b.nextUnmatched(0)
	emitOnlyB := func() {
		g.emit(b.alone(onlyB, B))
		onlyB = b.nextUnmatched(onlyB + 1)
	}
	for i, id := range a.identities.All() {
		var m mad
		if id.Twin == unmatched {
			m = a.alone(i, A)
		} else {
			m = c.join(i, id)
		}
		for onlyB != none && b.precedes(onlyB, &m) {
			emitOnlyB()
		}
		g.emit(m)
	}
	for onlyB != none {
		emitOnlyB()
	}
	for side, r := range c.recordings {
		r.sightings.Free()
		r.identities.Free()
		c.covered[side].from -= g.zero
		c.covered[side].to -= g.zero
	}
	c.Start = a.start.Add(g.zero)
	c.spans.Free()
	for _, damaged := range c.damaged {
		damaged[A].at -= g.zero
		damaged[B].at -= g.zero
	}
}

// moveToClockOfA corrects the times of the packets that only B holds. Without a steady skew it goes
// by the shared packet before each.
func (c *Comparison) moveToClockOfA(skew time.Duration, steady bool) {
	a, b := c.recordings[A], c.recordings[B]
	follow := func(s *align.Sighting) (atA time.Duration) {
		atA = a.identities.Get(s.Twin).At
		if !steady {
			skew = s.At - atA
		}
		return atA
	}
	for _, s := range b.identities.All() {
		if s.Twin != unmatched {
			follow(s)
			break
		}
	}
	c.covered[B].from = -skew
	earliest := -skew
	for i, s := range b.identities.All() {
		if s.Twin != unmatched {
			earliest = max(earliest, follow(s))
		} else {
			earliest = max(earliest, s.At-skew)
			b.identities.Edit(i).At = earliest
		}
	}
	c.covered[B].to = b.length - skew
}

func (r *recording) nextUnmatched(from int) int {
	for i := from; i < r.identities.Len(); i++ {
		if r.identities.Get(i).Twin == unmatched {
			return i
		}
	}
	return none
}

// precedes reports whether a sighting that only B holds comes before a packet of A.
func (r *recording) precedes(i int, m *mad) bool {
	at := r.identities.Get(i).At
	return at < m.at || at == m.at && r.sightings.Get(i).frame < m.frames[B]
}

func newMAD(s *sighting, id *align.Sighting) mad {
	return mad{
		content: s.content, at: id.At, path: path(id.Path), anonymous: id.Depth == align.HeaderOnly,
		first: none, previous: none, next: none, replacement: none,
	}
}

// alone returns a packet that only this capture holds.
func (r *recording) alone(i int, side Side) mad {
	s, id := r.sightings.Get(i), r.identities.Get(i)
	m := newMAD(&s, &id)
	m.frames[side], m.fate = s.frame, Undecided
	return m
}

// join makes one packet of a sighting in A and its twin, from the one that the snap length cut less.
func (c *Comparison) join(i int, id *align.Sighting) mad {
	a, b := c.recordings[A].sightings.Get(i), c.recordings[B].sightings.Get(id.Twin)
	fuller, fullerID := &a, id
	if twin := c.recordings[B].identities.Get(id.Twin); twin.Depth > id.Depth {
		fuller, fullerID = &b, &twin
	}
	m := newMAD(fuller, fullerID)
	m.at, m.frames = id.At, [2]pcaps.FrameNumber{a.frame, b.frame}
	w := c.way(m.path)
	w.shared++
	w.sent++
	w.largestMAD = max(w.largestMAD, fuller.size)
	c.noteICRCs(m.path, [2]icrc{a.icrc, b.icrc}, m.frames, m.at)
	c.noteShared(m.frames)
	for side, frame := range m.frames {
		c.noteOverlap(vantage{m.path, Side(side), [2]uint32{a.approach, b.approach}[side]})
		c.firstShared[side] = min(frame, cmp.Or(c.firstShared[side], frame))
		w.lastShared[side] = max(frame, w.lastShared[side])
	}
	return m
}

func (g *merger) emit(m mad) {
	if g.mads.Len() == 0 {
		g.zero = m.at
	}
	m.afterData = g.dataSinceLatestMAD(g.pair(m.path), m.at)
	m.at -= g.zero
	g.mads.Append(m)
}
