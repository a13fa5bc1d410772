package decode

import (
	"encoding/binary"
	"net"
	"net/netip"

	"github.com/google/gopacket/layers"
)

// MAC is an Ethernet address.
type MAC [6]byte

func (m MAC) String() string { return net.HardwareAddr(m[:]).String() }

// IsMulticast reports whether the address names a group, as the broadcast address does too.
func (m MAC) IsMulticast() bool { return m[0]&1 != 0 }

// HardwareAddress is the address of an Ethernet interface or of an IPoIB one. The other half is zero.
type HardwareAddress struct {
	MAC   MAC
	IPoIB LinkAddress
}

func (h HardwareAddress) String() string {
	if h.IPoIB != (LinkAddress{}) {
		return h.IPoIB.GID.String()
	}
	return h.MAC.String()
}

// NeighborKind tells a question from its answer.
type NeighborKind uint8

// The kinds of neighbour message. The addresses say whether it is ARP or IPv6's.
const (
	NeighborRequest NeighborKind = iota + 1 // an ARP request or a neighbour solicitation
	NeighborReply                           // an ARP reply or a neighbour advertisement
)

// Neighbor is an ARP or IPv6 neighbour discovery message, both in ARP's terms: the sender states its
// own addresses, and the target is who is asked for or answered. A hardware address that the message
// lacks is zero. In a probe for duplicates SenderIP is unspecified.
type Neighbor struct {
	Kind               NeighborKind
	SenderIP, TargetIP netip.Addr
	Sender, Target     HardwareAddress
}

// neighborMost has room for an IPv6 header, a solicitation, a nonce and an IPoIB address.
const neighborMost = 128

// Neighbor reads an ARP message, or a neighbour solicitation or advertisement. On Ethernet and on an
// IPoIB interface such a frame is ContentOther; on InfiniBand it is ContentData. It allocates nothing,
// and works after [Packet.Detach].
func (p *Packet) Neighbor() (n Neighbor, ok bool) {
	switch b := p.neighborMessage(); {
	case len(b) == 0:
	case b[0]>>4 == 6:
		ok = n.discovery(b)
	default:
		ok = n.arp(b)
	}
	return n, ok
}

// neighborMessage returns an ARP message or the IPv6 packet of a neighbour message, or else nil.
func (p *Packet) neighborMessage() []byte {
	switch {
	case p.Content == ContentOther && p.Label != LabelRaw:
		return p.Payload
	case p.isIPoIB() && isNeighborMessage(binary.BigEndian.Uint16(p.Payload), p.Payload[ipoibLen:]):
		return p.Payload[ipoibLen:]
	}
	return nil
}

func isNeighborMessage(etherType uint16, b []byte) bool {
	if layers.EthernetType(etherType) == layers.EthernetTypeIPv6 {
		return len(b) > ipv6Len && b[0]>>4 == 6 && b[6] == byte(layers.IPProtocolICMPv6) &&
			(b[ipv6Len] == layers.ICMPv6TypeNeighborSolicitation || b[ipv6Len] == layers.ICMPv6TypeNeighborAdvertisement)
	}
	return layers.EthernetType(etherType) == layers.EthernetTypeARP
}

func (n *Neighbor) arp(b []byte) bool {
	const fixedLen, ipLen = 8, 4
	if len(b) < fixedLen || binary.BigEndian.Uint16(b[2:]) != uint16(layers.EthernetTypeIPv4) || b[5] != ipLen {
		return false
	}
	size, operation := int(b[4]), binary.BigEndian.Uint16(b[6:])
	if len(b) < fixedLen+2*(size+ipLen) || operation != layers.ARPRequest && operation != layers.ARPReply {
		return false
	}
	sender, target := b[fixedLen:], b[fixedLen+size+ipLen:]
	n.Kind = NeighborKind(operation)
	n.SenderIP, n.TargetIP = netip.AddrFrom4([ipLen]byte(sender[size:])), netip.AddrFrom4([ipLen]byte(target[size:]))
	return n.Sender.read(sender[:size]) && n.Target.read(target[:size])
}

func (n *Neighbor) discovery(ip []byte) bool {
	if len(ip) < ipv6Len+neighborFixedLen {
		return false
	}
	icmp := ip[ipv6Len:min(len(ip), ipv6Len+max(neighborFixedLen, int(binary.BigEndian.Uint16(ip[4:]))))]
	about := netip.AddrFrom16([16]byte(icmp[8:]))
	n.Kind, n.SenderIP, n.TargetIP = NeighborRequest, netip.AddrFrom16([16]byte(ip[8:])), about
	if icmp[0] == layers.ICMPv6TypeNeighborAdvertisement {
		n.Kind, n.SenderIP, n.TargetIP = NeighborReply, about, netip.AddrFrom16([16]byte(ip[24:]))
	}
	// A solicitation has the sender's address in option 1, and an advertisement in option 2.
	for options := icmp[neighborFixedLen:]; len(options) >= 8 && options[1] != 0 && 8*int(options[1]) <= len(options); {
		option := options[:8*int(options[1])]
		switch {
		case option[0] != uint8(n.Kind):
		case len(option) == neighborOptionLen:
			n.Sender.read(option[len(option)-linkAddressLen:])
		default:
			n.Sender.read(option[2:])
		}
		options = options[len(option):]
	}
	return true
}

func (h *HardwareAddress) read(b []byte) bool {
	switch len(b) {
	case len(h.MAC):
		h.MAC = MAC(b)
	case linkAddressLen:
		h.IPoIB.layout(wire{b: b})
	default:
		return false
	}
	return true
}
