package rules

import (
	"fmt"
	"slices"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/pcaps"
)

var rcRetries = &check.Rule{
	Name:     "rc-retries",
	Severity: flow.Warning,
	Summary:  "A data queue pair repeats one request 3 or more times, uses up its retries, or draws a fatal NAK or a run of RNR NAKs.",
	Explanation: "The requester repeats a request that is not acknowledged. When its retry count runs out, the work request fails with " +
		"status 12 (transport retry counter exceeded) and the connection is lost. An RNR NAK says that the receiver is not ready, and " +
		"too many give status 13; a fatal NAK says that the request was not allowed. It is an error if the connection died of it. " +
		"DC is followed as RC is.",
	Advice:   "For repeats, check the causes that the finding leaves open. For NAKs, look at the application on the end that sent them.",
	Kinds:    []flow.Kind{flow.CM},
	Flow:     rcRetriesHit,
	Events:   []check.Handler{check.On(rcRetriesEvent)},
	Causes:   []*check.Cause{limitedMember, oddGID, endsDisagree, emptyDropped, responderDown, dataDropped, queuePairGone, oneWayLoss},
	Describe: rcRetriesWords,
}

func rcRetriesHit(c *check.Case) *check.Hit {
	if !fact.Serious(c.Connection.Data) {
		return nil
	}
	return caseStall(c).hit()
}

func rcRetriesEvent(qp *fact.LoneQP) *check.Hit {
	if !fact.Serious(&qp.Trouble) {
		return nil
	}
	return loneStall(qp).hit()
}

func rcRetriesWords(g *check.Group) check.Text {
	w := stallWords(g, worstOf(g.Examples))
	w.Seen = sentences(w.Seen, others(g, "queue pair"))
	first := stallOf(victimOf(g.Examples[0], g.Capture))
	if slices.ContainsFunc(g.Examples, func(h *check.Hit) bool { return stallOf(victimOf(h, g.Capture)).from.Host != first.from.Host }) {
		w.Table = g.Table(func(h *check.Hit) []string {
			v := victimOf(h, g.Capture)
			return []string{seconds(h.At), cite(h.At), v.sender(), stallOf(v).request()}
		}, "TIME", "FRAME", "SENDER", "REQUEST")
	}
	return w
}

// worstOf returns the first hit that is an error, or else the first.
func worstOf(hits []*check.Hit) *check.Hit {
	for _, h := range hits {
		if h.Severity == flow.Error {
			return h
		}
	}
	return hits[0]
}

func stallWords(g *check.Group, h *check.Hit) check.Text {
	v := victimOf(h, g.Capture)
	var w check.Text
	switch s := stallOf(v); {
	case s.NAK.IsFatal():
		w = fatalNAKWords(v, s)
	case s.NAKs.Count > 0:
		w = notReadyWords(v, s)
	default:
		w.Seen = sentences(s.story(v), s.framing(v))
		w.Means, w.Next = suspicion(g.Suspects)
		w.Means = sentences(w.Means, s.consequence(v))
		if !s.Answered && !s.Answer.Seen() && !s.Overtaken.Seen() && !s.AckLost.Seen() {
			w.Unknown = "Whether the request reached " + v.peer() + "."
		}
	}
	w.Title = stallTitle(v)
	return w
}

// completionStatuses gives what the requester's application sees, by the code of a NAK.
var completionStatuses = map[decode.Syndrome]string{
	nakInvalidRequest: "9 (remote invalid request)", nakAccess: "10 (remote access error)", nakOperation: "11 (remote operation error)",
}

const (
	nakCode                           = 0x1f
	nakInvalidRequest decode.Syndrome = 1
	nakAccess         decode.Syndrome = 2
	nakOperation      decode.Syndrome = 3
)

func fatalNAKWords(v victim, s stall) check.Text {
	code := s.NAK & nakCode
	w := check.Text{
		Seen:  fmt.Sprintf("%s answered one %s of %s%s with %v (%s).", v.peer(), s.request(), v.sender(), when(s.First.Seen(), " (%s)", cite(s.First)), s.NAK, cite(s.NAKs.Last)),
		Means: v.peer() + " could not carry the request out.",
		Next:  "Read the log of the application on " + v.peer() + ", and check its receive buffers and their local keys.",
	}
	switch {
	case code == nakAccess:
		w.Means = fmt.Sprintf("The memory on %s is not registered for this access: the key, the range or the rights are wrong, or it was deregistered.", v.peer())
		w.Next = fmt.Sprintf("Check how %s registered that memory (the access flags of ibv_reg_mr, and for GPU memory the peer-memory driver), and the key, address and length that it gave out.", v.peer())
	case code == nakInvalidRequest && s.ReadsInFlight > 1:
		offered, at := offeredReads(v)
		w.Seen = sentences(w.Seen, fmt.Sprintf("With it %d reads were in flight%s.", s.ReadsInFlight,
			when(at.Seen(), "; %s had offered %d responder resources (%s)", v.peer(), offered, cite(at))))
		if at.Seen() && s.ReadsInFlight == offered+1 {
			w.Means = fmt.Sprintf("Likely %s sends more reads at once than the two had agreed on.", v.sender())
			w.Next = fmt.Sprintf("Lower max_rd_atomic on %s to %d, or raise the responder resources of %s.", v.sender(), offered, v.peer())
			break
		}
		w.Means = fmt.Sprintf("Likely the queue pair on %s takes fewer than %d reads at once.", v.peer(), s.ReadsInFlight)
		w.Next = fmt.Sprintf("Compare max_dest_rd_atomic on %s, and its adapter's max_qp_rd_atom (`ibv_devinfo -v`), with the initiator depth of %s.", v.peer(), v.sender())
	case code == nakInvalidRequest:
		w.Means = fmt.Sprintf("The queue pair on %s does not allow this request.", v.peer())
		w.Next = fmt.Sprintf("On %s check %s.", v.peer(), whatAllows(s))
	}
	status, known := completionStatuses[code]
	w.Means = sentences(w.Means, "The connection is lost"+when(known, ", and %s sees work completion status %s", v.sender(), status)+".")
	return w
}

func whatAllows(s stall) string {
	switch {
	case s.isRead():
		return "that it allows remote reads (qp_access_flags), and has responder resources"
	case s.Known && !s.needsReceive():
		return "that it allows this operation (qp_access_flags), and has the sender's path MTU"
	}
	return "that the receive buffers are large enough, and that it has the sender's path MTU"
}

// offeredReads returns the responder resources of the peer, and the message that states them, if any does.
func offeredReads(v victim) (int, pcaps.Mark) {
	switch c := v.connection(); {
	case c == nil || c.Request.Cut || c.Reply.Cut:
		return 0, pcaps.Mark{}
	case v.Side == flow.Requester:
		return int(c.Reply.ResponderResources), c.REP
	default:
		return int(c.Request.ResponderResources), c.REQ
	}
}

func notReadyWords(v victim, s stall) check.Text {
	w := check.Text{
		Seen:  s.story(v),
		Means: v.peer() + " had no receive buffer posted.",
		Next:  "Look at why the application on " + v.peer() + " is slow to post receives.",
	}
	if s.Known && !s.needsReceive() {
		w.Means = fmt.Sprintf("Such a request uses no receive queue. Likely its memory on %s was paged out, as on-demand paging allows.", v.peer())
		w.Next = "Pin or prefetch that memory (ibv_advise_mr), and watch the page faults with `rdma statistic show mr`."
	}
	if c := v.connection(); c != nil && s.Allowed < fact.MostRetries && s.NAKs.Count <= s.Allowed+1 {
		message, at := "REQ", c.REQ
		if v.Side == flow.Requester {
			message, at = "REP", c.REP
		}
		w.Seen = sentences(w.Seen, fmt.Sprintf("The %s (%s) gives an RNR retry count of %d.", message, cite(at), s.Allowed))
	}
	switch {
	case s.Answered:
	case s.Exhausted:
		w.Means = sentences(w.Means, fmt.Sprintf("As %s allowed, that broke the connection: %s sees work completion status 13 (RNR retry counter exceeded).",
			noOrOnly(s.Allowed), v.sender()))
		w.Next = sentences(w.Next, "An rnr_retry_count of 7 there makes the sender wait without limit.")
	case s.closed:
		w.Means = sentences(w.Means, "The request never went through.")
	default:
		w.Means = sentences(w.Means, fmt.Sprintf("If the RNR retries run out, %s sees work completion status 13.", v.sender()))
	}
	return w
}

func noOrOnly(retries int) string {
	switch retries {
	case 0:
		return "no retry was"
	case 1:
		return "only 1 retry was"
	}
	return fmt.Sprintf("only %d retries were", retries)
}
