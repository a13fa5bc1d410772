package align

import (
	"iter"
	"math"
	"slices"
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/internal/spill"
)

// TransitAllowance is how long a packet may be on its way.
const TransitAllowance = 10 * time.Millisecond

// Unmatched is the Twin of a sighting that the other capture lacks.
const Unmatched = -1

// Sightings is the packets of one capture, in its order.
type Sightings = *spill.Array[Sighting]

// Sighting is a packet in one capture.
type Sighting struct {
	// At is on that capture's clock.
	At time.Duration
	Identity
	// Path numbers its sender and receiver, alike in both captures.
	Path int
	// Twin is its index in the other capture. It must be Unmatched until Match sets it.
	Twin int
}

// fingerprint tells one packet from all others, the retransmissions of a MAD too as far as their PSNs differ.
func (s *Sighting) fingerprint(d Depth, psn decode.PSN) uint64 {
	if s.Directed {
		return s.digests[d] // a snap length may cut off the route
	}
	return Mix(s.digests[d], uint64(s.Path)<<32|uint64(psn))
}

// Match links the sightings of each MAD that is in both captures, and counts them.
func Match(store *spill.Store, a, b Sightings) (shared int) {
	common := Whole
	for _, sightings := range []Sightings{a, b} {
		for _, s := range sightings.All() {
			common = min(common, s.Depth)
		}
	}
	alike := group(store, a, b, func(s *Sighting) uint64 { return s.fingerprint(common, s.PSN) })
	skew := alike.roughSkew()
	if shared = alike.pair(skew, math.MaxInt64, nearest); shared == 0 {
		return 0
	}
	// A tap above the adapter, or in a simulator, makes PSNs up. Content and time still tell.
	alike = group(store, a, b, func(s *Sighting) uint64 { return s.fingerprint(common, 0) })
	return shared + alike.pair(skew, TransitAllowance, nearest)
}

// MatchData is Match for data packets. Their headers come again on a queue pair's next use, so they
// must be near in time, as the matched MADs tell it if there are any.
func MatchData(store *spill.Store, a, b, madsA, madsB Sightings) (shared int) {
	// sameRun allows for clocks that drift apart.
	const sameRun = time.Second
	if a.Len() == 0 || b.Len() == 0 {
		return 0
	}
	key := func(s *Sighting) uint64 { return s.fingerprint(Whole, 0) }
	skew, known := MedianSkew(store, Twins(madsA, madsB))
	alike := group(store, a, b, key)
	if !known {
		skew = alike.roughSkew()
	}
	shared = alike.pair(skew, sameRun, nearest)
	// Sends in quick succession may be paired askew, which leaves some over in each capture.
	return shared + group(store, a, b, key).pair(skew, sameRun, inOrder)
}

// Twins yields the packets that both captures hold, in the order of the first: the path of the sighting
// that the snap length cut less, and the skew, which is the time in the second less that in the first.
func Twins(a, b Sightings) iter.Seq2[int, time.Duration] {
	return func(yield func(int, time.Duration) bool) {
		for _, s := range a.All() {
			if s.Twin == Unmatched {
				continue
			}
			twin := b.Get(s.Twin)
			if twin.Depth > s.Depth {
				s.Path = twin.Path
			}
			if !yield(s.Path, twin.At-s.At) {
				return
			}
		}
	}
}

// MedianSkew returns the middle skew of some twins, if there are any.
func MedianSkew(store *spill.Store, twins iter.Seq2[int, time.Duration]) (skew time.Duration, known bool) {
	skews := spill.NewSorter(store)
	for _, skew := range twins {
		skews.Add(spill.Row{int64(skew)})
	}
	return middle(skews)
}

func middle(skews *spill.Sorter) (skew time.Duration, known bool) {
	before := skews.Len() / 2
	for row := range skews.Drain() {
		if before == 0 {
			return time.Duration(row[0]), true
		}
		before--
	}
	return 0, false
}

// groups is the unmatched sightings of each capture, by their fingerprints.
type groups struct {
	store     *spill.Store
	sightings [2]Sightings
	members   [2]*spill.Sorter
}

func group(store *spill.Store, a, b Sightings, fingerprint func(*Sighting) uint64) groups {
	g := groups{store: store, sightings: [2]Sightings{a, b}}
	for side, sightings := range g.sightings {
		g.members[side] = spill.NewSorter(store)
		for i, s := range sightings.All() {
			if s.Twin == Unmatched {
				g.members[side].Add(spill.Row{int64(fingerprint(s)), int64(i), int64(s.At)})
			}
		}
	}
	return g
}

// member is an unmatched sighting, if it is present.
type member struct {
	fingerprint, index int64
	at                 time.Duration
	present            bool
}

// walk goes through the members of one capture.
type walk struct {
	member
	next   member
	cursor *spill.Cursor
}

func (g groups) walk() (a, b *walk) {
	a, b = &walk{cursor: g.members[0].Read()}, &walk{cursor: g.members[1].Read()}
	for range 2 {
		a.advance()
		b.advance()
	}
	return a, b
}

func (w *walk) advance() {
	row, present := w.cursor.Next()
	w.member, w.next = w.next, member{row[0], row[1], time.Duration(row[2]), present}
}

func (w *walk) repeats() bool { return w.next.present && w.next.fingerprint == w.fingerprint }

// meet advances two walks to a fingerprint that both have, if there is one.
func meet(a, b *walk) bool {
	for a.present && b.present && a.fingerprint != b.fingerprint {
		if a.fingerprint < b.fingerprint {
			a.advance()
		} else {
			b.advance()
		}
	}
	return a.present && b.present
}

// pairing chooses among equal sightings: a sender that never changes its PSN repeats a packet exactly.
type pairing uint8

const (
	nearest pairing = iota // in time
	inOrder
)

// pair links equal sightings whose times differ by the skew, give or take within. It uses the groups up.
func (g groups) pair(skew, within time.Duration, how pairing) (pairs int) {
	lag := func(x, y member) time.Duration { return y.at - x.at - skew }
	// The links are sorted, as fingerprints would scatter them all over the arrays.
	links := spill.NewSorter(g.store)
	for a, b := g.walk(); meet(a, b); {
		switch d := lag(a.member, b.member); {
		case d > within || how == nearest && a.repeats() && lag(a.next, b.member).Abs() < d.Abs():
			a.advance()
		case d < -within || how == nearest && b.repeats() && lag(a.member, b.next).Abs() < d.Abs():
			b.advance()
		default:
			links.Add(spill.Row{a.index, b.index})
			a.advance()
			b.advance()
		}
	}
	g.members[0].Free()
	g.members[1].Free()
	for link := range links.Drain() {
		inA, inB := int(link[0]), int(link[1])
		g.sightings[0].Edit(inA).Twin = inB
		g.sightings[1].Edit(inB).Twin = inA
		pairs++
	}
	return pairs
}

// roughSkew returns the usual difference between a packet's times, from the packets sent only once
// if there are any.
func (g groups) roughSkew() time.Duration {
	unique, repeated := spill.NewSorter(g.store), spill.NewSorter(g.store)
	defer repeated.Free()
	for a, b := g.walk(); meet(a, b); {
		skews := unique
		for _, w := range [...]*walk{a, b} {
			for ; w.repeats(); w.advance() {
				skews = repeated
			}
		}
		skews.Add(spill.Row{int64(b.at - a.at)})
		a.advance()
		b.advance()
	}
	skew, known := middle(unique)
	if !known {
		skew, _ = middle(repeated)
	}
	return skew
}

// Median sorts the values and returns the middle one, or 0.
func Median[T time.Duration | float64](values []T) T {
	if len(values) == 0 {
		return 0
	}
	slices.Sort(values)
	return values[len(values)/2]
}
