package compare

import (
	"cmp"
	"slices"
	"time"

	"github.com/madcap/madcap/flows/internal/align"
)

// merge puts the packets of both captures into one order, on A's clock.
func (c *comparison) merge(skew time.Duration, steady bool) {
	a, b := c.recordings[A], c.recordings[B]
	c.covered[A].to = a.length
	onlyB := c.moveToClockOfA(skew, steady)
	c.Packets = make([]Packet, 0, len(a.sightings)+len(onlyB))
	c.evidence = make([]evidence, 0, cap(c.Packets))
	for i := range a.sightings {
		s := &a.sightings[i]
		if s.twin != unmatched {
			s = c.join(s, &b.sightings[s.twin])
		}
		for len(onlyB) > 0 && (onlyB[0].At < s.At || onlyB[0].At == s.At && onlyB[0].Frames[B] < s.Frames[B]) {
			c.emit(onlyB[0])
			onlyB = onlyB[1:]
		}
		c.emit(s)
	}
	for _, s := range onlyB {
		c.emit(s)
	}
	c.recordings = [2]*recording{}

	var zero time.Duration
	if len(c.Packets) > 0 {
		zero = c.Packets[0].At
	}
	for i := range c.Packets {
		c.Packets[i].At -= zero
	}
	for side := range c.covered {
		c.covered[side].from -= zero
		c.covered[side].to -= zero
	}
	for _, p := range c.paths.all {
		p.damaged[A].at -= zero
		p.damaged[B].at -= zero
	}
}

// moveToClockOfA corrects the times of the packets that only B holds, and returns them. Without a
// steady skew it goes by the shared packet before each.
func (c *comparison) moveToClockOfA(skew time.Duration, steady bool) (onlyB []*sighting) {
	a, b := c.recordings[A], c.recordings[B]
	follow := func(s *sighting) {
		if !steady {
			skew = s.At - a.sightings[s.twin].At
		}
	}
	if first := slices.IndexFunc(b.sightings, func(s sighting) bool { return s.twin != unmatched }); first >= 0 {
		follow(&b.sightings[first])
	}
	c.covered[B].from = -skew
	earliest := -skew
	for i := range b.sightings {
		if s := &b.sightings[i]; s.twin != unmatched {
			follow(s)
			earliest = max(earliest, a.sightings[s.twin].At)
		} else {
			earliest = max(earliest, s.At-skew)
			s.At, onlyB = earliest, append(onlyB, s)
		}
	}
	c.covered[B].to = b.length - skew
	return onlyB
}

// join makes one sighting of the two of a shared packet.
func (c *comparison) join(a, b *sighting) *sighting {
	s := fuller(a, b)
	s.At, s.Frames[A], s.Frames[B] = a.At, a.Frames[A], b.Frames[B]
	s.path.shared++
	s.path.largestMAD = max(s.path.largestMAD, int(s.size))
	s.path.noteICRCs([2]icrc{a.icrc, b.icrc}, s.Frames, s.At)
	c.noteShared(s.Frames)
	for side, frame := range s.Frames {
		approach := [2]uint32{a.approach, b.approach}[side]
		c.overlap[vantage{s.path, Side(side), approach}] = true
		c.overlap[vantage{s.path.reverse, Side(side), approach}] = true
		c.firstShared[side] = min(frame, cmp.Or(c.firstShared[side], frame))
		s.path.lastShared[side] = max(frame, s.path.lastShared[side])
	}
	return s
}

func (c *comparison) emit(s *sighting) {
	if s.twin == unmatched {
		s.Fate = Undecided
	}
	c.Packets = append(c.Packets, s.Packet)
	c.evidence = append(c.evidence, evidence{path: s.path, approach: s.approach, anonymous: s.depth == align.HeaderOnly, previous: none, next: none})
}
