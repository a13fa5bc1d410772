package rules

import (
	"fmt"

	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/internal/text"
)

var macStale = &check.Rule{
	Name:     "mac-stale",
	Severity: flow.Error,
	Summary:  "An address announced a new MAC, and requests that fail still go to the old one.",
	Explanation: "RoCE looks the MAC up once for each connection attempt or queue pair, and keeps it. After a failover the retries go " +
		"to the old port until they run out, which can take minutes, and only the next attempt asks again.",
	Advice:   "Have the client dial again, or move the MAC along with the address.",
	Causes:   []*check.Cause{newCause(90, testStaleMAC, describeStaleMAC, check.Silence, check.DataSilence)},
	Describe: macStaleWords,
}

func testStaleMAC(v victim) check.Verdict {
	s := v.StaleMAC(v.from.Host, v.to.Host)
	if s == nil || s.Works || s.Sent.First.Frame > max(v.Until.Frame, v.At.Frame) || s.Sent.Last.Frame < v.At.Frame {
		return impossible
	}
	verdict := proven(subject{to: v.to, text: s.New.String()}, "", s.Announced)
	verdict.Detail = s
	return verdict
}

func describeStaleMAC(v victim) (claim, next string) {
	return v.peer() + " has moved to another MAC",
		"Have " + v.sender() + " give the attempt up and dial again, as by a remount or reconnect. For a quick failover, move the MAC along with the address."
}

func macStaleWords(g *check.Group) check.Text {
	v := victimOf(g.Victims.Examples[0], g.Capture)
	s := v.Detail.(*fact.StaleMAC)
	_, next := describeStaleMAC(v)
	verb := "still sends"
	if s.Healed.Seen() {
		verb, next = "still sent", "For a quicker failover, move the MAC along with the address, or have the client give up and dial again sooner."
	}
	return check.Text{
		Title: fmt.Sprintf("%s moved, and %s %s to its old MAC", v.peer(), v.sender(), verb),
		Seen: sentences(fmt.Sprintf("%s announced MAC %v at %s. %s then sent %s to %v (%s), the last %s later.", v.peer(), s.New, cite(s.Announced),
			v.sender(), text.Count(s.Sent.Count, "packet"), s.Old, citeAll(s.Sent.Frames...), elapsed(s.Announced, s.Sent.Last)),
			suffering(g), when(s.Healed.Seen(), "From %s on it used the new MAC.", cite(s.Healed))),
		Means:    "The address has moved to another port. A connection attempt or queue pair keeps the MAC that it began with, whatever ARP says later.",
		Next:     next,
		Evidence: framesOf(s.Healed),
	}
}
