package decode

import (
	"encoding/binary"

	"github.com/google/gopacket/layers"

	"github.com/madcap/madcap/pcaps"
)

const (
	ethernetLen = 14
	vlanLen     = 4
	maxVLANTags = 8
)

// link finds the way from a link type to the RDMA packet. It only steps over the headers on the
// way: decoding them into layers would cost more than all the rest.
func (p *Packet) link(linkType pcaps.LinkType, b []byte) {
	switch linkType {
	case pcaps.LinkERF:
		p.erf(b)
	case pcaps.LinkInfiniBand:
		p.native(b)
	case pcaps.LinkEthernet:
		p.ethernet(b, 0)
	case pcaps.LinkLinuxSLL:
		p.cooked(b, 2, 6, 14, 16)
	case pcaps.LinkLinuxSLL2:
		p.cooked(b, 8, 12, 0, 20)
	case pcaps.LinkRaw, pcaps.LinkIPv4, pcaps.LinkIPv6:
		p.ip(b, 0)
	case pcaps.LinkNull, pcaps.LinkLoop:
		p.ip(b[min(4, len(b)):], 0)
	case pcaps.LinkIPoIB:
		p.ipoibInterface(b)
	default:
		p.undecoded(LabelUnknownLinkType)
	}
}

// The values of Packet.Label that say that the capture was taken in the wrong place.
const (
	LabelIPoIBInterface  = "from an IPoIB interface"
	LabelUnknownLinkType = "unsupported link type"
)

// LabelIWARP is the Packet.Label of the two TCP segments that open an iWARP connection.
const LabelIWARP = "iWARP"

// ipoibInterface reads a frame that starts with 40 bytes of addresses, and then an IPoIB header.
func (p *Packet) ipoibInterface(b []byte) {
	const headerAt = 40
	p.other(LabelIPoIBInterface)
	if len(b) > headerAt+ipoibLen && isNeighborMessage(binary.BigEndian.Uint16(b[headerAt:]), b[headerAt+ipoibLen:]) {
		p.Payload = b[headerAt+ipoibLen:]
	}
}

func (p *Packet) erf(b []byte) {
	var erf ERF
	size := erf.layout(wire{b: b})
	if len(b) < size {
		p.undecoded(cutInHeaders)
		return
	}
	b = b[size:]
	switch erf.Type {
	case ERFTypeInfiniBand:
		p.Dropped = erf.LossCounter
		switch {
		case len(b) < ethernetLen:
			p.undecoded(cutInHeaders)
		case isMislabelledEthernet(b, int(erf.WireLength)):
			p.ethernet(b, 0)
		default:
			p.native(b)
		}
	case erfTypeEthernet:
		const padding = 2
		p.Dropped = erf.LossCounter
		p.ethernet(b[min(padding, len(b)):], 0)
	default:
		p.undecoded("unsupported ERF type")
	}
}

// isMislabelledEthernet spots what ibdump --erf 1 writes on an Ethernet port: a record that has
// an EtherType, and no LRH length that fits it.
func isMislabelledEthernet(b []byte, wireLength int) bool {
	switch layers.EthernetType(binary.BigEndian.Uint16(b[12:])) {
	case layers.EthernetTypeIPv4, layers.EthernetTypeIPv6, layers.EthernetTypeARP, layers.EthernetTypeDot1Q, EtherTypeRoCEv1:
		var lrh LRH
		lrh.layout(wire{b: b})
		return lrh.Version != 0 || lrh.Next < NextBTH || int(lrh.Words) != wireLength/4
	}
	return false
}

func (p *Packet) cooked(b []byte, hardwareAt, sourceAt, protocolAt, size int) {
	if len(b) < size {
		p.undecoded(cutInHeaders)
		return
	}
	const arpEthernet = 1
	hardware := binary.BigEndian.Uint16(b[hardwareAt:])
	if hardware == arpEthernet {
		p.Ethernet.Src = MAC(b[sourceAt:])
	}
	p.etherType(binary.BigEndian.Uint16(b[protocolAt:]), b[size:], 0)
	if p.Content == ContentOther && hardware == arpInfiniBand {
		p.Label = LabelIPoIBInterface
	}
}

func (p *Packet) ethernet(b []byte, depth int) {
	if len(b) < ethernetLen {
		p.undecoded(cutInHeaders)
		return
	}
	p.Ethernet.Dst, p.Ethernet.Src, p.Ethernet.VLAN = MAC(b), MAC(b[6:]), 0
	p.etherType(binary.BigEndian.Uint16(b[12:]), b[ethernetLen:], depth)
}

func (p *Packet) etherType(etherType uint16, b []byte, depth int) {
	const oldQinQ = 0x9100
	for range maxVLANTags + 1 {
		switch layers.EthernetType(etherType) {
		case layers.EthernetTypeDot1Q, layers.EthernetTypeQinQ, oldQinQ:
			if len(b) < vlanLen {
				p.undecoded(cutInHeaders)
				return
			}
			p.Ethernet.VLAN = binary.BigEndian.Uint16(b) & 0xfff
			etherType, b = binary.BigEndian.Uint16(b[2:]), b[vlanLen:]
			continue
		case layers.EthernetTypeIPv4, layers.EthernetTypeIPv6:
			p.ip(b, depth)
		case EtherTypeRoCEv1:
			if length, ok := p.global(b); ok {
				p.transport(RoCEv1, b, grhLen, length)
			}
		case layers.EthernetTypeARP:
			p.other("ARP")
			p.Payload = b
		default:
			p.other("other Ethernet")
		}
		return
	}
	p.undecoded("too many VLAN tags")
}
