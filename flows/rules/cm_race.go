package rules

import (
	"fmt"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
)

var cmRace = &check.Rule{
	Name:     "cm-race",
	Severity: flow.Note,
	Summary:  "Both ends dial at once and one attempt survives.",
	Explanation: "Protocols between equals, such as those of Lustre, RDS and libfabric, keep one connection a pair. When both ends connect at the " +
		"same time, on whatever ports, one attempt is refused on purpose, and again until the other has connected. A race that is lost " +
		"again and again while the winner never connects is a cm-reject-loop.",
	Advice:   "Nothing needs doing.",
	Replaces: []string{"cm-rejected", "cm-reject-loop"},
	Kinds:    []flow.Kind{flow.CM},
	Series:   refusals,
	Flow:     lostRace,
	Describe: cmRaceWords,
}

func lostRace(c *check.Case) *check.Hit {
	rival := &facts(c).Rival
	undecided := raceLike(c) && !c.Run(refusals).Proven() && (!rival.REQ.Seen() || rival.Outcome == flow.Pending)
	if !undecided && !raceSettled(c) {
		return nil
	}
	return &check.Hit{Subject: between(c, 0), At: c.Connection.Refusal.Mark, Evidence: framesOf(rival.REQ, recovery(c).Mark)}
}

func cmRaceWords(g *check.Group) check.Text {
	c := firstCase(g)
	reason, _, _ := refusalWords(c, nil)
	rival, won := facts(c).Rival.REQ, recovery(c)
	return check.Text{
		Title: dialled(c),
		Seen: sentences(fmt.Sprintf("%s refused the connection at %s: %s.", who(c, c.Connection.Refusal.By), cite(g.Examples[0].At), reason),
			when(rival.Seen(), "%s sent a REQ of its own (%s)%s.", who(c, flow.Responder), cite(rival), when(lostToWinner(c), ", which connected")),
			others(g, "attempt"), when(won.Seen() && !lostToWinner(c), "The two were connected at %s.", cite(won.Mark))),
		Means:   "Both ends dialled at once, and the protocol keeps only one connection. The refusal is no fault.",
		Unknown: when(!raceSettled(c), "Whether the other attempt connected."),
		Next:    "Nothing needs doing.",
	}
}

// raceLike reports a refusal that the protocol calls a race, or that may be one as both ends were dialling.
func raceLike(c *check.Case) bool {
	r := c.Connection.Refusal
	if r == nil || r.Reason != decode.RejectConsumer {
		return false
	}
	given, rival := consumerReason(c), facts(c).Rival.REQ
	return given.Race || (!given.Known || given.MaybeRace) && rival.Seen() && rival.Frame < r.Frame
}

func lostToWinner(c *check.Case) bool {
	return facts(c).Rival.Outcome == flow.Established && raceLike(c)
}

// raceSettled reports a lost race after which either attempt connected.
func raceSettled(c *check.Case) bool {
	won := recovery(c)
	return lostToWinner(c) || won.reverse || won.Seen() && raceLike(c)
}
