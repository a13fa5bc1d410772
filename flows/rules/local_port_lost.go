package rules

import (
	"fmt"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/internal/text"
	"github.com/madcap/madcap/pcaps"
)

var localPortLost = &check.Rule{
	Name:     "local-port-lost",
	Severity: flow.Error,
	Summary:  "The capturing host's own port goes down or away while it has MADs to send.",
	Explanation: "Only the kernel tap shows this. The kernel flushed or failed a send, or a MAD was sent or waited for its answer while " +
		"the port was down or its device was removed. The peer is not to blame for that silence. A port that goes down while nothing " +
		"waits on it is no finding.",
	Advice: "Check the port with `rdma link`, and read this host's kernel log from that time.",
	Replaces: []string{
		"peer-silent", "mad-unanswered", "mad-retry", "cm-unanswered", "cm-retransmit", "cm-slow", "rmpp-incomplete", "rmpp-retransmit",
	},
	Events:   []check.Handler{check.On(localPortLostHit)},
	Causes:   []*check.Cause{unseenByTap},
	Describe: localPortLostWords,
}

func localPortLostHit(s *fact.LostSend) *check.Hit {
	type outage struct {
		port string
		loss *fact.PortLoss
	}
	h := &check.Hit{Subject: outage{s.Port, s.Loss}, At: s.Mark, Evidence: []pcaps.FrameNumber{s.Event.Frame}, Flows: []flow.ID{s.Flow}}
	if s.Loss != nil {
		h.Evidence = append(h.Evidence, s.Loss.Frame)
	}
	return h
}

func localPortLostWords(g *check.Group) check.Text {
	s := check.Events[fact.LostSend](g)[0]
	port := "This host's own port"
	if s.Port != "" { // an anonymized capture names none
		port += " " + text.Printable(s.Port)
	}
	name := func(s *fact.LostSend) string { return decode.OperationName(s.Class, s.Method, s.Attribute) }
	exchanges := text.Count(g.Count, "exchange")
	w := check.Text{
		Title: port + " failed to send",
		Seen:  fmt.Sprintf("The kernel ended the send of %s (%s) with %s. %s failed in this way.", name(s), cite(s.Mark), sendStatus(s.Failure), exchanges),
		Means: "The MAD did not leave this host, so the peer is not to blame. The port or its device is in an error state, or on RoCE has no route to the peer.",
		Next:  "On this host run `rdma link`, and read the kernel log from that time.",
		Table: g.Table(func(h *check.Hit) []string {
			s := h.Event.(*fact.LostSend)
			return []string{seconds(s.Mark), citeAll(s.Frame), name(s), s.Flow.String()}
		}, "TIME", "FRAME", "MESSAGE", "FLOW"),
	}
	if s.Loss == nil {
		return w
	}
	state, why := "was down", "Its link failed, or somebody or the subnet manager took it down."
	switch s.Loss.Kind {
	case pcaps.DeviceRemoved:
		state, why = "was removed", "Its device was deleted, or its driver was unloaded or reset."
	case pcaps.DeviceFailed:
		state, why = "failed", "Its adapter reported a fatal error."
	default:
		w.Next += " If the port is still down, check its cable and the switch port."
	}
	w.Title = fmt.Sprintf("%s %s at %s", port, state, seconds(s.Loss.Mark))
	w.Seen = sentences(fmt.Sprintf("The kernel reported that it %s (%s). That cut off %s, starting with %s at %s.", state, cite(s.Loss.Mark), exchanges, name(s), cite(s.Mark)),
		when(s.Loss.Back.Seen(), "It was active again at %s.", cite(s.Loss.Back)))
	w.Means = why + " No MAD could pass, so the peers are not to blame."
	return w
}

func sendStatus(status pcaps.SendStatus) string {
	if status == pcaps.SendFlushed {
		return "a flush (status 5)"
	}
	return fmt.Sprint("completion status ", uint8(status))
}

// unseenByTap is the conclusion that a reader of a tap's capture must not draw.
var unseenByTap = &check.Cause{
	Of: []check.Symptom{check.Silence, check.Delay},
	Test: func(victim *check.Hit, _ check.Capture) check.Verdict {
		if victim.Case == nil || victim.Case.Local == nil {
			return check.Verdict{}
		}
		return check.Verdict{Standing: check.RuledOut, Why: "the kernel tap sees neither, so their absence says nothing", Frames: []pcaps.FrameNumber{victim.At.Frame}}
	},
	Describe: func(*check.Hit, check.Capture) (claim, next string) {
		return "the lack of data packets and of firmware's answers shows loss", ""
	},
}

// gaveUp says when the sender's own timeout ran out, if the kernel tap saw that.
func gaveUp(c *check.Case) string {
	if c.Local == nil || !c.Local.GaveUp.Seen() {
		return ""
	}
	sender := "The sender"
	if c.Local.PID != 0 {
		sender = fmt.Sprintf("%s (pid %d)", text.Printable(c.Local.Process), c.Local.PID)
	}
	return fmt.Sprintf("%s gave up after %s (%s).", sender, elapsed(c.First, c.Local.GaveUp), cite(c.Local.GaveUp))
}
