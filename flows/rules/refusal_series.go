package rules

import (
	"cmp"
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/pcaps"
)

// refusals gathers the attempts that one service refuses one requester in a row.
var refusals = &check.Series{Proof: seriesProof, Place: placeRefusal, Follow: followRefusals}

// refusalKey keeps apart the refusals that may be lost races, which a connection in the other direction settles.
type refusalKey struct {
	fact.Dial
	race bool
}

// staleReplies is the key of the REPs that a requester refused as stale. They make no loop, and it takes an RTU to end them.
type staleReplies fact.Dial

// success is the State of a run of refusals that a REP has ended.
type success struct {
	pcaps.Mark
	// reverse says that it was the other end's attempt.
	reverse bool
}

// anyService is who dials whom, as a refusal shows it whose REQ was not captured.
func anyService(d fact.Dial) fact.Dial {
	d.Service, d.CA = 0, 0
	return d
}

func placeRefusal(c *check.Case) check.Place {
	if c.Outcome != flow.Rejected {
		return check.Place{}
	}
	r := c.Connection.Refusal
	if r.By == flow.Requester && r.Reason == decode.RejectStaleConnection {
		return check.Place{Key: staleReplies(facts(c).Dial()), At: r.Mark}
	}
	if r.By != flow.Responder || isRedirect(r) || lostToWinner(c) {
		return check.Place{}
	}
	dial, given := facts(c).Dial(), consumerReason(c)
	race := given.Race || given.MaybeRace
	return check.Place{Key: refusalKey{dial, race}, Vague: refusalKey{anyService(dial), race}, At: r.Mark, Score: 1}
}

func followRefusals(c *check.Case, runs check.Runs) {
	// A race is over within the time of one retransmitted REQ.
	const raceLasts = 10 * time.Second
	conn := c.Connection
	accepted := cmp.Or(conn.REP, conn.RTU)
	if !accepted.Seen() || conn.Refusal != nil {
		return
	}
	dial := facts(c).Dial()
	for _, key := range [...]refusalKey{{dial, false}, {anyService(dial), false}, {dial, true}, {anyService(dial), true}} {
		if r := runs.Find(key, accepted); r != nil && r.Key == key && accepted.Frame > r.Last.Frame {
			r.State = success{Mark: accepted}
			runs.End(r)
		}
	}
	if conn.RTU.Seen() {
		if r := runs.Find(staleReplies(dial), conn.RTU); r != nil && accepted.Frame > r.Last.Frame {
			r.State = success{Mark: accepted}
			runs.End(r)
		}
	}
	reverse := refusalKey{fact.Dial{Requester: dial.Responder, Responder: dial.Requester}, true}
	if r := runs.Find(reverse, accepted); r != nil && accepted.Frame > r.First.Frame && accepted.At-r.Last.At < raceLasts {
		r.State = success{accepted, true}
		runs.End(r)
	}
}

// recovery returns the success that ended the run of refusals that a flow is part of.
func recovery(c *check.Case) (s success) {
	if r := c.Run(refusals); r != nil {
		s, _ = r.State.(success)
	}
	return s
}

// refusalHit is the hit of a connection that was refused. It is a warning if the retries overcame that.
func refusalHit(c *check.Case, about subject) *check.Hit {
	r := c.Connection.Refusal
	h := &check.Hit{Subject: about, At: r.Mark, Symptom: check.Refusal, Side: r.By.Other(), Until: r.Mark}
	if recovery(c).Seen() {
		h.Severity = flow.Warning
	}
	return h
}

// overcome says in a sentence that a later try was accepted.
func overcome(c *check.Case, since pcaps.Mark) string {
	s := recovery(c)
	return when(s.Seen(), "A later attempt was accepted (%s), %s after the first.", cite(s.Mark), elapsed(since, s.Mark))
}
