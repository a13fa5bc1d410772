package decode_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/google/gopacket"
	"github.com/google/gopacket/layers"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/internal/dev/scenario"
	"github.com/madcap/madcap/internal/dev/testenv"
	"github.com/madcap/madcap/pcaps"
)

func eachSampleFrame(t testing.TB, visit func(sample string, f *pcaps.Frame, p *decode.Packet)) {
	t.Helper()
	var f pcaps.Frame
	var p decode.Packet
	for _, sample := range testenv.Samples(t) {
		r, err := pcaps.Open(sample)
		if err != nil {
			t.Fatal(err)
		}
		for err = r.Next(&f); err == nil; err = r.Next(&f) {
			p.Decode(&f)
			visit(sample, &f, &p)
		}
		if r.Close(); !errors.Is(err, io.EOF) {
			t.Fatal(err)
		}
	}
}

func packet(linkType pcaps.LinkType, data []byte) *decode.Packet {
	p := new(decode.Packet)
	p.Decode(&pcaps.Frame{LinkType: linkType, Data: data})
	return p
}

func lastPacket(s *scenario.Capture) *decode.Packet {
	f := s.Frames[len(s.Frames)-1]
	return packet(f.LinkType, f.Data)
}

func hasValidICRC(p *decode.Packet) bool {
	crc, captured := p.ICRC()
	return captured && crc == p.ComputeICRC()
}

const framedTID decode.TID = 0x0102030405060708

const (
	erfLen      = 16
	ethernetLen = 14
)

// framed returns a REQ between two hosts, with a TID to find it by.
func framed(s *scenario.Capture, from, to *scenario.Host) []byte {
	c := from.Dial(to, 7471)
	c.TID = framedTID
	return s.Frame(c.REQ()).Data
}

func ethernet(etherType string, payload []byte) []byte {
	return slices.Concat(unhex("020000000002 020000000001"+etherType), payload)
}

func ipv4(protocol int, header string, payload []byte) []byte {
	payload = slices.Concat(unhex(header), payload)
	return ethernet(fmt.Sprintf("0800 4500%04x 00000000 40%02x0000 c6336401 c6336402", 20+len(payload), protocol), payload)
}

func gre(header string, payload []byte) []byte { return ipv4(47, header, payload) }

func vxlan(port int, frame []byte) []byte {
	return ipv4(17, fmt.Sprintf("c000%04x %04x0000 08000000 00002a00", port, 16+len(frame)), frame)
}

// erf puts an ERF header with the given type byte and extensions before a packet.
func erf(kind int, extensions string, data []byte) []byte {
	more := unhex(extensions)
	return slices.Concat(unhex(fmt.Sprintf("0000000000c3e165 %02x04 %04x 0000 %04x", kind, erfLen+len(more)+len(data), len(data))), more, data)
}

type framing struct {
	name            string
	linkType        pcaps.LinkType
	data            []byte
	transport       decode.Transport
	unknownToTshark bool
}

func framings() []framing {
	s := scenario.New()
	a, b := s.Port(3, 0x31), s.Port(4, 0x41)
	local := framed(s, a, b)[erfLen:]
	a.GRH = true
	global := framed(s, a, b)[erfLen:]
	v1 := framed(s, s.RoCEv1("fe80::1"), s.RoCEv1("fe80::2"))
	v4 := framed(s, s.RoCE("192.0.2.1"), s.RoCE("192.0.2.2"))
	v6 := framed(s, s.RoCE("2001:db8::1"), s.RoCE("2001:db8::2"))
	ip4, ip6 := v4[ethernetLen:], v6[ethernetLen:]
	withFCS := func(frame []byte) []byte {
		return binary.LittleEndian.AppendUint32(slices.Clone(frame), crc32.ChecksumIEEE(frame))
	}
	deepest := v4
	for range decode.MaxTunnelDepth {
		deepest = vxlan(4789, deepest)
	}
	const ib, eth = pcaps.LinkInfiniBand, pcaps.LinkEthernet
	return []framing{
		{"ERF", pcaps.LinkERF, erf(21, "", local), decode.InfiniBand, false},
		{"ERF with GRH", pcaps.LinkERF, erf(21, "", global), decode.InfiniBand, false},
		{"ERF with two extensions", pcaps.LinkERF, erf(0x80|21, "9000000000000000 1000000000000000", local), decode.InfiniBand, false},
		{"ERF with padding", pcaps.LinkERF, slices.Concat(erf(21, "", local), make([]byte, 6)), decode.InfiniBand, false},
		{"ERF Ethernet", pcaps.LinkERF, erf(2, "0000", withFCS(v4)), decode.RoCEv2, false},
		{"Ethernet in an InfiniBand ERF record", pcaps.LinkERF, erf(21, "", v4), decode.RoCEv2, true},
		{"link type 247", ib, local, decode.InfiniBand, true},
		{"link type 247 with GRH", ib, global, decode.InfiniBand, true},
		{"link type 247 without VCRC", ib, local[:len(local)-2], decode.InfiniBand, true},
		{withoutCRCs, ib, local[:len(local)-6], decode.InfiniBand, true},
		{"RoCE v1", eth, v1, decode.RoCEv1, false},
		{"RoCE v1 with FCS", eth, withFCS(v1), decode.RoCEv1, false},
		{"RoCE v1 on a VLAN", eth, ethernet("8100 6064 8915", v1[ethernetLen:]), decode.RoCEv1, false},
		{"IPv4", eth, v4, decode.RoCEv2, false},
		{"IPv6", eth, v6, decode.RoCEv2, false},
		{"FCS", eth, withFCS(v4), decode.RoCEv2, false},
		{"VLAN", eth, ethernet("8100 0064 0800", ip4), decode.RoCEv2, false},
		{"QinQ", eth, ethernet("88a8 0001 8100 0064 86dd", ip6), decode.RoCEv2, false},
		{"old QinQ", eth, ethernet("9100 0001 8100 0064 0800", ip4), decode.RoCEv2, false},
		{"SLL", pcaps.LinkLinuxSLL, slices.Concat(unhex("0004 0001 0006 0200000000010000 0800"), ip4), decode.RoCEv2, false},
		{"SLL with VLAN", pcaps.LinkLinuxSLL, slices.Concat(unhex("0000 0001 0006 0200000000010000 8100 0064 86dd"), ip6), decode.RoCEv2, false},
		{"SLL2", pcaps.LinkLinuxSLL2, slices.Concat(unhex("86dd 0000 00000002 0001 04 06 0200000000010000"), ip6), decode.RoCEv2, false},
		{"raw IP", pcaps.LinkRaw, ip6, decode.RoCEv2, false},
		{"raw IPv4", pcaps.LinkIPv4, ip4, decode.RoCEv2, false},
		{"raw IPv6", pcaps.LinkIPv6, ip6, decode.RoCEv2, false},
		{"BSD loopback", pcaps.LinkNull, slices.Concat(unhex("02000000"), ip4), decode.RoCEv2, false},
		{"VXLAN", eth, vxlan(4789, v6), decode.RoCEv2, false},
		{"VXLAN on Linux's port", eth, vxlan(8472, v1), decode.RoCEv1, true},
		{"GRE with IP", eth, gre("0000 0800", ip4), decode.RoCEv2, false},
		{"GRE with checksum, key and sequence", eth, gre("b000 6558 00000000 0000002a 00000001", v4), decode.RoCEv2, false},
		{"ERSPAN I", eth, gre("0000 88be", v4), decode.RoCEv2, false},
		{"ERSPAN II", eth, gre("1000 88be 00000001 10640001 00000000", v4), decode.RoCEv2, false},
		{"ERSPAN III", eth, gre("1000 22eb 00000001 20640001 00000000 00008000", v6), decode.RoCEv2, false},
		{"ERSPAN III with a platform header", eth, gre("1000 22eb 00000001 20640001 00000000 00008001 0c000000 00000000", v4), decode.RoCEv2, false},
		{"Spectrum's mirror", eth, gre("0000 8949"+strings.Repeat("00", 22), v4), decode.RoCEv2, true},
		{"the deepest tunnel", eth, deepest, decode.RoCEv2, false},
	}
}

const withoutCRCs = "link type 247 without CRCs"

func TestFramings(t *testing.T) {
	for _, f := range framings() {
		for alignment := range 8 {
			p := packet(f.linkType, append(make([]byte, alignment, alignment+len(f.data)), f.data...)[alignment:])
			if p.Content != decode.ContentMAD || p.Transport != f.transport || p.MAD.TID != framedTID || p.Cut ||
				len(p.Payload) != decode.MADLen || p.PayloadLength != decode.MADLen || hasValidICRC(p) != (f.name != withoutCRCs) {
				t.Fatalf("%s at alignment %d: %+v", f.name, alignment, p)
			}
		}
	}
}

func TestFramesCutAtEveryByte(t *testing.T) {
	var p decode.Packet
	for _, f := range framings() {
		mad := packet(f.linkType, f.data).Payload
		madAt := bytes.Index(f.data, mad)
		for n := range f.data {
			p.Decode(&pcaps.Frame{LinkType: f.linkType, Data: f.data}) // what it held before must not show through
			p.Decode(&pcaps.Frame{LinkType: f.linkType, Data: f.data[:n:n]})
			survives := min(n-madAt, decode.MADLen)
			if survives < decode.MADHeaderLen {
				if p.Content != decode.ContentUndecoded || p.Label == "" {
					t.Errorf("%s cut at %d: content %d, label %q", f.name, n, p.Content, p.Label)
				}
				continue
			}
			_, hasICRC := p.ICRC()
			if p.Content != decode.ContentMAD || !bytes.Equal(p.Payload, mad[:survives]) || p.Cut != (survives < decode.MADLen) ||
				p.PayloadLength != decode.MADLen || hasICRC != (n >= madAt+decode.MADLen+4) {
				t.Fatalf("%s cut at %d: %+v", f.name, n, p)
			}
		}
	}
}

func TestOtherFramesAreNamed(t *testing.T) {
	s := scenario.New()
	a, b := s.RoCE("192.0.2.1"), s.RoCE("192.0.2.2")
	v4, native := framed(s, a, b), framed(s, s.Port(3, 0x31), s.Port(4, 0x41))[erfLen:]
	short := s.Frame(a.Datagram(b, decode.GeneralQP, decode.DETH{}, gopacket.Payload("tiny"))).Data
	patched := func(data []byte, at int, digits string) []byte {
		data = slices.Clone(data)
		copy(data[at:], unhex(digits))
		return data
	}
	deepVXLAN, deepGRE, tagged := v4, v4, v4[ethernetLen-2:]
	for range decode.MaxTunnelDepth + 1 {
		deepVXLAN, deepGRE = vxlan(4789, deepVXLAN), gre("0000 0800", deepGRE[ethernetLen:])
		tagged = slices.Concat(unhex("8100 0001 8100 0002"), tagged)
	}
	const other, undecoded, eth = decode.ContentOther, decode.ContentUndecoded, pcaps.LinkEthernet
	var p decode.Packet
	for _, test := range []struct {
		linkType pcaps.LinkType
		data     []byte
		content  decode.Content
		label    string
	}{
		{eth, ethernet("0806", make([]byte, 28)), other, "ARP"},
		{eth, ethernet("88cc", nil), other, "other Ethernet"},
		{eth, ipv4(6, "", make([]byte, 20)), other, "TCP"},
		{eth, ipv4(1, "", make([]byte, 8)), other, "ICMP"},
		{eth, ipv4(89, "", nil), other, "other IP"},
		{eth, ipv4(17, "12b7 0035 0008 0000", nil), other, "UDP"},
		{eth, patched(v4, ethernetLen+6, "0010"), other, "IP fragment"},
		{pcaps.LinkIPoIB, make([]byte, 64), other, decode.LabelIPoIBInterface},
		{pcaps.LinkLinuxSLL, unhex("0000 0020 0014 0000000000000000 0806"), other, decode.LabelIPoIBInterface},
		{pcaps.LinkInfiniBand, patched(native, 1, "00"), other, "raw InfiniBand"},
		{105, v4, undecoded, decode.LabelUnknownLinkType},
		{pcaps.LinkERF, erf(3, "", native), undecoded, "unsupported ERF type"},
		{eth, patched(v4, ethernetLen, "44"), undecoded, "bad IP header"},
		{eth, patched(v4, ethernetLen+24, "0000"), undecoded, "length field too small for the headers"},
		{pcaps.LinkInfiniBand, patched(native, 4, "0003"), undecoded, "length field too small for the headers"},
		{eth, short, undecoded, "MAD shorter than its header"},
		{eth, deepVXLAN, undecoded, "tunnels nested too deeply"},
		{eth, deepGRE, undecoded, "tunnels nested too deeply"},
		{eth, ethernet("", tagged), undecoded, "too many VLAN tags"},
		{eth, v4, decode.ContentMAD, ""},
		{eth, ipv4(6, "c3624e51 00000000 00000000 6018ffff 00000000 01010101", []byte("MPA ID Req Frame")), other, decode.LabelIWARP},
		{eth, ipv4(6, "c3624e51 00000000 00000000 f018", nil), other, "TCP"},
		// To QP 0x48: from QP 1, with QP 1's Q_Key, with neither, and with bytes that are no MAD.
		{pcaps.LinkInfiniBand, patched(native, 13, "000048 00000000 00000007 00000001"), decode.ContentMAD, ""},
		{pcaps.LinkInfiniBand, patched(native, 13, "000048 00000000 80010000 00000049"), decode.ContentMAD, ""},
		{pcaps.LinkInfiniBand, patched(native, 13, "000048 00000000 11111111 00000049"), decode.ContentData, ""},
		{pcaps.LinkInfiniBand, patched(native, 13, "000048 00000000 80010000 00000049 0800"), decode.ContentData, ""},
	} {
		if p.Decode(&pcaps.Frame{LinkType: test.linkType, Data: test.data}); p.Content != test.content || p.Label != test.label {
			t.Errorf("got content %d %q, want %d %q", p.Content, p.Label, test.content, test.label)
		}
	}
}

func TestIPOptionsAreSteppedOver(t *testing.T) {
	s := scenario.New()
	udp := framed(s, s.RoCE("192.0.2.1"), s.RoCE("192.0.2.2"))[ethernetLen+20:]
	for _, header := range []string{
		"46000138 00004000 40110000 c0000201 c0000202 01010100",
		"60000000 01280040 20010db8000000000000000000000001 20010db8000000000000000000000002 1100010400000000",
	} {
		if p := packet(pcaps.LinkRaw, slices.Concat(unhex(header), udp)); p.Content != decode.ContentMAD || p.MAD.TID != framedTID {
			t.Errorf("after %s: %+v", header, p)
		}
	}
}

func TestDCReadsLikeRC(t *testing.T) {
	const dc = "0000000000000000"
	for _, test := range []struct {
		opcode           decode.Opcode
		headers, payload string
	}{
		{0x4a, dc + "00000000 00000000 00000077", "0000000000001000 00000002 00000040"},
		{0x50, dc + "00000000", "1f000001 aabbccdd"},
		{0x51, dc, "60000001"},
		{0x44, "00000000", ""},
	} {
		data := scenario.Bytes(&decode.LRH{Next: decode.NextBTH}, &decode.BTH{Opcode: test.opcode}, gopacket.Payload(unhex(test.headers+test.payload)))
		p := packet(pcaps.LinkInfiniBand, data)
		op, rc := p.BTH.Opcode, test.opcode&0x1f
		if p.Content != decode.ContentData || !bytes.Equal(p.Payload, unhex(test.payload)) || p.PayloadLength != len(p.Payload) ||
			op.AsRC() != rc || op.HasAETH() != rc.HasAETH() || op.HasRETH() != rc.HasRETH() || op.HasRETH() && p.DETH.SourceQP != 0x77 {
			t.Errorf("%v: %+v", op, p)
		}
	}
}

func TestERFLossCounter(t *testing.T) {
	s := scenario.New()
	data := framed(s, s.Port(3, 0x31), s.Port(4, 0x41))
	data[13] = 9
	if p := packet(pcaps.LinkERF, data); p.Dropped != 9 || p.LRH.SLID != 3 || p.LRH.DLID != 4 {
		t.Errorf("lost %d, from LID %d to %d", p.Dropped, p.LRH.SLID, p.LRH.DLID)
	}
}

func TestHotPathAllocatesNothing(t *testing.T) {
	var p decode.Packet
	for _, f := range framings() {
		frame := pcaps.Frame{LinkType: f.linkType, Data: f.data}
		var req decode.REQ
		if n := testing.AllocsPerRun(10, func() {
			p.Decode(&frame)
			p.ComputeICRC()
			_ = req.DecodeFromBytes(p.MAD.LayerPayload(), gopacket.NilDecodeFeedback)
		}); n != 0 {
			t.Errorf("%s: %v allocations", f.name, n)
		}
	}
}

func TestNewPacketYieldsTheLayers(t *testing.T) {
	s := scenario.New()
	a, b, roce := s.Port(3, 0x31), s.Port(4, 0x41), s.RoCE("192.0.2.1")
	query := a.AskSA(b, decode.MethodGetTable, decode.AttrNodeRecord, 0)
	table, queue := query.Table(a.NodeRecord(), b.NodeRecord()), roce.Queue(s.RoCE("192.0.2.2"), 0x11, 0x12)
	for _, test := range []struct {
		frame pcaps.FrameNumber
		want  string
	}{
		{roce.Dial(queue.To, 7471).REQ(), "[Ethernet IPv4 UDP BTH DETH MAD REQ IPHeader]"},
		{s.RoCEv1("fe80::1").Lookup(s.RoCEv1("fe80::2"), 1).REQ(), "[Ethernet GRH BTH DETH MAD SIDRREQ IPHeader]"},
		{a.DialService(b, 0x1000000000000048).REQ(), "[ERF LRH BTH DETH MAD REQ]"},
		{a.Discover(b, decode.Route{1}), "[ERF LRH BTH DETH MAD DirectedSMP PortInfo]"},
		{a.Trap(b, decode.Notice{}).Request(), "[ERF LRH BTH DETH MAD SMP Notice]"},
		{query.Request(), "[ERF LRH BTH DETH MAD RMPP SA NodeRecord]"},
		{table.Data(1), "[ERF LRH BTH DETH MAD RMPP SA NodeRecord Payload]"},
		{table.Ack(1, 65), "[ERF LRH BTH DETH MAD RMPP SA]"},
		{table.Data(2), "[ERF LRH BTH DETH MAD RMPP SA]"},
		{query.Table().Data(1), "[ERF LRH BTH DETH MAD RMPP SA]"},
		{a.Transfer(b, nil).Data(1), "[ERF LRH BTH DETH MAD RMPP Vendor]"},
		{a.ARPRequest(b.IP), "[ERF LRH GRH BTH DETH IPoIB IPoIBARP Payload]"},
		{a.SendIP(b), "[ERF LRH BTH DETH IPoIB IPv4 UDP Payload]"},
		{queue.Request(decode.OpWriteOnly), "[Ethernet IPv4 UDP BTH RETH Payload]"},
		{queue.Respond(scenario.ACK), "[Ethernet IPv4 UDP BTH AETH Payload]"},
	} {
		f := s.Frame(test.frame)
		p := gopacket.NewPacket(f.Data, layers.LinkType(f.LinkType), gopacket.Default)
		var got []gopacket.LayerType
		for _, layer := range p.Layers() {
			got = append(got, layer.LayerType())
		}
		if fmt.Sprint(got) != test.want || p.Metadata().Truncated {
			t.Errorf("got %v, truncated %v; want %s", got, p.Metadata().Truncated, test.want)
		}
	}
}

func TestNewPacketOnACutMessage(t *testing.T) {
	s := scenario.New()
	c := s.RoCE("192.0.2.1").Dial(s.RoCE("192.0.2.2"), 7471)
	p := gopacket.NewPacket(s.Frame(c.REQ()).Data[:128], layers.LinkTypeEthernet, gopacket.Default)
	req, _ := p.Layer(decode.LayerTypeREQ).(*decode.REQ)
	if req == nil || req.QPN != c.Request.QPN || req.MTU != 0 || !p.Metadata().Truncated {
		t.Errorf("got %v", p)
	}
}

func FuzzPacket(f *testing.F) {
	for _, framing := range framings() {
		f.Add(uint16(framing.linkType), framing.data)
	}
	seen := map[string]bool{}
	eachSampleFrame(f, func(_ string, frame *pcaps.Frame, p *decode.Packet) {
		if kind := fmt.Sprint(p.Content, p.BTH.Opcode, p.MAD.Name()); !seen[kind] {
			seen[kind] = true
			f.Add(uint16(frame.LinkType), slices.Clone(frame.Data))
		}
	})
	f.Fuzz(func(t *testing.T, linkType uint16, data []byte) {
		p := packet(pcaps.LinkType(linkType), slices.Clone(data))
		if (p.Content < decode.ContentData) != (p.Label != "") {
			t.Errorf("content %d has label %q", p.Content, p.Label)
		}
		p.IPoIB()
		p.Neighbor()
		p.ComputeICRC()
		if p.Content == decode.ContentMAD {
			if _, err := p.MAD.Body(); err != nil && len(p.Payload) >= decode.MADLen {
				t.Errorf("a whole %s gives %v", p.MAD.Name(), err)
			}
		}
		if p.ZeroKeys(); p.ZeroKeys() {
			t.Error("a key survived ZeroKeys")
		}
		p.Seal()
		if _, captured := p.ICRC(); captured && !hasValidICRC(p) {
			t.Error("Seal left a wrong ICRC")
		}
	})
}

func BenchmarkDecodeAndICRC(b *testing.B) {
	f := framings()[0]
	frame := pcaps.Frame{LinkType: f.linkType, Data: f.data}
	var p decode.Packet
	for b.Loop() {
		p.Decode(&frame)
		p.ComputeICRC()
	}
}
