package scenario

import (
	"github.com/google/gopacket"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/pcaps"
)

// The syndromes that a responder sends.
const (
	ACK         decode.Syndrome = 0x1f
	RNR         decode.Syndrome = 0x2c
	NAKSequence decode.Syndrome = 0x60
	NAKAccess   decode.Syndrome = 0x62
)

// Queue is one direction of a reliable connection: requests one way, responses the other.
type Queue struct {
	From, To       *Host
	FromQPN, ToQPN decode.QPN
	// PSN is that of the next new request.
	PSN decode.PSN

	last     decode.BTH
	lastBody []Layer
}

// Queue returns the requests of one end of a connection. Keep it, as it counts their PSNs.
func (c *Attempt) Queue(from *Host) *Queue {
	to := c.Peer(from)
	q := &Queue{From: from, To: to, FromQPN: c.QPN(from), ToQPN: c.QPN(to), PSN: c.Request.StartingPSN}
	if from == c.Client {
		q.PSN = c.Reply.StartingPSN
	}
	return q
}

// Queue returns a connection that was set up without the CM.
func (h *Host) Queue(to *Host, fromQPN, toQPN decode.QPN) *Queue {
	return &Queue{From: h, To: to, FromQPN: fromQPN, ToQPN: toQPN}
}

// Request sends a new request. Without a body it gets what its opcode calls for.
func (q *Queue) Request(op decode.Opcode, body ...Layer) pcaps.FrameNumber {
	const size = 64
	if body == nil {
		if op.HasRETH() {
			body = append(body, &decode.RETH{Address: 0x10000, RKey: 0x200, Length: size})
		}
		if op != decode.OpReadRequest {
			body = append(body, make(gopacket.Payload, size))
		}
	}
	q.last, q.lastBody = decode.BTH{Opcode: op, DestQP: q.ToQPN, AckRequest: true, PSN: q.PSN}, body
	q.PSN = nextPSN(q.PSN)
	return q.Resend()
}

// Resend repeats the last request with the same PSN.
func (q *Queue) Resend() pcaps.FrameNumber { return q.From.Packet(q.To, q.last, q.lastBody...) }

// Respond answers the last request: a read that succeeds with its data, all else with an acknowledgement.
func (q *Queue) Respond(syndrome decode.Syndrome) pcaps.FrameNumber {
	bth := decode.BTH{Opcode: decode.OpAcknowledge, DestQP: q.FromQPN, PSN: q.last.PSN}
	var data gopacket.Payload
	if q.last.Opcode == decode.OpReadRequest && syndrome == ACK {
		bth.Opcode, data = decode.OpReadResponseOnly, make(gopacket.Payload, 64)
	}
	return q.To.Packet(q.From, bth, &decode.AETH{Syndrome: syndrome}, data)
}
