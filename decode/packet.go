package decode

import (
	"fmt"

	"github.com/madcap/madcap/pcaps"
)

// Transport is the kind of network that carried a packet.
type Transport uint8

// The transports.
const (
	NoTransport Transport = iota
	InfiniBand
	RoCEv1
	RoCEv2
)

var transportNames = [...]string{NoTransport: "no RDMA", InfiniBand: "InfiniBand", RoCEv1: "RoCEv1", RoCEv2: "RoCEv2"}

func (t Transport) String() string {
	if t > RoCEv2 {
		return fmt.Sprintf("transport %d", uint8(t))
	}
	return transportNames[t]
}

// Content is what a frame turned out to hold.
type Content uint8

// The contents of a frame.
const (
	ContentUndecoded Content = iota // could not be read; Packet.Label says why
	ContentOther                    // not RDMA; Packet.Label says what
	ContentData                     // an RDMA packet that is not a MAD
	ContentMAD                      // holds a whole MAD header
)

// Suspicion is a reason to doubt where a MAD's keys lie, which only other packets can give.
type Suspicion uint8

// The suspicions.
const (
	Unplaced Suspicion = iota + 1 // a segment of a table that was not seen to be numbered in turn from 1
	Damaged                       // its ICRC is wrong, unlike others of its sender
)

// Ethernet is the addresses of an Ethernet frame.
type Ethernet struct {
	Src, Dst MAC
	VLAN     uint16 // the ID in the innermost tag, or 0
}

// Packet is a frame decoded as far as the MAD header. Decode reuses it and allocates nothing.
// Its layers have their fields, but no contents or payload, the MAD excepted.
type Packet struct {
	Content   Content
	Transport Transport
	// Label names a frame that is not RDMA, or says why one could not be read.
	Label string
	// Cut says that the capture lacks part of the payload.
	Cut bool
	// Suspect is cleared by Decode and set by a reader that follows the capture, for [Packet.KeysInDoubt].
	Suspect Suspicion
	// Dropped is the ERF loss counter: packets that the capture tool dropped before this one.
	Dropped uint16

	// Global says that SGID and DGID are set: from the GRH, or from the IP header of RoCE v2.
	Global     bool
	SGID, DGID GID

	// Ethernet is from the innermost Ethernet header, or zero. A Linux cooked capture gives only the source.
	Ethernet Ethernet

	LRH  LRH // on InfiniBand
	BTH  BTH
	DETH DETH // in a datagram, and in a DC request
	MAD  MAD  // with ContentMAD

	// Payload is what was captured after the BTH, or after the DETH of a datagram, up to the ICRC.
	// It starts after DC's own headers too, so that a DC packet reads like an RC one.
	Payload []byte
	// PayloadLength is the length of the payload on the wire, padding included.
	PayloadLength int

	// covered is the packet from the first header that the ICRC covers, to the end of the frame.
	covered []byte
	bthAt   int // offsets in covered
	icrcAt  int
	// scratch is the packet's own memory. copiedAt is where ComputeICRC has put covered in it, or 0.
	scratch  []byte
	copiedAt int
}

// Decode reads a frame of any supported link type. The packet points into the frame's data.
func (p *Packet) Decode(f *pcaps.Frame) {
	p.Transport, p.Label, p.Global, p.Cut, p.Dropped, p.copiedAt = NoTransport, "", false, false, 0, 0
	p.Ethernet, p.Suspect = Ethernet{}, 0
	p.link(f.LinkType, f.Data)
}

// Detach lets the packet outlive its frame's data. It keeps the whole payload of a MAD, what
// [Packet.Neighbor] reads, and at most dataBytes of any other. The ICRC can no longer be read, computed or sealed.
func (p *Packet) Detach(dataBytes int) {
	switch {
	case p.Content == ContentUndecoded:
	case p.Content != ContentMAD:
		if p.neighborMessage() != nil {
			dataBytes = max(dataBytes, neighborMost)
		}
		p.Payload = append(p.scratch[:0], p.Payload[:min(len(p.Payload), dataBytes)]...)
		p.scratch = p.Payload[:cap(p.Payload)]
	default:
		if p.copiedAt == 0 {
			p.ComputeICRC()
		}
		// What ComputeICRC masks lies before the payload.
		at := p.copiedAt + p.bthAt + bthLen + dethLen
		p.Payload = p.scratch[at : at+len(p.Payload)]
		p.MAD.contents, p.MAD.payload = p.Payload[:MADHeaderLen], p.Payload[MADHeaderLen:min(len(p.Payload), MADLen)]
	}
	p.covered = nil
}

func (p *Packet) other(what string) { p.Content, p.Label, p.Payload = ContentOther, what, nil }

func (p *Packet) undecoded(why string) { p.Content, p.Label = ContentUndecoded, why }

const cutInHeaders = "cut inside the headers"

// LabelRaw is the Packet.Label of a packet with an LRH or GRH, but no transport header.
const LabelRaw = "raw InfiniBand"

// native reads a packet from its LRH on.
func (p *Packet) native(b []byte) {
	at := p.LRH.layout(wire{b: b})
	switch {
	case len(b) < at:
		p.undecoded(cutInHeaders)
	case p.LRH.Next == NextBTH:
		p.transport(InfiniBand, b, at, 4*int(p.LRH.Words))
	case p.LRH.Next == NextGRH:
		if _, ok := p.global(b[at:]); ok {
			p.transport(InfiniBand, b, at+grhLen, 4*int(p.LRH.Words))
		}
	default:
		p.other(LabelRaw)
	}
	if p.Content == ContentOther && p.LRH.VL == subnetVL {
		p.Payload = b[at:] // a damaged SMP, for ZeroKeys
	}
}

// global reads a GRH and returns the length of the packet from there on.
func (p *Packet) global(b []byte) (length int, ok bool) {
	var grh GRH
	switch size := grh.layout(wire{b: b}); {
	case len(b) < size:
		p.undecoded(cutInHeaders)
	case grh.Next != GRHNextBTH:
		p.other(LabelRaw)
	default:
		p.Global, p.SGID, p.DGID = true, grh.SGID, grh.DGID
		return size + int(grh.PayloadLength), true
	}
	return 0, false
}

// transport reads from the BTH on. The packet is b[:length] on the wire; the frame may end
// earlier, or go on with a VCRC, an FCS or padding.
func (p *Packet) transport(t Transport, b []byte, bthAt, length int) {
	p.Transport, p.covered, p.bthAt, p.icrcAt = t, b, bthAt, length-icrcLen
	w := wire{b: b}
	at := bthAt + p.BTH.layout(w.from(bthAt))
	if p.BTH.Opcode.IsUD() {
		at += p.DETH.layout(w.from(at))
	}
	if len(b) < at {
		p.undecoded(cutInHeaders)
		return
	}
	if p.icrcAt < at {
		p.undecoded("length field too small for the headers")
		return
	}
	p.Content, p.Cut = ContentData, len(b) < p.icrcAt
	if p.BTH.Opcode.IsDC() {
		at = min(at+p.dcHeaders(w.from(at)), p.icrcAt)
	}
	p.Payload, p.PayloadLength = b[min(at, len(b)):min(len(b), p.icrcAt)], p.icrcAt-at
	if p.BTH.Opcode != OpUDSend || p.BTH.DestQP > GeneralQP && !p.isMADToAnotherQP() {
		return
	}
	switch {
	case len(p.Payload) >= MADHeaderLen:
		p.Content = ContentMAD
		size := p.MAD.layout(wire{b: p.Payload})
		p.MAD.contents, p.MAD.payload = p.Payload[:size], p.Payload[size:min(len(p.Payload), MADLen)]
	case p.Cut:
		p.undecoded("MAD cut inside its header")
	default:
		p.undecoded("MAD shorter than its header")
	}
}

// isMADToAnotherQP spots an answer to a program that asks from a queue pair of its own, and a
// redirected request. Only the kernel sends from QP 1, and only a privileged program has its Q_Key.
func (p *Packet) isMADToAnotherQP() bool {
	const baseVersion = 1
	return (p.DETH.SourceQP == GeneralQP || p.DETH.QKey == GeneralQKey) && p.BTH.DestQP != MulticastQP &&
		p.PayloadLength == MADLen && len(p.Payload) >= MADHeaderLen && p.Payload[0] == baseVersion
}

// dcHeaders reads what lies between the BTH of a DC packet and the headers that RC has too, and returns
// its length. NVIDIA publishes no format, so this follows Wireshark's packet-infiniband.c.
func (p *Packet) dcHeaders(w wire) int {
	const dcLen, rdethLen = 8, 4
	switch op := p.BTH.Opcode; {
	case op.AsRC() == OpAcknowledge:
		return dcLen
	case op.IsResponse():
		return dcLen + rdethLen
	}
	return dcLen + rdethLen + p.DETH.layout(w.from(dcLen+rdethLen))
}
