package rules

import (
	"fmt"
	"slices"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/internal/text"
	"github.com/madcap/madcap/pcaps"
)

var routeBroken = &check.Rule{
	Name:     "route-broken",
	Severity: flow.Error,
	Summary:  "The forwarding tables lead a host's LID to a dead end, a loop or the wrong port.",
	Explanation: "After each sweep that writes or reads tables, every host that answered in it is traced from every switch that has hosts. " +
		"Routes between switches are not checked, and nothing is while the capture loses packets. Adaptive routing can bypass these " +
		"tables, so it is a warning until a request fails.",
	Advice:   "Follow the route with `madcap route` or `ibtracert`, then check the routing engine and any file of routes that it loads.",
	Events:   []check.Handler{check.On(routeBrokenEvent)},
	Causes:   []*check.Cause{newCause(86, brokenRouteTest, brokenRouteWords, lostOnTheWay...)},
	Sweeps:   true,
	Describe: routeBrokenWords,
}

// badTable is the subject of the routes that one switch breaks in one way.
type badTable struct {
	at      decode.GUID
	outcome flow.Delivery
}

func badTableOf(b *fact.BrokenRoute) badTable {
	return badTable{b.Culprit.Switch.GUID, b.Route.Outcome}
}

func routeBrokenEvent(b *fact.BrokenRoute) *check.Hit {
	h := &check.Hit{
		Subject: badTableOf(b), At: b.Culprit.Entry, Severity: flow.Warning, Order: uint64(b.Owner.Host), Evidence: framesOf(b.Alive, b.Healed), Detail: b,
	}
	for _, hop := range b.Route.Hops {
		h.Evidence = append(h.Evidence, hop.Entry.Frame)
	}
	return h
}

func brokenRouteTest(v victim) check.Verdict {
	from, to, ok := v.lidRouted()
	if !ok {
		return impossible
	}
	var entries []pcaps.Mark
	delivered := 0
	for _, way := range [][2]decode.LID{{from, to}, {to, from}} {
		route, _ := v.Routes.Trace(way[0], way[1], v.firstTry().Frame)
		for _, hop := range route.Hops {
			entries = append(entries, hop.Entry)
		}
		switch b := v.Routes.Broken(way[1], v.firstTry().Frame); {
		case route.Outcome == flow.Delivered:
			delivered++
		case route.Outcome != flow.UnknownRoute && b != nil:
			verdict := proven(badTableOf(b), "the tables show it", b.Culprit.Entry)
			verdict.Detail = b
			return verdict
		}
	}
	if delivered == 2 && entries != nil {
		return ruledOut("the tables lead there and back", entries...)
	}
	return impossible
}

func brokenRouteWords(v victim) (claim, next string) {
	return "the route to " + v.peer() + " is broken", "Follow it with `madcap route` or `ibtracert`."
}

func routeBrokenWords(g *check.Group) check.Text {
	b := slices.Concat(g.Examples, g.Victims.Examples)[0].Detail.(*fact.BrokenRoute)
	topology, lid := view(g.Capture).Topology, b.Owner.Host.LID()
	name := func(e flow.Endpoint) string { return portName(topology.Port(e.GUID)) }
	var steps, switches []string
	for _, hop := range b.Route.Hops {
		step := fmt.Sprintf("%s sends it out of port %d (%s)", name(hop.Switch), hop.Out, cite(hop.Entry))
		if hop.Out == decode.NoRoute {
			step = fmt.Sprintf("%s has no entry for it (%s)", name(hop.Switch), cite(hop.Entry))
		}
		steps = append(steps, step)
		if switches != nil || hop.Switch.GUID == b.Route.End.GUID {
			switches = append(switches, name(hop.Switch))
		}
	}
	culprit := name(b.Culprit.Switch)
	fault, end := culprit+" has no route to it", ""
	switch {
	case b.Route.Outcome == flow.Loop:
		fault, end = "its LID loops between "+text.List(switches), ", back to "+name(b.Route.End.Endpoint)
	case b.Route.Outcome == flow.WrongPort:
		fault, end = fmt.Sprintf("%s sends its LID to %s", culprit, b.Route.End.Label()), ", to "+b.Route.End.Label()
	case b.Culprit.Out != decode.NoRoute:
		fault, end = culprit+" sends its LID to a link that is down", ", whose link is down"
	}
	verb := "cannot be reached"
	if b.Healed.Seen() {
		verb = "could not be reached"
	}
	w := check.Text{
		Title: fmt.Sprintf("%s %s: %s%s", nameIn(g.Capture, b.Owner), verb, fault, when(g.Hits > 1, " (and %s)", text.Count(g.Hits-1, "more LID"))),
		Seen: sentences(sufferers(g), fmt.Sprintf("For LID %d, %s%s.", lid, text.List(steps), end),
			fmt.Sprintf("The way fails from %d of the %d switches that have hosts.", b.Sources, b.Leaves),
			when(b.Alive.Seen(), "The port itself was active in that sweep (%s).", cite(b.Alive)), when(b.Healed.Seen(), "The tables were mended at %s.", cite(b.Healed))),
		Table: g.Table(func(h *check.Hit) []string {
			b := h.Detail.(*fact.BrokenRoute)
			return []string{cite(h.At), nameOf(g.Capture, b.Owner), fmt.Sprint(b.Culprit.Out), fmt.Sprint(b.Sources)}
		}, "FRAME", "DESTINATION", "OUT PORT", "FROM SWITCHES"),
		Means:   "The forwarding tables are wrong, so packets to that LID are lost while the port is well. The routing engine made them so, or loaded them from a file.",
		Unknown: when(g.Victims.Hits == 0, "Whether traffic fails: adaptive routing can bypass these tables."),
		Next: fmt.Sprintf("Confirm it with `ibtracert %d %d`. Then check routing_engine, lfts_file and root_guid_file in opensm.conf, and have the subnet manager route afresh.",
			b.Route.Hops[0].Switch.LID, lid),
	}
	return w
}
