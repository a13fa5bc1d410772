package rules

import (
	"fmt"

	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
)

var cmRejected = &check.Rule{
	Name:     "cm-rejected",
	Severity: flow.Error,
	Summary:  "A REQ, REP or SIDR_REQ is refused.",
	Explanation: "The other end was reached and said no. The finding gives the reason in words, and for reason 28 what the " +
		"application put into the private data. Applications see the reason as the status of a REJECTED event. One service's refusals of all its " +
		"clients are one finding. It is a warning if the next try was accepted, and a note for a " +
		"redirect, for an attempt that the requester withdrew, and for a step of normal negotiation that a success follows.",
	Advice:   "Act on the reason: the cause is on the host that refused, or in what the requester asked for.",
	Kinds:    connections,
	Series:   refusals,
	Flow:     cmRejectedHit,
	Causes:   refusalCauses,
	Describe: cmRejectedWords,
}

func cmRejectedHit(c *check.Case) *check.Hit {
	r := c.Connection.Refusal
	if r == nil || c.Outcome == flow.Abandoned && facts(c).Wait.Failed() {
		return nil
	}
	harmless := c.Outcome == flow.Abandoned || isRedirect(r) || negotiated(c)
	h := refusalHit(c, perService(c, fmt.Sprint(r.By, r.Reason, r.SIDRStatus, harmless, consumerReason(c).Advice)))
	if r.By == flow.Requester {
		h.Subject = subject{from: facts(c).Parties[flow.Requester].Identity(), text: h.Subject.(subject).text}
	}
	if harmless {
		h.Severity, h.Symptom = flow.Note, ""
	}
	return h
}

func cmRejectedWords(g *check.Group) check.Text {
	c := firstCase(g)
	r, refused, asked := c.Connection.Refusal, "REQ", c.Connection.REQ
	switch {
	case c.ID.Kind == flow.SIDR:
		refused = "SIDR_REQ"
	case r.By == flow.Requester && c.Outcome == flow.Rejected:
		refused, asked = "REP", c.Connection.REP
	}
	reason, means, next := refusalWords(c, g.Suspects)
	w := check.Text{Title: dialledByAll(g), Means: means, Next: next}
	verb := "refused the " + refused
	switch {
	case c.Outcome == flow.Abandoned:
		verb = "withdrew its REQ"
		w.Means = "The program on " + who(c, flow.Requester) + " timed out or exited before the connection was made."
		w.Next = "If it was not stopped on purpose, compare its timeout with the wait, and look at " + who(c, flow.Responder) + " for that time."
	case negotiated(c):
		w.Means = fmt.Sprintf("This is normal negotiation: the next attempt was accepted (%s).", cite(recovery(c).Mark))
		w.Next = "Nothing needs doing."
	}
	w.Seen = sentences(fmt.Sprintf("%s %s%s at %s: %s.", who(c, r.By), verb,
		when(asked.Seen(), " (%s) after %s", cite(asked), elapsed(asked, r.Mark)), cite(r.Mark), reason), others(g, "attempt"), serviceHistory(c, g.Last.Case), when(!negotiated(c), "%s", overcome(c, c.First)))
	w.Evidence = append(serviceFrames(c, g.Last.Case), recovery(c).Frame)
	return w
}

// negotiated reports a refusal by which a protocol agrees on parameters, and that a success followed.
func negotiated(c *check.Case) bool {
	return recovery(c).Seen() && consumerReason(c).Negotiation
}
