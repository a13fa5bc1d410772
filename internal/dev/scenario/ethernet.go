package scenario

import (
	"net"
	"net/netip"
	"slices"

	"github.com/google/gopacket"
	"github.com/google/gopacket/layers"

	"github.com/madcap/madcap/pcaps"
)

// AskMAC broadcasts an ARP request, or on IPv6 a neighbour solicitation, on Ethernet. A host that asks
// for its own IPv4 address announces it.
func (h *Host) AskMAC(target netip.Addr) pcaps.FrameNumber {
	return h.neighbour(layers.EthernetBroadcast, layers.ARPRequest, target)
}

// TellMAC answers another host's question.
func (h *Host) TellMAC(to *Host) pcaps.FrameNumber {
	return h.neighbour(to.mac(), layers.ARPReply, to.IP)
}

func (h *Host) neighbour(to net.HardwareAddr, operation uint16, target netip.Addr) pcaps.FrameNumber {
	ethernet := &layers.Ethernet{SrcMAC: h.mac(), DstMAC: to, EthernetType: layers.EthernetTypeARP}
	if target.Is4() {
		return h.capture.Add(pcaps.LinkEthernet, Bytes(ethernet, &layers.ARP{
			AddrType: layers.LinkTypeEthernet, Protocol: layers.EthernetTypeIPv4, Operation: operation,
			SourceHwAddress: h.mac(), SourceProtAddress: h.IP.AsSlice(), DstHwAddress: make([]byte, len(to)), DstProtAddress: target.AsSlice(),
		}))
	}
	kind, about := byte(layers.ICMPv6TypeNeighborSolicitation), target
	if operation == layers.ARPReply {
		kind, about = layers.ICMPv6TypeNeighborAdvertisement, h.IP
	}
	var ip Layer
	ethernet.EthernetType, ip = ipHeader(h.IP, target, layers.IPProtocolICMPv6)
	// The number of the option that holds the sender's MAC is that of the ARP operation.
	message := slices.Concat([]byte{kind, 0, 0, 0, 0, 0, 0, 0}, about.AsSlice(), []byte{byte(operation), 1}, h.mac())
	return h.capture.Add(pcaps.LinkEthernet, Bytes(ethernet, ip, gopacket.Payload(message)))
}

// MPARequest sends the TCP segment that opens an iWARP connection.
func (h *Host) MPARequest(to *Host) pcaps.FrameNumber {
	etherType, ip := ipHeader(h.IP, to.IP, layers.IPProtocolTCP)
	return h.capture.Add(pcaps.LinkEthernet, Bytes(&layers.Ethernet{SrcMAC: h.mac(), DstMAC: to.mac(), EthernetType: etherType},
		ip, &layers.TCP{SrcPort: 40000, DstPort: 7471, ACK: true}, gopacket.Payload("MPA ID Req Frame\x40\x01\x00\x00")))
}
