package rules

import (
	"fmt"
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/internal/text"
)

var rcLoss = &check.Rule{
	Name:     "rc-loss",
	Severity: flow.Warning,
	Summary:  "On 3 or more occasions a data request is resent or draws a sequence NAK, while others get through.",
	Explanation: "The path loses packets. Each loss has the sender repeat all that it has sent since. If it was the last packet of a burst, " +
		"nothing shows the gap and the sender waits for its ACK timeout, which costs far more. It is an error if a request ran out of " +
		"retries amid such loss.",
	Advice:   "On RoCE check that flow control and ECN cover the traffic class in use, then the drop and error counters along the path.",
	Events:   []check.Handler{check.On(rcLossEvent)},
	Causes:   []*check.Cause{dataCause(25, testLoss, func(_ victim, s stall) (string, string) { return "the path loses packets", cureLoss(s.Transport) })},
	Describe: rcLossWords,
}

func rcLossEvent(l *fact.DataLoss) *check.Hit {
	if !l.Proven() {
		return nil
	}
	h := &check.Hit{Subject: subject{}, At: l.First, Frames: l.Frames}
	for sign := range fact.LossSigns {
		h.Count += l.By[sign]
		h.Cost += l.Cost[sign]
	}
	return h
}

func testLoss(_ victim, s stall) check.Verdict {
	const amid = 10 * time.Second
	if !s.Loss.Proven() || s.Since.At-s.Loss.Last.At > amid {
		return impossible
	}
	verdict := proven(subject{}, "")
	if s.died() {
		verdict.Severity = flow.Error
	}
	return verdict
}

func cureLoss(transport decode.Transport) string {
	if transport == decode.InfiniBand {
		return "Check the error and discard counters along the path (`ibtracert`, `ibqueryerrors`)."
	}
	return "Check that flow control (PFC) and ECN are on for the traffic class that RDMA uses, on both hosts and every switch (`dcb pfc show dev INTERFACE`). " +
		"Then read the drop and CRC counters along the path (`ethtool -S`)."
}

func rcLossWords(g *check.Group) check.Text {
	losses := check.Events[fact.DataLoss](g)
	var total fact.DataLoss
	for _, l := range losses {
		for sign := range fact.LossSigns {
			total.By[sign] += l.By[sign]
			total.Cost[sign] += l.Cost[sign]
		}
	}
	var ways []string
	for sign, after := range [...]string{fact.ByTimeout: "a timeout", fact.ByNAK: "a sequence NAK", fact.ByGap: "a gap in a read's answer"} {
		if total.By[sign] > 0 {
			ways = append(ways, fmt.Sprintf("%d after %s (%s)", total.By[sign], after, text.Duration(total.Cost[sign])))
		}
	}
	path := func(l *fact.DataLoss) string { return nameIn(g.Capture, l.Src) + " -> " + nameIn(g.Capture, l.Dst) }
	w := check.Text{
		Title: "Data packets are lost",
		Means: "The path drops packets now and then, likely under load or on a bad link. Each loss stalls its queue pair.",
		Next:  cureLoss(transportOf(g)),
		Table: g.Table(func(h *check.Hit) []string {
			return []string{path(h.Event.(*fact.DataLoss)), fmt.Sprint(h.Count), text.Duration(h.Cost), citeAll(h.Frames...)}
		}, "PATH", "RESENT", "TIME LOST", "FRAMES"),
	}
	if g.Hits > 0 {
		w.Title += ": " + path(losses[0]) + when(g.Hits > 1, " and %s", text.Count(g.Hits-1, "other path"))
		w.Seen = fmt.Sprintf("%s got through only when resent (%s), which lost %s%s: %s%s.", text.Count(g.Count, "request"), citeAll(losses[0].Frames...),
			text.Duration(g.Cost), when(g.Hits > 1, " over all queue pairs"), when(g.Hits > len(losses), "on the first paths "), text.List(ways))
	}
	if g.Victims.Hits > 0 {
		v := victimOf(worstOf(g.Victims.Examples), g.Capture)
		w.Seen, w.Means = sentences(w.Seen, suffering(g)), sentences(w.Means, stallOf(v).consequence(v))
		w.Unknown = when(!stallOf(v).Answered, "Whether that request met the same loss, or %s failed.", v.peer())
	}
	return w
}
