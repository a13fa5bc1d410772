package rc

import (
	"encoding/binary"
	"iter"
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/flows/internal/hosts"
	"github.com/madcap/madcap/pcaps"
)

// history is the latest messages of all queue pairs. It tells what a NAK or a repeat is about, at no cost
// in memory for each queue pair.
type history struct {
	ring  []message
	count uint
}

const historyLen = 1 << 10

// message is the first packet of a request, or the last of the answer to a read.
type message struct {
	pcaps.Mark
	requester hosts.ID
	responder QP // of an answer only the Host is known
	psn       decode.PSN
	length    uint32 // from the RETH, or else the data in this packet
	memory    uint32 // the address and R_Key of the RETH folded together, or 0
	payload   uint16
	opcode    decode.Opcode
}

func (m *message) isRead() bool { return m.opcode.AsRC() == decode.OpReadRequest }

// continues has a bit for each opcode that carries on a message.
const continues = 1<<decode.OpSendMiddle | 1<<decode.OpSendLast | 1<<opSendLastImmediate | 1<<opSendLastInvalidate |
	1<<decode.OpWriteMiddle | 1<<decode.OpWriteLast | 1<<opWriteLastImmediate

func startsMessage(op decode.Opcode) bool { return uint32(continues)>>op.AsRC()&1 == 0 }

func (m *message) read(p *fact.Packet, responder QP) {
	op := p.BTH.Opcode
	m.Mark, m.requester, m.responder = p.Mark, p.Src.Host, responder
	m.psn, m.opcode, m.payload = p.BTH.PSN, op, uint16(p.PayloadLength)
	m.memory = 0
	switch {
	case !op.HasRETH():
		m.length = uint32(max(0, p.PayloadLength-headerLen(op)-int(p.BTH.PadCount)))
	case len(p.Payload) >= rethLen:
		m.length = binary.BigEndian.Uint32(p.Payload[rethLen-4:])
		m.memory = fold(binary.BigEndian.Uint64(p.Payload), binary.BigEndian.Uint32(p.Payload[8:]))
	default:
		m.length = unknownLength
	}
}

// fold multiplies, so that an address and a key that both change seldom cancel out.
func fold(address uint64, key uint32) uint32 {
	const goldenRatio = 0x9e3779b97f4a7c15
	return uint32(address*goldenRatio>>32) ^ key
}

// unknownLength stands for an RETH that the snap length cut. No message is that long.
const unknownLength = 1<<32 - 1

func (h *history) next() *message {
	if h.ring == nil {
		h.ring = make([]message, historyLen)
	}
	h.count++
	return &h.ring[h.count%historyLen]
}

func (h *history) addRequest(p *fact.Packet, to QP) {
	if startsMessage(p.BTH.Opcode) {
		h.next().read(p, to)
	}
}

func (h *history) addAnswer(p *fact.Packet) {
	*h.next() = message{Mark: p.Mark, requester: p.Dst.Host, responder: QP{Host: p.Src.Host}, psn: p.BTH.PSN, opcode: p.BTH.Opcode}
}

// latest yields the messages, the latest first.
func (h *history) latest() iter.Seq[*message] {
	return func(yield func(*message) bool) {
		for back := range min(h.count, historyLen) {
			if !yield(&h.ring[(h.count-back)%historyLen]) {
				return
			}
		}
	}
}

// upTo yields the messages between two hosts that a PSN does not lie before, the latest first.
func (h *history) upTo(requester, responder hosts.ID, psn decode.PSN) iter.Seq[*message] {
	return func(yield func(*message) bool) {
		for m := range h.latest() {
			if m.requester == requester && m.responder.Host == responder && inFlight(psn, m.psn) && !yield(m) {
				return
			}
		}
	}
}

// inFlight reports whether a PSN is that of a request, or follows it closely.
func inFlight(psn, request decode.PSN) bool { return psn.Sub(request) >= 0 && psn.Sub(request) < reach }

// request returns the latest request to a queue pair that may hold a PSN, or nil.
func (h *history) request(requester hosts.ID, to QP, psn decode.PSN) *message {
	for m := range h.upTo(requester, to.Host, psn) {
		if m.responder == to {
			return m
		}
	}
	return nil
}

// nearest returns the request between two hosts that starts closest before a PSN, on any queue pair, or nil.
func (h *history) nearest(requester, responder hosts.ID, psn decode.PSN) (best *message) {
	for m := range h.upTo(requester, responder, psn) {
		if !m.opcode.IsResponse() && (best == nil || m.psn.Sub(best.psn) > 0) {
			best = m
			if m.psn == psn {
				break
			}
		}
	}
	return best
}

// emptyBefore returns an earlier request without payload to the same queue pair, that was last sent before some time.
func (h *history) emptyBefore(request *message, before time.Duration) pcaps.Mark {
	for m := range h.upTo(request.requester, request.responder.Host, request.psn) {
		if m.responder == request.responder && m.psn != request.psn && m.payload == 0 && m.At < before {
			return m.Mark
		}
	}
	return pcaps.Mark{}
}

// readsInFlight counts a read and those before it that were unanswered when it was sent.
func (h *history) readsInFlight(read *message) int {
	reads, oldest := 1, read.psn
	var done *message
	for m := range h.upTo(read.requester, read.responder.Host, read.psn) {
		switch {
		case m.Frame >= read.Frame:
		case m.opcode.IsResponse():
			if done == nil {
				done = m
			}
		case m.responder != read.responder || !m.isRead() || m.psn.Sub(oldest) >= 0:
		case done != nil && m.psn.Sub(done.psn) <= 0:
			return reads
		default:
			reads, oldest = reads+1, m.psn
		}
	}
	return reads
}

// resumes reports whether m asks for the rest of an earlier read, as a requester does at a gap in the answer.
func (m *message) resumes(earlier *message) bool {
	const smallestMTU, largestMTU = 256, 4096
	if !m.isRead() || !earlier.isRead() || m.psn == earlier.psn {
		return false
	}
	for mtu := uint32(smallestMTU); mtu <= largestMTU; mtu *= 2 {
		if m.length+uint32(m.psn.Sub(earlier.psn))*mtu == earlier.length {
			return true
		}
	}
	return false
}
