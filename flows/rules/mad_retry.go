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
		"request whose table is already arriving, are normal and not counted. OpenSM ignores SA requests during its first sweep, " +
		"just when IPoIB joins its groups; such a retry is a note, and so is a single one of SMInfo.",
	Advice:   "Look at the error counters on the way to that port, and at its load.",
	Kinds:    exchanges,
	Flow:     retriedRequest,
	Causes:   delayCauses,
	Describe: madRetryWords,
}

func retriedRequest(c *check.Case) *check.Hit {
	e := c.Exchange
	if e.Retries.Count == 0 || !e.Answer.Seen() || e.Method == decode.MethodTrap || facts(c).Table && e.Retries.Frames[0] > e.Answer.Frame {
		return nil
	}
	h := &check.Hit{
		Subject: perAgent(c), At: pcaps.Mark{Frame: e.Retries.Frames[0], At: e.Retries.Last.At}, Frames: e.Retries.Frames, Cost: e.Retries.Last.At - e.Request.At,
		Symptom: check.Delay, Until: e.Retries.Last, Detail: &delay{Retries: e.Retries, answer: e.Answer},
	}
	// A subnet manager that is starting answers SMInfo late, too.
	if e.Class.IsSMP() && e.Attribute == decode.AttrSMInfo && e.Retries.Count == 1 {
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
		Seen:  fmt.Sprintf("%s was sent %s and answered at %s.", e.Name(), tries(e.Retries), cite(e.Answer)),
		Table: g.Table(func(h *check.Hit) []string {
			e := h.Case.Exchange
			return []string{seconds(h.Case.First), citeAll(sends(e.Retries)...), e.Name(), fmt.Sprint(e.Retries.Count + 1)}
		}, "TIME", "FRAMES", "REQUEST", "TRIES"),
		Means: fmt.Sprintf("%s That cost %s%s.", means, text.Duration(g.Cost), when(g.Count > 1, " in all")),
		Next:  next,
	}
}
