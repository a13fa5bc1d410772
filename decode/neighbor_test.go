package decode_test

import (
	"fmt"
	"net/netip"
	"slices"
	"testing"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/internal/dev/scenario"
	"github.com/madcap/madcap/pcaps"
)

func TestNeighborMessages(t *testing.T) {
	const (
		one, two = "20010db8000000000000000000000001", "20010db8000000000000000000000002"
		arp      = "0001 0800 06 04 0002 020000000001 c0000201 020000000002 c0000202"
		ipoib    = "00000048 fe800000000000000000000000000031"
		ipoibARP = "0020 0800 14 04 0001" + ipoib + "c0000201" + "00000000 00000000000000000000000000000000 c0000202"
		none     = "00:00:00:00:00:00"
	)
	s := scenario.New()
	a, b := s.Port(3, 0x31), s.Port(4, 0x41)
	a.IP, b.IP = netip.MustParseAddr("2001:db8::1"), netip.MustParseAddr("2001:db8::2")
	const eth = pcaps.LinkEthernet
	for _, test := range []struct {
		linkType pcaps.LinkType
		data     []byte
		want     string
	}{
		{eth, ethernet("8100 6064 0806", unhex(arp)), "{2 192.0.2.1 192.0.2.2 02:00:00:00:00:01 02:00:00:00:00:02}"},
		{pcaps.LinkLinuxSLL, unhex("0000 0001 0006 0200000000010000 0806" + arp), "{2 192.0.2.1 192.0.2.2 02:00:00:00:00:01 02:00:00:00:00:02}"},
		{pcaps.LinkLinuxSLL, unhex("0000 0020 0014 0000000000000000 0806" + ipoibARP), "{1 192.0.2.1 192.0.2.2 fe80::31 " + none + "}"},
		{pcaps.LinkIPoIB, slices.Concat(make([]byte, 40), unhex("08060000"+ipoibARP)), "{1 192.0.2.1 192.0.2.2 fe80::31 " + none + "}"},
		{
			eth, ethernet("86dd", unhex("60000000 00283aff"+one+two+"87000000 00000000"+two+"0e01 aabbccddeeff 0101 020000000001")),
			"{1 2001:db8::1 2001:db8::2 02:00:00:00:00:01 " + none + "}",
		},
		{eth, ethernet("86dd", unhex("60000000 00183aff"+two+one+"88000000 60000000"+two)), "{2 2001:db8::2 2001:db8::1 " + none + " " + none + "}"},
		{pcaps.LinkERF, s.Frame(a.Advertise(b)).Data, "{2 2001:db8::1 2001:db8::2 fe80::31 " + none + "}"},
		{pcaps.LinkERF, s.Frame(a.SendIP(b)).Data, ""},
		{eth, ethernet("86dd", unhex("60000000 00083aff"+one+two+"80000000 00000000")), ""},
		{eth, ipv4(6, "", make([]byte, 20)), ""},
	} {
		var p decode.Packet
		for size := range len(test.data) {
			p.Decode(&pcaps.Frame{LinkType: test.linkType, Data: test.data[:size:size]})
			p.Neighbor()
		}
		frame := pcaps.Frame{LinkType: test.linkType, Data: test.data}
		allocations := testing.AllocsPerRun(3, func() {
			p.Decode(&frame)
			p.Detach(16)
			p.Neighbor()
		})
		clear(test.data)
		got := ""
		if n, ok := p.Neighbor(); ok {
			got = fmt.Sprint(n)
		}
		if got != test.want || allocations != 0 {
			t.Errorf("got %q with %v allocations, want %q", got, allocations, test.want)
		}
	}
}

func TestEthernetAddresses(t *testing.T) {
	const none = "00:00:00:00:00:00"
	inner := slices.Concat(unhex("020000000004 020000000003 0806"), make([]byte, 28))
	var p decode.Packet
	for _, test := range []struct {
		linkType pcaps.LinkType
		data     []byte
		want     string
	}{
		{pcaps.LinkEthernet, ethernet("88a8 0001 8100 6064 88cc", nil), "{02:00:00:00:00:01 02:00:00:00:00:02 100}"},
		{pcaps.LinkEthernet, vxlan(4789, inner), "{02:00:00:00:00:03 02:00:00:00:00:04 0}"},
		{pcaps.LinkLinuxSLL2, unhex("88cc 0000 00000002 0001 04 06 0200000000010000"), "{02:00:00:00:00:01 " + none + " 0}"},
		{pcaps.LinkInfiniBand, make([]byte, 20), "{" + none + " " + none + " 0}"},
	} {
		if p.Decode(&pcaps.Frame{LinkType: test.linkType, Data: test.data}); fmt.Sprint(p.Ethernet) != test.want {
			t.Errorf("got %v, want %s", p.Ethernet, test.want)
		}
	}
}
