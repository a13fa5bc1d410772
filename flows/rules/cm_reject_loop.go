package rules

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/text"
)

var cmRejectLoop = &check.Rule{
	Name:     "cm-reject-loop",
	Severity: flow.Error,
	Summary:  "One requester is refused by one service 3 or more times in a row.",
	Explanation: "Each try has a new comm ID and comes within 5 minutes of the last refusal, so the application is retrying; " +
		"a CM retransmission is not a new try. The service's refusals of its other clients meanwhile are part of the finding. It is a " +
		"warning if the retries got through in the end.",
	Advice:   "Fix what the reason names. The retries will go on until then.",
	Replaces: []string{"cm-rejected"},
	Kinds:    connections,
	Series:   refusals,
	Flow:     cmRejectLoopHit,
	Causes:   refusalCauses,
	Examples: 256, // enough to tell the pace of a client among many
	Describe: cmRejectLoopWords,
}

func cmRejectLoopHit(c *check.Case) *check.Hit {
	run, outage := c.Run(refusals), facts(c).Refusals
	if run == nil || c.Connection.Refusal.By == flow.Requester || !run.Proven() && (outage == nil || outage.Most < seriesProof || run.Key.(refusalKey).race || raceLike(c)) {
		return nil
	}
	about := perService(c, "")
	about.number = uint64(run.Key.(refusalKey).Service)
	h := refusalHit(c, about)
	h.At, h.Frames = c.First, framesOf(c.Connection.Refusal.Mark)
	return h
}

func cmRejectLoopWords(g *check.Group) check.Text {
	c, last := firstCase(g), g.Last.Case
	var given []string
	var delays, times []time.Duration
	for _, h := range g.Examples {
		if reason, _, _ := refusalWords(h.Case, nil); !slices.Contains(given, reason) && len(given) < 4 {
			given = append(given, reason)
		}
		if conn := h.Case.Connection; conn.REQ.Seen() {
			delays = append(delays, conn.Refusal.At-conn.REQ.At)
		}
		if h.Case.Run(refusals) == c.Run(refusals) {
			times = append(times, h.At.At)
		}
	}
	described := c
	if len(given) > 1 {
		described = last
	}
	_, means, next := refusalWords(described, g.Suspects)
	attempts := fmt.Sprintf("%d attempts, %s", g.Count, pace(times))
	switch {
	case len(times) < 2:
		attempts = fmt.Sprintf("%d attempts in %s", g.Count, elapsed(c.First, last.First))
	case len(times) < len(g.Examples) || g.Hits > len(g.Examples):
		attempts = fmt.Sprintf("%d attempts in %s, those of %s at first %s", g.Count, elapsed(c.First, last.First), who(c, flow.Requester), pace(times))
	}
	refused := "each refused"
	if len(delays) == g.Count {
		refused += " within " + text.Duration(slices.Max(delays))
	}
	retries := "the application's retries"
	if last.First.Frame < c.Connection.Refusal.Frame {
		retries = "connections that the application dialled side by side"
	}
	w := check.Text{
		Title: dialledByAll(g), Means: means, Next: next, Evidence: append(serviceFrames(c, last), recovery(last).Frame),
		Seen: sentences(fmt.Sprintf("%s, %s: %s. Each has a new comm ID, so these are %s, not CM retransmissions.", attempts, refused, strings.Join(given, "; "), retries),
			serviceHistory(c, last), overcome(last, c.First)),
	}
	if raceLike(last) {
		w.Means = "Both ends dial at once and this end loses each time, but the winning attempt never connects."
		w.Next = fmt.Sprintf("Find out why %s cannot connect to %s; the loop ends when it does.", who(c, flow.Responder), who(c, flow.Requester))
	}
	return w
}
