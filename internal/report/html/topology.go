package html

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
)

// topology arranges a subnet in levels: the switches with hosts are level 0, their uplinks level 1.
type topology struct {
	levels [][]*hub
	// trunks joins hubs. Parallel cables with the same trouble are one trunk.
	trunks []trunk
	// tips names the cables of the trunks with trouble.
	tips map[trunk][]string
	// unlinked counts the ports for which the capture shows no link.
	unlinked int
}

// hub is a switch, or a host that is cabled straight to another.
type hub struct {
	*port
	hosts      []host
	neighbours []*hub
	placed     bool
	// x is the middle of its box, and y the top.
	x, y px
}

type host struct {
	*port
	socket  uint8
	trouble trouble
}

type trunk struct {
	a, b    *hub
	trouble trouble
}

// trouble is the worst that is wrong with a link, as a class of the style sheet.
type trouble string

const (
	sound   trouble = ""
	down    trouble = "down"
	faulty  trouble = "faulty"
	slow    trouble = "slow"
	wasDown trouble = "relinked"
)

func troubleOf(l flow.Link) trouble {
	switch {
	case l.State == decode.PortDown:
		return down
	case l.Faulty:
		return faulty
	case l.Degraded:
		return slow
	case l.Downs > 0:
		return wasDown
	}
	return sound
}

func newTopology(ports []*port, byGUID map[decode.GUID]*port, links []flow.Link) *topology {
	t := &topology{tips: map[trunk][]string{}}
	hubs := make(map[*port]*hub)
	hubOf := func(p *port) *hub {
		if hubs[p] == nil {
			hubs[p] = &hub{port: p}
		}
		return hubs[p]
	}
	linked, joined := make(map[*port]bool), make(map[trunk]bool)
	for _, l := range links {
		a, b, trouble := byGUID[l.A.GUID], byGUID[l.B.GUID], troubleOf(l)
		if a == nil || b == nil {
			continue
		}
		linked[a], linked[b] = true, true
		switch aSwitch, bSwitch := a.Type == decode.NodeSwitch, b.Type == decode.NodeSwitch; {
		case aSwitch && !bSwitch:
			hubOf(a).hosts = append(hubOf(a).hosts, host{b, l.A.Number, trouble})
		case bSwitch && !aSwitch:
			hubOf(b).hosts = append(hubOf(b).hosts, host{a, l.B.Number, trouble})
		default:
			next := trunk{hubOf(a), hubOf(b), trouble}
			if trouble != sound {
				t.tips[next] = append(t.tips[next], fmt.Sprintf("%s[%d] - %s[%d], %v", a.Label, l.A.Number, b.Label, l.B.Number, l.Rate()))
			}
			if !joined[next] {
				joined[next], t.trunks = true, append(t.trunks, next)
				next.a.neighbours, next.b.neighbours = append(next.a.neighbours, next.b), append(next.b.neighbours, next.a)
			}
		}
	}
	t.unlinked = len(ports) - len(linked)

	var all, leaves []*hub
	for _, p := range ports {
		if h := hubs[p]; h != nil {
			slices.SortStableFunc(h.hosts, func(a, b host) int { return cmp.Compare(a.socket, b.socket) })
			if all = append(all, h); len(h.hosts) > 0 {
				leaves = append(leaves, h)
			}
		}
	}
	t.spread(leaves)
	for _, h := range all {
		if !h.placed {
			t.spread([]*hub{h})
		}
	}
	for _, level := range t.levels {
		slices.SortStableFunc(level, byName)
	}
	return t
}

// spread puts hubs on level 0, and every hub that they reach on the level of its distance.
func (t *topology) spread(level []*hub) {
	for _, h := range level {
		h.placed = true
	}
	for depth := 0; len(level) > 0; depth++ {
		if depth == len(t.levels) {
			t.levels = append(t.levels, nil)
		}
		t.levels[depth] = append(t.levels[depth], level...)
		var next []*hub
		for _, h := range level {
			for _, n := range h.neighbours {
				if !n.placed {
					n.placed, next = true, append(next, n)
				}
			}
		}
		level = next
	}
}

// byName puts leaf2 before leaf10.
func byName(a, b *hub) int {
	return cmp.Or(cmp.Compare(len(a.Label), len(b.Label)), cmp.Compare(a.Label, b.Label))
}
