package rules

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/text"
	"github.com/madcap/madcap/pcaps"
)

var cmRejectLoop = &check.Rule{
	Name:     "cm-reject-loop",
	Severity: flow.Error,
	Summary:  "One requester is refused by one service 3 or more times in a row.",
	Explanation: "Each try has a new comm ID and comes within 5 minutes of the last refusal, so the application is retrying; " +
		"a CM retransmission is not a new try. It is a warning if a later try succeeds.",
	Advice:   "Fix what the reason names. The retries will go on until then.",
	Replaces: []string{"cm-rejected"},
	Kinds:    connections,
	Series:   refusals,
	Flow:     cmRejectLoopHit,
	Describe: cmRejectLoopWords,
}

func cmRejectLoopHit(c *check.Case) *check.Hit {
	if !c.Run(refusals).Proven() {
		return nil
	}
	return &check.Hit{Subject: c.Run(refusals), At: c.First, Frames: []pcaps.FrameNumber{c.Connection.Refusal.Frame}}
}

func cmRejectLoopWords(g *check.Group) check.Text {
	c, last := firstCase(g), g.Last.Case
	var reasons []string
	var delays []time.Duration
	for _, h := range g.Examples {
		if reason, _, _ := refusalWords(h.Case); !slices.Contains(reasons, reason) && len(reasons) < 4 {
			reasons = append(reasons, reason)
		}
		if conn := h.Case.Connection; conn.REQ.Seen() {
			delays = append(delays, conn.Refusal.At-conn.REQ.At)
		}
	}
	_, means, next := refusalWords(last)
	named := max(0, slices.IndexFunc(g.Examples, func(h *check.Hit) bool { return h.Case.Connection.REQ.Seen() }))
	w := check.Text{Title: dialled(g.Examples[named].Case), Means: means, Next: next}
	refused := "each refused"
	if len(delays) == g.Count {
		refused += " within " + text.Duration(slices.Max(delays))
	}
	attempts := "the application's retries"
	if last.First.Frame < c.Connection.Refusal.Frame {
		attempts = "connections that the application dialled side by side"
	}
	w.Seen = fmt.Sprintf("%d attempts, %s apart, %s: %s. Each has a new comm ID, so these are %s, not CM retransmissions.",
		g.Count, text.Duration((last.First.At-c.First.At)/time.Duration(max(1, g.Count-1))), refused, strings.Join(reasons, "; "), attempts)
	if raceLike(last) {
		w.Means = "Both ends dial at once and this end loses each time, but the winning attempt never connects."
		w.Next = fmt.Sprintf("Find out why %s cannot connect to %s; the loop ends when it does.", who(c, flow.Responder), who(c, flow.Requester))
	}
	if recovered := recovery(c); recovered.Seen() {
		w.Severity, w.Evidence = flow.Warning, []pcaps.FrameNumber{recovered.Frame}
		w.Seen += fmt.Sprintf(" A later attempt was accepted (%s), %s after the first.", cite(recovered), elapsed(c.First, recovered))
	}
	return w
}
