package rules

import (
	"fmt"

	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/text"
	"github.com/madcap/madcap/rmpp"
)

var rmppIncomplete = &check.Rule{
	Name:     "rmpp-incomplete",
	Severity: flow.Error,
	Summary:  "An RMPP transfer fails silently: two or more retries bring no progress.",
	Explanation: "A Linux sender that runs out of retries sends no ABORT. Its application sees a timeout, and the receiver's gets " +
		"nothing. No agent takes that class, the receiver has gone or has stopped waiting, packets are lost every time, or the " +
		"sender does not hear the ACKs.",
	Advice:   "Check that the receiving program runs, then capture at both ends and run `madcap compare`.",
	Replaces: []string{"rmpp-retransmit"},
	Kinds:    transfers,
	Flow:     rmppIncompleteHit,
	Describe: rmppIncompleteWords,
}

func rmppIncompleteHit(c *check.Case) *check.Hit {
	t := c.Transfer
	if t.Outcome != rmpp.Incomplete {
		return nil
	}
	return &check.Hit{Subject: perServer(c, ""), At: t.Resends.FirstRound, Frames: t.Resends.Frames, Cost: t.Resends.Stall}
}

func rmppIncompleteWords(g *check.Group) check.Text {
	c := firstCase(g)
	t := c.Transfer
	sender, receiver := transferEnds(c)
	w := check.Text{
		Title: transferTitle(g, serverSide(c)), Table: transferTable(g),
		Seen:  sentences(inTransfer(g), resent(c), fmt.Sprintf("The transfer got no further, with %s and no STOP or ABORT.", acknowledged(t))),
		Means: fmt.Sprintf("%s answered at first. Then it went away, or a segment or its ACK is lost every time.", receiver),
		Next:  fmt.Sprintf("Check that the program on %s still runs. %s", receiver, findLoss(c.Transport)),
	}
	switch {
	case ignoresAcks(t):
		w.Means, w.Next = acksIgnored(c)
	case t.Acks > 0 && t.Method.IsResponse() && t.Resends.Highest == t.Segments:
		w.Unknown = "Whether " + receiver + " has the whole table: Linux sends the last ACK of an answer only once, so losing that one ACK looks the same."
	case t.Acks > 0:
	case t.Method.IsResponse():
		w.Means = fmt.Sprintf("%s does not take this answer: it has likely stopped waiting for it, or packets are lost.", receiver)
		w.Next = fmt.Sprintf("Compare the time that %s took to answer with the requester's timeout. %s", sender, findLoss(c.Transport))
	default:
		w.Means = fmt.Sprintf("No ACK is seen: nothing on %s takes %v MADs, it is down, or packets are lost.", receiver, t.Class)
		w.Next = fmt.Sprintf("Check that the program on %s runs and has registered that class and method with RMPP. %s", receiver, findLoss(c.Transport))
	}
	if t.Acks == 0 {
		w.Unknown = "Whether the last retry got through, if the capture sees only one direction."
	}
	w.Means += fmt.Sprintf(" It has cost %s; when its retries run out, a Linux sender reports a timeout and sends no ABORT.", text.Duration(t.Resends.Stall))
	return w
}
