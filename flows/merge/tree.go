package merge

import (
	"math"
	"slices"
	"time"

	"github.com/madcap/madcap/flows/internal/align"
)

// step leads from one capture's clock to a neighbour's.
type step struct {
	to, packets int
	align.Line
}

// cost is how far a step may be wrong. Few packets may all be the wrong sends of their messages.
func (s step) cost() time.Duration {
	cost := s.Uncertainty + align.TransitAllowance/time.Duration(s.packets-s.Strays)
	if !s.Bounded {
		cost += align.TransitAllowance
	}
	return cost
}

func (l links) steps(captures int) [][]step {
	steps := make([][]step, captures)
	for _, ends := range l.inOrder() {
		pairs := l[ends].pairs
		there := align.Fit(pairs)
		back := there
		back.Drift = -there.Drift / (1 + there.Drift)
		back.Offset = -there.Offset - time.Duration(back.Drift*float64(there.Offset))
		steps[ends[0]] = append(steps[ends[0]], step{ends[1], len(pairs), there})
		steps[ends[1]] = append(steps[ends[1]], step{ends[0], len(pairs), back})
	}
	return steps
}

// newPlan ties each capture to the first of its group, by the way that is least in doubt.
func newPlan(captures []Capture, surveys []*survey, found links) *Plan {
	const unreached = time.Duration(math.MaxInt64)
	p := &Plan{captures: captures, Clocks: make([]Clock, len(captures)), subnets: numberSubnets(surveys, found)}
	steps := found.steps(len(captures))
	costs := slices.Repeat([]time.Duration{unreached}, len(captures))
	largest := 0
	for root := range captures {
		if costs[root] != unreached {
			continue
		}
		costs[root], p.Clocks[root] = 0, Clock{Root: root, Via: root, Bounded: true, start: surveys[root].start}
		size := 0
		for waiting := []int{root}; len(waiting) > 0; size++ {
			from := slices.MinFunc(waiting, func(a, b int) int { return int(max(-1, min(costs[a]-costs[b], 1))) })
			waiting = slices.DeleteFunc(waiting, func(n int) bool { return n == from })
			for _, s := range steps[from] {
				if costs[s.to] == unreached {
					waiting = append(waiting, s.to)
				}
				if cost := costs[from] + s.cost(); cost < costs[s.to] {
					costs[s.to], p.Clocks[s.to] = cost, p.Clocks[from].follow(from, s)
				}
			}
		}
		if size > largest {
			p.Reference, largest = root, size
		}
	}
	for i, s := range surveys {
		p.Clocks[i].Frames, p.Clocks[i].Offset = s.frames, s.start.Sub(p.Clocks[i].start)
	}
	return p
}

// follow returns the clock at the far end of a step from this one, which is that of capture from.
func (c *Clock) follow(from int, s step) Clock {
	// The neighbour's time is at + Skew(at), and its first frame is where that is 0.
	first := -time.Duration(float64(s.Offset) / (1 + s.Drift))
	return Clock{
		Root: c.Root, Via: from, Packets: s.packets, Strays: s.Strays, start: c.time(first),
		Drift:   (1+c.Drift)*(1+s.Drift) - 1,
		Bounded: c.Bounded && s.Bounded, Uncertainty: c.Uncertainty + s.Uncertainty,
	}
}
