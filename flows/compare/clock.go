package compare

import (
	"iter"
	"math"
	"time"

	"github.com/madcap/madcap/flows/internal/align"
)

// skews yields packets that both captures hold, in A's order. A packet's skew is its time in B less
// its time in A, each counted from that capture's first frame.
type skews = iter.Seq2[*path, time.Duration]

func dataSkews(recordings [2]*recording) skews {
	return func(yield func(*path, time.Duration) bool) {
		for i := range recordings[A].data {
			if a := &recordings[A].data[i]; a.twin != unmatched && !yield(a.path, recordings[B].data[a.twin].at-a.at) {
				return
			}
		}
	}
}

// shared yields the MADs or, if none is shared, the data packets.
func (c *comparison) shared() skews {
	if c.Shared == 0 {
		return dataSkews(c.recordings)
	}
	return func(yield func(*path, time.Duration) bool) {
		for i := range c.recordings[A].sightings {
			a := &c.recordings[A].sightings[i]
			if a.twin == unmatched {
				continue
			}
			b := &c.recordings[B].sightings[a.twin]
			if !yield(fuller(a, b).path, b.At-a.At) {
				return
			}
		}
	}
}

// fuller returns the sighting that the snap length cut less.
func fuller(a, b *sighting) *sighting {
	if b.depth > a.depth {
		return b
	}
	return a
}

// placeByTiming finds which capture is nearer to which host. Transit adds to the skew of a packet
// that passes A first, and takes from that of one that passes B first. Only neighbours in time are
// compared, so clocks that drift apart do no harm.
func (c *comparison) placeByTiming(shared skews) {
	const resolution = 2 * time.Microsecond
	latest := map[*path]time.Duration{}
	for p, skew := range shared {
		if opposite, turned := latest[p.reverse]; turned {
			if skew > opposite-resolution {
				p.vote(A)
			}
			if skew < opposite+resolution {
				p.vote(B)
			}
			delete(latest, p.reverse)
		}
		latest[p] = skew
	}
	for _, p := range c.paths.all {
		p.elect()
		p.timed = p.Placed
	}
}

// estimateClock sets the Clock. It returns the skew, and whether that holds for the whole run.
func (c *comparison) estimateClock() (skew time.Duration, steady bool) {
	var skews []time.Duration
	low, high := time.Duration(math.MinInt64), time.Duration(math.MaxInt64)
	for p, skew := range c.shared() {
		skews = append(skews, skew)
		if p.timed && p.Sender == A {
			high = min(high, skew)
		} else if p.timed {
			low = max(low, skew)
		}
	}
	if c.Clock.Bounded = low != math.MinInt64 && high != math.MaxInt64; c.Clock.Bounded {
		// Bounds that cross show drift, which is then the uncertainty.
		skew, c.Clock.Uncertainty = low+(high-low)/2, (high-low).Abs()/2
	} else {
		skew = align.Median(skews)
	}
	c.Clock.Offset = c.recordings[B].start.Sub(c.recordings[A].start) + skew
	return skew, c.Clock.Bounded && low <= high
}
