package rules_test

import (
	"net/netip"
	"slices"
	"testing"
	"time"

	"github.com/google/gopacket"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/internal/dev/scenario"
	"github.com/madcap/madcap/pcaps"
)

func (n net) counters() *scenario.Exchange {
	return n.client.Ask(n.server, decode.ClassPerf, decode.MethodGet, 0x12)
}

var broadcastGroup = decode.GID(netip.MustParseAddr("ff12:401b:ffff::ffff:ffff").As16())

func join(from, sa *scenario.Host, group decode.GID, mtu decode.MTU) *scenario.Exchange {
	return from.AskSA(sa, decode.MethodSet, decode.AttrMCMemberRecord, decode.MCMemberMTU|decode.MCMemberPKey,
		&decode.MCMemberRecord{MGID: group, PortGID: from.GID(), MTU: mtu, PKey: 0xffff, JoinState: 1})
}

func TestRequestsAndAnswers(t *testing.T) {
	fail := func(e *scenario.Exchange, status decode.Status) { e.Request(); e.Fail(status) }
	tell(t, infiniBand, []story{
		{"answered", func(n net) { n.counters().Do() }, "", nil},
		{"one retry, then the capture ends", func(n net) { n.repeat(2, time.Second, n.counters().Request) }, "", nil},
		{"unanswered", func(n net) { n.repeat(3, time.Second, n.counters().Request) }, "mad-unanswered warning 1", says("PerfMgt Get(PortCounters) was sent 3 times")},
		{"answered after retries", func(n net) { e := n.counters(); n.repeat(3, time.Second, e.Request); e.Answer() }, "mad-retry warning 1", nil},
		{"the answer is lost behind the capture point", func(n net) {
			e := n.counters()
			n.repeat(2, time.Second, func() pcaps.FrameNumber { return e.Do() })
		}, "mad-retry warning 1", says("the answer was lost on its way")},
		{"busy, then asked again", func(n net) { e := n.counters(); fail(e, decode.StatusBusy); n.Wait(time.Second); e.Do() }, "mad-status warning 1", says("too busy")},
		{"redirected, then asked again", func(n net) { e := n.counters(); fail(e, decode.StatusRedirect); e.Do() }, "mad-status note 1", nil},
		{"a TID used again much later", func(n net) {
			e := n.counters()
			n.repeat(3, 11*time.Second, func() pcaps.FrameNumber { return e.Do() })
		}, "", nil},
		{"a TID used again for another request", func(n net) { e := n.counters(); e.Do(); e.MAD.Modifier++; e.Do() }, "", nil},
		{"two hosts use one TID", func(n net) {
			a, b := n.counters(), n.Port(7, 0x71).Ask(n.server, decode.ClassPerf, decode.MethodGet, 0x12)
			b.MAD.TID = a.MAD.TID
			a.Request()
			b.Do()
			a.Answer()
		}, "", nil},
		{"two subnet managers use one TID on one route", func(n net) {
			e := n.client.SMP(n.server, decode.Route{1, 5, 2}, decode.MethodGet, decode.AttrSwitchInfo)
			e.HopPointer = 3
			e.Do()
			e.ReturnRoute = decode.Route{1, 3, 1}
			e.Do()
		}, "", nil},
		{"every trap has TID 0", func(n net) {
			e := n.client.Trap(n.server, decode.Notice{Trap: decode.TrapCapabilityChange})
			n.repeat(3, time.Second, func() pcaps.FrameNumber { return e.Do() })
		}, "", nil},
		{"a request repeated while its table arrives", func(n net) {
			e := n.client.AskSA(n.server, decode.MethodGetTable, decode.AttrNodeRecord, 0)
			e.Request()
			table := e.Table(n.client.NodeRecord(), n.server.NodeRecord())
			table.Data(1)
			e.Request()
			table.Ack(1, 65)
			table.Data(2)
			table.Ack(2, 65)
		}, "", nil},
		{"a port that is heard on another address is not silent", func(n net) {
			n.client.Discover(n.server, decode.Route{1, 4})
			for range 3 {
				n.repeat(3, time.Second, n.counters().Request)
				n.client.Discover(n.server, decode.Route{1, 4})
			}
		}, "mad-unanswered warning 3", says("host04 (LID 4)", "Meanwhile host04")},
		{"a port that stops", func(n net) {
			n.counters().Do()
			for range 3 {
				n.repeat(3, time.Second, n.counters().Request)
			}
		}, "peer-silent error 3", nil},
		{"a port that is polled every two minutes stops", func(n net) {
			n.counters().Do()
			for range 4 {
				n.Wait(2 * time.Minute)
				n.repeat(3, time.Second, n.counters().Request)
			}
		}, "peer-silent error 4", nil},
		{"an error status", func(n net) { fail(n.counters(), decode.StatusBadValue) }, "mad-status warning 1", says("0x001c, bad field value")},
		{"an unsupported attribute", func(n net) { fail(n.counters(), decode.StatusUnsupportedAttribute) }, "mad-status note 1", nil},
		{"no records", func(n net) { fail(n.client.AskPath(n.server, n.server), decode.StatusSANoRecords) }, "mad-status warning 1",
			says("no path from fe80::2:c903:0:21 to fe80::2:c903:0:41", "share no partition")},
		{"no records of another kind", func(n net) {
			fail(n.client.AskSA(n.server, decode.MethodGet, decode.AttrNodeRecord, 0), decode.StatusSANoRecords)
		}, "mad-status note 1", nil},
		{"a refused join", func(n net) {
			join(n.Port(7, 0x71), n.server, broadcastGroup, 5).Do()
			fail(join(n.client, n.server, broadcastGroup, 4), decode.StatusSAInvalidRequest)
		}, "mad-status warning 1", says("IPoIB broadcast group ff12:401b:ffff::ffff:ffff", "Port 0x0002c90300000021", "MTU 2048", "the group has MTU 4096")},
		{"a group with no receiver", func(n net) {
			fail(join(n.client, n.server, decode.GID{0: 0xff, 15: 2}, 4), decode.StatusSATooFewComponents)
		}, "mad-status note 1", nil},
		{"the same, with the request before the capture", func(n net) {
			join(n.client, n.server, decode.GID{0: 0xff, 15: 2}, 4).Fail(decode.StatusSATooFewComponents)
		}, "mad-status note 1", nil},
		{"a bad P_Key trap", func(n net) {
			n.client.Trap(n.server, decode.Notice{Trap: decode.TrapBadPKey, IssuerLID: 2, LID: 7, OtherLID: 2, Key: 0x8001}).Do()
		}, "trap-reported note 1", says("key 0x8001 in a packet from LID 7 to LID 2")},
		{"a bad M_Key trap", func(n net) {
			n.client.Trap(n.server, decode.Notice{Trap: decode.TrapBadMKey, IssuerLID: 2, LID: 7, MKey: 0xdead}).Do()
		}, "key-mismatch error 1", says("from LID 7 to LID 2 have the wrong M_Key")},
	})
}

func TestMalformedAndDamaged(t *testing.T) {
	damage := func(n net, frame pcaps.FrameNumber) { n.Frame(frame).Data[200] ^= 1 }
	perf := &decode.MAD{BaseVersion: 1, Class: decode.ClassPerf, Method: decode.MethodGet}
	tell(t, infiniBand, []story{
		{"base version", func(n net) { e := n.counters(); e.MAD.BaseVersion = 2; e.Request() }, "mad-malformed error 1", says("base version")},
		{"wrong queue pair", func(n net) { n.client.Datagram(n.server, decode.SubnetQP, decode.DETH{}, perf) }, "mad-malformed error 1", says("QP 0")},
		{"CM method", func(n net) { n.client.Ask(n.server, decode.ClassCM, decode.MethodGet, decode.AttrREQ).Request() }, "mad-malformed error 1", nil},
		{"CM ClassPortInfo", func(n net) { n.client.Ask(n.server, decode.ClassCM, decode.MethodGet, decode.AttrClassPortInfo).Do() }, "", nil},
		{"too short", func(n net) {
			n.client.Datagram(n.server, decode.GeneralQP, decode.DETH{QKey: decode.GeneralQKey}, gopacket.Payload(scenario.Bytes(perf)[:100]))
		}, "mad-malformed warning 1", says("shorter")},
		{"cut by the capture", func(n net) { n.counters().Do(); n.Snap(128) }, "capture-truncated note 2", says("ibdump")},
		{"one wrong ICRC", func(n net) { n.counters().Do(); damage(n, n.counters().Do()) }, "bad-icrc warning 1", says("[4]")},
		{"the first ICRC is wrong", func(n net) { damage(n, n.counters().Do()); n.counters().Do() }, "bad-icrc warning 1", nil},
		{"all of one sender's", func(n net) { damage(n, n.counters().Do()); damage(n, n.counters().Do()) }, "bad-icrc note 2", nil},
	})
}

// load has four hosts ask the SA at a rate for two seconds. What takes over 200 ms is asked again.
func (n net) load(perSecond int, latency time.Duration, retryEvery int) {
	type send struct {
		at   time.Time
		send func() pcaps.FrameNumber
	}
	var sends []send
	hosts := []*scenario.Host{n.client, n.client, n.Port(7, 0x71), n.Port(8, 0x81)}
	for i := range 2 * perSecond {
		at, e := n.Now.Add(time.Duration(i)*time.Second/time.Duration(perSecond)), hosts[i%4].AskSA(n.server, decode.MethodGet, decode.AttrClassPortInfo, 0)
		e.MAD.TID = decode.TID(at.UnixNano())
		sends = append(sends, send{at, e.Request})
		answerAt := at.Add(latency)
		if retryEvery > 0 && i%retryEvery == 0 {
			sends, answerAt = append(sends, send{at.Add(200 * time.Millisecond), e.Request}), at.Add(max(latency, 201*time.Millisecond))
		}
		sends = append(sends, send{answerAt, func() pcaps.FrameNumber { return e.Answer() }})
	}
	slices.SortStableFunc(sends, func(a, b send) int { return a.at.Compare(b.at) })
	for _, s := range sends {
		n.Now = s.at
		s.send()
	}
	n.Wait(time.Second)
}

func TestSAOverload(t *testing.T) {
	tell(t, infiniBand, []story{
		{"slow under load", func(n net) { n.load(10, time.Millisecond, 0); n.load(400, 500*time.Millisecond, 1) },
			"sa-overload warning 800", says("400 requests a second", "percentile", "[LID 2 400 50%]")},
		{"slow under load, with few retries", func(n net) { n.load(10, time.Millisecond, 0); n.load(400, 150*time.Millisecond, 50) },
			"sa-overload warning 16", nil},
		{"slow from the start", func(n net) { n.load(400, 500*time.Millisecond, 1) }, "sa-overload warning 800", nil},
		{"busy but quick", func(n net) { n.load(10, time.Millisecond, 0); n.load(400, 2*time.Millisecond, 0) }, "", nil},
		{"a lossy link under load", func(n net) { n.load(10, time.Millisecond, 0); n.load(400, time.Millisecond, 10) }, "mad-retry warning 80", nil},
		{"slow at the same rate", func(n net) { n.load(10, time.Millisecond, 0); n.load(10, 500*time.Millisecond, 1) }, "mad-retry warning 20", nil},
	})
}
