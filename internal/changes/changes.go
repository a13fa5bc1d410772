// Package changes says what differs between two states of a subnet. One event is one change, and only
// what both states show is compared.
package changes

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
)

// Kind says what happened.
type Kind string

// The kinds, in the order in which they are listed.
const (
	Gone     Kind = "gone"
	LinkDown Kind = "link-down"
	Rate     Kind = "rate"
	Moved    Kind = "moved"
	Recabled Kind = "recabled"
	Replaced Kind = "replaced"
	LID      Kind = "lid"
	New      Kind = "new"
	LinkNew  Kind = "link-new"
)

var order = []Kind{Gone, LinkDown, Rate, Moved, Recabled, Replaced, LID, New, LinkNew}

// Change is one event.
type Change struct {
	Kind Kind
	// Of is the port, or with a Number one end of the link. Peer is the link's other end.
	Of, Peer flow.Socket
	// Old and New say what differs. One of them may be empty.
	Old, New string
	// With has the ports that came or went with a switch.
	With []flow.Endpoint
}

// Result is the changes, and what could not be compared.
type Result struct {
	Changes []Change
	// Ports and Links count what both states show.
	Ports, Links int
	// Only holds the ports of the old and of the new state whose place the other does not show.
	Only [2][]flow.Endpoint
}

// Between compares two states.
func Between(older, newer flow.Fabric) Result {
	names := map[decode.GUID]string{}
	for _, p := range slices.Concat(older.Ports, newer.Ports) {
		names[p.GUID] = cmp.Or(p.Name, names[p.GUID])
	}
	c := comparison{old: newState(older, names), now: newState(newer, names)}
	c.pair()
	c.Only[0] = c.missing(c.old, c.now, Gone)
	c.Only[1] = c.missing(c.now, c.old, New)
	for _, p := range c.old.ports {
		if p.twin != nil {
			c.Ports++
			c.comparePort(p, p.twin)
		}
	}
	c.compareTrunks()
	slices.SortStableFunc(c.Changes, func(a, b Change) int { return cmp.Compare(slices.Index(order, a.Kind), slices.Index(order, b.Kind)) })
	return c.Result
}

type comparison struct {
	Result
	old, now *state
}

// pair ties each port to itself in the other state, or else to the new one that has its place.
func (c *comparison) pair() {
	var queue []*port
	tie := func(a, b *port) {
		a.twin, b.twin = b, a
		queue = append(queue, a)
	}
	for _, p := range c.old.ports {
		if same := c.now.byGUID[p.GUID]; same != nil {
			tie(p, same)
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		for _, l := range queue[0].links {
			before, after := l.far.port, queue[0].twin.link(l.near.number).far.port
			if after != nil && before.twin == nil && after.twin == nil && before.isSwitch() == after.isSwitch() {
				tie(before, after)
			}
		}
	}
}

// missing lists the ports that one state has and the other shows to be absent. It returns those that the other says nothing of.
func (c *comparison) missing(from, other *state, kind Kind) (unknown []flow.Endpoint) {
	told := map[*port]bool{}
	isAbsent := func(p *port) bool {
		return p.twin == nil && (other.absent[p.GUID] || slices.ContainsFunc(p.links, link.isCut) && !slices.ContainsFunc(p.links, link.mayLast))
	}
	// Switches come first, and each takes with it what was reached only through it.
	for _, switches := range []bool{true, false} {
		var heads []*port
		for _, p := range from.ports {
			if p.isSwitch() == switches && !told[p] && isAbsent(p) && (!switches || !other.cutOff[p.GUID]) {
				told[p] = true
				heads = append(heads, p)
			}
		}
		for _, p := range heads {
			change := Change{Kind: kind, Of: flow.Socket{Endpoint: p.endpoint()}, With: behind(p, told)}
			if kind == Gone {
				change.Old = p.place()
			} else {
				change.New = p.place()
			}
			c.Changes = append(c.Changes, change)
		}
	}
	for _, p := range from.ports {
		if p.twin == nil && !told[p] {
			unknown = append(unknown, p.endpoint())
		}
	}
	return unknown
}

func behind(head *port, told map[*port]bool) (with []flow.Endpoint) {
	for queue := []*port{head}; len(queue) > 0; queue = queue[1:] {
		for _, l := range queue[0].links {
			if far := l.far.port; far.twin == nil && !told[far] {
				told[far] = true
				with, queue = append(with, far.endpoint()), append(queue, far)
			}
		}
	}
	return with
}

// comparePort gives a port at most one change, which names all that differs. A host's link is part of the host.
func (c *comparison) comparePort(old, now *port) {
	change := Change{Of: flow.Socket{Endpoint: now.endpoint()}}
	differs := func(kind Kind, before, after string) {
		change.Kind = cmp.Or(change.Kind, kind)
		change.Old, change.New = join(change.Old, before), join(change.New, after)
	}
	if old.GUID != now.GUID {
		change.Of.Name = cmp.Or(now.Name, old.Name)
		differs(Replaced, "GUID "+old.GUID.String(), "GUID "+now.GUID.String())
	}
	if before, after := old.link(0), now.link(0); !old.isSwitch() && before.far.port != nil && after.far.port != nil {
		c.Links++
		change.Peer = after.far.socket()
		switch {
		case before.far.twin() != after.far:
			differs(Moved, before.far.socket().String(), after.far.socket().String())
			if before.differsInRate(after) {
				differs(Rate, before.rate.String(), after.rate.String())
			}
		case before.differsInRate(after) && change.Kind != "":
			differs(Rate, before.rate.String(), after.rate.String())
		case before.differsInRate(after):
			c.Changes = append(c.Changes, rateChange(before, after))
		}
	}
	if old.LID != now.LID && old.LID != 0 && now.LID != 0 {
		differs(LID, fmt.Sprint("LID ", old.LID), fmt.Sprint("LID ", now.LID))
	}
	if change.Kind != "" {
		c.Changes = append(c.Changes, change)
	}
}

func join(list, more string) string {
	if list == "" {
		return more
	}
	return list + ", " + more
}

func rateChange(before, after link) Change {
	return Change{Kind: Rate, Of: after.near.socket(), Peer: after.far.socket(), Old: before.rate.String(), New: after.rate.String()}
}

// compareTrunks compares the links between switches that both states have.
func (c *comparison) compareTrunks() {
	told := map[end]bool{} // the ends of the new state's links
	var cut []link
	for _, before := range c.old.trunks() {
		switch after := before.near.twin().link(); {
		case after.far == before.far.twin():
			c.Links++
			told[after.near], told[after.far] = true, true
			if before.differsInRate(after) {
				c.Changes = append(c.Changes, rateChange(before, after))
			}
		case before.isCut() || before.reversed().isCut():
			cut = append(cut, before)
		}
	}
	for _, before := range cut {
		change := Change{Kind: LinkDown, Of: before.near.socket(), Peer: before.far.socket(), Old: before.rate.String()}
		// A cable that stays in one socket has been plugged in elsewhere.
		for _, way := range []link{before, before.reversed()} {
			if after := way.near.twin().link(); change.Kind == LinkDown && after.isTrunk() && !told[after.near] {
				told[after.near], told[after.far] = true, true
				change = Change{Kind: Recabled, Of: after.near.socket(), Peer: after.far.socket(), Old: way.far.socket().String(), New: after.far.socket().String()}
			}
		}
		c.Changes = append(c.Changes, change)
	}
	for _, after := range c.now.trunks() {
		if !told[after.near] && (after.isCut() || after.reversed().isCut()) {
			c.Changes = append(c.Changes, Change{Kind: LinkNew, Of: after.near.socket(), Peer: after.far.socket(), New: after.rate.String()})
		}
	}
}
