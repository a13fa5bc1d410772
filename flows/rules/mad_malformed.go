package rules

import (
	"fmt"

	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fact"
)

var madMalformed = &check.Rule{
	Name:     "mad-malformed",
	Severity: flow.Error,
	Summary:  "An uncut MAD is one that a receiver would discard.",
	Explanation: "Its base version or length is wrong, its class is on the wrong queue pair, or it is a CM message whose method is not " +
		"Send. The receiver drops it without a word, so its sender sees a timeout.",
	Advice:   "Fix the program or driver that builds the MAD.",
	Events:   []check.Handler{check.On(madMalformedEvent)},
	Describe: madMalformedWords,
}

func madMalformedEvent(m *fact.Malformed) *check.Hit {
	return &check.Hit{Subject: subject{from: m.Src.Identity(), text: m.Why}, At: m.Mark}
}

func madMalformedWords(g *check.Group) check.Text {
	m := check.Events[fact.Malformed](g)[0]
	sender := nameIn(g.Capture, m.Src)
	return check.Text{
		Title: sender + " sends MADs that cannot be delivered",
		Seen:  sentences(fmt.Sprintf("The %s to %s (%s) is malformed: %s.", m.What, nameIn(g.Capture, m.Dst), cite(m.Mark), m.Why), others(g, "MAD")),
		Means: "The receiver discards it without an answer, so the sender sees a timeout.",
		Next:  "Look at the header with `madcap packets -v`, and at the program on " + sender + " that built it.",
	}
}
