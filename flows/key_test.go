package flows_test

import (
	"net/netip"
	"slices"
	"testing"
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows"
	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/dev/scenario"
	"github.com/madcap/madcap/pcaps"
)

func TestAnOutsideRuleGetsSubjectsAndKeys(t *testing.T) {
	type problem struct {
		server netip.Addr
		port   uint16
		since  pcaps.FrameNumber
	}
	rule := &check.Rule{
		Name: "refused", Severity: flow.Error, Summary: "s", Explanation: "e", Advice: "a", Kinds: []flow.Kind{flow.CM},
		Describe: func(*check.Group) check.Text { return check.Text{} },
	}
	refusal := func(since pcaps.FrameNumber, server string, port uint16, clients int) flow.Finding {
		rule.Flow = func(c *check.Case) *check.Hit { return &check.Hit{Subject: problem{c.Dst.IP, c.Dst.Port, since}} }
		s := scenario.New()
		to := s.RoCE(server)
		for i := range clients {
			c := s.RoCE(netip.AddrFrom4([4]byte{10, 0, 0, byte(1 + i)}).String()).Dial(to, port)
			c.REQ()
			c.REJ(decode.RejectInvalidServiceID)
		}
		return analyze(s.Frames, flows.Options{Rules: []*check.Rule{rule}}).Findings()[0]
	}
	const many = 2 * flow.MaxFrames
	first := refusal(1, "192.0.2.2", 4420, many)
	if len(first.Subjects) != 1+many || first.Subjects[0].Address() != "192.0.2.2" {
		t.Errorf("the subjects are %v", first.Subjects)
	}
	if again := refusal(77, "192.0.2.2", 4420, 1); again.Key != first.Key {
		t.Errorf("the same problem has the keys %s and %s", first.Key, again.Key)
	}
	if others := []flow.Key{refusal(1, "192.0.2.3", 4420, 1).Key, refusal(1, "192.0.2.2", 987, 1).Key}; slices.Contains(others, first.Key) {
		t.Errorf("another server or port has the key %s too", first.Key)
	}
}

func TestTheKeyOfABurstIsItsPorts(t *testing.T) {
	key := func(sweeps int, moved decode.GUID) flow.Key {
		s := scenario.New()
		sm, port := s.Port(1, 0x11), s.Port(decode.LID(moved), moved)
		for range sweeps {
			sm.Discover(port, decode.Route{1})
		}
		sm.Assign(port, decode.Route{1}, port.LID+100)
		return analyze(s.Frames, flows.Options{}).Findings()[0].Key
	}
	if a, later, other := key(1, 0x21), key(3, 0x21), key(1, 0x31); a != later || a == other {
		t.Errorf("a move has the key %s, the same move at a later frame %s, and another port's %s", a, later, other)
	}
}

func TestAKeyFollowsItsPortToAnotherLID(t *testing.T) {
	key := func(lid decode.LID, guid decode.GUID, knownBefore bool) flow.Key {
		s := scenario.New()
		sm, port := s.Port(1, 0x11), s.Port(lid, guid)
		if knownBefore {
			sm.Discover(port, decode.Route{1})
		}
		e := sm.Ask(port, decode.ClassPerf, decode.MethodGet, 0x12)
		e.Request()
		e.Fail(decode.StatusBadValue)
		s.Wait(time.Minute)
		sm.Discover(port, decode.Route{1})
		return analyze(s.Frames, flows.Options{}).Findings()[0].Key
	}
	first := key(4, 0x41, true)
	if moved, late := key(9, 0x41, true), key(9, 0x41, false); moved != first || late != first {
		t.Errorf("the key %s is %s at another LID, and %s if the GUID shows only later", first, moved, late)
	}
	if key(4, 0x51, true) == first {
		t.Errorf("another port at that LID has the key %s too", first)
	}
}
