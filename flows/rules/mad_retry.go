package rules

import (
	"cmp"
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
		"request whose table is already arriving, are normal and not counted. OpenSM ignores SA requests during its first sweep, " +
		"just when IPoIB joins its groups; such a retry is a note, and so is a single one of SMInfo.",
	Advice:   "Look at the error counters on the way to that port, and at its load.",
	Kinds:    exchanges,
	Flow:     retriedRequest,
	Causes:   delayCauses,
	Describe: madRetryWords,
}

// retriesOf returns the tries of a request, under one TID or several.
func retriesOf(c *check.Case) flow.Retries {
	if earlier := facts(c).EarlierTries; earlier != nil {
		return *earlier
	}
	return c.Exchange.Retries
}

func retriedRequest(c *check.Case) *check.Hit {
	e, r := c.Exchange, retriesOf(c)
	if r.Count == 0 || !e.Answer.Seen() || e.Method == decode.MethodTrap || facts(c).Table && r.Frames[0] > e.Answer.Frame {
		return nil
	}
	h := &check.Hit{
		Subject: perAgent(c), At: pcaps.Mark{Frame: r.Frames[0], At: r.Last.At}, Frames: r.Frames, Cost: r.Last.At - cmp.Or(r.First, e.Request).At,
		Symptom: check.Delay, Until: r.Last, Detail: &delay{Retries: r, answer: e.Answer},
	}
	// A subnet manager that is starting answers SMInfo late, too.
	if e.Class.IsSMP() && e.Attribute == decode.AttrSMInfo && r.Count == 1 {
		h.Severity = flow.Note
	}
	return duringFirstSweep(c, h)
}

func madRetryWords(g *check.Group) check.Text {
	c := firstCase(g)
	e := c.Exchange
	means, next := suspicion(g.Suspects)
	return check.Text{
		Title: fmt.Sprintf("%s to %s needed a retry", text.Count(g.Count, "request"), who(c, flow.Responder)),
		Seen:  fmt.Sprintf("%s was sent %s and answered at %s.", e.Name(), tries(retriesOf(c)), cite(e.Answer)),
		Table: g.Table(func(h *check.Hit) []string {
			r := retriesOf(h.Case)
			return []string{seconds(h.Case.First), citeAll(sends(r)...), h.Case.Exchange.Name(), fmt.Sprint(r.Count + 1)}
		}, "TIME", "FRAMES", "REQUEST", "TRIES"),
		Means: fmt.Sprintf("%s That cost %s%s.", means, text.Duration(g.Cost), when(g.Count > 1, " in all")),
		Next:  next,
	}
}
