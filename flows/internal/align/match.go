package align

import (
	"math"
	"slices"
	"time"

	"github.com/madcap/madcap/decode"
)

// TransitAllowance is how long a packet may be on its way.
const TransitAllowance = 10 * time.Millisecond

// Unmatched is the Twin of a sighting that the other capture lacks.
const Unmatched = -1

// Sighting is a MAD in one capture.
type Sighting struct {
	// At is on that capture's clock.
	At time.Duration
	Identity
	// Path numbers its sender and receiver, alike in both captures.
	Path int
	// Twin is its index in the other capture. Match sets it.
	Twin int
}

// fingerprint tells one packet from all others, retransmissions too, as far as their PSNs differ.
type fingerprint struct {
	path   int
	psn    decode.PSN
	digest uint64
}

func (s *Sighting) fingerprint(d Depth) fingerprint {
	if s.Directed {
		return fingerprint{digest: s.digests[d]} // a snap length may cut off the route
	}
	return fingerprint{s.Path, s.PSN, s.digests[d]}
}

// Match links the sightings of each packet that is in both captures, and counts them.
func Match(a, b []Sighting) (shared int) {
	common := Whole
	for _, sightings := range [][]Sighting{a, b} {
		for i := range sightings {
			common = min(common, sightings[i].Depth)
			sightings[i].Twin = Unmatched
		}
	}
	alike := group(a, b, func(s *Sighting) fingerprint { return s.fingerprint(common) })
	skew := roughSkew(a, b, alike)
	if shared = pair(a, b, alike, skew, math.MaxInt64); shared == 0 {
		return 0
	}
	// A tap above the adapter, or in a simulator, makes PSNs up. Content and time still tell.
	alike = group(a, b, func(s *Sighting) fingerprint {
		key := s.fingerprint(common)
		key.psn = 0
		return key
	})
	return shared + pair(a, b, alike, skew, TransitAllowance)
}

// groups holds, for each fingerprint in the first capture, the indexes of its sightings in each capture.
type groups map[fingerprint][2][]int

func group(a, b []Sighting, key func(*Sighting) fingerprint) groups {
	alike := groups{}
	for side, r := range [][]Sighting{a, b} {
		for i := range r {
			if r[i].Twin != Unmatched {
				continue
			}
			k := key(&r[i])
			if members, known := alike[k]; known || side == 0 {
				members[side] = append(members[side], i)
				alike[k] = members
			}
		}
	}
	return alike
}

// pair links the sightings that are nearest in time, since a sender that never changes its PSN
// repeats a packet exactly.
func pair(a, b []Sighting, alike groups, skew, within time.Duration) (pairs int) {
	lag := func(i, j int) time.Duration { return b[j].At - a[i].At - skew }
	for _, members := range alike {
		for as, bs := members[0], members[1]; len(as) > 0 && len(bs) > 0; {
			switch d := lag(as[0], bs[0]); {
			case d > within || len(as) > 1 && lag(as[1], bs[0]).Abs() < d.Abs():
				as = as[1:]
			case d < -within || len(bs) > 1 && lag(as[0], bs[1]).Abs() < d.Abs():
				bs = bs[1:]
			default:
				a[as[0]].Twin, b[bs[0]].Twin = bs[0], as[0]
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
	for _, members := range alike {
		as, bs := members[0], members[1]
		if len(bs) == 0 {
			continue
		}
		skew := b[bs[len(bs)-1]].At - a[as[len(as)-1]].At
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
func Median(values []time.Duration) time.Duration {
	if len(values) == 0 {
		return 0
	}
	slices.Sort(values)
	return values[len(values)/2]
}
