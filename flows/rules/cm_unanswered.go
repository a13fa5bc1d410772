package rules

import (
	"fmt"
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/text"
	"github.com/madcap/madcap/pcaps"
)

var cmUnanswered = &check.Rule{
	Name:     "cm-unanswered",
	Severity: flow.Error,
	Summary:  "A REQ, REP or DREQ is repeated twice or more and never answered.",
	Explanation: "The finding says whether the peer was heard meanwhile. If it was not, the path is dead or the host is down. If it " +
		"answered others, it is ignoring these REQs, as Linux does when the listen backlog is full. When the retries run out, after " +
		"about 100 s with RDMA-CM, the application sees UNREACHABLE, status -110.",
	Advice:   "For a dead path, check the link, the address, firewalls and the RoCE version. For a full backlog, look at the server.",
	Replaces: []string{"cm-retransmit"},
	Kinds:    connections,
	Flow:     cmUnansweredHit,
	Describe: cmUnansweredWords,
}

func cmUnansweredHit(c *check.Case) *check.Hit {
	if !facts(c).Wait.Failed() {
		return nil
	}
	return &check.Hit{
		Subject: perService(c, cmMessage(facts(c).Wait.Message)), At: facts(c).Wait.First, Frames: facts(c).Wait.Frames,
		Evidence: []pcaps.FrameNumber{facts(c).Wait.PeerHeard.Frame, facts(c).Wait.PeerAnswered.Frame},
	}
}

func cmUnansweredWords(g *check.Group) check.Text {
	c := firstCase(g)
	wait, conn := &facts(c).Wait, c.Connection
	sender, peer, message := who(c, wait.By), who(c, wait.By.Other()), cmMessage(wait.Message)
	w := check.Text{Title: dialled(c), Next: findLoss(c.Transport)}
	var meanwhile string
	switch opening := wait.Message == decode.AttrREQ || wait.Message == decode.AttrSIDRREQ; {
	case opening && conn.MRA.Seen():
		meanwhile = fmt.Sprintf("%s had acknowledged it with an MRA (%s).", peer, cite(conn.MRA))
		w.Means, w.Next = "The request arrived, but the application on "+peer+" never accepted or refused it.", "Look at what that application is stuck on."
	case opening && wait.PeerAnswered.Frame > wait.First.Frame:
		meanwhile = fmt.Sprintf("Meanwhile %s answered other requests, such as the later one at %s.", peer, cite(wait.PeerAnswered))
		w.Means = peer + " is alive and ignores this request, likely because its listen backlog is full: Linux then drops a REQ without a word."
		w.Next = "On " + peer + " check that the service accepts connections promptly, and raise its backlog (net.rdma_ucm.max_backlog caps it)."
	case opening && wait.PeerHeard.Frame > wait.First.Frame:
		meanwhile = fmt.Sprintf("Meanwhile %s sent other packets (%s).", peer, cite(wait.PeerHeard))
		w.Means = peer + " is alive. Either its listen backlog is full, or the request or its answer is dropped on the way."
	case wait.PeerHeard.Frame > wait.First.Frame:
		meanwhile = fmt.Sprintf("Meanwhile %s sent other packets (%s).", peer, cite(wait.PeerHeard))
		w.Means = fmt.Sprintf("%s is alive, so the %s or its answer is dropped on the way, or the application there does not react.", peer, message)
	case wait.PeerHeard.Seen():
		meanwhile = fmt.Sprintf("%s was last heard at %s.", peer, cite(wait.PeerHeard))
		w.Means = fmt.Sprintf("%s has gone down, or the path to it has failed.", peer)
	default:
		meanwhile = fmt.Sprintf("Nothing at all came from %s.", peer)
		w.Means = fmt.Sprintf("The path is likely dead: %s is down, has no RDMA device on that address, or packets are dropped on the way.", peer)
		w.Unknown = "Whether the request arrives. A full listen backlog looks the same from here."
	}
	w.Seen = sentences(fmt.Sprintf("%s sent its %s %s and got no answer.", sender, message, tries(wait.Retries)), gaveUp(c), meanwhile,
		when(c.Outcome == flow.Abandoned, "It gave up after %s (%s).", elapsed(wait.First, c.Last), cite(c.Last)), others(g, "attempt"))
	w.Means = sentences(w.Means, applicationSaw(c))
	return w
}

// applicationSaw says what a CM message that got no answer cost, as the logs would show it.
func applicationSaw(c *check.Case) string {
	wait, waited := &facts(c).Wait, facts(c).Wait.Last.At-facts(c).Wait.First.At
	event := "UNREACHABLE, status -110 (ETIMEDOUT)"
	if wait.Message == decode.AttrDREQ {
		event = "DISCONNECTED, status -110"
	}
	switch allowed := int(c.Connection.Request.MaxCMRetries); {
	case c.Outcome == flow.Abandoned:
		return "The application timed out or exited before the CM's retries ran out."
	case allowed > 0 && wait.Count >= allowed:
		return fmt.Sprintf("After about %s the application saw %s.", text.Duration(waited+waited/time.Duration(wait.Count)), event)
	}
	return fmt.Sprintf("It has cost %s so far; when the retries run out the application sees %s.", text.Duration(waited), event)
}
