package rules

import (
	"fmt"
	"time"

	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fact"
)

var lidStale = &check.Rule{
	Name:     "lid-stale",
	Severity: flow.Error,
	Summary:  "A packet, REQ path or SA answer provably uses a LID that its port does not have any more.",
	Explanation: "Either no port holds the LID any more, or the packet names the port that it is meant for, by GID or IP address; then the move " +
		"itself need not be in the capture. Packets get 1 s of grace after a change; an SA answer gets none if it was asked for after the port " +
		"confirmed the change. SA requests that keep going to the old master's LID count too. IPoIB keeps a path until its own port is told " +
		"to reregister, which a starting OpenSM does unless no_clients_rereg is set, the adapter lacks the capability or the Set is lost.",
	Advice:   "For IPoIB take the sender's interface down and up; for RDMA-CM connect again. Keep LIDs stable with the subnet manager's guid2lid cache.",
	Kinds:    requests,
	Flow:     usesStaleLID,
	Events:   []check.Handler{check.On(staleUse)},
	Causes:   []*check.Cause{newCause(95, sentToOldLID, describeOldLID, check.Silence, check.Refusal, check.DataSilence, check.Delay)},
	Describe: staleWords,
}

// staleUse counts the packets.
func staleUse(s *fact.StaleLID) *check.Hit {
	if !s.Proven() {
		return nil
	}
	return &check.Hit{
		Subject: staleSubject(s), At: s.Uses.First, Frames: s.Uses.Frames, Until: s.Uses.Last, Count: s.Uses.Count, Order: uint64(s.LID),
		Evidence: append(bindingFrames(s.Old, s.New), framesOf(spanStart(&s.Move), s.Asked, s.Refused, s.Confirmed, s.Healed, s.Reregistration.Mark)...),
	}
}

// usesStaleLID adds a flow to that finding, whatever became of it.
func usesStaleLID(c *check.Case) *check.Hit {
	s := facts(c).Stale
	if !s.Proven() {
		return nil
	}
	at := c.First
	if s.Uses.First.Frame > at.Frame {
		at = s.Uses.First
	}
	return &check.Hit{Victim: true, Subject: staleSubject(s), At: at}
}

func staleSubject(s *fact.StaleLID) subject {
	switch s.Form {
	case fact.StaleAnswer:
		return subject{from: s.Sender, text: "SA"}
	case fact.StaleSM:
		return subject{number: uint64(s.LID), text: "SM"}
	}
	return subject{to: fact.Party{Port: s.Port}, number: uint64(s.LID)}
}

func sentToOldLID(v victim) check.Verdict {
	if v.flow != nil && v.flow.Stale.Proven() && v.Symptom != check.Delay {
		return proven(staleSubject(v.flow.Stale), "")
	}
	lid := v.to.Host.LID()
	if lid == 0 || v.routed() {
		return impossible
	}
	if use := v.StaleUse(v.from, lid); use.Proven() && v.sharesFateOf(use) {
		return proven(staleSubject(use), "")
	}
	if v.Symptom == check.Delay {
		return impossible
	}
	if m := v.Departure(lid); m.Port != nil && m.New.LID != 0 && v.meantFor(m.Port) && v.cameAfter(&m) {
		verdict := proven(subject{to: fact.Party{Port: m.Port}, number: uint64(lid)}, "", m.Old.Mark, spanStart(&m), m.New.Mark)
		verdict.Detail = m
		return verdict
	}
	switch heard := v.heardMeanwhile(); {
	case v.Symptom != check.Silence:
		return impossible
	case heard.Seen():
		return ruledOut("it was heard meanwhile", heard)
	}
	// A port that was just answering at a LID, or whose moves the capture would show, is no likely case.
	return openIf(!v.wait().PeerHeard.Seen() && !v.lidIsFresh())
}

// sharesFateOf reports whether the victim went the way of packets that are proven to have used an old LID.
func (v victim) sharesFateOf(use *fact.StaleLID) bool {
	if v.flow == nil {
		return use.Uses.First.Frame <= v.Until.Frame && use.Uses.Last.Frame >= v.Until.Frame
	}
	// Nothing shows the port at that LID, or being moved, since the victim began.
	const sameSpell = time.Minute
	return v.Symptom != check.Refusal && v.flow.Wanted == use.Port.GUID && use.New.Assigned == 0 &&
		use.LastAtOld.Frame < v.At.Frame && use.Uses.First.At-v.lastTry().At < sameSpell && use.Uses.Last.Frame > v.At.Frame
}

// lidIsFresh reports whether the SA or the peer itself stated its LID just before the victim used it.
func (v victim) lidIsFresh() bool {
	const fresh = 30 * time.Second
	p := v.to.Port
	if p == nil || len(p.History) == 0 {
		return false
	}
	b := p.History[len(p.History)-1]
	return b.Holds(v.to.Host.LID()) && b.Source != flow.FromREQ && b.Frame < v.At.Frame && v.At.At-b.At < fresh
}

func describeOldLID(v victim) (claim, next string) {
	return fmt.Sprintf("LID %d is an old address", v.to.Host.LID()), fmt.Sprintf("See who has LID %d now, with `saquery NodeRecord %[1]d`.", v.to.Host.LID())
}

func (v victim) meantFor(p *flow.Port) bool {
	if v.flow != nil && v.flow.Wanted != 0 {
		return v.flow.Wanted == p.GUID
	}
	// Another MAD that is refused was at least for whoever answered.
	return v.to.Port == p && v.Symptom != check.Refusal
}

// cameAfter reports whether a failure lies after a move. Where the capture gives only a span for the move,
// the port must turn up at its new LID within moments: one that was rebooting would take longer.
func (v victim) cameAfter(m *flow.Move) bool {
	const moments = 5 * time.Second
	if v.At.At > m.New.At {
		return !m.Old.Holds(m.Port.LID)
	}
	return m.New.Assigned == 0 && m.LastAtOld.Frame < v.At.Frame && m.New.At-v.Until.At <= moments+v.pause()
}
