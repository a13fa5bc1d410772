package rules

import (
	"fmt"
	"time"

	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/internal/text"
	"github.com/madcap/madcap/pcaps"
)

var neighbourUnanswered = &check.Rule{
	Name:     "neighbour-unanswered",
	Severity: flow.Warning,
	Summary:  "ARP or IPv6 neighbour discovery asks for an address 3 times or more, and gets no reply.",
	Explanation: "Without the peer's hardware address no RDMA packet is sent. RDMA-CM reports ADDR_ERROR, and ibv_modify_qp times out. " +
		"It is a note where the capture may not show the reply, and an error if it explains a failed connection. Probes for duplicates " +
		"and unicast probes do not count, nor do the questions of hosts that take no part in the RDMA traffic.",
	Advice:   "Check that the peer is up and has that address, and that both ports are in one VLAN or partition.",
	Events:   []check.Handler{check.On(neighbourUnansweredEvent)},
	Causes:   []*check.Cause{newCause(22, testUnresolved, describeUnresolved, check.Silence, check.DataSilence)},
	Describe: neighbourUnansweredWords,
}

func neighbourUnansweredEvent(u *fact.Unresolved) *check.Hit {
	if u.Vantage == fact.Elsewhere {
		return nil
	}
	h := &check.Hit{Subject: u.Vantage, At: u.First, Frames: u.Frames, Evidence: framesOf(u.Before, u.Reply)}
	if u.Vantage == fact.Unsure {
		h.Severity = flow.Note
	}
	if u.IPoIB {
		h.Symptom = unresolved
	}
	return h
}

// unresolved is the symptom of a question on IPoIB that got no reply. The target needs a path from the SA to send one.
const unresolved check.Symptom = "unresolved"

// question returns the lookup of a victim that has that symptom, or nil.
func (v victim) question() *fact.Unresolved {
	u, _ := v.Event.(*fact.Unresolved)
	return u
}

// repliedOnReturn reports whether a question was answered as soon as the SA was back.
func repliedOnReturn(u *fact.Unresolved, back pcaps.Mark) bool {
	const nextTry = 2 * time.Second
	return back.Seen() && u.Reply.Frame > back.Frame && u.Reply.At-back.At < nextTry
}

// failedLookups says what an outage of the SA did to address resolution.
func failedLookups(g *check.Group) string {
	for _, h := range g.Victims.Examples {
		if u := victimOf(h, g.Capture).question(); u != nil {
			return fmt.Sprintf("Meanwhile %v could not answer when %v asked for its address (%s), as a reply needs a path.", u.Target, u.Asker, citeAll(sends(u.Retries)...))
		}
	}
	return ""
}

// hasMoved reports whether a port had got a new LID by some time.
func hasMoved(p *flow.Port, by pcaps.Mark) bool {
	return p != nil && len(p.History) > 1 && p.History[1].Frame <= by.Frame
}

func testUnresolved(v victim) check.Verdict {
	// An entry is used for some time before it is asked for again.
	const lag = time.Minute
	u := v.Unresolved(v.from.Host, v.end(v.to, v.Side.Other()).IP)
	if u == nil || u.Vantage != fact.WouldShow || u.Last.At < v.At.At || u.First.At > v.Until.At+lag || v.native() {
		return impossible
	}
	switch _, heard := v.Sends(v.to.Host); {
	case heard.At > v.At.At+lastWords && heard.Frame < u.Last.Frame:
		return impossible
	case heard.Seen():
		// The symptom's own finding says when the peer fell silent.
		return proven(nil, "it does not answer for its address either", u.First, u.Last)
	}
	verdict := proven(fact.WouldShow, "")
	if s := stallOf(v); s.DataTrouble == nil || s.died() {
		verdict.Severity = flow.Error
	}
	return verdict
}

func describeUnresolved(v victim) (claim, next string) {
	return v.peer() + " is down or cut off", "Check the link and the address on " + v.peer() + "."
}

func neighbourUnansweredWords(g *check.Group) check.Text {
	events := check.Events[fact.Unresolved](g)
	if len(events) == 0 {
		claim, next := describeUnresolved(victimOf(g.Victims.Examples[0], g.Capture))
		return check.Text{Title: "A peer does not answer ARP", Seen: suffering(g), Means: "Likely " + claim + ".", Next: next}
	}
	u := events[0]
	protocol, verb := "ARP", "does"
	if u.Target.Is6() {
		protocol = "neighbour discovery"
	}
	if u.Reply.Seen() {
		verb = "did"
	}
	w := check.Text{
		Title: fmt.Sprintf("%v %s not answer %s%s", u.Target, verb, protocol, when(g.Hits > 1, ", and %s failed", text.Count(g.Hits-1, "other lookup"))),
		Seen: sentences(fmt.Sprintf("%v asked for %v %d times in %s%s (%s), and got no reply%s.", u.Asker, u.Target, u.Count+1, elapsed(u.First, u.Last),
			segmentOf(u), citeAll(sends(u.Retries)...), when(u.Reply.Seen(), " until %s", cite(u.Reply))),
			when(u.Before.Seen(), "%v had been heard at %s.", u.Target, cite(u.Before)), suffering(g)),
		Unknown: when(u.Vantage == fact.Unsure, "Whether this link would show the reply, and whether RDMA needs that address."),
		Table: g.Table(func(h *check.Hit) []string {
			u := h.Event.(*fact.Unresolved)
			return []string{seconds(u.First), u.Asker.String(), u.Target.String(), fmt.Sprint(u.Count + 1), citeAll(sends(u.Retries)...)}
		}, "TIME", "ASKER", "ADDRESS", "TRIES", "FRAMES"),
	}
	apart, step := "the two ports are not on one link or VLAN", "that both ports are in one VLAN"
	if u.IPoIB {
		apart, step = "it is not in the broadcast group, or the partition does not let the two talk", "its kernel log for failed joins, and that both hosts have the P_Key, one as a full member"
	}
	w.Means = fmt.Sprintf("%v is down or lacks that address, or %s.", u.Target, apart)
	w.Next = fmt.Sprintf("On %v check the link and the address (`ip -br address`). Check %s. Test with `ping -I %v %[1]v`.", u.Target, step, u.Asker)
	if u.Before.Seen() {
		w.Means = fmt.Sprintf("%v went down, or the question or its reply no longer gets through%s.", u.Target,
			when(u.IPoIB, ", as when a new subnet manager has not had both join the broadcast group again, or it replies to an old LID of %v", u.Asker))
	}
	if hasMoved(u.From.Port, u.Last) {
		w.Means = fmt.Sprintf("%v has got a new LID, so likely %v replies to the old one. Otherwise it is down.", u.Asker, u.Target)
		w.Next = fmt.Sprintf(staleCures[fact.IPoIBTraffic], u.Target)
	}
	if u.IPoIB && u.PKey != 0 && !u.PKey.IsFull() {
		w.Means = fmt.Sprintf("%v is a limited member of that partition, so likely %v is one too, and drops the question.", u.Asker, u.Target)
		w.Next = fmt.Sprintf("Look for %v in /sys/class/infiniband/*/ports/*/pkeys on %v. If it has only %v, make one of the two a full member in partitions.conf.", u.PKey|0x8000, u.Target, u.PKey)
	}
	if absence, stall := view(g.Capture).SAOutage(u.First, u.Last); u.IPoIB && (absence != nil || stall != nil) {
		w.Means = fmt.Sprintf("The SA served nobody at that time, so likely %v could not look up the path for its reply.", u.Target)
		w.Unknown = sentences(w.Unknown, fmt.Sprintf("Whether %v is up at all.", u.Target))
		w.Next = fmt.Sprintf("Mend the subnet manager first, and then test with `ping -I %v %v`.", u.Asker, u.Target)
	}
	w.Means += " Meanwhile no connection to it can start: RDMA-CM reports ADDR_ERROR" + when(!u.IPoIB, ", and ibv_modify_qp times out") + "."
	return w
}

func segmentOf(u *fact.Unresolved) string {
	return when(u.VLAN != 0, " on VLAN %d", u.VLAN) + when(u.PKey != 0 && u.PKey != 0xffff, " with P_Key %v", u.PKey)
}
