package align

import (
	"cmp"
	"iter"
	"math"
	"slices"
	"time"

	"github.com/madcap/madcap/decode"
)

// TransitAllowance is how long a packet may be on its way.
const TransitAllowance = 10 * time.Millisecond

// Unmatched is the Twin of a sighting that the other capture lacks.
const Unmatched = -1

// Sighting is a packet in one capture.
type Sighting struct {
	// At is on that capture's clock.
	At time.Duration
	Identity
	// Path numbers its sender and receiver, alike in both captures.
	Path int
	// Twin is its index in the other capture. Match sets it.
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
func Match(a, b []Sighting) (shared int) {
	common := unlink(a, b)
	alike := group(a, b, func(s *Sighting) uint64 { return s.fingerprint(common, s.PSN) })
	skew := roughSkew(a, b, alike)
	if shared = pair(a, b, alike, skew, math.MaxInt64, nearest); shared == 0 {
		return 0
	}
	// A tap above the adapter, or in a simulator, makes PSNs up. Content and time still tell.
	alike = group(a, b, func(s *Sighting) uint64 { return s.fingerprint(common, 0) })
	return shared + pair(a, b, alike, skew, TransitAllowance, nearest)
}

// MatchData is Match for data packets. Their headers come again on a queue pair's next use, so they
// must be near in time, as the matched MADs tell it if there are any.
func MatchData(a, b, madsA, madsB []Sighting) (shared int) {
	// sameRun allows for clocks that drift apart.
	const sameRun = time.Second
	unlink(a, b)
	key := func(s *Sighting) uint64 { return s.fingerprint(Whole, 0) }
	alike := group(a, b, key)
	var skews []time.Duration
	for i := range madsA {
		if s := &madsA[i]; s.Twin != Unmatched {
			skews = append(skews, madsB[s.Twin].At-s.At)
		}
	}
	skew := Median(skews)
	if skews == nil {
		skew = roughSkew(a, b, alike)
	}
	shared = pair(a, b, alike, skew, sameRun, nearest)
	// Sends in quick succession may be paired askew, which leaves some over in each capture.
	return shared + pair(a, b, group(a, b, key), skew, sameRun, inOrder)
}

// unlink returns the least depth of any sighting.
func unlink(a, b []Sighting) Depth {
	common := Whole
	for _, sightings := range [][]Sighting{a, b} {
		for i := range sightings {
			common = min(common, sightings[i].Depth)
			sightings[i].Twin = Unmatched
		}
	}
	return common
}

// member is an unmatched sighting.
type member struct {
	fingerprint uint64
	index       int
}

// groups yields, for each fingerprint that both captures have, its sightings in each.
type groups = iter.Seq2[[]member, []member]

func group(a, b []Sighting, fingerprint func(*Sighting) uint64) groups {
	inA, inB := sorted(a, fingerprint), sorted(b, fingerprint)
	return func(yield func(as, bs []member) bool) {
		for restA, restB := inA, inB; len(restA) > 0 && len(restB) > 0; {
			next := min(restA[0].fingerprint, restB[0].fingerprint)
			as, bs := leading(restA, next), leading(restB, next)
			if len(as) > 0 && len(bs) > 0 && !yield(as, bs) {
				return
			}
			restA, restB = restA[len(as):], restB[len(bs):]
		}
	}
}

func sorted(sightings []Sighting, fingerprint func(*Sighting) uint64) (members []member) {
	for i := range sightings {
		if sightings[i].Twin == Unmatched {
			members = append(members, member{fingerprint(&sightings[i]), i})
		}
	}
	slices.SortFunc(members, func(x, y member) int { return cmp.Or(cmp.Compare(x.fingerprint, y.fingerprint), x.index-y.index) })
	return members
}

func leading(members []member, fingerprint uint64) []member {
	n := 0
	for n < len(members) && members[n].fingerprint == fingerprint {
		n++
	}
	return members[:n]
}

// pairing chooses among equal sightings: a sender that never changes its PSN repeats a packet exactly.
type pairing uint8

const (
	nearest pairing = iota // in time
	inOrder
)

// pair links equal sightings whose times differ by the skew, give or take within.
func pair(a, b []Sighting, alike groups, skew, within time.Duration, how pairing) (pairs int) {
	lag := func(x, y member) time.Duration { return b[y.index].At - a[x.index].At - skew }
	for as, bs := range alike {
		for len(as) > 0 && len(bs) > 0 {
			switch d := lag(as[0], bs[0]); {
			case d > within || how == nearest && len(as) > 1 && lag(as[1], bs[0]).Abs() < d.Abs():
				as = as[1:]
			case d < -within || how == nearest && len(bs) > 1 && lag(as[0], bs[1]).Abs() < d.Abs():
				bs = bs[1:]
			default:
				a[as[0].index].Twin, b[bs[0].index].Twin = bs[0].index, as[0].index
				as, bs = as[1:], bs[1:]
				pairs++
			}
		}
	}
	return pairs
}

// roughSkew returns the usual difference between a packet's times, from the packets sent only once
// if there are any.
func roughSkew(a, b []Sighting, alike groups) time.Duration {
	var unique, repeated []time.Duration
	for as, bs := range alike {
		skew := b[bs[len(bs)-1].index].At - a[as[len(as)-1].index].At
		if len(as) == 1 && len(bs) == 1 {
			unique = append(unique, skew)
		} else {
			repeated = append(repeated, skew)
		}
	}
	if unique == nil {
		return Median(repeated)
	}
	return Median(unique)
}

// Median sorts the values and returns the middle one, or 0.
func Median[T time.Duration | float64](values []T) T {
	if len(values) == 0 {
		return 0
	}
	slices.Sort(values)
	return values[len(values)/2]
}
