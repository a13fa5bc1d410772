package rules

import (
	"fmt"

	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fact"
)

var smConflict = &check.Rule{
	Name:     "sm-conflict",
	Severity: flow.Error,
	Summary:  "Two master subnet managers are active at once.",
	Explanation: "They claim to be master in turns within 30 s, or twice within 1 s of each other, or one hands over to another that was master already. It happens when two " +
		"subnets are joined, and lasts if the two have different SM_Keys. Each assigns LIDs and routes of its own.",
	Advice:   "Stop one of them, or give them one SM_Key and different priorities.",
	Events:   []check.Handler{check.On(smConflictEvent)},
	Describe: smConflictWords,
}

func smConflictEvent(c *fact.MasterConflict) *check.Hit {
	h := &check.Hit{At: c.Claims[1]}
	for _, claim := range c.Claims {
		h.Frames = append(h.Frames, claim.Frame)
	}
	return h
}

func smConflictWords(g *check.Group) check.Text {
	c := check.Events[fact.MasterConflict](g)[0]
	a, b := managerName(c.Managers[0]), managerName(c.Managers[1])
	w := check.Text{
		Title: fmt.Sprintf("%s and %s are both master", a, b),
		Seen: sentences(fmt.Sprintf("Both claimed to be master within %s (%s).", elapsed(c.Claims[0], c.Claims[len(c.Claims)-1]), citeAll(g.Examples[0].Frames...)),
			when(c.Handover, "The last claim is a handover to the other."), when(g.Count > 1, "That happened %d times.", g.Count)),
		Means: "Two subnets were joined, or the two do not recognize each other. Each assigns LIDs and routes of its own, so LIDs clash and move.",
		Next:  "Stop one of them, or give both the same sm_key and different priorities. `saquery -s` lists them.",
	}
	if c.Handover {
		w.Next = "They settled it themselves. If joining the subnets was not meant, find the cable; either way, expect stale LIDs on the side that lost."
	}
	return w
}
