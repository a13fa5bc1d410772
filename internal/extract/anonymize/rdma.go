package anonymize

import (
	"cmp"
	"encoding/binary"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/internal/ulp"
	"github.com/madcap/madcap/pcaps"
)

func (f *frame) native(at int) {
	const lrhLen = 8
	p := &f.original
	if p.Transport != decode.InfiniBand && p.Label != decode.LabelRaw {
		f.cut(at)
		return
	}
	f.keep(at, lrhLen)
	switch p.LRH.Next {
	case decode.NextBTH:
		f.rdma(at + lrhLen)
	case decode.NextGRH:
		f.global(at + lrhLen)
	}
}

func (f *frame) global(at int) {
	const grhLen, nextAt, gidsAt = 40, 6, 8
	if !f.header(at, grhLen) || f.in[at+nextAt] != decode.GRHNextBTH {
		return
	}
	f.keep(at, gidsAt)
	f.replace(at+gidsAt, gidLen, f.table.IP)
	f.replace(at+gidsAt+gidLen, gidLen, f.table.IP)
	f.rdma(at + grhLen)
}

// rdma takes a packet from its BTH on. All the headers before it are done, as the ICRC covers them.
func (f *frame) rdma(at int) {
	const bthLen, dethLen = 12, 8
	p := &f.original
	if p.Transport == decode.NoTransport || f.inRDMA || !f.header(at, bthLen) {
		return
	}
	f.inRDMA = true
	f.keep(at, bthLen)
	if p.BTH.Opcode.IsUD() {
		f.keep(at+bthLen, dethLen)
	}
	// The payload is a part of the frame, so what room it has left tells where it starts.
	payloadAt := len(f.in) - cap(p.Payload)
	switch p.Content {
	case decode.ContentMAD:
		f.mad(f.out[payloadAt:][:min(len(p.Payload), decode.MADLen)])
	case decode.ContentData:
		f.data(payloadAt)
	}
	f.spare.Decode(&pcaps.Frame{LinkType: f.step.Raw.LinkType, Data: f.out})
	f.spare.SealLike(p)
}

// data keeps the headers that say how a request fared. Addresses in memory and their keys go too.
func (f *frame) data(at int) {
	const aethLen, rethLen, addressLen, lengthLen, qpnLen = 4, 16, 8, 4, 3
	p := &f.original
	op := p.BTH.Opcode
	// What the payload carries ends with it, and is not cut where it is not understood.
	carried := *f
	carried.in, carried.length = f.in[:at+len(p.Payload)], at+len(p.Payload)
	if op.IsDC() && !op.IsResponse() && p.PayloadLength > 0 {
		carried.keep(at-qpnLen, qpnLen) // the initiator's
	}
	switch _, isIPoIB := p.IPoIB(); {
	case op.HasAETH():
		carried.keep(at, aethLen)
	case op.HasRETH():
		carried.keep(at+rethLen-lengthLen, lengthLen)
		if len(p.Payload) >= rethLen {
			binary.BigEndian.PutUint32(f.out[at+addressLen:], f.regions.number(region(p.Payload)))
		}
	case isIPoIB:
		carried.keep(at+4, 1) // the IP version, which marks IPoIB even if the rest was not captured
		carried.ipoib(at)
		return
	}
	if size := op.HeadersLen(); size < len(p.Payload) {
		f.openingCodes(p.Payload[size:], f.out[at+size:at+len(p.Payload)])
	}
}

// region is the address and R_Key of a request. They tell a repeat from a new request under the same PSN.
type region [12]byte

// regions numbers them from 1. Only the latest are remembered, as a repeat comes soon.
type regions struct {
	latest, earlier map[region]uint32
	count           uint32
}

func (all *regions) number(r region) uint32 {
	const generation = 1 << 16
	if r == (region{}) {
		return 0
	}
	if all.latest == nil || len(all.latest) == generation {
		all.earlier, all.latest = all.latest, map[region]uint32{}
	}
	n := cmp.Or(all.latest[r], all.earlier[r])
	if n == 0 {
		all.count++
		n = all.count
	}
	all.latest[r] = n
	return n
}

// opening is a connection whose protocol may refuse the client in one of its first answers.
type opening struct {
	ulp.OpeningRedactor
	messages int
}

// openingCodes puts back what shows such a refusal.
func (f *frame) openingCodes(data, out []byte) {
	const mostMessages, sendOnlyImmediate, sendOnlyInvalidate = 64, 0x05, 0x17
	if len(f.step.Flows) == 0 {
		return
	}
	member, op := f.step.Flows[0], f.original.BTH.Opcode
	sent := op == decode.OpSendFirst || op == decode.OpSendOnly || op == sendOnlyImmediate || op == sendOnlyInvalidate
	read := op == decode.OpReadResponseFirst || op == decode.OpReadResponseOnly
	o := f.openings[member.ID]
	switch {
	case o == nil:
		return
	case member.Forward && (sent || read):
		o.Ask(data, out, sent, f.table)
	case !member.Forward && (sent || op.HasRETH()):
		o.Answer(data, out, !sent)
	default:
		return
	}
	o.messages++
	if o.messages == mostMessages {
		delete(f.openings, member.ID)
	}
}
