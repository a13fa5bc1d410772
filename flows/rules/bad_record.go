package rules

import (
	"fmt"

	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/internal/text"
)

var badRecord = &check.Rule{
	Name:     "bad-record",
	Severity: flow.Note,
	Summary:  "An answer about the subnet is malformed or contradicts another.",
	Explanation: "Examples are a port GUID of 0, a multicast LID for a port, and a table that gives one LID to two ports. The record is " +
		"left out, and the rest of the model stands.",
	Advice:   "Make the subnet manager sweep. If the record stays wrong, report it to the makers of its sender.",
	Events:   []check.Handler{check.On(badRecordEvent)},
	Describe: badRecordWords,
}

func badRecordEvent(r *fact.BadRecord) *check.Hit {
	return &check.Hit{Subject: subject{text: r.Record}, At: r.Mark, Order: r.Index}
}

func badRecordWords(g *check.Group) check.Text {
	r := check.Events[fact.BadRecord](g)[0]
	return check.Text{
		Title: fmt.Sprintf("%s left out of the subnet model", text.Count(g.Count, r.Record)),
		Seen:  fmt.Sprintf("The %s at %s %s.", r.Record, cite(r.Mark), r.Why),
		Table: g.Table(func(h *check.Hit) []string { return []string{cite(h.At), h.Event.(*fact.BadRecord).Why} }, "FRAME", "THE RECORD"),
		Means: "Its sender's view of the subnet is wrong or out of date. The rest of the model stands.",
		Next:  "Make the subnet manager sweep and ask again. If it stays wrong, report it to the makers of its sender.",
	}
}
