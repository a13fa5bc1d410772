package rules

import (
	"fmt"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fact"
)

var guidDuplicate = &check.Rule{
	Name:     "guid-duplicate",
	Severity: flow.Error,
	Summary:  "Two live hosts have one GUID.",
	Explanation: "Two addresses give the same CA GUID and QPN while both answer, and their comm IDs come from different kernels; or one " +
		"port GUID keeps sending from two LIDs in turn. Cloned virtual machines and virtual functions without a GUID do that. Linux tells " +
		"connections apart by GUID and QPN, so it takes one host's new connection for the other's old one, and ends that.",
	Advice:   "Give each adapter or virtual function a GUID of its own.",
	Events:   []check.Handler{check.On(sendsFromTwoLIDs)},
	Causes:   []*check.Cause{newCause(85, otherHostHoldsQPN, describeSharedGUID, check.Refusal)},
	Describe: sharedGUIDWords,
}

func sendsFromTwoLIDs(s *fact.SharedGUID) *check.Hit {
	return &check.Hit{Subject: s.GUID, At: s.At, Evidence: s.Frames}
}

// reusedGUID returns the CA GUID of the end that was refused as stale.
func reusedGUID(v victim) decode.GUID {
	if v.Side == flow.Responder {
		return v.connection().Reply.CAGUID
	}
	return v.connection().Request.CAGUID
}

func otherHostHoldsQPN(v victim) check.Verdict {
	conn := v.connection()
	if conn == nil || conn.Refusal.Reason != decode.RejectStaleConnection {
		return impossible
	}
	// A kernel counts its comm IDs up from a random number that it draws at boot.
	const counted = 20
	switch older := &v.flow.Older; {
	case !older.REQ.Seen():
		return undecided
	case older.Holder.Host == v.from.Host:
		return ruledOut("the old connection came from the same address", older.REQ)
	case older.CommID>>counted == conn.CommIDs[v.Side]>>counted:
		return ruledOut("the comm IDs of both connections come from one kernel", older.REQ)
	case older.Heard.Seen():
		return proven(reusedGUID(v), "", older.REQ, older.Heard)
	}
	return undecided
}

func describeSharedGUID(victim) (claim, next string) {
	return "two hosts have one GUID", "Compare node_guid in `ibv_devinfo` on the hosts."
}

func sharedGUIDWords(g *check.Group) check.Text {
	w := check.Text{Next: "Compare node_guid in `ibv_devinfo` on both, and give one of them another: for a virtual function with `ip link set DEVICE vf N node_guid` and `port_guid`, for soft-RoCE with another MAC."}
	if shared := check.Events[fact.SharedGUID](g); len(shared) > 0 {
		s := shared[0]
		w.Title = fmt.Sprintf("The ports at LID %d and LID %d both have GUID %v", s.Hosts[0].Host.LID(), s.Hosts[1].Host.LID(), s.GUID)
		w.Seen = fmt.Sprintf("That GUID sent from the two LIDs in turn (%s), with no Set between.", citeAll(s.Frames...))
		w.Means = "The SA gives only one of them for that GUID, so packets for the other go astray."
		return w
	}
	v := victimOf(g.Victims.Examples[0], g.Capture)
	older := &v.flow.Older
	first := nameIn(g.Capture, older.Holder)
	w.Title = fmt.Sprintf("%s and %s both have GUID %v", first, v.sender(), g.Subject)
	w.Seen = fmt.Sprintf("Both gave that CA GUID and QPN %v, in %v and %v. %s refused the second as stale (%s) and disconnected the first (%s), and %s answered (%s).",
		v.flow.End(v.Side).QPN, older.ID, v.flow.ID, v.peer(), cite(v.At), cite(older.Cleanup), first, cite(older.Heard))
	w.Means = v.peer() + " takes them for one adapter, so whenever their QPNs meet it refuses the new connection and ends the other host's."
	w.Unknown = "Whether both addresses belong to one host that has started anew since the first connection."
	return w
}
