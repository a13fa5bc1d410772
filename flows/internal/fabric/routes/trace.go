package routes

import (
	"slices"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/flows/internal/hosts"
	"github.com/madcap/madcap/pcaps"
)

// Trace follows the tables as they were at a frame, and returns the sockets by which the switches are left too.
func (m *Model) Trace(from, to decode.LID, at pcaps.FrameNumber) (flow.Route, []fact.Socket) {
	route, exits := flow.Route{Outcome: flow.UnknownRoute}, []fact.Socket(nil)
	switch source := m.bus.Holder(from); {
	case !from.IsUnicast() || !to.IsUnicast():
	case !fact.IsSwitch(source) && (from == to || holds(source, to)):
		route.Outcome = flow.Delivered
	default:
		route, exits = m.follow(m.entrance(from, at), to, at)
	}
	route.From, route.To = m.name(from), m.name(to)
	return route, exits
}

func (m *Model) name(lid decode.LID) flow.Endpoint {
	return m.bus.Endpoint(fact.Party{Host: hosts.ID(lid), Port: m.bus.Holder(lid)})
}

func holds(p *flow.Port, lid decode.LID) bool {
	return p != nil && flow.Binding{LID: p.LID, LMC: p.LMC}.Holds(lid)
}

// entrance returns the socket at which a LID's packets enter their first switch, or zero.
func (m *Model) entrance(lid decode.LID, at pcaps.FrameNumber) fact.Socket {
	source := m.bus.Holder(lid)
	if fact.IsSwitch(source) {
		return fact.Socket{Party: fact.Party{Port: source}}
	}
	if source != nil && m.bus.Cable(source, 0).Far.Port != nil {
		return m.bus.Cable(source, 0).Far
	}
	// The port at the capture point lies on no directed route of its own.
	here, hereLID := m.bus.Here()
	if port, seen := m.entry(here.Port, lid, at); lid == hereLID || seen.Seen() && port == here.Number {
		return here
	}
	return fact.Socket{}
}

func (m *Model) follow(in fact.Socket, lid decode.LID, at pcaps.FrameNumber) (route flow.Route, exits []fact.Socket) {
	if holds(in.Port, lid) && !fact.IsSwitch(in.Port) {
		route.Outcome = flow.Delivered // two hosts back to back
		return route, nil
	}
	route.Outcome = flow.UnknownRoute
	for fact.IsSwitch(in.Port) {
		if slices.ContainsFunc(exits, func(s fact.Socket) bool { return s.Port == in.Port }) {
			route.Outcome = flow.Loop
			break
		}
		hop := flow.Hop{Switch: m.bus.Endpoint(in.Party), In: in.Number}
		hop.Out, hop.Entry = m.entry(in.Port, lid, at)
		route.Hops, route.End = append(route.Hops, hop), flow.Socket{}
		if !hop.Entry.Seen() {
			break
		}
		exit := fact.Socket{Party: in.Party, Number: hop.Out}
		exits = append(exits, exit)
		in, route.Outcome = m.leave(exit, lid, at)
		route.End = m.bus.Named(in)
		if route.Outcome != flow.UnknownRoute {
			break
		}
	}
	return route, exits
}

// leave returns where a switch's port leads. The outcome is unknown if the packet goes on from there.
func (m *Model) leave(exit fact.Socket, lid decode.LID, at pcaps.FrameNumber) (fact.Socket, flow.Delivery) {
	c := m.bus.Cable(exit.Port, exit.Number)
	switch {
	case exit.Number == decode.NoRoute:
		return fact.Socket{}, flow.DeadEnd
	case exit.Number == 0:
		c.Far = exit
	case c.State == decode.PortDown && c.Changed.Frame <= at:
		return c.Far, flow.DeadEnd
	case c.ToSwitch():
		return c.Far, flow.UnknownRoute
	}
	owner := m.bus.Holder(lid)
	_, hereLID := m.bus.Here()
	elsewhere := owner != nil && (fact.IsSwitch(owner) || m.bus.Cable(owner, 0).Far.Port != nil)
	switch {
	case holds(c.Far.Port, lid), c.Far.Host == hosts.LocalOrigin && (lid == hereLID || !elsewhere):
		return c.Far, flow.Delivered
	case c.Far.Host == hosts.LocalOrigin, c.Far.Port != nil && c.Far.Port.LID != 0:
		return c.Far, flow.WrongPort
	}
	return c.Far, flow.UnknownRoute
}
