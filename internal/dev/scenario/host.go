package scenario

import (
	"cmp"
	"net"
	"net/netip"
	"slices"

	"github.com/google/gopacket"
	"github.com/google/gopacket/layers"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/pcaps"
)

// Layer is any header or payload that a packet can hold.
type Layer = gopacket.SerializableLayer

// Host is one port. Its fields may be changed between sends. The sender's transport frames a packet.
type Host struct {
	Transport decode.Transport
	// IP is the address on RoCE, and that of IPoIB and RDMA-CM on InfiniBand.
	IP       netip.Addr
	LID      decode.LID
	LMC      uint8
	GUID     decode.GUID // of the port
	NodeGUID decode.GUID
	Type     decode.NodeType
	Name     string
	// Prefix is the subnet's, if not the default one.
	Prefix decode.SubnetPrefix
	// IPoIBQPN is that of its IPoIB interface, if not the usual one.
	IPoIBQPN decode.QPN
	// GRH makes the host send a GRH on InfiniBand.
	GRH bool
	// PSN is that of the next datagram.
	PSN decode.PSN

	capture *Capture
	isGroup bool
}

// RoCE adds a RoCE v2 host with an IPv4 or IPv6 address.
func (s *Capture) RoCE(ip string) *Host {
	guid := 0x0200_00ff_fe00_0000 | decode.GUID(s.fresh())
	return &Host{Transport: decode.RoCEv2, IP: netip.MustParseAddr(ip), GUID: guid, NodeGUID: guid, Type: decode.NodeHost, capture: s}
}

// RoCEv1 adds a RoCE v1 host.
func (s *Capture) RoCEv1(ip string) *Host {
	h := s.RoCE(ip)
	h.Transport = decode.RoCEv1
	return h
}

// Port adds a host port on InfiniBand. Its node GUID is one below the port's, and its IP address
// is 10.0.0.0 plus the LID.
func (s *Capture) Port(lid decode.LID, guid decode.GUID) *Host {
	return &Host{
		Transport: decode.InfiniBand, LID: lid, GUID: guid, NodeGUID: guid - 1, Type: decode.NodeHost,
		IP: netip.AddrFrom4([4]byte{10, 0, byte(lid >> 8), byte(lid)}), capture: s,
	}
}

// Switch adds port 0 of a switch.
func (s *Capture) Switch(lid decode.LID, guid decode.GUID) *Host {
	h := s.Port(lid, guid)
	h.NodeGUID, h.Type = guid, decode.NodeSwitch
	return h
}

// Named sets the node description.
func (h *Host) Named(name string) *Host {
	h.Name = name
	return h
}

// At returns a copy of the host under another LID, such as one that a peer still remembers.
func (h *Host) At(lid decode.LID) *Host {
	other := *h
	other.LID = lid
	return &other
}

// GID returns the port's GID.
func (h *Host) GID() decode.GID {
	if h.Transport == decode.InfiniBand && !h.isGroup {
		return decode.NewGID(cmp.Or(h.Prefix, decode.DefaultPrefix), h.GUID)
	}
	return h.IP.As16()
}

// Send sends a MAD on the queue pair of its class. Versions left at zero get their usual values.
func (h *Host) Send(to *Host, mad decode.MAD, body ...Layer) pcaps.FrameNumber {
	if mad.BaseVersion == 0 {
		mad.BaseVersion = 1
	}
	if mad.ClassVersion == 0 {
		mad.ClassVersion = 1
		if mad.Class == decode.ClassSA || mad.Class == decode.ClassCM {
			mad.ClassVersion = 2
		}
	}
	deth := decode.DETH{QKey: decode.GeneralQKey, SourceQP: decode.GeneralQP}
	if mad.Class.IsSMP() {
		deth = decode.DETH{}
	}
	return h.Datagram(to, deth.SourceQP, deth, append([]Layer{&mad}, body...)...)
}

// Datagram sends any datagram with the host's next PSN.
func (h *Host) Datagram(to *Host, qp decode.QPN, deth decode.DETH, body ...Layer) pcaps.FrameNumber {
	bth := decode.BTH{Opcode: decode.OpUDSend, DestQP: qp, PSN: h.PSN}
	h.PSN = nextPSN(h.PSN)
	return h.Packet(to, bth, append([]Layer{&deth}, body...)...)
}

// Packet sends any packet, with valid lengths and CRCs. A zero P_Key becomes the default one.
func (h *Host) Packet(to *Host, bth decode.BTH, body ...Layer) pcaps.FrameNumber {
	if bth.PKey == 0 {
		bth.PKey = defaultPKey
	}
	linkType, headers := pcaps.LinkERF, []Layer(nil)
	if h.Transport == decode.InfiniBand {
		headers = h.nativeHeaders(to, &bth, body)
	} else {
		linkType, headers = pcaps.LinkEthernet, h.roceHeaders(to)
	}
	frame := pcaps.Frame{LinkType: linkType, Data: Bytes(slices.Concat(headers, []Layer{&bth}, body)...)}
	var p decode.Packet
	p.Decode(&frame)
	p.Seal()
	return h.capture.Add(linkType, frame.Data)
}

const defaultPKey = 0xffff

func nextPSN(psn decode.PSN) decode.PSN { return (psn + 1) & 0xffffff }

func (h *Host) nativeHeaders(to *Host, bth *decode.BTH, body []Layer) []Layer {
	const subnetVL, varyingLength = 15, 0x04
	now := h.capture.Now
	erf := &decode.ERF{Type: decode.ERFTypeInfiniBand, Flags: varyingLength, Timestamp: uint64(now.Unix())<<32 | uint64(now.Nanosecond())<<32/1e9}
	lrh := &decode.LRH{Next: decode.NextBTH, SLID: h.LID, DLID: to.LID}
	switch {
	case bth.DestQP == decode.SubnetQP:
		lrh.VL = subnetVL
		if slices.ContainsFunc(body, func(l Layer) bool { return l.LayerType() == decode.LayerTypeDirectedSMP }) {
			lrh.SLID, lrh.DLID = decode.PermissiveLID, decode.PermissiveLID
		}
	case h.GRH || to.isGroup:
		lrh.Next = decode.NextGRH
		return []Layer{erf, lrh, h.grh(to)}
	}
	return []Layer{erf, lrh}
}

func (h *Host) grh(to *Host) *decode.GRH {
	return &decode.GRH{Version: 6, Next: decode.GRHNextBTH, HopLimit: 1, SGID: h.GID(), DGID: to.GID()}
}

func (h *Host) roceHeaders(to *Host) []Layer {
	ethernet := &layers.Ethernet{SrcMAC: h.mac(), DstMAC: to.mac(), EthernetType: decode.EtherTypeRoCEv1}
	if h.Transport == decode.RoCEv1 {
		return []Layer{ethernet, h.grh(to)}
	}
	var ip Layer
	ethernet.EthernetType, ip = ipHeader(h.IP, to.IP, layers.IPProtocolUDP)
	return []Layer{ethernet, ip, &layers.UDP{SrcPort: 49152, DstPort: decode.UDPPortRoCEv2}}
}

func (h *Host) mac() net.HardwareAddr {
	return net.HardwareAddr{2, 0, 0, byte(h.GUID >> 16), byte(h.GUID >> 8), byte(h.GUID)}
}

func ipHeader(from, to netip.Addr, protocol layers.IPProtocol) (layers.EthernetType, Layer) {
	if from.Is4() {
		return layers.EthernetTypeIPv4, &layers.IPv4{
			Version: 4, TTL: 64, Flags: layers.IPv4DontFragment, Protocol: protocol, SrcIP: from.AsSlice(), DstIP: to.AsSlice(),
		}
	}
	return layers.EthernetTypeIPv6, &layers.IPv6{Version: 6, HopLimit: 64, NextHeader: protocol, SrcIP: from.AsSlice(), DstIP: to.AsSlice()}
}

// Bytes serializes layers, the outermost first, and fills in their lengths. As on RoCE, UDP has no checksum.
func Bytes(stack ...Layer) []byte {
	buf := gopacket.NewSerializeBuffer()
	for _, layer := range slices.Backward(stack) {
		must(layer.SerializeTo(buf, gopacket.SerializeOptions{FixLengths: true, ComputeChecksums: layer.LayerType() == layers.LayerTypeIPv4}))
	}
	return slices.Clip(buf.Bytes())
}
