package rules

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/pcaps"
)

var partitionDenied = &check.Rule{
	Name:     "partition-denied",
	Severity: flow.Error,
	Summary:  "A join, a path or a connection fails, and the P_Key tables show why.",
	Explanation: "A port is not a member of the partition, or both ends are limited members, which cannot talk to each other. The tables " +
		"show in the sweep that sets them, or when a tool reads them. Without them the failure is a mad-status.",
	Advice:   "Put the port into the partition in partitions.conf, or make one of the two a full member.",
	Events:   []check.Handler{check.On(emptyPathTableEvent)},
	Causes:   []*check.Cause{newCause(85, deniedTest, deniedWords, check.Refusal, check.Silence, trapped)},
	Sweeps:   true,
	Describe: partitionDeniedWords,
}

// barrier is the subject of a port that is outside a partition, or of all the limited members of one.
type barrier struct {
	key      decode.PKey
	outsider *flow.Port
}

func emptyPathTableEvent(d *fact.Denial) *check.Hit {
	return &check.Hit{Subject: barrier{d.Key, d.Outsider}, At: d.Mark, Evidence: framesOf(d.Tables[0].Mark, d.Tables[1].Mark), Detail: d}
}

// partitionAsked returns who wanted to talk to whom in which partition. A join has no To.
func partitionAsked(v victim) fact.PathQuery {
	if n := v.trap(); n != nil {
		if n.Trap != decode.TrapBadPKey && n.Trap != decode.TrapSwitchBadPKey || v.Holder(n.OtherLID) == nil {
			return fact.PathQuery{}
		}
		return fact.PathQuery{From: v.Holder(n.LID), To: v.Holder(n.OtherLID), Key: decode.PKey(n.Key).Partition()}
	}
	if c := v.connection(); c != nil && v.Symptom == check.Silence && v.to.Port != nil {
		return fact.PathQuery{From: v.from.Port, To: v.to.Port, Key: c.Request.PKey.Partition()}
	}
	if join, port := joinOf(v); join != nil {
		group, _ := v.Groups.Group(join.Asked.MGID)
		if join.Mask.Has(decode.MCMemberPKey) {
			group.PKey = cmp.Or(group.PKey, join.Asked.PKey)
		}
		if group.PKey.Partition() != 0 {
			return fact.PathQuery{From: port, Key: group.PKey.Partition()}
		}
	}
	if q := refusedPath(v); q.To != nil || q.Key != 0 {
		return q
	}
	return fact.PathQuery{}
}

func deniedTest(v victim) check.Verdict {
	q := partitionAsked(v)
	if q.From == nil && q.To == nil {
		return impossible
	}
	switch d, admitted := v.Partitions.Denial(q.From, q.To, q.Key, v.At.Frame); {
	case d != nil:
		verdict := proven(barrier{d.Key, d.Outsider}, "the P_Key tables show it", d.Tables[0].Mark, d.Tables[1].Mark)
		verdict.Detail = d
		return verdict
	case q.To == nil && v.flow != nil && v.flow.Join == nil:
		// One end's table cannot clear a path.
	case admitted != nil && q.To == nil:
		return ruledOut(fmt.Sprintf("its P_Key table has partition %v", q.Key), admitted...)
	case admitted != nil:
		return ruledOut("their P_Key tables let them talk", admitted...)
	}
	return impossible
}

func deniedWords(v victim) (claim, next string) {
	const step = "Compare `smpquery pkeys LID` with partitions.conf."
	if q := partitionAsked(v); q.To != nil {
		return fmt.Sprintf("a partition keeps %s and %s apart", portName(q.From), portName(q.To)), step
	}
	return v.sender() + " is not in the group's partition", step
}

func partitionDeniedWords(g *check.Group) check.Text {
	hits := slices.Concat(g.Examples, g.Victims.Examples)
	slices.SortFunc(hits, func(a, b *check.Hit) int { return cmp.Compare(a.At.Frame, b.At.Frame) })
	var failures []string
	frames := map[string][]pcaps.FrameNumber{}
	for _, h := range hits {
		failure := deniedAttempt(h, g.Capture)
		if frames[failure] == nil {
			failures = append(failures, failure)
		}
		frames[failure] = append(frames[failure], h.At.Frame)
	}
	var seen []string
	for _, failure := range failures[:min(len(failures), 4)] {
		seen = append(seen, fmt.Sprintf("%s (%s).", failure, citeAll(frames[failure]...)))
	}
	d := hits[0].Detail.(*fact.Denial)
	a, b := portName(d.Ports[0]), portName(d.Ports[1])
	tables := citeAll(d.Tables[0].Frame, d.Tables[1].Frame)
	const reload = " in partitions.conf, and have OpenSM read it again (SIGHUP)."
	var w check.Text
	switch {
	case d.Outsider != nil:
		name := portName(d.Outsider)
		w.Title = fmt.Sprintf("%s is not in partition %v", name, d.Key)
		w.Seen = fmt.Sprintf("Its P_Key table holds %s (%s).", keyList(d.Shown.Keys), cite(d.Shown.Mark))
		if d.Removed {
			w.Title = fmt.Sprintf("%s was taken out of partition %v", name, d.Key)
			w.Seen = fmt.Sprintf("Its P_Key table lost the key at %s, and holds %s.", cite(d.Shown.Mark), keyList(d.Shown.Keys))
		}
		w.Means = "It can neither join that partition's groups nor reach its members, so IPoIB and RDMA on that P_Key fail."
		w.Next = fmt.Sprintf("If it belongs there, add port GUID %v to %v%s", d.Outsider.GUID, d.Key, reload)
	case d.Key != 0:
		w.Title = fmt.Sprintf("%s and %s are both limited members of partition %v", a, b, d.Key)
		w.Seen = fmt.Sprintf("Both P_Key tables hold %v without the bit for a full member (%s).", d.Key, tables)
		w.Means = "A limited member can talk only to a full one."
		w.Next = "If they should talk, mark one of them =full" + reload
	default:
		w.Title = fmt.Sprintf("%s and %s share no partition in which one is a full member", a, b)
		w.Seen = fmt.Sprintf("%s holds %s, and %s %s (%s).", a, keyList(d.Tables[0].Keys), b, keyList(d.Tables[1].Keys), tables)
		w.Means = "Two ports can talk only within a partition, and not if both are limited members."
		w.Next = "If they should talk, put both into one partition, one of them as =full," + reload
	}
	w.Seen = sentences(sentences(seen...), when(len(failures) > len(seen), "%d more pairs failed so.", len(failures)-len(seen)), w.Seen)
	return w
}

func deniedAttempt(h *check.Hit, capture check.Capture) string {
	d := h.Detail.(*fact.Denial)
	from, to := portName(d.Ports[0]), portName(d.Ports[1])
	switch {
	case h.Symptom == trapped:
		return fmt.Sprintf("A trap reports a bad P_Key from %s to %s", from, to)
	case h.Symptom == check.Silence:
		return fmt.Sprintf("%s got no answer from %s", from, to)
	case d.Ports[1] == nil && facts(h.Case).Join == nil:
		from, to = pathEnds(h.Case, capture)
	case d.Ports[1] == nil:
		return fmt.Sprintf("The SA refused %s a join to %v", from, facts(h.Case).Join.Asked.MGID)
	}
	return fmt.Sprintf("The SA had no path from %s to %s", from, to)
}

func keyList(keys []decode.PKey) string {
	var names []string
	for _, key := range keys {
		names = append(names, key.Partition().String()+when(!key.IsFull(), " (limited)"))
	}
	return cmp.Or(someNames(names), "no key")
}
