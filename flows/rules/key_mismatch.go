package rules

import (
	"fmt"
	"slices"
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/flows/internal/hosts"
	"github.com/madcap/madcap/internal/text"
	"github.com/madcap/madcap/pcaps"
)

var keyMismatch = &check.Rule{
	Name:     "key-mismatch",
	Severity: flow.Error,
	Summary:  "Requests with one M_Key or SM_Key are answered and those with another are not, or trap 256 says so.",
	Explanation: "A port drops an SMP with a wrong M_Key, and the SA a request with a wrong SM_Key, without an answer. All that fails for one " +
		"wrong key is one finding. No key is printed.",
	Advice:   "Give the sender the key that the subnet manager has set.",
	Replaces: []string{"trap-reported", "mad-unanswered"},
	Events:   []check.Handler{check.On(badMKeyTrapEvent), check.On(ignoredKeyEvent)},
	Causes:   []*check.Cause{newCause(90, wrongMKeyTest, wrongMKeyWords, check.Silence), newCause(28, untriedMKeyTest, wrongMKeyWords, check.Silence)},
	Sweeps:   true,
	Describe: keyMismatchWords,
}

// wrongKey is the subject of one key.
type wrongKey struct {
	key  decode.Secret
	ofSA bool
}

func badMKeyTrapEvent(n *flow.Notice) *check.Hit {
	if !n.Generic || n.Trap != decode.TrapBadMKey {
		return nil
	}
	return &check.Hit{Subject: wrongKey{key: n.MKey}, At: n.Mark}
}

func ignoredKeyEvent(k *fact.IgnoredKey) *check.Hit {
	return &check.Hit{Subject: wrongKey{k.Key, true}, At: k.Mark, Evidence: framesOf(k.Other), Flows: []flow.ID{k.Flow}}
}

func mKeyOf(v victim) (fact.KeyUse, bool) {
	e := v.exchange()
	if e == nil || !e.Class.IsSMP() || e.Method != decode.MethodGet && e.Method != decode.MethodSet {
		return fact.KeyUse{}, false
	}
	return v.Keys.MKey(e.Request.Frame, v.to)
}

// untriedMKeyTest leaves the key open if nothing in the capture has answered it.
func untriedMKeyTest(v victim) check.Verdict {
	use, known := mKeyOf(v)
	return openIf(known && !use.Taken.Seen() && wrongMKeyTest(v).Standing == check.Impossible)
}

func wrongMKeyTest(v victim) check.Verdict {
	use, known := mKeyOf(v)
	if !known {
		return impossible
	}
	// A port that has died answers no key either, so it must have been heard since, or the key be known to be wrong.
	const recent = time.Minute
	alive := use.Other.Frame > v.At.Frame || v.flow.Wait.PeerHeard.Frame > v.At.Frame
	if port := v.Topology.Reached(v.to.Host); port != nil {
		alive = alive || v.Topology.LastSeen(port).Frame > v.At.Frame && v.Topology.LastSeen(port).At < v.lastTry().At+recent
	}
	nowhereTaken := !use.Taken.Seen() && (use.Key != 0 || alive)
	var verdict check.Verdict
	switch {
	case use.Complaint.Frame > v.At.Frame && use.Complaint.At < v.lastTry().At+recent:
		verdict = proven(wrongKey{key: use.Named}, "the port sent trap 256", use.Complaint)
	case use.Same.Seen() && use.Same.Frame > use.Other.Frame:
		return ruledOut("the port answered the same key", use.Same)
	case use.Refused.Seen() && !use.Taken.Seen(), use.Other.Seen() && (nowhereTaken || use.Other.Frame > v.At.Frame && use.Other.At < v.lastTry().At+time.Second):
		verdict = proven(wrongKey{key: use.Key}, "the port answers another key", use.Other, use.Refused)
	default:
		return impossible
	}
	verdict.Detail = use
	return verdict
}

func wrongMKeyWords(victim) (claim, next string) {
	return "the M_Key is wrong", "Give the sender the M_Key that the subnet manager has set."
}

func keyMismatchWords(g *check.Group) check.Text {
	if g.Subject.(wrongKey).ofSA {
		return wrongSMKeyWords(g)
	}
	var senders, ports []string
	var traps, answers []pcaps.FrameNumber
	note := func(list *[]string, name string) {
		if !slices.Contains(*list, name) {
			*list = append(*list, name)
		}
	}
	name := func(party fact.Party) string { return view(g.Capture).Topology.Endpoint(party).Label() }
	for _, h := range g.Victims.Examples {
		v := victimOf(h, g.Capture)
		note(&senders, name(v.from))
		note(&ports, name(v.to))
		answers = append(answers, h.Detail.(fact.KeyUse).Other.Frame)
	}
	for _, n := range check.Events[flow.Notice](g) {
		if n.LID.IsUnicast() {
			note(&senders, name(fact.Party{Host: hosts.ID(n.LID)}))
		}
		note(&ports, name(fact.Party{Host: hosts.ID(n.IssuerLID)}))
		traps = append(traps, n.Frame)
	}
	return check.Text{
		Title: fmt.Sprintf("SMPs%s to %s have the wrong M_Key", when(senders != nil, " from %s", namesAmong(g, senders)), namesAmong(g, ports)),
		Seen: sentences(sufferers(g), when(citeAll(answers...) != "", "SMPs with another M_Key were answered there (%s).", citeAll(answers...)),
			when(traps != nil, "Trap 256 reports the bad key (%s).", citeAll(traps...))),
		Means: "A port drops an SMP with a wrong M_Key, and goes on carrying traffic. A tool with that key times out, and a subnet manager with it cannot sweep.",
		Next:  "Give the sender the M_Key that the ports were set up with: m_key in opensm.conf and its guid2mkey cache, or `-y` for the tools.",
	}
}

func wrongSMKeyWords(g *check.Group) check.Text {
	k := check.Events[fact.IgnoredKey](g)[0]
	return check.Text{
		Title: fmt.Sprintf("The SA ignores %s from %s with the wrong SM_Key", text.Count(g.Hits, "request"), nameIn(g.Capture, k.Requester)),
		Seen:  fmt.Sprintf("%s got no answer (%s). A request with another SM_Key was answered (%s).", k.Operation, cite(k.Mark), cite(k.Other)),
		Means: "The SA drops a request whose SM_Key is neither zero nor its own, and the requester times out. OpenSM logs ERR 1A04.",
		Next:  "Give the requester the sa_key of opensm.conf (`saquery --smkey`), or no key.",
	}
}
