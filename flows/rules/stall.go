package rules

import (
	"fmt"
	"slices"
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/internal/text"
	"github.com/madcap/madcap/pcaps"
)

// stall is a data request that did not go through at once, on a connection or a lone queue pair.
type stall struct {
	*flow.DataTrouble
	*fact.Stall
	from, to fact.Party
	// closed says that the connection was then taken down.
	closed bool
}

func caseStall(c *check.Case) stall {
	f, t := facts(c), c.Connection.Data
	return stall{t, f.Stall, f.Parties[t.By], f.Parties[t.By.Other()], c.Outcome == flow.Closed}
}

func loneStall(qp *fact.LoneQP) stall { return stall{&qp.Trouble, &qp.Stall, qp.Src, qp.Dst, false} }

// stallOf returns a victim's data request. Its DataTrouble is nil if the victim is something else.
func stallOf(v victim) stall {
	if qp, ok := v.Event.(*fact.LoneQP); ok {
		return loneStall(qp)
	}
	if c := v.connection(); c != nil && c.Data != nil && v.Symptom != check.Silence && v.Symptom != check.Refusal {
		return caseStall(v.Case)
	}
	return stall{}
}

// dataCause makes a cause of DataSilence from functions of the request.
func dataCause(likelihood int, test func(victim, stall) check.Verdict, describe func(victim, stall) (claim, next string)) *check.Cause {
	return newCause(likelihood, func(v victim) check.Verdict {
		if s := stallOf(v); s.DataTrouble != nil {
			return test(v, s)
		}
		return impossible
	}, func(v victim) (string, string) { return describe(v, stallOf(v)) }, check.DataSilence)
}

func (s stall) isRead() bool { return s.Known && s.Opcode.AsRC() == decode.OpReadRequest }

// needsReceive reports a SEND, or a WRITE with immediate data. That comes in its last packet.
func (s stall) needsReceive() bool {
	const writeLastImmediate = 0x09
	op := s.Opcode.AsRC()
	return op.String() == "SEND" || op == writeLastImmediate || op == decode.OpWriteOnlyImmediate ||
		op == decode.OpWriteFirst && s.Midway
}

// answerLost reports whether the request arrives, and it is the answer that does not.
func (s stall) answerLost() bool { return s.Unheard >= fact.RetriesForFailure }

// justAfter is how soon after the last try a peer that takes part in a disconnect has not been away.
const justAfter = 10 * time.Second

// drep returns a DREP between the two hosts that came just after the last try, or nothing.
func (s stall) drep(v victim) pcaps.Mark {
	drep := s.DREP
	if c := v.connection(); c != nil {
		drep = c.DREP
	}
	if drep.At > s.Until.At+justAfter {
		return pcaps.Mark{}
	}
	return drep
}

func (s stall) died() bool { return s.NAK.IsFatal() || !s.Answered && (s.Exhausted || s.closed) }

// peerFellSilent reports a peer that was heard before the request, and not since.
func (s stall) peerFellSilent() bool {
	return s.PeerHeard.Seen() && s.PeerHeard.At <= s.Since.At+lastWords && !s.Answer.Seen()
}

func (s stall) hit() *check.Hit {
	about := subject{from: s.from.Identity(), to: s.to.Identity(), text: s.NAK.String()}
	h := &check.Hit{At: s.Since, Until: s.Until, Side: s.By, Frames: slices.Concat(s.Frames, s.NAKs.Frames), Cost: s.Until.At - s.Since.At}
	if s.NAKs.Count == 0 || s.cannotSendAnswer() {
		h.Symptom = check.DataSilence
	}
	if s.answerLost() {
		about.from, about.to = about.to, about.from // it is the other direction that fails
	}
	if s.NAKs.Count > 0 || s.peerFellSilent() {
		about.from = about.to // one server's fault is one finding for all of its clients
	}
	if s.died() {
		h.Severity = flow.Error
	}
	h.Subject = about
	return h
}

// request names the request, as in "64-byte SEND".
func (s stall) request() string {
	if !s.Known {
		return "request"
	}
	return when(!s.More, "%d-byte ", s.Bytes) + s.Opcode.String()
}

// story says what happened to the request.
func (s stall) story(v victim) string {
	seen := fmt.Sprintf("%s sent one %s %s", v.sender(), s.request(), tries(s.Retries))
	switch {
	case s.NAKs.Count > 0:
		seen = fmt.Sprintf("%s answered one %s of %s with %s (%s).", v.peer(), s.request(), v.sender(), text.Count(s.NAKs.Count, "RNR NAK"), citeAll(s.NAKs.Frames...))
	case s.answerLost():
		seen += fmt.Sprintf(", although %s answered it again and again, last at %s.", v.peer(), cite(s.Answer))
	case s.Answered:
		seen += "."
	case s.Overtaken.Seen():
		seen += fmt.Sprintf(" and got no answer, while %s responded to a later packet (%s).", v.peer(), cite(s.Overtaken))
	default:
		seen += " and got neither an answer nor a NAK."
	}
	switch {
	case s.Answered && s.Answer.Seen() && !s.answerLost():
		return fmt.Sprintf("%s It was acknowledged in the end, after %s (%s).", seen, elapsed(s.Since, s.Answer), cite(s.Answer))
	case s.Answered:
		return seen + " It went through in the end."
	case s.closed && v.connection().DREQ.Seen():
		return fmt.Sprintf("%s Then %s disconnected (%s).", seen, who(v.Case, v.connection().EndedBy), cite(v.connection().DREQ))
	}
	return seen
}

// consequence says what repeats without a NAK cost the application.
func (s stall) consequence(v victim) string {
	const status = "work completion status 12 (transport retry counter exceeded)"
	switch {
	case s.Answered:
		return ""
	case s.Count > fact.MostRetries:
		return fmt.Sprintf("The application on %s hangs or fails: soft-RoCE takes a retry count of 7 as no limit, and an adapter ends with %s.", v.sender(), status)
	case s.Exhausted:
		return fmt.Sprintf("No retry is left, so the connection is lost and %s sees %s.", v.sender(), status)
	case s.closed:
		return "The request never went through."
	}
	return fmt.Sprintf("When the retries run out, %s sees %s.", v.sender(), status)
}

func stallTitle(v victim) string {
	if qp, ok := v.Event.(*fact.LoneQP); ok {
		return v.sender() + " -> " + v.peer() + when(qp.QPN != 0, " QPN %v", qp.QPN)
	}
	return dialled(v.Case)
}

// suffering says in a sentence what a cause did to its victims.
func suffering(g *check.Group) string {
	if g.Victims.Hits == 0 {
		return ""
	}
	v := victimOf(worstOf(g.Victims.Examples), g.Capture)
	var first string
	switch s, c := stallOf(v), v.connection(); {
	case s.DataTrouble != nil:
		first = s.story(v)
	case v.Symptom == check.Refusal:
		first = fmt.Sprintf("%s was refused by %s (%s).", v.sender(), v.peer(), cite(v.Case.Last))
	default:
		message := "request"
		if c != nil && c.REQ == v.At {
			message = "REQ"
		}
		first = fmt.Sprintf("A %s of %s got no answer from %s (%s).", message, v.sender(), v.peer(), citeAll(append(framesOf(v.At), v.Frames...)...))
	}
	return sentences(first, when(g.Victims.Hits > 1, "%s failed in that way, the last at %s.", text.Count(g.Victims.Hits, "connection"), cite(g.Victims.Last.At)))
}
