package rules

import (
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
	Explanation: "The host crashed, its link went down or its RDMA device was removed. Everything that was waiting for it fails, so " +
		"this is one finding for all of those exchanges.",
	Advice:   "Read that host's kernel log from the time that it was last heard.",
	Replaces: []string{"mad-unanswered", "cm-unanswered"},
	Kinds:    requests,
	Series:   silences,
	Flow:     peerSilentHit,
	Describe: peerSilentWords,
}

func peerSilentHit(c *check.Case) *check.Hit {
	if !c.Run(silences).Proven() || facts(c).Stale.Proven() {
		return nil
	}
	evidence := append(identification(facts(c).Parties[facts(c).Wait.By.Other()]), facts(c).Wait.PeerHeard.Frame)
	return &check.Hit{Subject: c.Run(silences), At: facts(c).Wait.First, Frames: facts(c).Wait.Frames, Evidence: evidence}
}

func peerSilentWords(g *check.Group) check.Text {
	c := firstCase(g)
	peer, heard := who(c, facts(c).Wait.By.Other()), facts(c).Wait.PeerHeard
	w := check.Text{
		Title: fmt.Sprintf("%s stopped answering at %s", peer, seconds(heard)),
		Seen: fmt.Sprintf("It was last heard at %s, and left %s unanswered over %s.",
			cite(heard), text.Count(g.Count, "exchange"), elapsed(facts(c).Wait.First, facts(g.Last.Case).Wait.Last)),
		Table: g.Table(func(h *check.Hit) []string {
			wait := &facts(h.Case).Wait
			message := cmMessage(wait.Message)
			if e := h.Case.Exchange; e != nil {
				message = e.Name()
			}
			return []string{seconds(wait.First), citeAll(sends(wait.Retries)...), message, fmt.Sprint(wait.Count + 1)}
		}, "TIME", "FRAMES", "MESSAGE", "TRIES"),
		Means:   "The host crashed, its link went down or loses most packets, its RDMA device was removed or its agent was stopped. Its peers see timeouts, status -110.",
		Unknown: "Which of these it was.",
		Next:    fmt.Sprintf("On %s read the kernel log from that time, and check the port with `rdma link`.", peer),
	}
	if c.Connection != nil {
		w.Means = sentences(w.Means, applicationSaw(c))
	} else if c.Exchange.Class.IsSMP() && c.Exchange.Attribute == decode.AttrSMInfo {
		w.Means, w.Unknown = "The subnet manager there has stopped, or its port is down. A standby takes over after a few such polls.", ""
		w.Next = "Read the subnet manager's log on " + peer + ", and see which one is master now (`sminfo`)."
	}
	return w
}

var silences = &check.Series{Proof: seriesProof, Place: silencePlace}

// silence is a port since its last packet.
type silence struct {
	peer  fact.Party
	since pcaps.FrameNumber
}

// silencePlace picks the flows that failed while a port that had been heard was heard no more. One that
// the port had passed over before is part of a silence, but does not prove it.
func silencePlace(c *check.Case) check.Place {
	wait := &facts(c).Wait
	if !wait.Failed() || facts(c).Stale.Proven() || !wait.PeerHeard.Seen() {
		return check.Place{}
	}
	p := check.Place{Key: silence{peer: facts(c).Parties[wait.By.Other()].Identity(), since: wait.PeerHeard.Frame}, At: wait.Last}
	pause := (wait.Last.At - wait.First.At) / time.Duration(wait.Count)
	switch {
	case wait.PeerHeard.At < wait.First.At+lastWords && wait.PeerAnswered.Frame < wait.First.Frame:
		p.Score = 1
	case wait.PeerHeard.At > wait.Last.At-pause:
		return check.Place{}
	}
	return p
}
