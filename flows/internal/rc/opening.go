package rc

import (
	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/internal/ulp"
	"github.com/madcap/madcap/pcaps"
)

const (
	// openingMessages is how many messages of a connection are read for a refusal above RDMA. A CHAP login takes 8.
	openingMessages = 16
	// maxOpenings is far more than the connections that are being set up at any one time.
	maxOpenings = 1 << 15
)

// opening is the first messages of a connection whose protocol may refuse the client there.
type opening struct {
	ulp.Opening
	read   int
	asked  pcaps.FrameNumber
	denied bool
}

// beginOpening takes the first request to one end of a connection. In all these protocols the client speaks first.
func (t *Tracker) beginOpening(r *receiver) {
	peer := t.receivers.At(r.peer)
	if peer.request.Seen() || t.openings.Len() >= maxOpenings {
		return
	}
	if speaks := ulp.OpeningOf(ulp.RequestOf(t.Connections.Connection(r.owner))); speaks != ulp.NoOpening {
		ref, o := t.openings.New()
		o.Protocol = speaks
		r.opening, peer.opening = ref, ref
	}
}

func (t *Tracker) endOpening(r *receiver) {
	if r.opening != 0 {
		t.openings.Free(r.opening)
		r.opening, t.receivers.At(r.peer).opening = 0, 0
	}
}

// readOpening takes a packet that was sent to r.
func (t *Tracker) readOpening(p *fact.Packet, r *receiver) {
	op, o := p.BTH.Opcode, t.openings.At(r.opening)
	at := headerLen(op)
	if !startsMessage(op) || op == decode.OpReadRequest || at > len(p.Payload) {
		return
	}
	data := p.Payload[at:]
	o.read++
	if r.owner.Side == flow.Responder {
		if !op.IsResponse() {
			o.asked = p.Frame
		}
		o.Ask(data)
	} else {
		t.weighAnswer(p, r, o, data)
	}
	if o.Done() || o.read >= openingMessages {
		t.endOpening(r)
	}
}

func (t *Tracker) weighAnswer(p *fact.Packet, r *receiver, o *opening, data []byte) {
	denial, accepted := o.Answer(data, p.BTH.Opcode.HasRETH())
	switch {
	case denial.Reason != "" && !o.denied:
		o.denied, o.read = true, 0
		t.Connections.Denied(r.owner, &fact.ULPRefusal{
			Mark: p.Mark, Asked: o.asked, Negotiation: denial.Negotiation,
			Reason: denial.Reason, Detail: denial.Detail, Logged: denial.Logged, Advice: denial.Advice,
		})
	case accepted && o.denied:
		o.denied = false
		t.Connections.Denied(r.owner, nil)
	}
}
