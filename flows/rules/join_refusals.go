package rules

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/internal/text"
)

// joinCauses are the reasons for which OpenSM refuses a join, with the code that it logs for each.
var joinCauses = []*check.Cause{
	joinCause(75, 0, emptyPKey, func(v victim) (string, string) {
		return fmt.Sprintf("the port has no P_Key yet, as %v is invalid and stands for no partition", groupPKey(v.flow.Join)),
			"Give the port a P_Key: list its GUID in partitions.conf, and for a virtual function map one on its physical function."
	}),
	joinCause(70, decode.StatusSATooFewComponents, saidByStatus, func(v victim) (string, string) {
		next := "Nothing needs doing if the group has no receiver yet."
		if isBroadcastGroup(v.flow.Join.Asked.MGID) {
			next = fmt.Sprintf("Give partition %v the ipoib flag in partitions.conf. OpenSM logs ERR 1B11.", groupPKey(v.flow.Join))
		}
		return "the group does not exist, and the request does not say enough to create it", next
	}),
	joinCause(70, decode.StatusSANoResources, saidByStatus, func(victim) (string, string) {
		return "the subnet has no free multicast LID (MLID) for a new group",
			"Count the groups with `saquery -g`. OpenSM logs ERR 1B19; its consolidate_ipv6_snm_req saves one MLID for each IPv6 address."
	}),
	joinCause(65, 0, badMGID, func(victim) (string, string) {
		return "the MGID is not a multicast GID", "Fix the program that asks. OpenSM logs ERR 1B01."
	}),
	joinCause(50, decode.StatusSAInvalidRequest, unlikeGroup, func(v victim) (string, string) {
		const codes = " OpenSM logs ERR 1B12 for an MTU or rate, and 1B1A for another value, such as a key."
		if linkFitsGroup(v) {
			return "the port asks for other values than the group has", "Compare the request with `saquery -g`." + codes
		}
		return "the port cannot meet the group's MTU or rate, or asks for other values than the group has",
			"Compare `saquery -g` with the port's `ibv_devinfo`, and lower mtu= or rate= in partitions.conf." + codes
	}),
	joinCause(40, decode.StatusSAInvalidRequest, partitionUnknown, func(victim) (string, string) {
		return "the port is not in the group's partition", "If it logs ERR 1B14, add the port to that partition, as =both if OpenSM runs with -W."
	}),
	joinCause(30, decode.StatusSAInvalidRequest, onlyFullMember, func(victim) (string, string) {
		return "OpenSM runs with -W (allow_both_pkeys), and so takes a port that is only a full member for none",
			"If it logs ERR 1B14, mark the port =both in partitions.conf."
	}),
}

// joinCause is for joins that are refused with a status, or with any if that is 0.
func joinCause(likelihood int, status decode.Status, test func(victim) check.Verdict, describe func(victim) (claim, next string)) *check.Cause {
	return newCause(likelihood, func(v victim) check.Verdict {
		if e := v.exchange(); e == nil || !isJoin(v.Case) || status != 0 && e.Status != status {
			return impossible
		}
		return test(v)
	}, describe, check.Refusal)
}

func saidByStatus(victim) check.Verdict { return proven(nil, "") }

func isJoin(c *check.Case) bool { return facts(c).Join != nil && c.Exchange.Method == decode.MethodSet }

func isBroadcastGroup(mgid decode.GID) bool {
	return mgid[2] == 0x40 && mgid[3] == 0x1b && mgid.GUID() == 0xffffffff
}

// groupPKey returns the P_Key that an IPoIB group has in its MGID.
func groupPKey(j *fact.Join) decode.PKey {
	return decode.PKey(binary.BigEndian.Uint16(j.Asked.MGID[4:]))
}

func emptyPKey(v victim) check.Verdict {
	if j := v.flow.Join; isBroadcastGroup(j.Asked.MGID) && groupPKey(j)&0x7fff == 0 {
		return proven(nil, "")
	}
	return impossible
}

func badMGID(v victim) check.Verdict {
	if mgid := v.flow.Join.Asked.MGID; mgid != (decode.GID{}) && !mgid.IsMulticast() {
		return proven(nil, "")
	}
	return impossible
}

func linkFitsGroup(v victim) bool {
	return slowForGroupTest(v).Standing == check.RuledOut && smallForGroupTest(v).Standing == check.RuledOut
}

// partitionUnknown leaves the word to the P_Key tables where the capture has them.
func partitionUnknown(v victim) check.Verdict {
	return openIf(deniedTest(v).Standing == check.Impossible)
}

// onlyFullMember is about osm_physp_has_pkey in OpenSM's osm_pkey.c. That looks for the key without its
// membership bit, in a table that keeps the bit under -W.
func onlyFullMember(v victim) check.Verdict {
	q := partitionAsked(v)
	table := v.Partitions.Table(q.From, v.At.Frame)
	member, _ := table.Membership(q.Key)
	return openIf(member && !slices.Contains(table.Keys, q.Key))
}

func unlikeGroup(v victim) check.Verdict {
	if _, conflicts := joinWishes(v.flow.Join); conflicts != nil {
		return proven(nil, "another join shows that the group has "+text.List(conflicts))
	}
	return undecided
}

// joinWishes lists what a join asks for, and the group's values where they differ.
func joinWishes(join *fact.Join) (wishes, conflicts []string) {
	asked := &join.Asked
	wishes = []string{fmt.Sprintf("join state %d", asked.JoinState)}
	group := cmp.Or(join.Group, asked)
	compare := func(component decode.ComponentMask, name string, wanted, actual fmt.Stringer) {
		if join.Mask.Has(component) {
			wishes = append(wishes, fmt.Sprint(name, " ", wanted))
			if wanted != actual {
				conflicts = append(conflicts, fmt.Sprint(name, " ", actual))
			}
		}
	}
	compare(decode.MCMemberPKey, "P_Key", asked.PKey|0x8000, group.PKey|0x8000)
	compare(decode.MCMemberQKey, "Q_Key", asked.QKey, group.QKey)
	compare(decode.MCMemberMTU, "MTU", asked.MTU, group.MTU)
	compare(decode.MCMemberRate, "rate", asked.Rate, group.Rate)
	return wishes, conflicts
}
