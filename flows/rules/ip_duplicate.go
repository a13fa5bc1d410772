package rules

import (
	"fmt"
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/internal/ulp"
)

var ipDuplicate = &check.Rule{
	Name:     "ip-duplicate",
	Severity: flow.Warning,
	Summary:  "Two ports answer one ARP request or neighbour solicitation.",
	Explanation: "Either two hosts have the address, or one Linux host has two ports in the subnet and answers on both. RDMA works only " +
		"through the port that has the address, so connections fail or not by which reply won. It is an error if one did fail, and a " +
		"note if the RDMA traffic does not use the address.",
	Advice:   "On one host, set arp_ignore=1 and arp_announce=2, and route by source address. On two, change one address.",
	Events:   []check.Handler{check.On(ipDuplicateEvent)},
	Causes:   []*check.Cause{newCause(75, testDuplicateIP, describeDuplicateIP, check.Silence, check.Refusal, check.DataSilence)},
	Describe: ipDuplicateWords,
}

func ipDuplicateEvent(d *fact.DuplicateIP) *check.Hit {
	h := &check.Hit{Subject: d, At: d.Answers[0].Mark, Frames: framesOf(d.Answers[1].Mark, d.Latest), Count: d.Count}
	if d.Stranger {
		h.Severity = flow.Note
	}
	return h
}

func testDuplicateIP(v victim) check.Verdict {
	// remembered is how long a host may go on using an answer.
	const remembered = 10 * time.Minute
	d := v.DuplicateIP(v.end(v.to, v.Side.Other()).IP)
	if d == nil || d.Answers[0].At > max(v.At.At, v.Until.At) || v.At.At-d.Latest.At > remembered {
		return impossible
	}
	c := v.connection()
	switch {
	case v.Symptom == check.Refusal && !wrongPortRefuses(c):
		return impossible
	case v.Symptom == check.DataSilence && c != nil:
		return ruledOut("the handshake reached the right port", c.REP)
	case d.Asker != v.end(v.from, v.Side).IP && !d.Asker.IsLinkLocalUnicast(), c != nil && c.REP.Seen():
		return undecided
	}
	verdict := proven(d, "")
	verdict.Severity = flow.Error
	return verdict
}

// wrongPortRefuses reports a REJ that a port without the address would send: no such service, or the reason 28 without
// data that Linux gives when no listener matches.
func wrongPortRefuses(c *flow.Connection) bool {
	if c == nil || c.Refusal == nil || c.Refusal.By != flow.Responder {
		return false
	}
	r := c.Refusal
	return r.Reason == decode.RejectInvalidServiceID || r.Reason == decode.RejectConsumer && ulp.Refused(ulp.RequestOf(c), r.Private).Words == ""
}

const oneAnswer = "If both ports are in one host, set net.ipv4.conf.all.arp_ignore=1 and arp_announce=2 there, and route by source address. " +
	"If not, take the address off one of them."

func describeDuplicateIP(v victim) (claim, next string) {
	return "the request went to the wrong one of two ports that answer for " + v.end(v.to, v.Side.Other()).IP.String(), oneAnswer
}

func ipDuplicateWords(g *check.Group) check.Text {
	d := g.Subject.(*fact.DuplicateIP)
	port := func(c fact.Claim) string {
		if c.Party.Host == 0 {
			return fmt.Sprintf("%v (%s)", c.Hardware, cite(c.Mark))
		}
		return fmt.Sprintf("%s (GID %v, %s)", endpoint(g.Capture, c.Party).Address(), c.Hardware, cite(c.Mark))
	}
	w := check.Text{
		Title: fmt.Sprintf("Two ports answer for %v", d.IP),
		Seen: sentences(fmt.Sprintf("%v was answered by both %s and %s.", d.Asker, port(d.Answers[0]), port(d.Answers[1])),
			when(d.Count > 1, "That happened %d times, last at %s.", d.Count, cite(d.Latest)), suffering(g)),
		Means: "Two hosts have the address, or one Linux host has two ports in the subnet and answers on both. " +
			"A connection that goes to the wrong port is refused or never answered.",
		Next: oneAnswer,
	}
	if d.IP.Is6() {
		w.Means, w.Next = "Two ports have the address. A connection that goes to the wrong one is refused or never answered.", "Take the address off one of them."
	}
	return w
}
