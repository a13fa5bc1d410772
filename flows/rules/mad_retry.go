package rules

import (
	"fmt"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/text"
	"github.com/madcap/madcap/pcaps"
)

var madRetry = &check.Rule{
	Name:     "mad-retry",
	Severity: flow.Warning,
	Summary:  "A request is answered only after a retry.",
	Explanation: "The request or its answer was lost, or the answer came after the requester's timeout. Repeats of a trap, and of a " +
		"request whose table is already arriving, are normal and not counted.",
	Advice:   "Look at the error counters on the way to that port, and at its load.",
	Kinds:    exchanges,
	Flow:     madRetryHit,
	Describe: madRetryWords,
}

func madRetryHit(c *check.Case) *check.Hit {
	e := c.Exchange
	if e.Retries.Count == 0 || !e.Answer.Seen() || e.Method == decode.MethodTrap || facts(c).Table && e.Retries.Frames[0] > e.Answer.Frame {
		return nil
	}
	return &check.Hit{
		Subject: subject{to: facts(c).Parties[flow.Responder].Identity()}, At: pcaps.Mark{Frame: e.Retries.Frames[0], At: e.Retries.Last.At},
		Frames: e.Retries.Frames, Cost: e.Retries.Last.At - e.Request.At,
	}
}

func madRetryWords(g *check.Group) check.Text {
	c := firstCase(g)
	e := c.Exchange
	w := check.Text{
		Title: fmt.Sprintf("%s to %s needed a retry", text.Count(g.Count, "request"), who(c, flow.Responder)),
		Seen:  fmt.Sprintf("%s was sent %s and answered at %s.", e.Name(), tries(e.Retries), cite(e.Answer)),
		Table: exchangeTable(g),
		Means: "The request or its answer was lost, or the answer came too late.",
		Next:  findLoss(c.Transport),
	}
	if e.Answer.Frame < e.Retries.Frames[0] {
		w.Means = "The answer passed the capture point but the requester did not take it: it was lost after that, or came too late."
	}
	w.Means += fmt.Sprintf(" That cost %s%s.", text.Duration(g.Cost), when(g.Count > 1, " in all"))
	return w
}
