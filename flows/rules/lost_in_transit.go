package rules

import (
	"cmp"
	"fmt"

	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/internal/text"
)

// Package compare makes this rule's findings for two captures that are not merged.
var lostInTransit = &check.Rule{
	Name:     "lost-in-transit",
	Severity: flow.Warning,
	Summary:  "A packet left one place and never reached another, as `madcap compare` or a merged capture shows.",
	Explanation: "A packet outside the time that both captures cover is not lost, nor is one whose answer shows that it arrived. A data " +
		"packet counts only if it was sent more than once. The finding gives the direction.",
	Advice:   "Look at the drop counters of the devices between the two capture points, in that direction.",
	Events:   []check.Handler{check.On(lostInTransitEvent)},
	Describe: lostInTransitWords,
}

func lostInTransitEvent(l *fact.LostInTransit) *check.Hit {
	h := &check.Hit{Subject: subject{from: l.Src.Identity(), to: l.Dst.Identity()}, At: l.Losses[0].Mark, Count: l.Count}
	for _, loss := range l.Losses {
		h.Frames = append(h.Frames, loss.Frame)
	}
	if resent := l.Losses[0].Resent; resent.Seen() {
		h.Evidence = append(h.Evidence, resent.Frame)
	}
	return h
}

func lostInTransitWords(g *check.Group) check.Text {
	l := check.Events[fact.LostInTransit](g)[0]
	first, from, to := l.Losses[0], inline(endpoint(g.Capture, l.Src)), inline(endpoint(g.Capture, l.Dst))
	reaction := "It drew no answer."
	if first.Resent.Seen() {
		reaction = fmt.Sprintf("It was sent again %s later (#%d).", text.Duration(first.Resent.At-first.At), first.Resent.Frame)
	}
	t := check.Text{
		Title: fmt.Sprintf("%s from %s never reached %s", text.Count(g.Count, "packet"), from, to),
		Seen: sentences(fmt.Sprintf("%v at %s is in %s, and not in %s, which has frames from before and after.", first.Message, cite(first.Mark),
			text.Printable(cmp.Or(l.From, "one capture")), text.Printable(cmp.Or(l.To, "the other"))), reaction,
			when(g.Count > 1, "The same capture lacks %d more.", g.Count-1)),
		Means:   "Something between the two capture points drops packets in this direction.",
		Unknown: "Which device dropped them." + when(l.Leaky, " The exact count: that capture also misses packets."),
		Next:    "Read the drop counters and filter rules of each device on the path (`ethtool -S`, `nft list ruleset`, the switch ports).",
	}
	if l.InfiniBand {
		t.Next = "Read the error and discard counters of each port on the path (`ibtracert`, `perfquery`, `ibqueryerrors`)."
	}
	return t
}
