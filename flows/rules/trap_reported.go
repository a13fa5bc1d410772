package rules

import (
	"fmt"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/flows/internal/hosts"
)

var trapCauses = map[decode.Trap]guess{
	decode.TrapLinkIntegrity: badLink, decode.TrapBufferOverrun: badLink, decode.TrapFlowControl: badLink,
	decode.TrapBadPKey: badPartition, decode.TrapSwitchBadPKey: badPartition,
	decode.TrapBadMKey:          {"A tool or a second subnet manager sends SMPs without the right M_Key, and gets no answer.", "Find the sender, and give it the M_Key or stop it."},
	decode.TrapBadQKey:          {"A datagram was dropped because its Q_Key is not the receiver's.", "Compare the Q_Keys of the two programs, or of the multicast group."},
	decode.TrapPortOutOfService: {"The subnet manager can no longer reach that port.", "If the host did not reboot, check its link."},
}

var (
	badLink      = guess{"The link has more errors than its threshold allows.", "Read its counters with `ibqueryerrors`, and reseat or replace the cable."}
	badPartition = guess{"A packet was dropped because the two ports share no partition, or both are limited members.", "Compare `smpquery pkeys LID` of both ports with partitions.conf."}
)

var trapReported = &check.Rule{
	Name:     "trap-reported",
	Severity: flow.Note,
	Summary:  "A port reports link errors or a bad key, or the SA reports a port out of service.",
	Explanation: "These are traps 65, 129 to 131 and 256 to 259. A bad P_Key, Q_Key or M_Key means that a packet was dropped without an " +
		"answer. A trap that port-errors, partition-denied or key-mismatch explains is part of that finding. " +
		"`madcap packets` puts every other trap, report and subscription into words.",
	Advice:   "For a bad key, compare the settings of the two ports that the trap names. For link errors, check the cable.",
	Events:   []check.Handler{check.On(trapReportedEvent)},
	Describe: trapReportedWords,
}

func trapReportedEvent(n *flow.Notice) *check.Hit {
	if _, known := trapCauses[n.Trap]; !known || !n.Generic {
		return nil
	}
	return &check.Hit{Subject: subject{number: uint64(n.Trap)}, At: n.Mark, Flows: []flow.ID{n.Flow}, Symptom: trapped}
}

func trapReportedWords(g *check.Group) check.Text {
	n := check.Events[flow.Notice](g)[0]
	return check.Text{
		Title: fmt.Sprintf("%s reports: %v", nameIn(g.Capture, fact.Party{Host: hosts.ID(n.IssuerLID)}), n.Trap),
		Seen:  sentences(fmt.Sprintf("%s carries %s.", cite(n.Mark), n.String()), when(g.Count > 1, "There are %d such traps.", g.Count)),
		Table: g.Table(func(h *check.Hit) []string {
			return []string{seconds(h.At), cite(h.At), h.Event.(*flow.Notice).String()}
		}, "TIME", "FRAME", "NOTICE"),
		Means: trapCauses[n.Trap].means,
		Next:  trapCauses[n.Trap].next,
	}
}
