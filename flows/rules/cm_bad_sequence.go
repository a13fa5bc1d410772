package rules

import (
	"fmt"

	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
)

var cmBadSequence = &check.Rule{
	Name:     "cm-bad-sequence",
	Severity: flow.Warning,
	Summary:  "A CM message is illegal in its state, and capture loss does not explain it.",
	Explanation: "Examples are a REP or RTU from the wrong end or after a refusal, a second REP that differs from the first, and a " +
		"DREQ with the wrong QPN. A message that only lacks its predecessor is a capture-gap.",
	Advice:   "Report it to the makers of the sender's RDMA stack, with `madcap extract` of the flow.",
	Kinds:    []flow.Kind{flow.CM},
	Flow:     cmBadSequenceHit,
	Describe: cmBadSequenceWords,
}

func cmBadSequenceHit(c *check.Case) *check.Hit {
	if !facts(c).Illegal.Seen() {
		return nil
	}
	return &check.Hit{Subject: between(c, uint64(facts(c).Illegal.Message)), At: facts(c).Illegal.Mark}
}

func cmBadSequenceWords(g *check.Group) check.Text {
	c := firstCase(g)
	sender := who(c, facts(c).Illegal.By)
	return check.Text{
		Title: dialled(c),
		Seen:  sentences(fmt.Sprintf("The %s from %s (%s) is out of place: %s.", cmMessage(facts(c).Illegal.Message), sender, cite(facts(c).Illegal.Mark), facts(c).Illegal.Why), others(g, "connection")),
		Means: "The two ends disagree about the state of the connection, likely through a bug in the CM of " + sender + ". A Linux receiver ignores such a message.",
		Next:  "Check the driver version on " + sender + ", and send its makers the flow (`madcap extract`).",
	}
}
