package rules

import (
	"fmt"
	"time"

	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/internal/text"
	"github.com/madcap/madcap/internal/ulp"
)

var cmClosedEarly = &check.Rule{
	Name:     "cm-closed-early",
	Severity: flow.Warning,
	Summary:  "A server closes a client's first connection while its other queues are still being made.",
	Explanation: "An NVMe-oF host makes its admin queue, then one I/O queue after the other, and may send no keep-alive meanwhile. If that " +
		"takes longer than the keep-alive time, the target closes the admin queue and the controller is lost. That connection must have " +
		"lasted half a second. For other protocols it fires only if the client makes 3 more connections and then takes them down itself.",
	Advice:   "Raise the keep-alive time, or make fewer queues.",
	Events:   []check.Handler{check.On(closedDuringSetup)},
	Describe: earlyCloseWords,
}

func closedDuringSetup(e *fact.EarlyClose) *check.Hit {
	// A connection that is closed sooner than any timer runs out has done its job, as one that only swaps addresses,
	// or its service was stopped.
	const givesUpWithin, shortestTimer = 10 * time.Second, 500 * time.Millisecond
	if e.DREQ.At-e.REQ.At < shortestTimer {
		return nil
	}
	byClient := e.ClosedBy[flow.Requester]
	gaveUp := e.After >= seriesProof && byClient.Seen() && byClient.At-e.Latest.At < givesUpWithin && !e.ClosedBy[flow.Responder].Seen()
	if !gaveUp && !ulp.IsNVMeAdminQueue(&e.Request) {
		return nil
	}
	return &check.Hit{
		Subject: subject{to: e.Parties[flow.Responder].Identity(), number: uint64(e.Request.ServiceID)},
		At:      e.DREQ, Frames: framesOf(e.Latest, byClient), Evidence: framesOf(e.REQ), Flows: []flow.ID{e.Flow},
	}
}

func earlyCloseWords(g *check.Group) check.Text {
	e := check.Events[fact.EarlyClose](g)[0]
	client, server := nameIn(g.Capture, e.Parties[flow.Requester]), nameIn(g.Capture, e.Parties[flow.Responder])
	w := check.Text{
		Title: fmt.Sprintf("%s closed the first connection of %s while its other queues were being made", server, client),
		Seen: sentences(fmt.Sprintf("It closed %v after %s (%s). %s had made %s by then, and went on with %d until %s after the first (%s).",
			e.Flow, elapsed(e.REQ, e.DREQ), cite(e.DREQ), client, text.Count(e.Before, "more connection"), e.After, elapsed(e.REQ, e.Latest), cite(e.Latest)),
			when(e.ClosedBy[flow.Requester].Seen(), "From %s on it took the others down.", cite(e.ClosedBy[flow.Requester])), others(g, "session")),
		Means:   "Likely a timer on the server, such as for keep-alive, ran out before the set-up was complete.",
		Unknown: "Why the server closed it: a DREQ gives no reason.",
		Next:    "Read the log on " + server + " at that time. Raise its timeout, or make fewer queues.",
	}
	if ulp.IsNVMeAdminQueue(&e.Request) {
		w.Means = "Likely the target's keep-alive timer for the admin queue ran out before the I/O queues were made, which loses the controller."
		w.Next = fmt.Sprintf("Look for \"keep-alive timer\" in the kernel log on %s. Then connect with `nvme connect --keep-alive-tmo` above %s, or with fewer queues (`--nr-io-queues`).",
			server, elapsed(e.REQ, e.Latest))
	}
	return w
}
