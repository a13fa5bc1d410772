package decode

import (
	"encoding/binary"
	"net/netip"

	"github.com/google/gopacket"
	"github.com/google/gopacket/layers"
)

const (
	ipoibLen          = 4
	arpInfiniBand     = 32
	linkAddressLen    = 20
	neighborFixedLen  = 24
	neighborOptionLen = 24
)

// IPoIB is the header before each IP or ARP packet on InfiniBand.
type IPoIB struct {
	base
	EtherType layers.EthernetType
}

func (i *IPoIB) layout(w wire) int {
	u16(w, 0, &i.EtherType)
	return ipoibLen
}

// NextLayerType returns the layer that the EtherType names.
func (i *IPoIB) NextLayerType() gopacket.LayerType {
	if i.EtherType == layers.EthernetTypeARP {
		return LayerTypeIPoIBARP
	}
	return i.EtherType.LayerType()
}

// looksLikeIPoIB goes by content, since nothing in the transport headers marks IPoIB.
func looksLikeIPoIB(b []byte) bool {
	if len(b) < ipoibLen+5 {
		return false
	}
	switch binary.BigEndian.Uint32(b) {
	case uint32(layers.EthernetTypeARP) << 16:
		return binary.BigEndian.Uint16(b[ipoibLen:]) == arpInfiniBand && b[ipoibLen+4] == linkAddressLen
	case uint32(layers.EthernetTypeIPv4) << 16:
		return b[ipoibLen]>>4 == 4
	case uint32(layers.EthernetTypeIPv6) << 16:
		return b[ipoibLen]>>4 == 6
	}
	return false
}

// LinkAddress is the hardware address of an IPoIB interface. It holds no LID.
type LinkAddress struct {
	Flags uint8 // 0x80: takes RC connections
	QPN   QPN
	GID   GID
}

func (l *LinkAddress) layout(w wire) {
	u8(w, 0, &l.Flags)
	u24(w, 1, &l.QPN)
	gid(w, 4, &l.GID)
}

// IPoIBARP is an ARP message with IPoIB hardware addresses.
type IPoIBARP struct {
	base
	Operation uint16 // 1 request, 2 reply
	Sender    LinkAddress
	SenderIP  netip.Addr
	Target    LinkAddress
	TargetIP  netip.Addr
}

func (i *IPoIBARP) layout(w wire) int {
	if w.write {
		copy(w.b, []byte{0, arpInfiniBand, 0x08, 0x00, linkAddressLen, 4})
	}
	u16(w, 6, &i.Operation)
	i.Sender.layout(w.from(8))
	ipAddress(w, 28, 4, &i.SenderIP)
	i.Target.layout(w.from(32))
	ipAddress(w, 52, 4, &i.TargetIP)
	return 56
}

// IPoIBNeighbor is an ICMPv6 neighbour solicitation or advertisement, from its type byte on,
// with the option that holds the sender's hardware address.
type IPoIBNeighbor struct {
	base
	Type     uint8 // layers.ICMPv6TypeNeighborSolicitation or layers.ICMPv6TypeNeighborAdvertisement
	Checksum uint16
	Flags    uint8
	TargetIP netip.Addr
	Sender   LinkAddress `wire:"moves"` // zero if no option gives it
}

func (i *IPoIBNeighbor) layout(w wire) int {
	u8(w, 0, &i.Type)
	u16(w, 2, &i.Checksum)
	u8(w, 4, &i.Flags)
	ipAddress(w, 8, 16, &i.TargetIP)
	// A solicitation gives the source's address in option 1, an advertisement the target's in option 2.
	wanted := uint8(1)
	if i.Type == layers.ICMPv6TypeNeighborAdvertisement {
		wanted = 2
	}
	if w.write && w.b[neighborFixedLen+1] == 0 {
		w.b[neighborFixedLen], w.b[neighborFixedLen+1] = wanted, neighborOptionLen/8
	}
	for at := neighborFixedLen; at+2 <= len(w.b) && w.b[at+1] != 0; at += 8 * int(w.b[at+1]) {
		if w.b[at] == wanted && w.b[at+1] == neighborOptionLen/8 {
			i.Sender.layout(w.from(at + 4))
			return at + neighborOptionLen
		}
	}
	i.Sender = LinkAddress{}
	return neighborFixedLen
}

// IPoIBInfo is what an IPoIB packet says about its two ends.
type IPoIBInfo struct {
	// Sender and SenderIP are set by an ARP or neighbour message.
	Sender   LinkAddress
	SenderIP netip.Addr
	// DestinationIP is the address that the packet is for.
	DestinationIP netip.Addr
}

func (p *Packet) isIPoIB() bool {
	op := p.BTH.Opcode
	return p.Content == ContentData && (op == OpUDSend || op == OpSendOnly || op == OpSendFirst) && looksLikeIPoIB(p.Payload)
}

// IPoIB reads the addresses of an IPoIB packet, in datagram or connected mode.
func (p *Packet) IPoIB() (info IPoIBInfo, ok bool) {
	if !p.isIPoIB() {
		return info, false
	}
	w := wire{b: p.Payload[ipoibLen:]}
	switch layers.EthernetType(binary.BigEndian.Uint16(p.Payload)) {
	case layers.EthernetTypeARP:
		var arp IPoIBARP
		arp.layout(w)
		info = IPoIBInfo{arp.Sender, arp.SenderIP, arp.TargetIP}
	case layers.EthernetTypeIPv4:
		ipAddress(w, 16, 4, &info.DestinationIP)
	default:
		ipAddress(w, 24, 16, &info.DestinationIP)
		if len(w.b) <= ipv6Len || w.b[6] != byte(layers.IPProtocolICMPv6) {
			break
		}
		var neighbor IPoIBNeighbor
		neighbor.layout(w.from(ipv6Len))
		switch neighbor.Type {
		case layers.ICMPv6TypeNeighborSolicitation:
			info.Sender = neighbor.Sender
			ipAddress(w, 8, 16, &info.SenderIP)
		case layers.ICMPv6TypeNeighborAdvertisement:
			info.Sender, info.SenderIP = neighbor.Sender, neighbor.TargetIP
		}
	}
	return info, true
}
