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
	NAKInvalid  decode.Syndrome = 0x61
	NAKAccess   decode.Syndrome = 0x62
)

// Queue is one direction of a reliable connection: requests one way, responses the other.
type Queue struct {
	From, To       *Host
	FromQPN, ToQPN decode.QPN
	// PSN is that of the next new request.
	PSN decode.PSN
	// PKey is the default one if zero. With DC the packets are those of a DC initiator and its target.
	PKey decode.PKey
	DC   bool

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
	q.last, q.lastBody = decode.BTH{Opcode: op, DestQP: q.ToQPN, AckRequest: true, PSN: q.PSN, PKey: q.PKey}, body
	q.PSN = nextPSN(q.PSN)
	return q.Resend()
}

// Resend repeats the last request with the same PSN.
func (q *Queue) Resend() pcaps.FrameNumber { return q.send(q.From, q.To, q.last, q.lastBody...) }

// Transfer sends a request of any size that fits one packet, or a read of any size.
func (q *Queue) Transfer(op decode.Opcode, size int) pcaps.FrameNumber {
	body := []Layer{}
	if op.HasRETH() {
		body = append(body, &decode.RETH{Address: 0x10000, RKey: 0x200, Length: uint32(size)})
	}
	if op != decode.OpReadRequest {
		body = append(body, make(gopacket.Payload, size))
	}
	return q.Request(op, body...)
}

// Send sends a message and has it acknowledged.
func (q *Queue) Send(message []byte) pcaps.FrameNumber {
	defer q.Respond(ACK)
	return q.Request(decode.OpSendOnly, gopacket.Payload(message))
}

// Answer answers the last request, a read, with one packet of data.
func (q *Queue) Answer(data []byte) pcaps.FrameNumber {
	return q.send(q.To, q.From, decode.BTH{Opcode: decode.OpReadResponseOnly, DestQP: q.FromQPN, PSN: q.last.PSN}, &decode.AETH{Syndrome: ACK}, gopacket.Payload(data))
}

func (q *Queue) send(from, to *Host, bth decode.BTH, body ...Layer) pcaps.FrameNumber {
	if !q.DC {
		return from.Packet(to, bth, body...)
	}
	const dcService, dcLen, rdethLen = 0x40, 8, 4
	headers := []Layer{make(gopacket.Payload, dcLen+rdethLen), &decode.DETH{SourceQP: q.FromQPN}}
	switch {
	case bth.Opcode == decode.OpAcknowledge:
		headers = []Layer{make(gopacket.Payload, dcLen)}
	case bth.Opcode.IsResponse():
		headers = headers[:1]
	}
	bth.Opcode |= dcService
	return from.Packet(to, bth, append(headers, body...)...)
}

// Respond answers the last request: a read that succeeds with its data, all else with an acknowledgement.
func (q *Queue) Respond(syndrome decode.Syndrome) pcaps.FrameNumber {
	if q.last.Opcode == decode.OpReadRequest && syndrome == ACK {
		return q.Answer(make([]byte, 64))
	}
	return q.send(q.To, q.From, decode.BTH{Opcode: decode.OpAcknowledge, DestQP: q.FromQPN, PSN: q.last.PSN}, &decode.AETH{Syndrome: syndrome})
}
