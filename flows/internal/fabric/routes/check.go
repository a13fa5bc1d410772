package routes

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fabric/model"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/flows/internal/hosts"
	"github.com/madcap/madcap/pcaps"
)

var brokenLimit = fact.Limit{Size: 1 << 16, Of: "LIDs with broken routes", Cost: "further ones are not reported"}

const now = pcaps.FrameNumber(math.MaxUint64)

// node is a switch that answered in the sweep, as the check needs it.
type node struct {
	*table
	// next holds the index of the switch behind each port, or none.
	next []int32
}

const none = -1

type fate uint8

const (
	untried  fate = iota
	harmless      // it arrives, or the capture cannot tell
	visiting
	lost
)

// graph is the switches that answered in a sweep. leaves has those with a host that did, the one at the capture point first.
type graph struct {
	nodes  []node
	leaves []int32
	// ports holds the block being checked, LID by LID so that one LID's entries lie together, and known says which switches have it.
	ports [blockLen][]uint8
	known []bool
	// fates says what becomes of the LID being checked from each switch on.
	fates []fate
	way   []int32
}

// review checks the blocks that a sweep has written or read, once it has finished with them.
func (m *Model) review() {
	u := &m.update
	if !u.sweep.Seen() && u.change.Entries == 0 {
		return
	}
	if m.sweeps.Writing() {
		m.bus.Stir()
		return
	}
	g := m.graph(u.sweep)
	for index := range blockCount {
		if u.blocks.has(index) {
			m.checkBlock(g, index)
		}
	}
	change := u.change
	change.Lopsided = m.weigh(g)
	if change.Entries > 0 {
		m.bus.Out.Post(&change)
	}
	for _, t := range m.tables {
		t.changed = false
	}
	*u = update{}
}

func (m *Model) graph(sweep pcaps.Mark) *graph {
	g, indexOf := new(graph), map[*flow.Port]int32{}
	for _, p := range m.bus.Ports() {
		if t := m.tables[p]; t != nil && m.bus.LastSeen(p).Frame >= sweep.Frame {
			indexOf[p] = int32(len(g.nodes))
			g.nodes = append(g.nodes, node{table: t})
		}
	}
	g.known, g.fates = make([]bool, len(g.nodes)), make([]fate, len(g.nodes))
	for i := range g.ports {
		g.ports[i] = make([]uint8, len(g.nodes))
	}
	here, _ := m.bus.Here()
	for i := range g.nodes {
		n, leaf := &g.nodes[i], false
		cables := m.bus.Cables(n.owner)
		n.next = slices.Repeat([]int32{none}, len(cables)+1)
		for _, c := range cables {
			if far, known := indexOf[c.Far.Port]; known && c.State != decode.PortDown {
				n.next[c.Near.Number] = far
			}
			leaf = leaf || c.Far.Port != nil && m.alive(c.Far.Port).Seen()
		}
		if n.owner == here.Port {
			g.leaves = slices.Insert(g.leaves, 0, int32(i))
		} else if leaf {
			g.leaves = append(g.leaves, int32(i))
		}
	}
	return g
}

// alive returns the report in which a host showed itself active in the sweep. A manager drops the routes of one that does not.
func (m *Model) alive(p *flow.Port) pcaps.Mark {
	if c := m.bus.Cable(p, 0); !fact.IsSwitch(p) && c.State == decode.PortActive && c.Far.Port != nil && c.Seen.Frame >= m.update.sweep.Frame {
		return c.Seen
	}
	return pcaps.Mark{}
}

// checkBlock visits each switch at most once for each LID.
func (m *Model) checkBlock(g *graph, index int) {
	for i := range g.nodes {
		n := &g.nodes[i]
		b := n.block(index)
		g.known[i] = b != nil && !n.unconfirmed.has(index)
		if g.known[i] {
			for j, port := range &b.ports {
				g.ports[j][i] = port
			}
		}
	}
	_, hereLID := m.bus.Here()
	for i := range blockLen {
		lid := decode.LID(index*blockLen + i)
		var alive pcaps.Mark
		if owner := m.bus.Holder(lid); owner != nil {
			alive = m.alive(owner)
		}
		if lid == 0 || !alive.Seen() && lid != hereLID {
			continue
		}
		clear(g.fates)
		var first *node
		sources := 0
		for _, leaf := range g.leaves {
			if m.fate(g, leaf, lid) == lost {
				first = cmp.Or(first, &g.nodes[leaf])
				sources++
			}
		}
		if first == nil {
			m.heal(lid)
		} else {
			m.report(lid, first.owner, fact.BrokenRoute{Sources: sources, Leaves: len(g.leaves), Alive: alive})
		}
	}
}

func (m *Model) fate(g *graph, from int32, lid decode.LID) fate {
	result, ports := harmless, g.ports[int(lid)%blockLen]
	g.way = g.way[:0]
	for at := from; g.known[at]; {
		if g.fates[at] != untried {
			if g.fates[at] != harmless {
				result = lost // a switch that is being visited closes a loop
			}
			break
		}
		g.fates[at] = visiting
		g.way = append(g.way, at)
		n, port := &g.nodes[at], ports[at]
		if int(port) < len(n.next) && n.next[port] != none {
			at = n.next[port]
			continue
		}
		if _, outcome := m.leave(fact.Socket{Party: fact.Party{Port: n.owner}, Number: port}, lid, now); outcome == flow.DeadEnd || outcome == flow.WrongPort {
			result = lost
		}
		break
	}
	for _, at := range g.way {
		g.fates[at] = result
	}
	return result
}

// lasting returns what is wrong with the routes to a LID now, or nil.
func (m *Model) lasting(lid decode.LID) *fact.BrokenRoute {
	if list := m.broken[lid]; len(list) > 0 && !list[len(list)-1].Final {
		return list[len(list)-1]
	}
	return nil
}

// heal ends a break. One that the next sweep mended at once was only a step on the way.
func (m *Model) heal(lid decode.LID) {
	b := m.lasting(lid)
	if b == nil {
		return
	}
	b.Healed = m.update.sweep
	for _, hop := range b.Route.Hops {
		if _, entry := m.entry(m.bus.Port(hop.Switch.GUID), lid, now); entry.Frame > b.Healed.Frame {
			b.Healed = entry
		}
	}
	b.Final, b.Withdrawn = true, b.Healed.At-b.Found.At < time.Second
	m.bus.Out.Post(b)
}

func (m *Model) report(lid decode.LID, from *flow.Port, b fact.BrokenRoute) {
	if m.broken[lid] == nil && len(m.broken) >= brokenLimit.Size {
		m.bus.Out.Shed(brokenLimit, m.update.sweep)
		return
	}
	var exits []fact.Socket
	b.Owner = fact.Party{Host: hosts.ID(lid), Port: m.bus.Holder(lid)}
	b.Route, exits = m.follow(fact.Socket{Party: fact.Party{Port: from}}, lid, now)
	b.Culprit = b.Route.Hops[len(b.Route.Hops)-1]
	oldest := b.Culprit.Entry
	for _, hop := range b.Route.Hops {
		if hop.Entry.Frame > b.Found.Frame {
			b.Found = hop.Entry
		}
		if hop.Entry.Frame < oldest.Frame {
			oldest = hop.Entry
		}
	}
	if known := m.lasting(lid); known != nil && known.Route.Outcome == b.Route.Outcome && known.Culprit.Switch.GUID == b.Culprit.Switch.GUID {
		return
	}
	m.heal(lid)
	// A capture that loses packets may have missed a newer entry, cable or LID. A link that went down after
	// the entry was written is a fault of its own.
	last := exits[len(exits)-1]
	doubt := func(loss pcaps.Mark) bool { return loss.Seen() && loss.At > oldest.At-time.Minute }
	if doubt(m.missed) || doubt(m.sweeps.Gap()) || b.Route.Outcome == flow.DeadEnd && m.bus.Cable(last.Port, last.Number).Changed.Frame > m.update.sweep.Frame {
		return
	}
	m.broken[lid] = model.Recent(m.broken[lid], &b)
	m.bus.Out.Post(&b)
}

// Broken returns what was wrong with the routes to a LID at a frame, or nil.
func (m *Model) Broken(lid decode.LID, at pcaps.FrameNumber) *fact.BrokenRoute {
	for _, b := range slices.Backward(m.broken[lid]) {
		if !b.Withdrawn && b.Found.Frame < at && (!b.Healed.Seen() || at < b.Healed.Frame) {
			return b
		}
	}
	return nil
}
