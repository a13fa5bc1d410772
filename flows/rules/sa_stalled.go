package rules

import (
	"cmp"
	"fmt"

	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/internal/text"
)

var saStalled = &check.Rule{
	Name:     "sa-stalled",
	Severity: flow.Warning,
	Summary:  "The SA answers nothing for over a second, and then its queue in a burst.",
	Explanation: "The requests had arrived and waited, so the subnet manager's process was stopped, swapped out or blocked. It takes 3 late " +
		"answers, or one that follows a retry only after a while. It is an error if requesters had given up by then.",
	Advice:   "On the subnet manager's host look for a stopped process, swapping, or a log on a hung disk.",
	Events:   []check.Handler{check.On(queueDrained)},
	Causes:   []*check.Cause{newCause(94, duringSAStall, describeSAStall, check.Silence, check.Delay, unresolved)},
	Describe: saStallWords,
}

func isStall(s *fact.SAStall) bool {
	return s.TooLate > 0 || s.Retried > 0 || s.Late.Count >= seriesProof
}

func queueDrained(s *fact.SAStall) *check.Hit {
	if !isStall(s) {
		return nil
	}
	h := &check.Hit{Subject: s.At.Identity(), Cost: s.Woke.At - s.From.At, At: s.From, Frames: s.Late.Frames, Count: s.Late.Count, Evidence: framesOf(s.Woke)}
	if s.TooLate > 0 {
		h.Severity = flow.Error
	}
	return h
}

func duringSAStall(v victim) check.Verdict {
	if u := v.question(); u != nil {
		if _, s := v.SAOutage(u.First, u.Last); s != nil && repliedOnReturn(u, s.Woke) {
			return proven(s.At.Identity(), "")
		}
		return impossible
	}
	sa := v.SA(v.to)
	if sa == nil || v.exchange() == nil {
		return impossible
	}
	for _, s := range sa.Stalls {
		if isStall(s) && v.Until.Frame >= s.From.Frame && v.Case.First.Frame < s.Woke.Frame && (v.asksSA() || v.asksSMInfo()) {
			verdict := proven(s.At.Identity(), "")
			if v.Symptom == check.Silence {
				verdict.Severity = flow.Error
			}
			return verdict
		}
	}
	return impossible
}

func describeSAStall(v victim) (claim, next string) {
	return "the SA on " + v.peer() + " had stalled", "On " + v.peer() + " look for what held the subnet manager up at that time."
}

func saStallWords(g *check.Group) check.Text {
	s := g.Costliest.Event.(*fact.SAStall)
	host := nameIn(g.Capture, s.At)
	return check.Text{
		Title: fmt.Sprintf("The SA on %s stalled%s for %s%s", host, when(g.Hits > 1, " %d times,", g.Hits), text.Duration(g.Cost), when(g.Hits > 1, " in all")),
		Seen: sentences(fmt.Sprintf("%s answered nothing from %s (%s) until %s, and then %s that had been waiting (%s).",
			cmp.Or(when(g.Hits > 1, "In the longest stall it"), "It"), seconds(s.From), cite(s.From), seconds(s.Woke), text.Count(s.Late.Count, "request"), citeAll(s.Late.Frames...)),
			when(s.TooLate > 0, "For %d of them that was long after the last try.", s.TooLate), failedLookups(g)),
		Means: sentences("The requests had arrived and were queued, so the subnet manager's process was stopped, swapped out or blocked.",
			when(g.Severity == flow.Error, "Requesters had given up: for that, RDMA-CM reports ROUTE_ERROR -110, and IPoIB logs \"PathRec status -110\".")),
		Table: g.Table(func(h *check.Hit) []string {
			return []string{seconds(h.At), citeAll(append(framesOf(h.At), h.Frames...)...), text.Duration(h.Cost), fmt.Sprint(h.Count)}
		}, "TIME", "FRAMES", "STALL", "LATE ANSWERS"),
		Unknown: fmt.Sprintf("How long before %s the stall began.", cite(s.From)),
		Next:    "On " + host + " look for what held the subnet manager up at that time: a stop signal or debugger, swapping, or a log on a hung disk.",
	}
}
