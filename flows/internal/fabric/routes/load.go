package routes

import (
	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fact"
)

// weigh returns the leaves whose uplinks have come to carry very unequal shares of the hosts' LIDs.
func (m *Model) weigh(g *graph) (lopsided []flow.Imbalance) {
	var ofHost [blockCount]uint64
	for _, p := range m.bus.Ports() {
		if p.LID == 0 || fact.IsSwitch(p) {
			continue
		}
		for lid := int(p.LID); lid < min(int(p.LID)+1<<p.LMC, blockCount*blockLen); lid++ {
			ofHost[lid/blockLen] |= 1 << (lid % blockLen)
		}
	}
	for _, leaf := range g.leaves {
		n := &g.nodes[leaf]
		if n.loadKnown && !n.changed {
			continue
		}
		const fewLIDs, uneven = 4, 3
		load := m.imbalance(n, &ofHost)
		was := n.lopsided || !n.loadKnown
		n.loadKnown, n.lopsided = true, load.Most >= fewLIDs && load.Most > uneven*load.Least
		if n.lopsided && !was {
			lopsided = append(lopsided, load)
		}
	}
	return lopsided
}

func (m *Model) imbalance(n *node, ofHost *[blockCount]uint64) flow.Imbalance {
	var lids [decode.NoRoute + 1]int
	for index, isHost := range ofHost {
		if b := n.block(index); b != nil && isHost != 0 {
			for i, port := range &b.ports {
				lids[port] += int(isHost >> i & 1)
			}
		}
	}
	var busiest, idlest int
	for port, next := range n.next {
		if next == none {
			continue
		}
		if busiest == 0 || lids[port] > lids[busiest] {
			busiest = port
		}
		if idlest == 0 || lids[port] < lids[idlest] {
			idlest = port
		}
	}
	name := func(port int) flow.Socket {
		return m.bus.Named(fact.Socket{Party: fact.Party{Port: n.owner}, Number: uint8(port)})
	}
	return flow.Imbalance{Busiest: name(busiest), Idlest: name(idlest), Most: lids[busiest], Least: lids[idlest]}
}
