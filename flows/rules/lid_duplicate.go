package rules

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/pcaps"
)

var lidDuplicate = &check.Rule{
	Name:     "lid-duplicate",
	Severity: flow.Error,
	Summary:  "Two ports themselves report one LID.",
	Explanation: "A Get reveals it, or a Set leaves it standing. An SA answer never proves it, nor does the moment in which two ports " +
		"swap LIDs. Switches route a LID to one port, so the other is cut off. It comes from merging two subnets, from a second subnet " +
		"manager, or from a LID set by hand.",
	Advice:   "Make the master subnet manager sweep, and remove whatever else assigns LIDs.",
	Events:   []check.Handler{check.On(lidDuplicateEvent)},
	Describe: lidDuplicateWords,
}

func lidDuplicateEvent(d *fact.DuplicateLID) *check.Hit {
	return &check.Hit{
		Subject: subject{burst: d.Burst}, At: d.Reports[1].Mark, Frames: []pcaps.FrameNumber{d.Confirmed.Frame},
		Evidence: bindingFrames(d.Reports[0], d.Reports[1], d.Repair.New),
	}
}

func lidDuplicateWords(g *check.Group) check.Text {
	all := check.Events[fact.DuplicateLID](g)
	d := all[0]
	repair := func(d *fact.DuplicateLID) string {
		if d.Repair.Port == nil {
			return "no"
		}
		return cite(d.Repair.New.Mark)
	}
	w := check.Text{
		Title: fmt.Sprintf("%s and %s both have LID %d%s", portName(d.Ports[0]), portName(d.Ports[1]), d.LID, when(g.Count > 1, ", and %d more pairs share one", g.Count-1)),
		Seen: sentences(fmt.Sprintf("%s reported LID %d at %s, and %s %s at %s.", portAndGUID(d.Ports[0]), d.LID, cite(d.Reports[0].Mark),
			portAndGUID(d.Ports[1]), cmp.Or(when(d.BySet, "was given it too"), "reported it too"), cite(d.Reports[1].Mark))),
		Table: g.Table(func(h *check.Hit) []string {
			d := h.Event.(*fact.DuplicateLID)
			return []string{fmt.Sprint(d.LID), portName(d.Ports[0]), portName(d.Ports[1]), citeAll(d.Reports[0].Frame, d.Reports[1].Frame), repair(d)}
		}, "LID", "PORT", "AND", "FRAMES", "REPAIRED"),
		Means: "Switches route a LID to one port only, so the other was cut off. Two subnets were joined, a second subnet manager is at work, or a LID was set by hand.",
		Next:  "Make the master subnet manager sweep (`pkill -HUP opensm`), and list the subnet managers with `saquery -s`.",
	}
	if d.Repair.Port != nil {
		w.Seen += fmt.Sprintf(" %s moved to LID %d at %s.", portName(d.Repair.Port), d.Repair.New.LID, cite(d.Repair.New.Mark))
	}
	if g.Hits == len(all) && !slices.ContainsFunc(all, func(d *fact.DuplicateLID) bool { return d.Repair.Port == nil }) {
		w.Next = "It has been repaired, but peers may still cache the old LIDs. Find what caused it, and list the subnet managers with `saquery -s`."
	}
	return w
}
