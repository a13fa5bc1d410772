package rules

import (
	"fmt"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/pcaps"
)

var cmRace = &check.Rule{
	Name:     "cm-race",
	Severity: flow.Note,
	Summary:  "Both ends dial at once and one attempt survives.",
	Explanation: "Protocols between equals, such as Lustre's, keep one connection a pair. When both ends connect at the same time, " +
		"one attempt is refused on purpose. A race that is lost again and again while the winner never connects is a cm-reject-loop.",
	Advice:   "Nothing needs doing.",
	Replaces: []string{"cm-rejected"},
	Kinds:    []flow.Kind{flow.CM},
	Series:   refusals,
	Flow:     cmRaceHit,
	Describe: cmRaceWords,
}

func cmRaceHit(c *check.Case) *check.Hit {
	if !lostToWinner(c) && (!raceLike(c) || c.Run(refusals).Proven() || facts(c).Rival.REQ.Seen() && facts(c).Rival.Outcome != flow.Pending) {
		return nil
	}
	return &check.Hit{Subject: perService(c, ""), At: c.Connection.Refusal.Mark, Evidence: []pcaps.FrameNumber{facts(c).Rival.REQ.Frame}}
}

func cmRaceWords(g *check.Group) check.Text {
	c := firstCase(g)
	reason, _, _ := refusalWords(c)
	return check.Text{
		Title: dialled(c),
		Seen: sentences(fmt.Sprintf("%s refused the connection at %s: %s.", who(c, c.Connection.Refusal.By), cite(g.Examples[0].At), reason),
			when(facts(c).Rival.REQ.Seen(), "%s sent a REQ of its own (%s)%s.", who(c, flow.Responder), cite(facts(c).Rival.REQ), when(lostToWinner(c), ", which connected")),
			others(g, "attempt")),
		Means:   "Both ends dialled at once, and the protocol keeps only one connection. The refusal is no fault.",
		Unknown: when(!lostToWinner(c), "Whether the other attempt connected."),
		Next:    "Nothing needs doing.",
	}
}

// raceLike reports a refusal that the protocol calls a race, or that may be one as both ends were dialling.
func raceLike(c *check.Case) bool {
	r := c.Connection.Refusal
	if r == nil || r.Reason != decode.RejectConsumer {
		return false
	}
	given := consumerReason(c)
	return given.Race || (given.MaybeRace || !given.Known) && facts(c).Rival.REQ.Seen() && facts(c).Rival.REQ.Frame < r.Frame
}

func lostToWinner(c *check.Case) bool {
	return facts(c).Rival.Outcome == flow.Established && raceLike(c)
}
