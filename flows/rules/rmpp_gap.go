package rules

import (
	"fmt"

	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/rmpp"
)

var rmppGap = &check.Rule{
	Name:     "rmpp-gap",
	Severity: flow.Warning,
	Summary:  "RMPP segments arrive out of order, or a skipped one is sent later.",
	Explanation: "A segment was lost or overtaken before it reached the capture point. RMPP has no negative ACK, so a lost one costs " +
		"the sender's whole timeout. A segment that is acknowledged but never seen is a capture-gap instead.",
	Advice:   "Look for loss or reordering between the sender and the capture point.",
	Kinds:    transfers,
	Flow:     onSharedViolation(rmpp.Gap),
	Describe: rmppGapWords,
}

func rmppGapWords(g *check.Group) check.Text {
	c := firstCase(g)
	t, v := c.Transfer, c.Transfer.Violation(rmpp.Gap)
	sender, _ := transferEnds(c)
	w := check.Text{
		Title: transferTitle(g, serverSide(c)),
		Seen: sentences(inTransfer(g), fmt.Sprintf("The capture shows %s.", v.What),
			when(v.Count > 1, "The numbers jump %d times (%s).", v.Count, citeAll(v.Frames...)), transferResult(c)),
		Means: fmt.Sprintf("The segments were reordered on the way, or %s sends them out of order.", sender),
		Next:  fmt.Sprintf("Capture on %s. If they leave in order, look for a path that spreads one flow over several links or queues.", sender),
		Table: transferTable(g),
	}
	if t.Resends != nil && t.Resends.FirstRound.Frame < v.Evidence[0] {
		w.Means = fmt.Sprintf("The skipped segment came with the resends, so it was likely lost between %s and the capture point.", sender)
		w.Unknown = "Whether only the capture lost it, and the resends had another cause."
		w.Next = findLoss(c.Transport)
	}
	w.Means = sentences(w.Means, v.LinuxReaction)
	if early := t.Violation(rmpp.BeyondWindow); early != nil && early.Frame == v.Frame {
		w.Means, w.Next = followsFrom(early)
		w.Unknown = ""
	}
	return w
}
