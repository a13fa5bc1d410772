package rules

import (
	"cmp"

	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/pcaps"
)

// refusals gathers the attempts that one service refuses one requester in a row. A run's State is the REP that ended it.
var refusals = &check.Series{Proof: seriesProof, Place: placeRefusal, Follow: followRefusals}

// anyService is the key of a refusal between the same two ends whose REQ was not captured.
func anyService(d fact.Dial) fact.Dial {
	d.Service, d.CA = 0, 0
	return d
}

func placeRefusal(c *check.Case) check.Place {
	if c.Outcome != flow.Rejected {
		return check.Place{}
	}
	r := c.Connection.Refusal
	if r.By != flow.Responder || isRedirect(r) || lostToWinner(c) {
		return check.Place{}
	}
	dial := facts(c).Dial()
	return check.Place{Key: dial, Vague: anyService(dial), At: r.Mark, Score: 1}
}

func followRefusals(c *check.Case, runs check.Runs) {
	conn := c.Connection
	accepted := cmp.Or(conn.REP, conn.RTU)
	if !accepted.Seen() || conn.Refusal != nil {
		return
	}
	dial := facts(c).Dial()
	for _, key := range [...]any{dial, anyService(dial)} {
		if r := runs.Find(key, accepted); r != nil && r.Key == key && accepted.Frame > r.Last.Frame {
			r.State = accepted
			runs.End(r)
		}
	}
}

// recovery returns the success that ended the run of refusals that a flow is part of.
func recovery(c *check.Case) (accepted pcaps.Mark) {
	if r := c.Run(refusals); r != nil {
		accepted, _ = r.State.(pcaps.Mark)
	}
	return accepted
}
