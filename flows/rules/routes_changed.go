package rules

import (
	"fmt"

	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/text"
)

var routesChanged = &check.Rule{
	Name:     "routes-changed",
	Severity: flow.Note,
	Summary:  "A sweep changes routes.",
	Explanation: "Entries that only come or go with a host do not count. The load is lopsided if one uplink of a switch now carries more " +
		"than three times as many hosts' LIDs as another.",
	Advice:   "If the load has become lopsided, check the routing engine and its roots.",
	Events:   []check.Handler{check.On(routesChangedEvent)},
	Sweeps:   true,
	Describe: routesChangedWords,
}

// routesChangedEvent keeps the sweeps that upset the balance apart from the others.
func routesChangedEvent(c *flow.RoutesChanged) *check.Hit {
	return &check.Hit{Subject: c.Lopsided != nil, At: c.Mark}
}

func routesChangedWords(g *check.Group) check.Text {
	c := check.Events[flow.RoutesChanged](g)[0]
	w := check.Text{
		Title: "A sweep changed the routes to " + text.Count(c.LIDs, "LID"),
		Seen:  fmt.Sprintf("From %s on, %s in %s took another port.", cite(c.Mark), text.Count(c.Entries, "route"), text.Count(c.Switches, "forwarding table")),
		Table: g.Table(func(h *check.Hit) []string {
			c := h.Event.(*flow.RoutesChanged)
			return []string{seconds(h.At), cite(h.At), fmt.Sprint(c.LIDs), fmt.Sprint(c.Entries), fmt.Sprint(c.Switches)}
		}, "TIME", "FRAME", "LIDS", "ENTRIES", "SWITCHES"),
		Means: "The subnet manager routed anew, as it does when a link or a LID changes, or when it starts with other settings. Packets in flight may be lost or reordered.",
		Next:  "If nothing was changed on purpose, see what set the sweep off (`madcap fabric --only sweeps`).",
	}
	if g.Hits > 1 {
		w.Title = fmt.Sprintf("%d sweeps changed routes", g.Hits)
	}
	if c.Lopsided != nil {
		l := c.Lopsided[0]
		w.Title += ", and the load became lopsided"
		w.Seen = sentences(w.Seen, fmt.Sprintf("%v then carried %d of the hosts' LIDs, and %v %d.", l.Busiest, l.Most, l.Idlest, l.Least),
			when(len(c.Lopsided) > 1, "The like holds in %s.", text.Count(len(c.Lopsided)-1, "more table")))
		w.Means = "Traffic between the switches crowds onto some uplinks while others idle, which costs bandwidth."
		w.Next = "If a link or a switch is out, mend that. Otherwise check routing_engine and root_guid_file in opensm.conf, and whether " +
			"OpenSM's log shows a fallback to another engine."
	}
	return w
}
