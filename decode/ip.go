package decode

import (
	"bytes"
	"encoding/binary"

	"github.com/google/gopacket/layers"
)

const (
	ipv4Len = 20
	ipv6Len = 40
	udpLen  = 8
)

func (p *Packet) ip(b []byte, depth int) {
	var protocol layers.IPProtocol
	var at int
	switch {
	case len(b) < ipv4Len || b[0]>>4 == 6 && len(b) < ipv6Len:
		p.undecoded(cutInHeaders)
		return
	case b[0]>>4 == 4 && b[0]&0x0f >= ipv4Len/4:
		const fragmentOffset = 0x1fff
		if binary.BigEndian.Uint16(b[6:])&fragmentOffset != 0 {
			p.other("IP fragment")
			return
		}
		protocol, at = layers.IPProtocol(b[9]), 4*int(b[0]&0x0f)
	case b[0]>>4 == 6:
		protocol, at = skipIPv6Options(b)
	default:
		p.undecoded("bad IP header")
		return
	}
	switch protocol {
	case layers.IPProtocolUDP:
		p.udp(b, at, depth)
	case layers.IPProtocolGRE:
		p.gre(b[min(at, len(b)):], depth+1)
	case layers.IPProtocolTCP:
		p.other(tcpLabel(b[min(at, len(b)):]))
	case layers.IPProtocolICMPv4, layers.IPProtocolICMPv6:
		p.other("ICMP")
		if isNeighborMessage(uint16(layers.EthernetTypeIPv6), b) {
			p.Payload = b
		}
	default:
		p.other("other IP")
	}
}

// tcpLabel knows iWARP by the key that starts an MPA request or reply (RFC 5044).
func tcpLabel(tcp []byte) string {
	const offsetAt = 12
	if len(tcp) > offsetAt {
		data := tcp[min(4*int(tcp[offsetAt]>>4), len(tcp)):]
		if bytes.HasPrefix(data, []byte("MPA ID Req Frame")) || bytes.HasPrefix(data, []byte("MPA ID Rep Frame")) {
			return LabelIWARP
		}
	}
	return "TCP"
}

func skipIPv6Options(b []byte) (protocol layers.IPProtocol, at int) {
	protocol, at = layers.IPProtocol(b[6]), ipv6Len
	for at+2 <= len(b) && (protocol == layers.IPProtocolIPv6HopByHop ||
		protocol == layers.IPProtocolIPv6Routing || protocol == layers.IPProtocolIPv6Destination) {
		protocol, at = layers.IPProtocol(b[at]), at+8*(1+int(b[at+1]))
	}
	return protocol, at
}

func (g *GID) mapIPv4(address []byte) {
	binary.BigEndian.PutUint64(g[:], 0)
	binary.BigEndian.PutUint64(g[8:], 0xffff<<32|uint64(binary.BigEndian.Uint32(address)))
}

// udp reads the datagram at an offset in an IP packet.
func (p *Packet) udp(ip []byte, at, depth int) {
	const vxlanPort, linuxVXLANPort = 4789, 8472
	if len(ip) < at+udpLen {
		p.undecoded(cutInHeaders)
		return
	}
	switch binary.BigEndian.Uint16(ip[at+2:]) {
	case UDPPortRoCEv2:
		p.Global = true
		if ip[0]>>4 == 4 {
			p.SGID.mapIPv4(ip[12:])
			p.DGID.mapIPv4(ip[16:])
		} else {
			p.SGID, p.DGID = GID(ip[8:]), GID(ip[24:])
		}
		p.transport(RoCEv2, ip, at+udpLen, at+int(binary.BigEndian.Uint16(ip[at+4:])))
	case vxlanPort, linuxVXLANPort:
		p.tunnelled(ip, at+udpLen+vxlanLen, depth+1)
	default:
		p.other("UDP")
	}
}
