package anonymize

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"hash/crc32"
	"net"
	"net/netip"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/gopacket"
	"github.com/google/gopacket/layers"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/dev/scenario"
	"github.com/madcap/madcap/internal/dev/testenv"
	"github.com/madcap/madcap/pcaps"
)

// Everything private in these tests is made of this byte. A stand-in of an identifier never has it
// where the original does, so only a leak gives a run of them.
const private = 0xc7

func secret(size int) []byte { return bytes.Repeat([]byte{private}, size) }

const secretGUID = 0xc7c7c7c7c7c7c700

func unhex(digits string) []byte {
	b, err := hex.DecodeString(strings.Join(strings.Fields(digits), ""))
	if err != nil {
		panic(err)
	}
	return b
}

// copies anonymizes frames, and counts the unsafe ones.
func copies(t testing.TB, frames []pcaps.Frame) (safe []pcaps.Frame, unsafe int) {
	a := New(NewTable())
	for _, visit := range []func(*flow.Step){a.Survey, func(step *flow.Step) {
		frame, err := a.Copy(step)
		if err != nil {
			t.Fatal(err)
		}
		safe = append(safe, frame)
	}} {
		analyzer := flows.New(flows.Options{OnFrame: visit})
		for i := range frames {
			analyzer.Add(&frames[i])
		}
		analyzer.Close()
	}
	return safe, a.Unsafe
}

func packet(f *pcaps.Frame) *decode.Packet {
	p := new(decode.Packet)
	p.Decode(f)
	return p
}

func checkNothingLeft(t *testing.T, name string, frames []pcaps.Frame) {
	t.Helper()
	for _, f := range frames {
		if bytes.Contains(f.Data, secret(4)) {
			t.Errorf("%s, frame %d:\n%x", name, f.Number, f.Data)
		}
	}
}

func ethernet(etherType layers.EthernetType, rest ...gopacket.SerializableLayer) []byte {
	for _, layer := range rest {
		if summed, ok := layer.(interface {
			SetNetworkLayerForChecksum(gopacket.NetworkLayer) error
		}); ok {
			_ = summed.SetNetworkLayerForChecksum(rest[0].(gopacket.NetworkLayer)) // it is IP
		}
	}
	header := &layers.Ethernet{SrcMAC: append(net.HardwareAddr{2}, secret(5)...), DstMAC: secret(6), EthernetType: etherType}
	buf := gopacket.NewSerializeBuffer()
	if err := gopacket.SerializeLayers(buf, gopacket.SerializeOptions{FixLengths: true, ComputeChecksums: true}, slices.Insert(rest, 0, gopacket.SerializableLayer(header))...); err != nil {
		panic(err)
	}
	return buf.Bytes()
}

func overIPv4(protocol layers.IPProtocol, rest ...gopacket.SerializableLayer) []byte {
	ip := &layers.IPv4{Version: 4, TTL: 64, Protocol: protocol, SrcIP: secret(4), DstIP: secret(4), Options: []layers.IPv4Option{{OptionType: 30, OptionLength: 8, OptionData: secret(6)}}}
	return ethernet(layers.EthernetTypeIPv4, slices.Insert(rest, 0, gopacket.SerializableLayer(ip))...)
}

func overIPv6(protocol layers.IPProtocol, rest ...gopacket.SerializableLayer) []byte {
	ip := &layers.IPv6{Version: 6, HopLimit: 255, NextHeader: protocol, SrcIP: secret(16), DstIP: append(unhex("ff020000 00000000 00000001"), secret(4)...)}
	return ethernet(layers.EthernetTypeIPv6, slices.Insert(rest, 0, gopacket.SerializableLayer(ip))...)
}

// framings has private bytes in every header and payload that a link can carry.
func framings() (s *scenario.Capture) {
	s = scenario.New()
	a, b := s.RoCE("199.199.199.199"), s.RoCE("192.0.2.2")
	a.GUID = secretGUID
	c := a.Dial(b, 7471)
	c.Private = secret(56)
	req := s.Frame(c.REQ()).Data
	c.REJ(decode.RejectConsumer, secret(148)...)
	a.Datagram(b, 0x48, decode.DETH{QKey: 7, SourceQP: 0x49}, gopacket.Payload(secret(300)))

	data := gopacket.Payload(secret(41))
	gre := func(protocol int, header []byte) []byte {
		return overIPv4(layers.IPProtocolGRE, &layers.GRE{ChecksumPresent: true, KeyPresent: true, Key: 0xc7c7c7c7, SeqPresent: true, Protocol: layers.EthernetType(protocol)}, gopacket.Payload(slices.Concat(header, req)))
	}
	for _, frame := range [][]byte{
		overIPv4(layers.IPProtocolTCP, &layers.TCP{SrcPort: 40000, DstPort: 40001}, data),
		overIPv6(layers.IPProtocolUDP, &layers.UDP{SrcPort: 40000, DstPort: 40001}, data),
		overIPv4(layers.IPProtocolICMPv4, &layers.ICMPv4{TypeCode: 8 << 8}, data),
		overIPv4(89, data),
		overIPv6(layers.IPProtocolICMPv6, &layers.ICMPv6{TypeCode: layers.ICMPv6TypeNeighborSolicitation << 8}, &layers.ICMPv6NeighborSolicitation{
			TargetAddress: secret(16), Options: layers.ICMPv6Options{{Type: 1, Data: secret(6)}, {Type: 14, Data: secret(6)}},
		}),
		ethernet(layers.EthernetTypeARP, gopacket.Payload(slices.Concat(unhex("0001 0800 0604 0001"), secret(40)))),
		ethernet(layers.EthernetTypeLinkLayerDiscovery, data),
		overIPv4(layers.IPProtocolUDP, &layers.UDP{SrcPort: 40000, DstPort: 4789}, gopacket.Payload(slices.Concat(unhex("08000000 00002a00"), req))),
		gre(0x6558, nil), gre(0x88be, unhex("10640001 00000000")), gre(0x8949, secret(22)),
		gre(0x22eb, slices.Concat(unhex("20640001 00000000 00008001"), secret(8))),
		binary.LittleEndian.AppendUint32(slices.Clone(req), crc32.ChecksumIEEE(req)),
	} {
		s.Add(pcaps.LinkEthernet, frame)
	}
	s.Add(pcaps.LinkLinuxSLL, slices.Concat(unhex("0000 0001 0006"), secret(8), req[12:]))
	s.Add(pcaps.LinkLinuxSLL2, slices.Concat(unhex("0800 0000 00000002 0020 04 14"), secret(8), req[14:]))
	s.Add(pcaps.LinkIPoIB, slices.Concat(secret(40), unhex("08060000 0020 0800 1404 0001 00000048"), secret(20), make([]byte, 4), secret(20)))

	sm, host := s.Port(1, secretGUID|1), s.Port(2, secretGUID|2).Named(string(secret(60)))
	host.IP, sm.IP, host.GRH = netip.AddrFrom4([4]byte(secret(4))), netip.MustParseAddr("192.0.2.1"), true
	host.ARPRequest(sm.IP)
	host.SendIP(sm)
	sm.Discover(host, decode.Route{1})
	host.Transfer(sm, secret(500)).Complete()
	host.AskSA(sm, decode.MethodSet, decode.AttrServiceRecord, 0, &decode.ServiceRecord{
		ServiceID: secretGUID, GID: decode.GID(secret(16)), Key: [2]decode.Secret{secretGUID, secretGUID}, Name: secret(64), Data: secret(64),
	}).Do()
	sm.SMP(host, nil, decode.MethodGet, decode.AttrPortInfo, gopacket.Payload(secret(64))).Request()
	sm.Ask(host, 0x0a, decode.MethodSet, 0x17, gopacket.Payload(secret(232))).Do()
	return s
}

func TestNothingPrivateIsLeft(t *testing.T) {
	s := framings()
	safe, unsafe := copies(t, s.Frames)
	checkNothingLeft(t, "whole", safe)
	for i := range safe {
		before, after := packet(&s.Frames[i]), packet(&safe[i])
		_, wasNeighbor := before.Neighbor()
		_, isNeighbor := after.Neighbor()
		carried, captured := after.ICRC()
		if before.Content != after.Content || before.Label != after.Label || wasNeighbor != isNeighbor || unsafe != 0 || captured && carried != after.ComputeICRC() {
			t.Errorf("with %d unsafe, frame %d was %+v, and is %+v", unsafe, i+1, before, after)
		}
	}
	var cut []pcaps.Frame
	for _, f := range s.Frames {
		for size := 0; size < len(f.Data); size += 3 {
			cut = append(cut, pcaps.Frame{LinkType: f.LinkType, Data: f.Data[:size], WireLength: f.WireLength})
		}
	}
	safe, _ = copies(t, cut)
	checkNothingLeft(t, "cut", safe)
}

func TestChecksumsStayRightOrWrong(t *testing.T) {
	statuses := func(s *scenario.Capture) string {
		args := []string{"-r", s.File(t), "-T", "fields", "-o", "eth.check_fcs:TRUE"}
		for _, protocol := range []string{"ip", "udp", "tcp"} {
			args = append(args, "-o", protocol+".check_checksum:TRUE")
		}
		for _, protocol := range []string{"ip", "udp", "tcp", "icmp", "icmpv6", "gre"} {
			args = append(args, "-e", protocol+".checksum.status")
		}
		out, err := exec.Command(testenv.Program(t, "tshark"), append(args, "-e", "eth.fcs.status")...).Output()
		if err != nil {
			t.Fatal(err)
		}
		return string(out)
	}
	s := framings()
	for _, f := range slices.Clone(s.Frames) {
		if f.LinkType == pcaps.LinkEthernet {
			const lastOfIPv4Source = 29
			data := slices.Clone(f.Data)
			data[lastOfIPv4Source]--
			s.Add(f.LinkType, data)
		}
	}
	want, original := statuses(s), s.Frames
	s.Frames, _ = copies(t, s.Frames)
	if got := statuses(s); got != want || !strings.Contains(got, "0") || !strings.Contains(got, "1") {
		t.Errorf("tshark gives\n%s, want\n%s", got, want)
	}
	for i := range original {
		if got, want := hasRightICRC(packet(&s.Frames[i])), hasRightICRC(packet(&original[i])); got != want {
			t.Errorf("frame %d has a right ICRC: %v, want %v", i+1, got, want)
		}
	}
}

func table(s *scenario.Capture, attribute decode.Attribute, record scenario.Layer) *scenario.Transfer {
	return s.Port(2, 0x21).AskSA(s.Port(1, 0x11), decode.MethodGetTable, attribute, 0).Table(slices.Repeat([]scenario.Layer{record}, 25)...)
}

var nodeRecord = &decode.NodeRecord{LID: 2, Info: decode.NodeInfo{PortGUID: secretGUID}, Description: decode.NodeDescription{Text: secret(60)}}

// With 25 records a field falls on every place in a segment, across its borders too.
func TestRecordsAcrossSegmentsGetOneStandIn(t *testing.T) {
	for attribute, record := range map[decode.Attribute]scenario.Layer{
		decode.AttrNodeRecord:     nodeRecord,
		decode.AttrPortInfoRecord: &decode.PortInfoRecord{Info: decode.PortInfo{MKey: secretGUID, Prefix: secretGUID}},
		decode.AttrSMInfoRecord:   &decode.SMInfoRecord{Info: decode.SMInfo{GUID: secretGUID, SMKey: secretGUID}},
		decode.AttrMCMemberRecord: &decode.MCMemberRecord{MGID: decode.GID(append([]byte{0xff}, secret(15)...)), PortGID: decode.GID(secret(16))},
	} {
		s := scenario.New()
		transfer := table(s, attribute, record)
		transfer.Burst(1, transfer.Segments())
		safe, _ := copies(t, s.Frames)
		var payload []byte
		for i := range safe {
			payload = append(payload, packet(&safe[i]).MAD.Data()...)
		}
		payload = payload[:len(transfer.Payload)]
		if first := payload[:len(payload)/25]; isZero(first[4:]) || bytes.Contains(payload, secret(4)) || !bytes.Equal(payload, bytes.Repeat(first, 25)) {
			t.Errorf("%s:\n%x", attribute.Name(decode.ClassSA), payload)
		}
	}
}

func TestWhatCannotBeMadeSafeIsCounted(t *testing.T) {
	for name, story := range map[string]func(*scenario.Capture){
		"an unknown link type": func(s *scenario.Capture) { s.Add(105, secret(100)) },
		"a bad IP header":      func(s *scenario.Capture) { s.Add(pcaps.LinkRaw, secret(100)) },
		"segments counted from 0": func(s *scenario.Capture) {
			transfer := table(s, decode.AttrNodeRecord, nodeRecord)
			for n := 1; n <= transfer.Segments(); n++ {
				transfer.Data(n, func(h *decode.RMPP) { h.Segment-- })
			}
		},
		"a wrong AttributeOffset": func(s *scenario.Capture) {
			transfer := table(s, decode.AttrNodeRecord, nodeRecord)
			transfer.Header.(*decode.SA).AttributeOffset++
			transfer.Complete()
		},
		"a damaged attribute": func(s *scenario.Capture) {
			const attributeEnd = 16 + 28 + 17
			e := s.Port(1, 0x11).SMP(s.Port(2, 0x21), nil, decode.MethodSet, decode.AttrNodeDescription, &nodeRecord.Description)
			s.Frame(e.Request()).Data[attributeEnd] = byte(decode.AttrPortInfo)
			e.Answer()
		},
	} {
		s := scenario.New()
		story(s)
		safe, unsafe := copies(t, s.Frames)
		checkNothingLeft(t, name, safe)
		if unsafe == 0 {
			t.Errorf("%s is not counted", name)
		}
	}
}

func TestASegmentWithOtherDataStaysDifferent(t *testing.T) {
	s := scenario.New()
	transfer := s.Port(1, 0x11).Transfer(s.Port(2, 0x21), secret(500))
	transfer.Data(1)
	transfer.Data(1)
	transfer.Payload[7]++
	transfer.Data(1)
	safe, _ := copies(t, s.Frames)
	data := func(i int) []byte { return packet(&safe[i]).MAD.Data() }
	if !bytes.Equal(data(0), data(1)) || bytes.Equal(data(1), data(2)) {
		t.Errorf("got\n%x\n%x\n%x", data(0), data(1), data(2))
	}
}

func TestNamesOfInterfacesAndProcessesAreDropped(t *testing.T) {
	origin := pcaps.Origin{Point: 2, Details: &pcaps.Details{Interface: "private0", Process: "private", PID: 42}}
	frame := framings().Frames[0]
	frame.Origin = origin
	safe, _ := copies(t, []pcaps.Frame{frame, pcaps.Event{Kind: pcaps.LIDChange, LID: 23}.Frame(time.Unix(1, 0), origin)})
	var file bytes.Buffer
	w := pcaps.NewWriter(&file)
	for i := range safe {
		if err := w.Write(&safe[i]); err != nil || w.Flush() != nil {
			t.Fatal(err)
		}
	}
	if strings.Contains(file.String(), "private") || safe[0].Origin.Point != 2 || safe[1].Origin.Event().LID != 23 {
		t.Errorf("got %q", &file)
	}
}

func TestStandIns(t *testing.T) {
	table := NewTable()
	standIn := func(address string) netip.Addr {
		b := netip.MustParseAddr(address).AsSlice()
		table.IP(b)
		ip, _ := netip.AddrFromSlice(b)
		return ip
	}
	for address, within := range map[string]string{
		"192.0.2.1": "10.0.0.0/8", "10.1.2.3": "10.0.0.0/8", "::ffff:192.0.2.1": "::ffff:10.0.0.0/104", "169.254.1.2": "169.254.0.0/16",
		"2001:db8::1": "fd00::/8", "fec0::2:c903:10:11": "fd00::/8", "fe80::2:c903:10:11": "fe80::/64", "ff12:601b:ffff::1:ff10:11": "ff12:601b:ffff::/48",
	} {
		if got := standIn(address); !netip.MustParsePrefix(within).Contains(got) || got.String() == address || got != standIn(address) {
			t.Errorf("%s becomes %v", address, got)
		}
	}
	for _, address := range []string{"0.0.0.0", "255.255.255.255", "224.0.0.1", "::", "ff02::1", "ff12:401b:ffff::ffff:ffff"} {
		if got := standIn(address); got.String() != address {
			t.Errorf("%s becomes %v", address, got)
		}
	}

	guid, mac := unhex("0002c90300100011"), unhex("0c42a1010203")
	table.ID(guid)
	table.MAC(mac)
	if gid := standIn("fe80::2:c903:10:11").AsSlice(); !bytes.Equal(gid[8:], guid) {
		t.Errorf("the GID %x does not hold the GUID %x", gid, guid)
	}
	if gid := standIn("fe80::e42:a1ff:fe01:203").AsSlice(); !bytes.Equal(gid[13:], mac[3:]) {
		t.Errorf("the GID %x is not made from the MAC %x", gid, mac)
	}

	var keys []uint64
	for _, key := range []uint64{0xbeef, 0, 0xfeed, 0xbeef} {
		b := binary.BigEndian.AppendUint64(nil, key)
		table.Key(b)
		keys = append(keys, binary.BigEndian.Uint64(b))
	}
	if fmt.Sprint(keys) != "[1 0 2 1]" {
		t.Errorf("the keys become %v", keys)
	}
}

func TestAMapGivesTheSameStandInsAgain(t *testing.T) {
	use := func(table *Table) []byte {
		name, mac, gid, key := append([]byte("host\xff\n07"), make([]byte, 56)...), secret(6), unhex("20010db8000000000002c90300100011"), unhex("000000000000beef")
		table.Name(name)
		table.MAC(mac)
		table.IP(gid)
		table.Key(key)
		return slices.Concat(name, mac, gid)
	}
	first := NewTable()
	want := use(first)
	var saved bytes.Buffer
	if err := first.Save(&saved); err != nil || strings.Contains(saved.String(), "0000beef") {
		t.Fatalf("error %v, with\n%s", err, &saved)
	}
	// As an editor on Windows saves it.
	second, err := LoadTable([]byte("\ufeff" + strings.ReplaceAll(saved.String(), "\n", "\r\n")))
	if err != nil || !bytes.Equal(use(second), want) {
		t.Errorf("error %v, or other stand-ins, from\n%s", err, &saved)
	}
	for text, want := range map[string]string{
		`{"schema":1,"findings":[]}`:  "not a map",
		`{"schema":2,"stand_ins":[]}`: "schema 2",
		`{"schema":1,"stand_ins":[{"kind":"address","stand_in":"::1","original":"192.0.2.1"}]}`:                                  "not a pair",
		`{"schema":1,"stand_ins":[{"kind":"name","stand_in":"a","original":"b"},{"kind":"name","stand_in":"a","original":"c"}]}`: "two things",
	} {
		if _, err := LoadTable([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v", text, err)
		}
	}
}

func FuzzCopy(f *testing.F) {
	for _, frame := range framings().Frames {
		f.Add(uint16(frame.LinkType), frame.Data)
	}
	f.Fuzz(func(t *testing.T, linkType uint16, data []byte) {
		frame := pcaps.Frame{LinkType: pcaps.LinkType(linkType), Data: data, WireLength: len(data)}
		before := packet(&frame)
		a, step := New(NewTable()), &flow.Step{Raw: &frame, Packet: before}
		a.Survey(step)
		safe, err := a.Copy(step)
		after := packet(&safe)
		if err != nil || before.Content == decode.ContentMAD && (after.Content != before.Content || after.MAD.TID != before.MAD.TID) {
			t.Errorf("error %v; it was %+v, and is %+v", err, before, after)
		}
	})
}

func TestCountersThatMeanNothingAreZeroed(t *testing.T) {
	const left, counted = secretGUID, 7
	s := scenario.New()
	reader, plain, able := s.Port(1, 0x11), s.Port(2, 0x21), s.Port(3, 0x31)
	read := func(agent *scenario.Host, errors uint64) {
		reader.Ask(agent, decode.ClassPerf, decode.MethodGet, decode.AttrPortCountersExtended, &decode.PortCountersExtended{PortSelect: 1, XmitData: left}).
			Do(&decode.PortCountersExtended{PortSelect: 1, QP1Dropped: errors})
	}
	reader.Ask(able, decode.ClassPerf, decode.MethodGet, decode.AttrClassPortInfo).Do(&decode.ClassPortInfo{CapabilityMask2: decode.Perf2ExtendedErrors})
	read(plain, left)
	read(able, counted)
	safe, _ := copies(t, s.Frames)
	checkNothingLeft(t, "counters", safe)
	layer, _ := decode.AttributeOf(packet(&safe[len(safe)-1]).Payload)
	if got := layer.(*decode.PortCountersExtended); got.QP1Dropped != counted || got.PortSelect != 1 {
		t.Errorf("got %+v", got)
	}
}
