package rules

import (
	"fmt"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/text"
	"github.com/madcap/madcap/rmpp"
)

var transfers = []flow.Kind{flow.RMPP}

// transferSide returns the side of a transfer's flow that sends the data, or the other.
func transferSide(sender bool) flow.Side {
	if sender {
		return flow.Requester
	}
	return flow.Responder
}

// transferEnds names the sender of the data and its receiver.
func transferEnds(c *check.Case) (sender, receiver string) {
	return who(c, flow.Requester), who(c, flow.Responder)
}

// serverSide is the end that was asked, such as the SA, whichever way the data goes.
func serverSide(c *check.Case) flow.Side { return transferSide(c.Transfer.Method.IsResponse()) }

// perServer makes one problem of what happens to the transfers of all a server's clients.
func perServer(c *check.Case, variant string) subject {
	return subject{to: facts(c).Parties[serverSide(c)].Identity(), text: variant}
}

func transferName(t *rmpp.Transfer) string {
	return decode.OperationName(t.Class, t.Method, t.Attribute)
}

// transferTitle names the only transfer of a finding, or counts those of the end that all share.
func transferTitle(g *check.Group, shared flow.Side) string {
	c := firstCase(g)
	if g.Hits == 1 {
		return ends(c) + " " + transferName(c.Transfer)
	}
	return fmt.Sprintf("%d transfers with %s", g.Hits, who(c, shared))
}

// inTransfer opens a description by naming the transfer, where the title does not.
func inTransfer(g *check.Group) string {
	c := firstCase(g)
	return when(g.Hits > 1, "The first is %s, %s.", transferName(c.Transfer), ends(c))
}

func transferTable(g *check.Group) *flow.Table {
	return g.Table(func(h *check.Hit) []string {
		c := h.Case
		return []string{seconds(h.At), cite(h.At), ends(c), transferName(c.Transfer), c.Transfer.Outcome.String()}
	}, "TIME", "FRAME", "ENDS", "TRANSFER", "OUTCOME")
}

// acknowledged says how far a transfer got.
func acknowledged(t *rmpp.Transfer) string {
	switch {
	case t.Acked == 0:
		return "no segment acknowledged"
	case t.Segments == 0:
		return text.Count(t.Acked, "segment") + " acknowledged"
	}
	return fmt.Sprintf("%d of %s acknowledged", t.Acked, text.Count(t.Segments, "segment"))
}

// transferResult says in a sentence how a transfer ended.
func transferResult(c *check.Case) string {
	t := c.Transfer
	switch e := t.Ending; {
	case t.Outcome == rmpp.Complete:
		return "The transfer completed."
	case e != nil:
		return fmt.Sprintf("%s ended the transfer with %v %d (%s).", who(c, transferSide(e.FromSender)), e.Type, uint8(e.Status), cite(e.Mark))
	case t.Outcome == rmpp.Incomplete:
		return "The transfer never completed."
	}
	return "The capture does not show the transfer's end."
}

// onViolation fires on a kind of violation, and makes one problem of all that one port commits.
func onViolation(kind rmpp.ViolationKind) func(*check.Case) *check.Hit {
	return func(c *check.Case) *check.Hit {
		v := c.Transfer.Violation(kind)
		if v == nil {
			return nil
		}
		return &check.Hit{
			Subject: subject{from: facts(c).Parties[transferSide(v.FromSender)].Identity()},
			At:      v.Mark, Frames: v.Frames, Evidence: v.Evidence, Count: v.Count,
		}
	}
}

// onSharedViolation is onViolation for the kinds that are not one end's doing.
func onSharedViolation(kind rmpp.ViolationKind) func(*check.Case) *check.Hit {
	fire := onViolation(kind)
	return func(c *check.Case) *check.Hit {
		h := fire(c)
		if h != nil {
			h.Subject = perServer(c, "")
		}
		return h
	}
}

// violationWords describes the first offence. In means and next, %[1]s stands for its author.
func violationWords(kind rmpp.ViolationKind, means, next string) func(*check.Group) check.Text {
	return func(g *check.Group) check.Text {
		c := firstCase(g)
		v := c.Transfer.Violation(kind)
		side := transferSide(v.FromSender)
		author := who(c, side)
		return check.Text{
			Title: transferTitle(g, side),
			Seen: sentences(inTransfer(g), fmt.Sprintf("%s sent %s.", author, v.What),
				when(v.Count > 1, "That happened %d times in this transfer (%s).", v.Count, citeAll(v.Frames...)), transferResult(c)),
			Means: sentences(fmt.Sprintf(means, author), v.LinuxReaction),
			Next:  fmt.Sprintf(next, author),
			Table: transferTable(g),
		}
	}
}

// followsFrom gives the words of a finding that a violation in the same transfer explains.
func followsFrom(v *rmpp.Violation) (means, next string) {
	return fmt.Sprintf("This likely follows from the rmpp-%v at %s.", v.Kind, cite(v.Mark)), fmt.Sprintf("Fix the rmpp-%v first.", v.Kind)
}
