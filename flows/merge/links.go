package merge

import (
	"cmp"
	"iter"
	"slices"

	"github.com/madcap/madcap/flows/internal/align"
)

const (
	// mostPartners is how many other captures one sighting is paired with. All hosts see a multicast.
	mostPartners = 3
	// mostPairs is more than a clock needs. They are taken in the order of their hashes, so from all times.
	mostPairs = 4096
)

// link is the packets that two captures share, with the lower number as the first capture.
type link struct {
	pairs []align.Pair
	// samePSN counts the pairs that agree in their PSN too, which a retry would not.
	samePSN int
	// views counts the packets by the subnets that show them. It leaves out directed routes, which are alike in twin subnets.
	views map[[2]view]int
}

type links map[[2]int]*link

// findLinks pairs the samples of the surveys, and takes them out of those.
func findLinks(surveys []*survey) links {
	total := 0
	for _, s := range surveys {
		total += len(s.samples)
	}
	all := make([]sample, 0, total)
	for _, s := range surveys {
		all, s.samples = append(all, s.samples...), nil
	}
	slices.SortFunc(all, func(a, b sample) int {
		if a.key != b.key {
			return cmp.Compare(a.key, b.key)
		}
		return cmp.Or(view.compare(a.view, b.view), cmp.Compare(a.at, b.at))
	})
	found := links{}
	var earlier [][]sample
	for alike := range runs(all, func(s sample) uint64 { return s.key }) {
		earlier = earlier[:0]
		for sends := range runs(alike, func(s sample) view { return s.view }) {
			for _, others := range earlier[max(0, len(earlier)-mostPartners):] {
				found.pair(others, sends)
			}
			earlier = append(earlier, sends)
		}
	}
	return found
}

// runs yields the stretches of samples that have the same key.
func runs[K comparable](samples []sample, key func(sample) K) iter.Seq[[]sample] {
	return func(yield func([]sample) bool) {
		for start, end := 0, 0; start < len(samples); start = end {
			for end < len(samples) && key(samples[end]) == key(samples[start]) {
				end++
			}
			if !yield(samples[start:end]) {
				return
			}
		}
	}
}

// pair takes the sends of one message in two captures. Their order tells which is which if both have
// them all, and otherwise their PSNs may.
func (l links) pair(a, b []sample) {
	const mostSends = 32
	if a[0].capture == b[0].capture {
		return // from one port of a host to another
	}
	if len(a) == len(b) && slices.EqualFunc(a, b, func(x, y sample) bool { return x.psn == y.psn }) {
		l.addInOrder(a, b)
		return
	}
	paired := false
	for _, x := range a[:min(len(a), mostSends)] {
		_, alone := onlyWithPSN(a, x)
		if y, ok := onlyWithPSN(b, x); ok && alone {
			l.add(x, y)
			paired = true
		}
	}
	if !paired && len(a) == len(b) {
		l.addInOrder(a, b)
	}
}

func onlyWithPSN(samples []sample, like sample) (found sample, ok bool) {
	count := 0
	for _, s := range samples {
		if s.psn == like.psn {
			found = s
			count++
		}
	}
	return found, count == 1
}

func (l links) addInOrder(a, b []sample) {
	for i := range a {
		l.add(a[i], b[i])
	}
}

func (l links) add(a, b sample) {
	key := [2]int{int(a.capture), int(b.capture)}
	if l[key] == nil {
		l[key] = &link{views: map[[2]view]int{}}
	}
	if !a.directed {
		l[key].views[[2]view{a.view, b.view}]++
	}
	if to := l[key]; len(to.pairs) < mostPairs {
		to.pairs = append(to.pairs, align.Pair{At: a.at, Skew: b.at - a.at, Conversation: a.conversation, Back: a.back})
		if a.psn == b.psn {
			to.samePSN++
		}
	}
}
