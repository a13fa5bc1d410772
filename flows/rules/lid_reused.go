package rules

import (
	"fmt"

	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fact"
)

var lidReused = &check.Rule{
	Name:     "lid-reused",
	Severity: flow.Note,
	Summary:  "A port that knew a LID's old owner uses that LID under its new owner.",
	Explanation: "It sends to the LID, or asks the SA about it, and the capture cannot tell which port it meant. If it meant the old " +
		"one it gets answers from the wrong host, and no error. A sender that has looked the new owner up by GID is not reported.",
	Advice:   "Check whether the sender keeps LIDs, as monitoring scripts often do, and make it use GUIDs.",
	Events:   []check.Handler{check.On(lidReusedEvent)},
	Describe: lidReusedWords,
}

func lidReusedEvent(r *fact.ReusedLID) *check.Hit {
	return &check.Hit{Subject: subject{burst: r.Burst}, At: r.Used, Evidence: append(r.Evidence, r.Known.Frame)}
}

func lidReusedWords(g *check.Group) check.Text {
	r := check.Events[fact.ReusedLID](g)[0]
	sender := nameIn(g.Capture, r.Sender)
	return check.Text{
		Title: fmt.Sprintf("%s uses LID %d, which passed from %s to %s", sender, r.LID, portName(r.Former), portName(r.Owner)),
		Seen: fmt.Sprintf("It used LID %d at %s, when %s had it, and again at %s in %s, when %s had it.",
			r.LID, cite(r.Known), portName(r.Former), cite(r.Used), r.What, portName(r.Owner)),
		Table: g.Table(func(h *check.Hit) []string {
			r := h.Event.(*fact.ReusedLID)
			return []string{cite(r.Used), nameOf(g.Capture, r.Sender), fmt.Sprint(r.LID), portName(r.Former), portName(r.Owner)}
		}, "FRAME", "SENDER", "LID", "WAS", "IS"),
		Means:   fmt.Sprintf("If it meant %s, it now gets answers from the wrong port, and no error.", portName(r.Former)),
		Unknown: "Which of the two ports it meant.",
		Next:    "Check whether a program on " + sender + " keeps LIDs, and make it look ports up by GUID.",
	}
}
