package rules

import (
	"fmt"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/text"
)

var madUnanswered = &check.Rule{
	Name:     "mad-unanswered",
	Severity: flow.Warning,
	Summary:  "A request is repeated twice or more, or the kernel tap sees it time out, and it gets no answer.",
	Explanation: "The retries prove that the requester heard nothing. The port is down, its agent is stuck, the LID belongs to nobody, " +
		"an M_Key is wrong, or the link loses packets.",
	Advice:   "Check that the port is up and still has that address, then look at the error counters on the way to it.",
	Replaces: []string{"mad-retry"},
	Kinds:    exchanges,
	Flow:     madUnansweredHit,
	Describe: madUnansweredWords,
}

func madUnansweredHit(c *check.Case) *check.Hit {
	if c.Outcome != flow.Unanswered {
		return nil
	}
	return &check.Hit{Subject: subject{to: facts(c).Parties[flow.Responder].Identity()}, At: c.First, Frames: facts(c).Wait.Frames}
}

func madUnansweredWords(g *check.Group) check.Text {
	c := firstCase(g)
	peer, heard := who(c, flow.Responder), facts(c).Wait.PeerHeard
	w := check.Text{
		Title: fmt.Sprintf("%s leaves %s unanswered", peer, text.Count(g.Count, "request")),
		Seen:  sentences(fmt.Sprintf("%s was sent %s and got no answer.", c.Exchange.Name(), tries(facts(c).Wait.Retries)), gaveUp(c)),
		Table: exchangeTable(g),
		Means: "The port is down or has another address now, its agent is stuck, or packets to it are lost.",
		Next:  findLoss(c.Transport),
	}
	if c.Transport == decode.InfiniBand {
		w.Next = "Check that the port is active and has that address (`iblinkinfo`, `saquery NodeRecord`), then its error counters (`ibqueryerrors`)."
	}
	switch last := facts(g.Last.Case).Wait.PeerHeard; {
	case last.Frame > c.First.Frame:
		w.Seen += fmt.Sprintf(" It sent other packets later (%s).", cite(last))
		w.Means = "The port is alive, so its link loses packets, or it drops these requests: it is overloaded, or an M_Key or P_Key is wrong."
	case heard.Seen():
		w.Seen += fmt.Sprintf(" It was last heard there at %s.", cite(heard))
	}
	switch {
	case c.Exchange.Class.IsSMP() && c.Exchange.Attribute == decode.AttrSMInfo:
		w.Means, w.Next = "The subnet manager there has stopped, or its port is down.", "Check that the subnet manager runs there, and which one is master (`sminfo`)."
	case c.Exchange.Class == decode.ClassSA && c.Exchange.Method != decode.MethodReport:
		w.Means = "The SA is down or too busy: OpenSM drops requests that have waited 10 s. The application sees a timeout, status -110."
		w.Next = "Check that the subnet manager runs at that LID (`sminfo`), and read its log."
	}
	return w
}

func exchangeTable(g *check.Group) *flow.Table {
	return g.Table(func(h *check.Hit) []string {
		e := h.Case.Exchange
		return []string{seconds(h.Case.First), citeAll(sends(e.Retries)...), e.Name(), fmt.Sprint(e.Retries.Count + 1)}
	}, "TIME", "FRAMES", "REQUEST", "TRIES")
}
