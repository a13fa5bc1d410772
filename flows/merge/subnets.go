package merge

import (
	"cmp"
	"maps"
	"math"
	"slices"
)

// view is one subnet as one capture numbers it. A kernel tap counts its ports, so the numbers of two hosts need not agree.
type view struct {
	capture uint16
	subnet  uint8
}

func (v view) compare(w view) int {
	return cmp.Or(cmp.Compare(v.capture, w.capture), cmp.Compare(v.subnet, w.subnet))
}

// subnet is the views that show the same network, at most one of each capture.
type subnet struct {
	views   map[uint16]view
	first   view
	packets uint64
}

func (s *subnet) sharesACapture(other *subnet) bool {
	if len(other.views) < len(s.views) {
		s, other = other, s
	}
	for capture := range s.views {
		if _, has := other.views[capture]; has {
			return true
		}
	}
	return false
}

// numberSubnets gives one number to the views that share packets. Others get the lowest that their capture has free, the busiest first.
func numberSubnets(surveys []*survey, found links) map[view]uint8 {
	var numbered []*subnet
	numbers := map[view]uint8{}
	for _, s := range joinViews(surveys, found) {
		n := slices.IndexFunc(numbered, func(taken *subnet) bool { return !taken.sharesACapture(s) })
		if n < 0 {
			n = len(numbered)
			numbered = append(numbered, &subnet{views: map[uint16]view{}})
		}
		maps.Copy(numbered[n].views, s.views)
		for _, v := range s.views {
			numbers[v] = uint8(min(n, math.MaxUint8))
		}
	}
	return numbers
}

// joinViews returns the subnets, the busiest first.
func joinViews(surveys []*survey, found links) []*subnet {
	of := map[view]*subnet{}
	for capture, s := range surveys {
		for number, packets := range s.subnets {
			v := view{uint16(capture), number}
			of[v] = &subnet{map[uint16]view{v.capture: v}, v, packets}
		}
	}
	shared := map[[2]view]int{}
	for _, l := range found {
		maps.Copy(shared, l.views)
	}
	for _, ends := range slices.SortedFunc(maps.Keys(shared), func(a, b [2]view) int {
		return cmp.Or(shared[b]-shared[a], a[0].compare(b[0]), a[1].compare(b[1]))
	}) {
		if into, from := of[ends[0]], of[ends[1]]; !into.sharesACapture(from) {
			into.packets += from.packets
			for _, v := range from.views {
				into.views[v.capture], of[v] = v, into
			}
		}
	}
	return slices.Compact(slices.SortedFunc(maps.Values(of), func(a, b *subnet) int {
		return cmp.Or(cmp.Compare(b.packets, a.packets), a.first.compare(b.first))
	}))
}
