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
	Summary:  "The invariant CRC of a MAD, or of a data request that is repeated, is wrong.",
	Explanation: "The receiver drops such a packet, so madcap does not believe it either. If all of one sender's are wrong it is a note, " +
		"and they are analyzed as usual: the adapter fills the ICRC in after the capture point, or NAT or an anonymizer rewrote the addresses. " +
		"It is an error if a connection died of it. Other data packets are not checked.",
	Advice:   "Look for a bad cable, or for a device that rewrites packets.",
	Events:   []check.Handler{check.On(badICRCEvent)},
	Causes:   []*check.Cause{dataCause(85, testDamage, describeDamage)},
	Describe: badICRCWords,
}

func badICRCEvent(b *fact.BadICRC) *check.Hit {
	h := &check.Hit{Subject: subject{from: b.Sender}, At: b.First, Frames: b.Frames, Evidence: []pcaps.FrameNumber{b.Good}, Count: b.Count}
	if b.Good == 0 {
		h.Subject, h.Severity = subject{}, flow.Note
	}
	return h
}

func testDamage(v victim, s stall) check.Verdict {
	good := v.GoodICRC(s.from.Host)
	switch {
	case s.Damaged < fact.RetriesForFailure || s.Intact > 0 || s.answerLost():
		return impossible
	case good == 0:
		return undecided // the adapter may fill the ICRC in after the capture point
	}
	verdict := proven(subject{from: s.from, text: "data"}, "", pcaps.Mark{Frame: good})
	if s.died() {
		verdict.Severity = flow.Error
	}
	return verdict
}

const findDamage = "Check the error counters of the links on that path, and look for a device that rewrites packets."

func describeDamage(victim, stall) (claim, next string) {
	return "the packets are damaged or rewritten on the way, as the ICRC of the repeats is wrong", findDamage
}

func damagedDataWords(g *check.Group) check.Text {
	v := victimOf(worstOf(g.Victims.Examples), g.Capture)
	s := stallOf(v)
	return check.Text{
		Title: "Data from " + v.sender() + " arrives damaged",
		Seen: sentences(suffering(g), fmt.Sprintf("The ICRC is wrong in all %d repeats that were checked, and correct in a MAD of that sender (%s).",
			s.Damaged, citeAll(v.GoodICRC(s.from.Host)))),
		Means: sentences("The packets are changed between their sender and the capture point, and their receiver drops them.", s.consequence(v)),
		Next:  findDamage,
	}
}

func badICRCWords(g *check.Group) check.Text {
	if g.Hits == 0 {
		return damagedDataWords(g)
	}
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
		Next:  findDamage,
	}
}
