package rules

import (
	"fmt"

	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/internal/text"
	"github.com/madcap/madcap/pcaps"
)

var badICRC = &check.Rule{
	Name:     "bad-icrc",
	Severity: flow.Warning,
	Summary:  "A MAD's invariant CRC is wrong.",
	Explanation: "The receiver drops such a packet, so madcap does not believe it either. If all of one sender's are wrong it is a note, " +
		"and they are analyzed as usual: the adapter fills the ICRC in after the capture point, or NAT or an anonymizer rewrote the addresses.",
	Advice:   "Look for a bad cable, or for a device that rewrites packets.",
	Events:   []check.Handler{check.On(badICRCEvent)},
	Describe: badICRCWords,
}

func badICRCEvent(b *fact.BadICRC) *check.Hit {
	h := &check.Hit{Subject: subject{from: b.Sender}, At: b.First, Frames: b.Frames, Evidence: []pcaps.FrameNumber{b.Good}, Count: b.Count}
	if b.Good == 0 {
		h.Subject, h.Severity = subject{}, flow.Note
	}
	return h
}

func badICRCWords(g *check.Group) check.Text {
	b := check.Events[fact.BadICRC](g)[0]
	sender := nameIn(g.Capture, b.Sender)
	if g.Severity == flow.Note {
		return check.Text{
			Title: "Every ICRC from " + sender + when(g.Hits > 1, " and %s", text.Count(g.Hits-1, "other sender")) + " is wrong",
			Seen:  fmt.Sprintf("%s, from %s on, and none with a correct ICRC.", text.Count(g.Count, "MAD"), cite(b.First)),
			Means: "Likely the adapter fills the ICRC in after the capture point, or the addresses were rewritten. The MADs were analyzed as usual.",
			Next:  "If they also go unanswered, look for NAT on the path: RoCE does not survive it.",
		}
	}
	return check.Text{
		Title: fmt.Sprintf("%s from %s damaged", text.Count(g.Count, "MAD"), sender),
		Seen:  fmt.Sprintf("The ICRC is wrong at %s, while other MADs of that sender have a correct one.", citeAll(b.Frames...)),
		Means: "The packet was changed between its sender and the capture point. Its receiver drops it.",
		Next:  "Check the error counters of the links on that path, and look for a device that rewrites packets.",
	}
}
