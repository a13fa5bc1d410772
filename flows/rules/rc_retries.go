package rules

import (
	"cmp"
	"fmt"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/internal/text"
	"github.com/madcap/madcap/pcaps"
)

var rcRetries = &check.Rule{
	Name:     "rc-retries",
	Severity: flow.Warning,
	Summary:  "A data queue pair repeats one request 3 or more times, or draws a fatal NAK or a run of RNR NAKs.",
	Explanation: "The requester repeats a request that is not acknowledged. When its retry count runs out, the work request fails with " +
		"status 12 (transport retry counter exceeded) and the connection is lost. An RNR NAK says that the receiver has no buffer " +
		"posted; a fatal NAK that the request was not allowed.",
	Advice:   "For repeats, check the path MTU and packet loss. For NAKs, look at the application on the end that sent them.",
	Kinds:    []flow.Kind{flow.CM},
	Flow:     rcRetriesHit,
	Events:   []check.Handler{check.On(rcRetriesEvent)},
	Describe: rcRetriesWords,
}

func rcRetriesHit(c *check.Case) *check.Hit {
	if !fact.Serious(c.Connection.Data) {
		return nil
	}
	return troubleHit(between(c, 0), c.Connection.Data)
}

func rcRetriesEvent(qp *fact.LoneQP) *check.Hit {
	if !fact.Serious(&qp.Trouble) {
		return nil
	}
	return troubleHit(subject{from: qp.Src.Identity(), to: qp.Dst.Identity(), text: "no CM"}, &qp.Trouble)
}

func rcRetriesWords(g *check.Group) check.Text {
	var w check.Text
	if c := firstCase(g); c != nil {
		w = connectionTrouble(g, c)
	} else {
		qp := check.Events[fact.LoneQP](g)[0]
		requester, responder := nameIn(g.Capture, qp.Src), nameIn(g.Capture, qp.Dst)
		w = troubleWords(g, &qp.Trouble, requester, responder, 0)
		w.Title = requester + " -> " + responder + when(qp.QPN != 0, " QPN %v", qp.QPN)
	}
	w.Seen = sentences(w.Seen, others(g, "queue pair"))
	return w
}

func troubleHit(s any, t *flow.DataTrouble) *check.Hit {
	frames := sortedFrames(append(sends(t.Retries), t.NAKs.Frames...))
	return &check.Hit{Subject: s, At: pcaps.Mark{Frame: frames[0], At: cmp.Or(t.First.At, t.Last.At, t.NAKs.Last.At)}, Frames: frames}
}

func connectionTrouble(g *check.Group, c *check.Case) check.Text {
	t := c.Connection.Data
	w := troubleWords(g, t, who(c, t.By), who(c, t.By.Other()), c.Connection.Request.MTU)
	w.Title = dialled(c)
	return w
}

func troubleWords(g *check.Group, t *flow.DataTrouble, requester, responder string, mtu decode.MTU) check.Text {
	request := "request"
	if t.Count > 0 {
		request = when(t.Length > 0, "%d-byte ", t.Length) + t.Opcode.String()
	}
	sent := when(t.Count > 0, "%s sent one %s %s", requester, request, tries(t.Retries))
	switch {
	case t.NAK.IsFatal():
		status := map[decode.Syndrome]string{1: "9 (remote invalid request)", 2: "10 (remote access error)", 3: "11 (remote operation error)"}[t.NAK&0x1f]
		return check.Text{
			Seen:  fmt.Sprintf("%s answered a request of %s with %v (%s).", responder, requester, t.NAK, citeAll(t.NAKs.Frames...)),
			Means: sentences("The request was not allowed there, and the connection is lost.", when(status != "", "The application on %s saw work completion status %s.", requester, status)),
			Next:  fmt.Sprintf("Check the remote key, address, length and access rights that %s gave out, and the size of its receive buffers.", responder),
		}
	case t.NAKs.Count > 0:
		return check.Text{
			Seen: sentences(fmt.Sprintf("%s answered one %s of %s with %s (%s).", responder, request, requester, text.Count(t.NAKs.Count, "RNR NAK"), citeAll(t.NAKs.Frames...)),
				when(t.Answered, "It went through in the end.")),
			Means: sentences(responder+" had no receive buffer posted.", when(!t.Answered, "If the RNR retries run out, %s sees work completion status 13.", requester)),
			Next:  "Look at why the application on " + responder + " is slow to post receives.",
		}
	case t.Answered:
		return check.Text{Seen: sent + ". It was acknowledged in the end.", Means: "The request or its acknowledgement was lost several times in a row.", Next: findLoss(transportOf(g))}
	}
	w := check.Text{
		Seen:    sent + " and got neither an answer nor a NAK.",
		Means:   fmt.Sprintf("The request or its answer is dropped. When the retries run out, %s sees work completion status 12 (transport retry counter exceeded).", requester),
		Unknown: fmt.Sprintf("Whether %s answered.", responder),
		Next:    fmt.Sprintf("Check that the queue pair on %s is up and that both ends use the same RoCE version, VLAN and partition; capture on %[1]s.", responder),
	}
	if largest := g.Capture.Summary().LargestFrame; t.Opcode == decode.OpReadRequest && int(t.Length) > largest && mtu.Bytes() > largest {
		w.Unknown = fmt.Sprintf("Whether %s sent the data. No frame here exceeds %d bytes.", responder, largest)
		w.Next = fmt.Sprintf("Check that the path carries the RDMA MTU of %v bytes; capture on %s.", mtu, responder)
	}
	return w
}
