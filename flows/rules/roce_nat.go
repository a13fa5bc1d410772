package rules

import (
	"fmt"

	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/internal/text"
)

var roceNAT = &check.Rule{
	Name:     "roce-nat",
	Severity: flow.Error,
	Summary:  "A REQ's addresses differ from those inside it, its ICRC is wrong, and it is not answered.",
	Explanation: "The ICRC covers the IP addresses, and NAT does not mend it, so the receiver drops every packet. Only a capture taken " +
		"behind the NAT shows this; at the client the REQs just go unanswered.",
	Advice:   "Route RoCE without NAT. In a container use the host's network, macvlan or SR-IOV.",
	Events:   []check.Handler{check.On(roceNATEvent)},
	Causes:   []*check.Cause{newCause(95, testNAT, func(victim) (string, string) { return "NAT rewrites the packets", avoidNAT }, check.Silence)},
	Describe: roceNATWords,
}

const avoidNAT = "Exempt UDP port 4791 from NAT (`nft list ruleset`, `iptables -t nat -S`) and route it. In a container use the host's network, macvlan or SR-IOV."

func roceNATEvent(t *fact.Translation) *check.Hit {
	if !t.Proven() {
		return nil
	}
	return &check.Hit{Subject: t, At: t.First, Frames: t.Frames, Count: t.Count}
}

func testNAT(v victim) check.Verdict {
	if t := v.Translation(v.from.Host, v.to.Host); t.Proven() {
		return proven(t, "")
	}
	return impossible
}

func roceNATWords(g *check.Group) check.Text {
	t := g.Subject.(*fact.Translation)
	var changes []string
	for end, verb := range []string{"come from", "go to"} {
		if t.Outer[end] != t.Inner[end] {
			changes = append(changes, fmt.Sprintf("%s %v but name %v inside", verb, t.Outer[end].Addr(), t.Inner[end].Addr()))
		}
	}
	return check.Text{
		Title:   fmt.Sprintf("NAT rewrites the packets of %v to %v", t.Inner[0].Addr(), t.Inner[1].Addr()),
		Seen:    fmt.Sprintf("%s (%s) %s. Their ICRCs are wrong, and none was answered.", text.Count(t.Count, "REQ"), citeAll(t.Frames...), text.List(changes)),
		Means:   fmt.Sprintf("The ICRC covers the addresses, so %v drops each packet. The connect hangs, and then fails with UNREACHABLE, status -110.", t.Outer[1].Addr()),
		Unknown: "Whether the capture itself was anonymized, which looks the same.",
		Next:    avoidNAT,
	}
}
