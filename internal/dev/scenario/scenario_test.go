package scenario_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/internal/dev/scenario"
	"github.com/madcap/madcap/pcaps"
)

// ladder reads a capture back from its file, one line a frame.
func ladder(t *testing.T, s *scenario.Capture) (lines []string) {
	t.Helper()
	var f pcaps.Frame
	var p decode.Packet
	for r := s.Reader(); r.Next(&f) == nil; {
		p.Decode(&f)
		if crc, ok := p.ICRC(); !ok || crc != p.ComputeICRC() {
			t.Errorf("frame %d has no valid ICRC", f.Number)
		}
		line := fmt.Sprintf("%v>%v ", p.SGID, p.DGID)
		if p.Transport == decode.InfiniBand {
			line = fmt.Sprintf("%d>%d ", p.LRH.SLID, p.LRH.DLID)
		}
		if p.Content != decode.ContentMAD {
			lines = append(lines, fmt.Sprintf("%s%v %v psn %#x", line, p.BTH.Opcode, p.BTH.DestQP, uint32(p.BTH.PSN)))
			continue
		}
		line += p.MAD.Name()
		body, err := p.MAD.Body()
		if err != nil {
			t.Errorf("frame %d: %v", f.Number, err)
		}
		switch h := body[0].(type) {
		case *decode.RMPP:
			if h.Active {
				line += fmt.Sprintf(" %v %d %d", h.Type, h.Segment, h.LengthOrWindow)
			}
		case *decode.DirectedSMP:
			line += fmt.Sprintf(" %v back %v", h.Route(p.MAD.HopCount()), h.ReturnPath[1:3])
		}
		lines = append(lines, line)
	}
	return lines
}

func expect(t *testing.T, s *scenario.Capture, want string) {
	t.Helper()
	if diff := cmp.Diff(strings.Split(strings.TrimSpace(want), "\n"), ladder(t, s)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestConnection(t *testing.T) {
	for _, add := range []func(*scenario.Capture, string) *scenario.Host{(*scenario.Capture).RoCE, (*scenario.Capture).RoCEv1} {
		s := scenario.New()
		a, b := add(s, "2001:db8::a"), add(s, "2001:db8::b")
		c := a.Dial(b, 7471).Establish()
		q := c.Queue(a)
		q.Request(decode.OpReadRequest)
		q.Resend()
		q.Respond(scenario.ACK)
		c.Close(b)
		expect(t, s, `
2001:db8::a>2001:db8::b REQ
2001:db8::b>2001:db8::a REP
2001:db8::a>2001:db8::b RTU
2001:db8::a>2001:db8::b RDMA READ 0x107 psn 0x2000
2001:db8::a>2001:db8::b RDMA READ 0x107 psn 0x2000
2001:db8::b>2001:db8::a RDMA READ response 0x106 psn 0x2000
2001:db8::b>2001:db8::a DREQ
2001:db8::a>2001:db8::b DREP`)
	}
}

func TestSubnet(t *testing.T) {
	s := scenario.New()
	sm, host := s.Port(1, 0x11), s.Port(0, 0x21)
	sm.Assign(host, decode.Route{1, 5}, 14)
	host.Trap(sm, decode.Notice{Trap: decode.TrapCapabilityChange}).Do()
	query := host.AskSA(sm, decode.MethodGetTable, decode.AttrNodeRecord, 0)
	query.Request()
	query.Table(sm.NodeRecord(), host.NodeRecord()).Complete()
	host.ARPRequest(sm.IP)
	sm.SendIP(host.At(9))
	expect(t, s, `
65535>65535 SMP Set(PortInfo) 0,1,5 back [0 0]
65535>65535 SMP GetResp(PortInfo) 0,1,5 back [1 1]
14>1 SMP Trap(Notice)
1>14 SMP TrapRepress(Notice)
14>1 SA GetTable(NodeRecord)
1>14 SA GetTableResp(NodeRecord) DATA 1 264
14>1 SA GetTable(NodeRecord) ACK 1 65
1>14 SA GetTableResp(NodeRecord) DATA 2 44
14>1 SA GetTable(NodeRecord) ACK 2 65
14>49152 UD SEND 0xffffff psn 0x5
1>9 UD SEND 0x48 psn 0x4`)
}

func TestUnseenPacketsUseUpTimeAndPSNs(t *testing.T) {
	s := scenario.New()
	a := s.RoCE("192.0.2.1")
	c := a.Dial(s.RoCE("192.0.2.2"), 7471)
	s.Unseen(func() { c.REQ() })
	s.Wait(time.Second)
	n := c.REQ()
	if at := s.Frame(n).Time.Sub(scenario.Start); n != 1 || a.PSN != 2 || at != time.Second+s.Step {
		t.Errorf("frame %d at %v, next PSN %d", n, at, a.PSN)
	}
}
