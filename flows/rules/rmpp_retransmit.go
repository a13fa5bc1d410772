package rules

import (
	"fmt"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/text"
	"github.com/madcap/madcap/rmpp"
)

var rmppRetransmit = &check.Rule{
	Name:     "rmpp-retransmit",
	Severity: flow.Warning,
	Summary:  "RMPP segments are resent.",
	Explanation: "The sender heard no ACK within its timeout, which is up to 2 s on Linux, and resent everything after the last " +
		"segment acknowledged. One lost segment or ACK is enough. The finding says what the stall cost. Windows also goes back " +
		"at once on every ACK; where that is all, it is a note.",
	Advice:   "Look for packet loss between the two ports; `madcap compare` on captures from both ends shows the direction.",
	Kinds:    transfers,
	Flow:     rmppRetransmitHit,
	Describe: rmppRetransmitWords,
}

func rmppRetransmitHit(c *check.Case) *check.Hit {
	r := c.Transfer.Resends
	if r == nil {
		return nil
	}
	h := &check.Hit{Subject: perServer(c, ""), At: r.FirstRound, Frames: r.Frames, Count: c.Transfer.Retransmissions, Cost: r.Stall}
	if restartsOnAcks(c.Transfer) {
		h.Subject, h.Severity = perServer(c, "on every ACK"), flow.Note
	}
	return h
}

func rmppRetransmitWords(g *check.Group) check.Text {
	c := firstCase(g)
	t := c.Transfer
	w := check.Text{Title: transferTitle(g, serverSide(c)), Table: transferTable(g)}
	w.Seen = sentences(inTransfer(g), resent(c),
		fmt.Sprintf("That makes %d of %d DATA frames.", t.Retransmissions, t.Distinct+t.Retransmissions), transferResult(c))
	w.Means, w.Next = whyResent(c)
	if lacked, claim := lackedSegment(c); claim == w.Means {
		w.LostSegment = lacked
	}
	switch {
	case !t.Resends.TimedOut || resentAfterDelivery(t):
	case g.Hits > 1:
		w.Means += fmt.Sprintf(" The stalls cost %s in all.", text.Duration(g.Cost))
	default:
		w.Means += fmt.Sprintf(" The stall cost %s of the transfer's %s%s.", text.Duration(g.Cost), elapsed(c.First, c.Last),
			when(t.Outcome != rmpp.Complete, " so far"))
	}
	return w
}

// resent says in a sentence which segments were repeated.
func resent(c *check.Case) string {
	r := c.Transfer.Resends
	segments := fmt.Sprintf("segments %d-%d", r.Lowest, r.Highest)
	switch {
	case r.Lowest == r.Highest:
		segments = fmt.Sprint("segment ", r.Lowest)
	case int64(c.Transfer.Retransmissions) <= int64(r.Highest-r.Lowest):
		segments = "some of " + segments
	}
	sender, _ := transferEnds(c)
	if r.Rounds == 1 {
		return fmt.Sprintf("%s resent %s%s, from %s.", sender, segments, when(r.TimedOut, " after waiting %s", text.Duration(r.Stall)), cite(r.FirstRound))
	}
	return fmt.Sprintf("%s went back %d times to resend %s, first at %s and last at %s.", sender, r.Rounds, segments, cite(r.FirstRound), cite(r.LastRound))
}

func whyResent(c *check.Case) (means, next string) {
	t, r := c.Transfer, c.Transfer.Resends
	sender, receiver := transferEnds(c)
	for _, kind := range []rmpp.ViolationKind{rmpp.BeyondWindow, rmpp.WindowShrank, rmpp.BadAck, rmpp.BadFirst, rmpp.BadHeader} {
		if v := t.Violation(kind); v != nil && v.Frame < r.FirstRound.Frame {
			return followsFrom(v)
		}
	}
	next = findLoss(c.Transport)
	switch gap := t.Violation(rmpp.Gap); {
	case restartsOnAcks(t):
		return sender + " goes on from each new ACK, even if it has sent more already. Windows does that, and nothing was lost.", "Nothing needs doing."
	case resentAfterDelivery(t):
		return fmt.Sprintf("%s had the whole table before the resends, and lost no time. Either its last ACK was lost after the capture point, or %s answered a repeated request "+
				"a second time. Linux acknowledges an answer only once, so the resends go on until the retries run out, and OpenSM logs ERR 5412.", receiver, sender),
			"Nothing was lost for the requester. If it recurs without repeated requests, look at the error counters between the two (`ibqueryerrors`)."
	case !r.TimedOut:
		return "The repeats came without a timeout. Windows does that after a repeated ACK; otherwise the network duplicates packets.",
			"If " + sender + " does not run Windows, look for a loop or a mirror that feeds packets back."
	case ignoresAcks(t):
		return acksIgnored(c)
	case r.AfterAck > 0:
		return fmt.Sprintf("The ACK had passed the capture point, so it was lost between there and %s, or came too late.", sender), next
	case gap != nil:
		return fmt.Sprintf("The segment skipped at %s was likely lost, and RMPP cannot ask for it.", cite(gap.Mark)), next
	}
	if lacked, claim := lackedSegment(c); lacked != 0 {
		return claim, next
	}
	return fmt.Sprintf("%s heard no ACK in time: a segment or the ACK was lost, or %s was slow.", sender, receiver), next
}

// lackedSegment returns the segment that the receiver's ACKs show it to have lacked, or 0. A Linux receiver
// acknowledges again for each resent segment after that one.
func lackedSegment(c *check.Case) (lacked decode.SegmentNumber, claim string) {
	r := c.Transfer.Resends
	lacked = r.Highest - decode.SegmentNumber(r.RepeatedAcks)
	if r.Rounds != 1 || lacked <= r.Lowest || lacked >= r.Highest {
		return 0, ""
	}
	_, receiver := transferEnds(c)
	return lacked, fmt.Sprintf("Segment %d was likely lost between the capture point and %s: %s fit the resends after it.",
		lacked, receiver, text.Count(r.RepeatedAcks, "repeated ACK"))
}

func restartsOnAcks(t *rmpp.Transfer) bool {
	return t.Resends.Unprompted == 0 && !t.Resends.TimedOut && len(t.Violations) == 0
}

// resentAfterDelivery reports an answer that is resent, unheeded, although its last ACK is in the capture.
func resentAfterDelivery(t *rmpp.Transfer) bool {
	return t.Outcome == rmpp.Complete && t.Method.IsResponse() && t.Resends.AfterAck == t.Resends.Rounds && t.Resends.RepeatedAcks == 0 && t.Resends.Highest == t.Segments
}

// ignoresAcks reports whether the sender went back again and again to what was already acknowledged.
func ignoresAcks(t *rmpp.Transfer) bool {
	return t.Resends.AfterAck > 1 && t.Resends.AfterAck == t.Resends.Rounds
}

func acksIgnored(c *check.Case) (means, next string) {
	sender, receiver := transferEnds(c)
	means = fmt.Sprintf("Each resend came after the ACK from %s, so %s does not get the ACKs or does not match them to its send.", receiver, sender)
	next = fmt.Sprintf("Capture on %s to see whether the ACKs arrive, and from the address that it sent to.", sender)
	if c.Transport == decode.RoCEv2 && c.Src.IP.Unmap().Is4() {
		next += " Linux 6.1 on soft-RoCE ignores RMPP ACKs over IPv4; try IPv6."
	}
	return means, next
}
