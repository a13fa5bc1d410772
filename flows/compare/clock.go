package compare

import (
	"iter"
	"math"
	"time"

	"github.com/madcap/madcap/flows/internal/align"
)

// skews yields the paths of packets that both captures hold, in A's order. A packet's skew is its time
// in B less its time in A, each counted from that capture's first frame.
type skews = iter.Seq2[int, time.Duration]

func (c *Comparison) dataSkews() skews {
	return func(yield func(int, time.Duration) bool) {
		for _, a := range c.recordings[A].data.All() {
			if a.twin != unmatched && !yield(int(a.path), c.recordings[B].data.Get(int(a.twin)).at-a.at) {
				return
			}
		}
	}
}

// shared yields the MADs or, if none is shared, the data packets.
func (c *Comparison) shared() skews {
	if c.Shared == 0 {
		return c.dataSkews()
	}
	return align.Twins(c.recordings[A].identities, c.recordings[B].identities)
}

// placeByTiming finds which capture is nearer to which host. Transit adds to the skew of a packet
// that passes A first, and takes from that of one that passes B first. Only neighbours in time are
// compared, so clocks that drift apart do no harm.
func (c *Comparison) placeByTiming(shared skews) {
	const resolution = 2 * time.Microsecond
	for number, skew := range shared {
		p := path(number)
		there, back := c.way(p), c.way(p.reverse())
		if back.hasSkew && skew > back.skew-resolution {
			c.vote(p, A)
		}
		if back.hasSkew && skew < back.skew+resolution {
			c.vote(p, B)
		}
		there.skew, there.hasSkew, back.hasSkew = skew, true, false
	}
	c.elect()
	for p := range c.allPaths() {
		w := c.way(p)
		w.timed, w.hasSkew = w.placed, false
	}
}

// estimateClock sets the Clock. It returns the skew, and whether that holds for the whole run.
func (c *Comparison) estimateClock() (skew time.Duration, steady bool) {
	low, high := time.Duration(math.MinInt64), time.Duration(math.MaxInt64)
	for p, skew := range c.shared() {
		if w := c.way(path(p)); w.timed && w.sender == A {
			high = min(high, skew)
		} else if w.timed {
			low = max(low, skew)
		}
	}
	if c.Clock.Bounded = low != math.MinInt64 && high != math.MaxInt64; c.Clock.Bounded {
		// Bounds that cross show drift, which is then the uncertainty.
		skew, c.Clock.Uncertainty = low+(high-low)/2, (high-low).Abs()/2
	} else {
		skew, _ = align.MedianSkew(c.store, c.shared())
	}
	c.Clock.Offset = c.recordings[B].start.Sub(c.recordings[A].start) + skew
	return skew, c.Clock.Bounded && low <= high
}
