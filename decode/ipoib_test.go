package decode_test

import (
	"net/netip"
	"testing"

	"github.com/google/gopacket"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/internal/dev/scenario"
	"github.com/madcap/madcap/pcaps"
)

func TestIPoIB(t *testing.T) {
	s := scenario.New()
	a, b, a6, b6 := s.Port(3, 0x31), s.Port(4, 0x41), s.Port(3, 0x31), s.Port(4, 0x41)
	a6.IP, b6.IP = netip.MustParseAddr("fe80::a"), netip.MustParseAddr("fe80::b")
	queue, udp := a.Queue(b, 0x11, 0x12), s.Frame(a.SendIP(b))
	type info = decode.IPoIBInfo
	for _, test := range []struct {
		frame pcaps.FrameNumber
		want  info
	}{
		{a.ARPRequest(b.IP), info{Sender: a.LinkAddress(), SenderIP: a.IP, DestinationIP: b.IP}},
		{b.ARPReply(a), info{Sender: b.LinkAddress(), SenderIP: b.IP, DestinationIP: a.IP}},
		{a6.Solicit(b6.IP), info{Sender: a.LinkAddress(), SenderIP: a6.IP, DestinationIP: netip.MustParseAddr("ff02::1:ff00:b")}},
		{b6.Advertise(a6), info{Sender: b.LinkAddress(), SenderIP: b6.IP, DestinationIP: a6.IP}},
		{a.SendIP(b), info{DestinationIP: b.IP}},
		{a6.SendIP(b6), info{DestinationIP: b6.IP}},
		{queue.Request(decode.OpSendOnly, gopacket.Payload(packet(udp.LinkType, udp.Data).Payload)), info{DestinationIP: b.IP}},
		{queue.Request(decode.OpSendOnly), info{}},
		{a.Dial(b, 7471).REQ(), info{}},
	} {
		f := s.Frame(test.frame)
		if got, ok := packet(f.LinkType, f.Data).IPoIB(); got != test.want || ok != (test.want != info{}) {
			t.Errorf("frame %d: got %v, %v; want %v", f.Number, got, ok, test.want)
		}
		for n := range f.Data {
			got, _ := packet(f.LinkType, f.Data[:n:n]).IPoIB()
			if gid := got.Sender.GID; gid != test.want.Sender.GID && gid != (decode.GID{}) {
				t.Errorf("frame %d cut at %d: sender %v", f.Number, n, gid)
			}
		}
	}
}
