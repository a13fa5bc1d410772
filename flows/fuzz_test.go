package flows_test

import (
	"fmt"
	"math/rand/v2"
	"net/netip"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/dev/scenario"
	"github.com/madcap/madcap/pcaps"
)

// play reads a script of four bytes a step, in which a few hosts send any message in any order.
// Changing the bytes of a capture seldom gets that deep into the trackers' states.
func play(script []byte) *scenario.Capture {
	s := scenario.New()
	var hosts [4]*scenario.Host
	var attempts [6]*scenario.Attempt
	var queues [6]*scenario.Queue
	for i := range hosts {
		if hosts[i] = s.Port(decode.LID(4+4*i), decode.GUID(0x11+0x10*i)); len(script)%4 == 1 {
			hosts[i] = s.RoCE(fmt.Sprint("192.0.2.", i+1))
		}
	}
	hosts[3].Type = decode.NodeSwitch
	exchange := hosts[0].AskPath(hosts[1], hosts[2])
	transfer := exchange.Table(hosts[0].PathTo(hosts[1]), hosts[0].PathTo(hosts[2]), hosts[1].PathTo(hosts[2]), hosts[2].PathTo(hosts[3]))
	for step := range slices.Chunk(script[:len(script)&^3], 4) {
		a, b, slot, n := hosts[step[1]%4], hosts[step[1]/4%4], step[2]%6, step[3]
		if attempts[slot] == nil || step[0]%32 == 0 {
			attempts[slot] = a.Dial(b, 7471)
			attempts[slot].Request.LocalID, attempts[slot].Request.QPN, attempts[slot].Reply.LocalID = decode.CommID(n%8), decode.QPN(2+n/8%4), decode.CommID(n/32)
			queues[slot] = attempts[slot].Queue(a)
			queues[slot].Request(decode.OpReadRequest)
		}
		c, route, lid := attempts[slot], decode.Route{1, 1 + slot, 1}[:1+step[2]/6%3], decode.LID(n%20)
		end := []*scenario.Host{c.Client, c.Server}[n%2]
		switch step[0] % 32 {
		case 1, 2:
			c.REQ()
		case 3:
			c.REP()
		case 4:
			c.RTU()
		case 5:
			gid := a.GID()
			c.Send(end, decode.AttrREJ, &decode.REJ{
				CommIDs: c.IDs(end), Answered: decode.Answered(step[1] % 3), Reason: []decode.RejectReason{4, 8, 10, 12, 24, 28}[n/2%6], InfoLength: 16, Info: gid[:],
			})
		case 6:
			c.REJ([]decode.RejectReason{8, 10, 28}[n%3])
		case 7:
			c.DREQ(end)
		case 8:
			c.DREP(end)
		case 9:
			c.MRA(end)
		case 10:
			c.LAP(decode.Path{LocalLID: a.LID, LocalGID: a.GID(), RemoteLID: lid, RemoteGID: b.GID()})
		case 11:
			queues[slot].Resend()
		case 12:
			queues[slot].Respond([]decode.Syndrome{scenario.ACK, scenario.RNR, scenario.NAKAccess}[n%3])
		case 13:
			s.Wait([]time.Duration{time.Millisecond, 2 * time.Second, 40 * time.Second, 3 * time.Minute, time.Hour, -time.Hour}[slot])
		case 14:
			a.Discover(b, route)
		case 15:
			a.Assign(b, route, lid)
		case 16:
			a.LID, a.LMC = lid, step[2]%3
		case 17:
			a.ARPReply(b)
		case 18:
			a.SendIP(b.At(lid))
		case 19:
			a.AskPath(hosts[0], b).Do(a.PathTo(b.At(lid)))
		case 20:
			a.AskSA(hosts[0], decode.MethodGet, decode.AttrNodeRecord, 1, &decode.NodeRecord{LID: lid}).Do(b.At(lid).NodeRecord())
		case 21:
			e := a.SMP(b, route[:n/8%2], decode.MethodSet, decode.AttrSMInfo, &decode.SMInfo{GUID: a.GUID, State: decode.SMState(n % 4)})
			e.MAD.Modifier = uint32(n / 4 % 2)
			e.Do(&decode.SMInfo{GUID: b.GUID, State: decode.SMState(n / 16 % 4)})
		case 22:
			e := a.SMP(b, route, decode.MethodGet+decode.Method(n%2), decode.AttrPortInfo)
			e.MAD.Modifier, e.HopPointer = uint32(slot), 1+n/2%3
			e.Do(&decode.PortInfo{LID: b.LID, MasterSMLID: a.LID, State: decode.PortState(n / 8 % 5)})
		case 23:
			a.Trap(b, decode.Notice{Trap: decode.TrapLinkChange, LID: a.LID}).Do()
		case 24:
			exchange = a.AskPath(b.At(lid), b)
		case 25:
			exchange.Request()
		case 26:
			exchange.Fail(decode.Status(n))
		case 27:
			transfer.Data(1+int(n%2), func(r *decode.RMPP) { r.Segment += decode.SegmentNumber(n / 64) })
		case 28:
			transfer.Ack(int(slot), int(n%4))
		case 29:
			a.AskSA(b, decode.MethodGet, decode.AttrLinkRecord, 0).Do(&decode.LinkRecord{FromLID: a.LID, FromPort: slot, ToLID: b.LID, ToPort: n % 3})
		case 30:
			a.AskSA(b, decode.MethodGet, decode.AttrSMInfoRecord, 0).Do(&decode.SMInfoRecord{LID: lid, Info: decode.SMInfo{GUID: a.GUID, State: decode.SMState(slot % 4)}})
		case 31:
			l := a.Lookup(b, 7174)
			l.Request.RequestID = decode.CommID(slot)
			[]func() pcaps.FrameNumber{l.REQ, func() pcaps.FrameNumber { return l.REP(decode.SIDRStatus(n / 2 % 3)) }}[n%2]()
		}
	}
	return s
}

func randomBytes(random *rand.Rand, n int) []byte {
	b := make([]byte, n)
	for i := range b {
		b[i] = byte(random.Uint32())
	}
	return b
}

// analyzeAndCheck holds an analysis to what is true of any capture.
func analyzeAndCheck(t *testing.T, frames []pcaps.Frame, maxOpen int) (*flows.Analyzer, []flow.Finding) {
	ended, standing := map[flow.ID]bool{}, map[flow.FindingID]flow.Finding{}
	a := analyze(frames, flows.Options{
		MaxOpenFlows: maxOpen,
		OnOutcome:    func(*flow.Flow) {},
		OnFlow: func(f *flow.Flow) {
			if ended[f.ID] || !slices.Contains(f.ID.Kind.Outcomes(), f.Outcome) || f.Duration() < 0 {
				t.Errorf("%v is reported twice, or as %s after %v", f.ID, f.Outcome, f.Duration())
			}
			ended[f.ID] = true
		},
		OnFinding: func(f flow.Finding) {
			if standing[f.ID] = f; f.Withdrawn {
				delete(standing, f.ID)
			}
		},
	})
	findings := a.Findings()
	checkWords(t, findings)
	for _, f := range findings {
		if !reflect.DeepEqual(standing[f.ID], f) {
			t.Errorf("published %+v\nreported %+v", standing[f.ID], f)
		}
	}
	if len(standing) != len(findings) {
		t.Errorf("%d findings were published and %d reported", len(standing), len(findings))
	}
	return a, findings
}

func checkWords(t *testing.T, findings []flow.Finding) {
	for _, f := range findings {
		if words := f.Title + f.Seen + f.Means + f.Next; f.Seen == "" || f.Means == "" || f.Next == "" || strings.Contains(words, "%!") || f.Count < 1 {
			t.Errorf("%+v", f)
		}
	}
}

func FuzzScript(f *testing.F) {
	random := rand.New(rand.NewPCG(1, 1))
	for i := range 100 {
		f.Add(randomBytes(random, 1200+i%2))
	}
	f.Fuzz(func(t *testing.T, script []byte) {
		frames := play(script[:min(len(script), 8001)]).Frames
		maxOpen := []int{0, 0, 4, 16}[len(script)%4]
		a, findings := analyzeAndCheck(t, frames, maxOpen)
		again := analyze(frames, flows.Options{MaxOpenFlows: maxOpen})
		if diff := cmp.Diff([]any{findings, a.Fabric()}, []any{again.Findings(), again.Fabric()}, cmpopts.EquateComparable(netip.Addr{})); diff != "" {
			t.Errorf("a second run differs:\n%s", diff)
		}
	})
}
