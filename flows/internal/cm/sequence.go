package cm

import (
	"fmt"
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fact"
)

// reordering is how far apart a capture may show two frames in the wrong order.
const reordering = 10 * time.Millisecond

// illegality says why a message cannot be right whatever the capture missed, or returns "".
func (t *Tracker) illegality(c *connection, side flow.Side, p *fact.Packet) string {
	message, refusal := p.MAD.Attribute, c.refusal
	switch message {
	case decode.AttrREP:
		switch {
		case c.sidesKnown && side == flow.Requester:
			return "it comes from the end that sent the REQ"
		case c.rep.Seen() && !p.Cut && !c.reply.Cut && (t.rep.LocalID != c.ids[side] || t.rep.QPN != 0 && t.rep.QPN != c.reply.QPN):
			return fmt.Sprintf("it names another comm ID or QPN than the REP at #%d", c.rep.Frame)
		}
	case decode.AttrRTU:
		if c.sidesKnown && side == flow.Responder {
			return "it comes from the end that was sent the REQ"
		}
	case decode.AttrDREQ, decode.AttrLAP:
	default:
		return ""
	}
	for _, ending := range [...]decode.Attribute{decode.AttrDREP, decode.AttrDREQ} {
		if message != decode.AttrDREQ && c.hasSent(side, ending) && p.At-c.firstOf(ending).At > reordering {
			return fmt.Sprintf("its sender had ended the connection with the %s at #%d", ending.Name(decode.ClassCM), c.firstOf(ending).Frame)
		}
	}
	if refusal == nil {
		return ""
	}
	if refusal.By == flow.Responder && refusal.Answered == decode.AnsweredREQ {
		// Only a repeat of the REQ can undo its refusal, and none is sent before the timeout.
		if c.req.Seen() && c.peek().repeats == nil && !c.request.Cut && p.At-c.req.At < c.request.RemoteCMTimeout.Duration()/2 {
			return fmt.Sprintf("the REQ had been refused at #%d", refusal.Frame)
		}
	} else if refusal.By == side && message != decode.AttrDREQ && p.At-refusal.At > reordering {
		return fmt.Sprintf("its sender had refused the connection at #%d", refusal.Frame)
	}
	return ""
}

// checkQPN takes a DREQ, which its receiver drops if it names another queue pair. Its sender has disconnected all the same.
func (t *Tracker) checkQPN(c *connection, side flow.Side, p *fact.Packet) {
	named, qpn := t.dreq.RemoteQPN, c.request.QPN
	if side == flow.Requester {
		qpn = c.reply.QPN
	}
	if named != qpn && named != 0 && qpn != 0 {
		c.noteIllegal(side, p, fmt.Sprintf("it names QPN %v, but the receiver's is %v", named, qpn))
	}
}

func (c *connection) noteIllegal(side flow.Side, p *fact.Packet, why string) {
	if d := c.details(); !d.Illegal.Seen() {
		d.Illegal = fact.Illegal{Mark: p.Mark, Message: p.MAD.Attribute, By: side, Why: why}
	}
}
