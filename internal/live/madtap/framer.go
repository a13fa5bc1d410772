package madtap

import (
	"net"
	"time"

	"github.com/google/gopacket"
	"github.com/google/gopacket/layers"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/pcaps"
)

// framer puts headers around a MAD, as ibdump or tcpdump would show it. Each frame gets a new PSN and
// correct CRCs, so that it is sound to a reader that does not know them to be made up.
type framer struct {
	buffer gopacket.SerializeBuffer
	stack  []gopacket.SerializableLayer
	packet decode.Packet

	envelope envelope
	erf      decode.ERF
	lrh      decode.LRH
	ethernet layers.Ethernet
	grh      decode.GRH
	ipv4     layers.IPv4
	ipv6     layers.IPv6
	udp      layers.UDP
	bth      decode.BTH
	deth     decode.DETH
	mad      gopacket.Payload
}

var noMAC = make(net.HardwareAddr, 6)

func newFramer() framer { return framer{buffer: gopacket.NewSerializeBuffer()} }

// frame's data is valid until the next call.
func (m *framer) frame(at time.Time, e *envelope, psn decode.PSN, mad []byte) pcaps.Frame {
	m.envelope, m.stack = *e, m.stack[:0]
	f := pcaps.Frame{Time: at, LinkType: pcaps.LinkEthernet}
	if e.transport == decode.InfiniBand {
		f.LinkType = pcaps.LinkERF
		m.nativeHeaders(at)
	} else {
		m.roceHeaders()
	}
	m.bth = decode.BTH{Opcode: decode.OpUDSend, PKey: e.pkey, DestQP: e.to, PSN: psn}
	m.deth = decode.DETH{QKey: e.qkey, SourceQP: e.from}
	m.mad = mad
	m.stack = append(m.stack, &m.bth, &m.deth, &m.mad)

	_ = m.buffer.Clear()
	for i := len(m.stack) - 1; i >= 0; i-- {
		// RoCE leaves the UDP checksum out. These layers and this buffer cannot fail.
		_ = m.stack[i].SerializeTo(m.buffer, gopacket.SerializeOptions{FixLengths: true, ComputeChecksums: m.stack[i] == &m.ipv4})
	}
	f.Data, f.WireLength = m.buffer.Bytes(), len(m.buffer.Bytes())
	m.packet.Decode(&f)
	m.packet.Seal()
	return f
}

func (m *framer) nativeHeaders(at time.Time) {
	const subnetVL, varyingLength = 15, 0x04
	e := &m.envelope
	m.erf = decode.ERF{Type: decode.ERFTypeInfiniBand, Flags: varyingLength, Timestamp: uint64(at.Unix())<<32 | uint64(at.Nanosecond())<<32/1e9}
	m.lrh = decode.LRH{Next: decode.NextBTH, SL: e.sl, SLID: e.slid, DLID: e.dlid}
	if e.to == decode.SubnetQP {
		m.lrh.VL = subnetVL
	}
	m.stack = append(m.stack, &m.erf, &m.lrh)
	if e.global {
		m.lrh.Next = decode.NextGRH
		m.addGRH()
	}
}

func (m *framer) addGRH() {
	e := &m.envelope
	m.grh = decode.GRH{Version: 6, TrafficClass: e.trafficClass, FlowLabel: e.flowLabel, Next: decode.GRHNextBTH, HopLimit: e.hopLimit, SGID: e.sgid, DGID: e.dgid}
	m.stack = append(m.stack, &m.grh)
}

func (m *framer) roceHeaders() {
	const sourcePort, mappedPrefix = 49152, 12
	e := &m.envelope
	m.ethernet = layers.Ethernet{SrcMAC: noMAC, DstMAC: noMAC, EthernetType: decode.EtherTypeRoCEv1}
	m.udp = layers.UDP{SrcPort: sourcePort, DstPort: decode.UDPPortRoCEv2}
	m.stack = append(m.stack, &m.ethernet)
	switch {
	case e.transport == decode.RoCEv1:
		m.addGRH()
	case e.dgid.Addr().Is4():
		m.ethernet.EthernetType = layers.EthernetTypeIPv4
		m.ipv4 = layers.IPv4{
			Version: 4, TOS: e.trafficClass, TTL: e.hopLimit, Flags: layers.IPv4DontFragment, Protocol: protocolUDP,
			SrcIP: e.sgid[mappedPrefix:], DstIP: e.dgid[mappedPrefix:],
		}
		m.stack = append(m.stack, &m.ipv4, &m.udp)
	default:
		m.ethernet.EthernetType = layers.EthernetTypeIPv6
		m.ipv6 = layers.IPv6{
			Version: 6, TrafficClass: e.trafficClass, FlowLabel: e.flowLabel, HopLimit: e.hopLimit, NextHeader: protocolUDP,
			SrcIP: e.sgid[:], DstIP: e.dgid[:],
		}
		m.stack = append(m.stack, &m.ipv6, &m.udp)
	}
}
