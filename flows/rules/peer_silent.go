package rules

import (
	"cmp"
	"fmt"
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/internal/text"
	"github.com/madcap/madcap/pcaps"
)

var peerSilent = &check.Rule{
	Name:     "peer-silent",
	Severity: flow.Error,
	Summary:  "A port that was answering stops, with 3 or more exchanges open.",
	Explanation: "Requests, connection attempts, disconnects and data requests all count; one that was repeated only once counts " +
		"half. Everything that was waiting for the port fails, so this is one finding for all of them.",
	Advice:   "Look at what happened to that node at the time that it was last heard.",
	Replaces: []string{"mad-unanswered", "cm-unanswered", "cm-retransmit", "cm-rejected", "rc-retries"},
	Kinds:    requests,
	Series:   silences,
	Flow:     waitsForSilentPeer,
	Causes:   silenceCauses,
	Describe: peerSilentWords,
}

// A wait that has failed scores 2, so that it takes three of them, or two and one that has just begun.
var silences = &check.Series{Proof: 5, Place: placeSilence}

// silence is a port since its last packet.
type silence struct {
	peer  fact.Party
	since pcaps.FrameNumber
}

// waitOf returns what a flow waits for in vain, or nil.
func waitOf(c *check.Case) *fact.Wait {
	f := facts(c)
	if w := dataWait(c); w != nil {
		return w
	}
	if f.Wait.Count == 0 && !gaveUpWaiting(c) || f.Routed != (decode.GID{}) || c.Exchange != nil && duringStartup(c) {
		return nil
	}
	return &f.Wait
}

// dataWait returns a data request that was repeated and never answered, unless it may be lost for its size.
func dataWait(c *check.Case) *fact.Wait {
	f := facts(c)
	if c.Connection == nil || c.Connection.Data == nil {
		return nil
	}
	t := c.Connection.Data
	if t.Count == 0 || t.Answered || t.NAKs.Count > 0 || f.Stall.Answer.Seen() || caseStall(c).mayBeTooLarge() {
		return nil
	}
	w := &fact.Wait{By: t.By, Retries: t.Retries, PeerHeard: f.Stall.PeerHeard, Silence: f.DataSilence}
	w.First = cmp.Or(w.First, f.Stall.Since)
	return w
}

// placeSilence picks the flows that waited while a port that had been heard was heard no more. One that
// the port had passed over before is part of a silence, but does not prove it.
func placeSilence(c *check.Case) check.Place {
	wait := waitOf(c)
	if wait == nil || !wait.PeerHeard.Seen() || facts(c).Stale.Proven() {
		return check.Place{}
	}
	last := cmp.Or(wait.Last, c.Last)
	p := check.Place{Key: silence{facts(c).Parties[wait.By.Other()].Identity(), wait.PeerHeard.Frame}, At: last}
	switch {
	case wait.PeerHeard.At >= wait.First.At+lastWords || wait.PeerAnswered.Frame >= wait.First.Frame:
		if !wait.Failed() || wait.PeerHeard.At > last.At-wait.Pause() {
			return check.Place{}
		}
	case wait.Lossy.Seen():
		return check.Place{} // a link that loses many packets gives such spells too
	case wait.Failed() || c.Outcome == flow.Abandoned:
		p.Score = 2
	case last.At-wait.PeerHeard.At < time.Second:
		return check.Place{}
	default:
		p.Score = 1
	}
	return p
}

func waitsForSilentPeer(c *check.Case) *check.Hit {
	run, wait := c.Run(silences), waitOf(c)
	if !run.Proven() || wait == nil || facts(c).Stale.Proven() {
		return nil
	}
	return &check.Hit{
		Subject: run, At: wait.First, Frames: wait.Frames, Evidence: append(identification(facts(c).Parties[wait.By.Other()]), wait.PeerHeard.Frame),
		Symptom: check.Silence, Side: wait.By, Until: cmp.Or(wait.Last, c.Last), Detail: wait,
	}
}

func peerSilentWords(g *check.Group) check.Text {
	v := victimOf(g.Examples[0], g.Capture)
	wait := v.wait()
	means, next := suspicion(g.Suspects)
	w := check.Text{
		Title: fmt.Sprintf("%s stopped answering at %s", v.peer(), seconds(wait.PeerHeard)),
		Seen:  fmt.Sprintf("It was last heard at %s, and left %s unanswered over %s.", cite(wait.PeerHeard), text.Count(g.Count, "exchange"), elapsed(wait.First, g.Until)),
		Table: waitTable(g),
		Means: means,
		Next:  next,
	}
	if wait.Message != 0 {
		w.Means = sentences(w.Means, applicationSaw(v.Case))
	}
	if s := wait.Silence; s != nil && s.Back.Seen() {
		w.Title = fmt.Sprintf("%s did not answer from %s to %s", v.peer(), seconds(wait.PeerHeard), seconds(s.Back))
		w.Seen += fmt.Sprintf(" It was heard again %s after it stopped (%s).", elapsed(wait.PeerHeard, s.Back), cite(s.Back))
		w.Evidence = framesOf(s.Back)
	}
	return w
}
