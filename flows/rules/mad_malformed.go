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
	Summary:  "An uncut MAD breaks the rules for its header or length.",
	Explanation: "Its base version, length or Q_Key is wrong, its class is on the wrong queue pair, or it is a CM message whose method is not " +
		"Send. The receiver drops it without a word, so its sender sees a timeout. One that is only too short is a warning, as Linux handles it.",
	Advice:   "Fix the program or driver that builds the MAD.",
	Events:   []check.Handler{check.On(madMalformedEvent)},
	Describe: madMalformedWords,
}

func madMalformedEvent(m *fact.Malformed) *check.Hit {
	h := &check.Hit{Subject: subject{from: m.Src.Identity(), text: m.Why}, At: m.Mark}
	if m.Tolerated {
		h.Severity = flow.Warning
	}
	return h
}

func madMalformedWords(g *check.Group) check.Text {
	m := check.Events[fact.Malformed](g)[0]
	sender := nameIn(g.Capture, m.Src)
	w := check.Text{
		Title: sender + " sends MADs that cannot be delivered",
		Seen:  sentences(fmt.Sprintf("The %s to %s (%s) is malformed: %s.", m.What, nameIn(g.Capture, m.Dst), cite(m.Mark), m.Why), others(g, "MAD")),
		Means: "The receiver discards it without an answer, so the sender sees a timeout.",
		Next:  "Look at the header with `madcap packets -v`, and at the program on " + sender + " that built it.",
	}
	if m.Tolerated {
		w.Title, w.Means = sender+" sends short MADs", "Linux handles such a MAD, and so does madcap. Another receiver may not."
	}
	return w
}
