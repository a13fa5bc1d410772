package scenario

import (
	"cmp"
	"net/netip"

	"github.com/google/gopacket"
	"github.com/google/gopacket/layers"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/pcaps"
)

// IPoIBQPN is the datagram queue pair of every host's IPoIB interface.
const IPoIBQPN decode.QPN = 0x48

// broadcast is IPoIB's broadcast group. Its IP field holds the MGID.
var broadcast = &Host{LID: 0xc000, IP: netip.MustParseAddr("ff12:401b:ffff::ffff:ffff"), isGroup: true}

// LinkAddress returns the host's IPoIB hardware address.
func (h *Host) LinkAddress() decode.LinkAddress {
	return decode.LinkAddress{QPN: cmp.Or(h.IPoIBQPN, IPoIBQPN), GID: h.GID()}
}

// ARPRequest broadcasts the question who has an IPv4 address.
func (h *Host) ARPRequest(target netip.Addr) pcaps.FrameNumber {
	return h.ipoib(broadcast, layers.EthernetTypeARP,
		&decode.IPoIBARP{Operation: layers.ARPRequest, Sender: h.LinkAddress(), SenderIP: h.IP, TargetIP: target})
}

// ARPReply tells a host this one's hardware address.
func (h *Host) ARPReply(to *Host) pcaps.FrameNumber {
	return h.ipoib(to, layers.EthernetTypeARP,
		&decode.IPoIBARP{Operation: layers.ARPReply, Sender: h.LinkAddress(), SenderIP: h.IP, Target: to.LinkAddress(), TargetIP: to.IP})
}

// Solicit multicasts the question who has an IPv6 address. The host's own IP must be IPv6.
func (h *Host) Solicit(target netip.Addr) pcaps.FrameNumber {
	group := netip.MustParseAddr("ff02::1:ff00:0").As16()
	copy(group[13:], target.AsSlice()[13:])
	etherType, ip := ipHeader(h.IP, netip.AddrFrom16(group), layers.IPProtocolICMPv6)
	return h.ipoib(broadcast, etherType, ip,
		&decode.IPoIBNeighbor{Type: layers.ICMPv6TypeNeighborSolicitation, TargetIP: target, Sender: h.LinkAddress()})
}

// Advertise answers a solicitation.
func (h *Host) Advertise(to *Host) pcaps.FrameNumber {
	etherType, ip := ipHeader(h.IP, to.IP, layers.IPProtocolICMPv6)
	return h.ipoib(to, etherType, ip,
		&decode.IPoIBNeighbor{Type: layers.ICMPv6TypeNeighborAdvertisement, TargetIP: h.IP, Sender: h.LinkAddress()})
}

// SendIP sends a UDP packet over IPoIB.
func (h *Host) SendIP(to *Host) pcaps.FrameNumber {
	const discard = 9
	etherType, ip := ipHeader(h.IP, to.IP, layers.IPProtocolUDP)
	return h.ipoib(to, etherType, ip, &layers.UDP{SrcPort: 40000, DstPort: discard}, gopacket.Payload("data"))
}

func (h *Host) ipoib(to *Host, etherType layers.EthernetType, body ...Layer) pcaps.FrameNumber {
	qp := to.LinkAddress().QPN
	if to.isGroup {
		qp = decode.MulticastQP
	}
	return h.Datagram(to, qp, decode.DETH{QKey: 0x0b1b, SourceQP: h.LinkAddress().QPN}, append([]Layer{&decode.IPoIB{EtherType: etherType}}, body...)...)
}
