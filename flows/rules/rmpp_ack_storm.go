package rules

import (
	"fmt"

	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/rmpp"
)

var rmppAckStorm = &check.Rule{
	Name:     "rmpp-ack-storm",
	Severity: flow.Error,
	Summary:  "Two ends keep answering each other's RMPP ACKs.",
	Explanation: "The ACK of a GetResp has the method Get. If the responder has not registered Get, Linux sends that ACK back as " +
		"unsupported. The requester takes it for a repeated final ACK and answers ACK 0, which is sent back in turn. That goes on " +
		"at full speed until the request times out, and the answer never gets past its first window.",
	Advice:   "Have the responding program register the method Get as well, even if it only serves Set.",
	Kinds:    transfers,
	Flow:     onSharedViolation(rmpp.AckStorm),
	Describe: rmppAckStormWords,
}

func rmppAckStormWords(g *check.Group) check.Text {
	c := firstCase(g)
	v := c.Transfer.Violation(rmpp.AckStorm)
	requester, responder := transferEnds(c)
	w := check.Text{
		Title: transferTitle(g, serverSide(c)), Table: transferTable(g),
		Seen: sentences(inTransfer(g), fmt.Sprintf("%s sent %s. From there the two ends answered each other's ACKs %d times in %s, with no segment of this transfer between.",
			who(c, transferSide(v.FromSender)), v.What, v.Count, elapsed(v.Mark, c.Last))),
		Means: sentences(responder+" answers an ACK as if it were a segment.", v.LinuxReaction, "Neither stops before the request times out."),
		Next:  "Fix the RMPP receiver on " + responder + ": it must not answer ACK 0.",
	}
	if c.Transfer.EchoStatus != 0 {
		w.Means = sentences(fmt.Sprintf("The program on %s has likely not registered the method Get, which the ACKs of its answer carry, "+
			"so its kernel sends them back as unsupported.", responder), v.LinuxReaction, "The answer is stuck until "+requester+" times out.")
		w.Next = "Have the program on " + responder + " register the method Get as well (the method mask of `umad_register`)."
	}
	return w
}
