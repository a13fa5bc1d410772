package rc

import (
	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/internal/ulp"
)

// rethLen is all that the tracker reads of bulk data.
const rethLen = 16

// DataBytes is how much of a data packet's payload the tracker reads.
func DataBytes(p *decode.Packet) int {
	switch op := p.BTH.Opcode; {
	case p.PayloadLength <= ulp.ShortMessage:
		return ulp.AnswerBytes
	case op == decode.OpReadResponseOnly || op == decode.OpSendFirst || op == decode.OpSendOnly:
		if at := headerLen(op); at < len(p.Payload) {
			return max(rethLen, at+ulp.NameBytes(p.Payload[at:], p.PayloadLength-at))
		}
	}
	return rethLen
}

// headerLen is the size of the extended headers between the BTH and the data.
func headerLen(op decode.Opcode) int {
	const word = 4
	switch op = op.AsRC(); op {
	case decode.OpWriteOnlyImmediate:
		return rethLen + word
	case opSendLastImmediate, opSendOnlyImmediate, opWriteLastImmediate, opSendLastInvalidate, opSendOnlyInvalidate:
		return word
	}
	switch {
	case op.HasRETH():
		return rethLen
	case op.HasAETH():
		return word
	}
	return 0
}

// The opcodes that package decode has no name for.
const (
	opSendLastImmediate  decode.Opcode = 0x03
	opSendOnlyImmediate  decode.Opcode = 0x05
	opWriteLastImmediate decode.Opcode = 0x09
	opDCConnect          decode.Opcode = 0x55
	opSendLastInvalidate decode.Opcode = 0x16
	opSendOnlyInvalidate decode.Opcode = 0x17
)

// Sieve checks the ICRC of the requests that look like a second repeat, while their bytes are still at hand.
// It runs ahead of the tracker, on the goroutine that decodes. Queue pairs that share a slot may be missed.
type Sieve [1 << 12]struct{ last, rewound decode.PSN }

// Check takes a data packet before it is detached.
func (s *Sieve) Check(r *fact.Reading) {
	r.Checked = false
	if op := r.BTH.Opcode; !startsMessage(op) || op.IsResponse() || !follows(op) {
		return
	}
	host := uint32(r.LRH.DLID)
	if r.Transport != decode.InfiniBand {
		host = uint32(r.DGID[14])<<8 | uint32(r.DGID[15])
	}
	slot, psn := &s[(uint32(r.BTH.DestQP)+host*97)%uint32(len(s))], r.BTH.PSN
	if psn.Sub(slot.last) <= 0 {
		if carried, captured := r.ICRC(); captured && psn == slot.rewound && !r.Origin.Synthetic {
			r.Checked, r.Intact = true, carried == r.ComputeICRC()
		}
		slot.rewound = psn
	}
	slot.last = psn
}
