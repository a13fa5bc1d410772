package rules

import (
	"fmt"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/rmpp"
)

var rmppAborted = &check.Rule{
	Name:     "rmpp-aborted",
	Severity: flow.Error,
	Summary:  "An RMPP transfer is ended by a STOP or an ABORT.",
	Explanation: "STOP means that the receiver is out of resources. ABORT 118 means that the transfer took too long, which on Linux is " +
		"40 s. ABORT 119 to 125 blame a packet of the other end, 126 means too many retries, and 127 gives no reason. The Linux " +
		"kernel never sends STOP, 119, 126 or 127.",
	Advice:   "For 118 and 126 look for packet loss; for 119 to 125 fix the other end; otherwise read the log of the end that sent it.",
	Replaces: []string{"rmpp-retransmit"},
	Kinds:    transfers,
	Flow:     rmppAbortedHit,
	Describe: rmppAbortedWords,
}

func rmppAbortedHit(c *check.Case) *check.Hit {
	e := c.Transfer.Ending
	if e == nil {
		return nil
	}
	h := &check.Hit{Subject: perServer(c, fmt.Sprint(e.Type, e.Status)), At: e.Mark}
	if r := c.Transfer.Resends; r != nil {
		h.Evidence = append(h.Evidence, r.FirstRound.Frame, r.LastRound.Frame)
	}
	return h
}

func rmppAbortedWords(g *check.Group) check.Text {
	c := firstCase(g)
	t, e := c.Transfer, c.Transfer.Ending
	w := check.Text{Title: transferTitle(g, serverSide(c)), Table: transferTable(g)}
	w.Seen = fmt.Sprintf("%s sent %v %d, %v (%s)%s.", who(c, transferSide(e.FromSender)), e.Type, uint8(e.Status), e.Status, cite(e.Mark),
		when(e.Frame != c.First.Frame && t.Outcome != rmpp.Complete, ", after %s and with %s", elapsed(c.First, e.Mark), acknowledged(t)))
	if t.Resends != nil {
		w.Seen = sentences(w.Seen, resent(c))
	}
	w.Seen = sentences(inTransfer(g), w.Seen, when(t.Outcome == rmpp.Complete, "The last segment was acknowledged all the same."))
	w.Means, w.Next = whyEnded(c)
	return w
}

func whyEnded(c *check.Case) (means, next string) {
	t, e := c.Transfer, c.Transfer.Ending
	author, peer := who(c, transferSide(e.FromSender)), who(c, transferSide(!e.FromSender))
	switch {
	case e.Type == decode.RMPPStop:
		return author + " has no room for the message. The Linux kernel never sends STOP, so this comes from a program or another stack.",
			"Look at the memory and the log of the receiving program on " + author + ", or send less at a time."
	case e.Status == decode.RMPPTimeTooLong:
		return author + " gave up waiting for the transfer to finish; Linux allows 40 s. Segments or ACKs were likely lost again and again, or " +
			peer + " stopped.", findLoss(c.Transport)
	case e.Status == decode.RMPPTooManyRetries:
		return author + " ran out of retries: its segments, or the ACKs for them, do not arrive.", findLoss(c.Transport)
	case e.Status < decode.RMPPBadLength || e.Status > decode.RMPPBadVersion:
		return author + " gave up the transfer and does not say why. The Linux kernel never sends this status.",
			"Read the log of the program on " + author + " for that moment."
	}
	for _, v := range t.Violations {
		if v.Kind.IsError() && v.FromSender != e.FromSender && v.Frame < e.Frame {
			return followsFrom(&v)
		}
	}
	return fmt.Sprintf("%s found a packet from %s illegal. The capture shows no such fault, so it missed that packet or %[1]s is wrong.", author, peer),
		fmt.Sprintf("Capture on %s, and read the packets before the ABORT with `madcap packets -v`.", author)
}
