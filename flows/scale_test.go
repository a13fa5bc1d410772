package flows_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/dev/scenario"
)

func refuseThrice(client, server *scenario.Host, port uint16) {
	for range 3 {
		c := client.Dial(server, port)
		c.REQ()
		c.REJ(decode.RejectInvalidServiceID)
	}
}

func firstOfRule(t *testing.T, s stream, rule string) flow.Finding {
	t.Helper()
	s.Close()
	findings := s.Findings()
	i := slices.IndexFunc(findings, func(f flow.Finding) bool { return f.Rule == rule })
	if i < 0 {
		t.Fatalf("no %s among: %s", rule, alarms(s.Analyzer, flow.Note))
	}
	return findings[i]
}

func TestWarningsDoNotCrowdOutAnError(t *testing.T) {
	const overcome = 2100
	for _, pause := range []time.Duration{0, 10 * time.Minute} { // with the warnings open, and settled
		s := newStream(flows.Options{})
		client, server := s.RoCE("192.0.2.1"), s.RoCE("192.0.2.2")
		s.play(overcome+1, func(i int) {
			refuseThrice(client, server, uint16(1+i))
			if i < overcome {
				client.Dial(server, uint16(1+i)).Establish()
				s.Wait(pause)
			}
		})
		if f := firstOfRule(t, s, "cm-reject-loop"); f.Severity != flow.Error || len(s.Findings()) != 2001 {
			t.Errorf("after pauses of %v the worst of %d findings is a %v", pause, len(s.Findings()), f.Severity)
		}
	}
}

func TestEveryClientIsCounted(t *testing.T) {
	s := newStream(flows.Options{})
	server := s.Port(2, 0x21)
	s.play(300, func(i int) {
		client := s.Port(decode.LID(3+i), decode.GUID(0x100+i))
		refuseThrice(client, server, 7471)
		client.Dial(server, 7471).Establish()
	})
	if f := firstOfRule(t, s, "cm-reject-loop"); !strings.HasPrefix(f.Title, "300 clients") {
		t.Error(f.Title)
	}
}

func TestEverySenderToAStaleLIDIsCounted(t *testing.T) {
	s := newStream(flows.Options{})
	s.Step = 0
	sm, port, route := s.Port(1, 0x11), s.Port(2, 0x21), decode.Route{1, 2}
	sm.Discover(port, route)
	sm.Assign(port, route, 3)
	s.Wait(5 * time.Second)
	s.play(100, func(i int) {
		s.Wait(time.Second)
		s.Port(decode.LID(4+i), decode.GUID(0x100+i)).Ask(port.At(2), decode.ClassPerf, decode.MethodGet, decode.AttrPortCounters).Request()
	})
	if f := firstOfRule(t, s, "lid-stale"); !strings.Contains(f.Title, "99 others") || !strings.Contains(f.Seen, "to 105.000 s") {
		t.Error(f.Title, f.Seen)
	}
}

func TestOneDeadServerReachesNoLimit(t *testing.T) {
	s := newStream(flows.Options{})
	server := s.Port(2, 0x21)
	s.Port(3, 0x31).Dial(server, 7471).Establish()
	var attempts []*scenario.Attempt
	for i := range 2100 {
		attempts = append(attempts, s.Port(decode.LID(4+i), decode.GUID(0x100+i)).Dial(server, 7471))
	}
	s.play(4, func(int) {
		s.Wait(4 * time.Second)
		for _, a := range attempts {
			a.REQ()
		}
	})
	if f := firstOfRule(t, s, "peer-silent"); f.Count != len(attempts) || len(s.Findings()) != 1 {
		t.Errorf("%d victims; findings: %s", f.Count, alarms(s.Analyzer, flow.Note))
	}
}

func TestAGrowingFindingIsPublishedInLinearSpace(t *testing.T) {
	const changes = 20_000
	rows, last := 0, 0
	s := newStream(flows.Options{OnFinding: func(f flow.Finding) {
		if f.Table != nil {
			rows, last = rows+len(f.Table.Rows), f.Count
		}
	}})
	sm, port, route := s.Port(1, 0x11), s.Port(4, 0x41), decode.Route{1, 4}
	sm.Discover(port, route)
	s.play(changes, func(i int) {
		s.Wait(10 * time.Millisecond)
		sm.Assign(port, route, decode.LID(5+i))
	})
	s.Close()
	if rows > 6*changes || last != changes {
		t.Errorf("%d rows were published, and the last count is %d", rows, last)
	}
}

func TestARunWithoutEndGoesOnReporting(t *testing.T) {
	const problems = 2500
	told := map[flow.FindingID]bool{}
	s := newStream(flows.Options{OnFinding: func(f flow.Finding) {
		if f.Rule == "cm-rejected" {
			told[f.ID] = !f.Withdrawn
		}
	}})
	client, server := s.RoCE("192.0.2.1"), s.RoCE("192.0.2.2")
	s.play(problems, func(i int) {
		s.Wait(20 * time.Minute)
		c := client.Dial(server, uint16(1+i))
		c.REQ()
		c.REJ(decode.RejectInvalidServiceID)
	})
	if oldest := firstOfRule(t, s, "cm-rejected"); oldest.Frames[0] < 100 || len(told) != problems {
		t.Errorf("%d were told, and the oldest that is kept is %s", len(told), oldest.ID)
	}
	for id, stands := range told {
		if !stands {
			t.Fatalf("%s was withdrawn", id)
		}
	}
}

func TestLongAStormOfRefusalsIsReportedAsItGoes(t *testing.T) {
	if testing.Short() {
		t.Skip("takes seconds")
	}
	const refusals = 1<<16 + 100
	ended := 0
	s := newStream(flows.Options{OnFlow: func(f *flow.Flow) {
		if f.Outcome == flow.Rejected {
			ended++
		}
	}})
	s.Step = time.Microsecond
	client, server := s.RoCE("192.0.2.1"), s.RoCE("192.0.2.2")
	slow := server.Dial(client, 4420)
	slow.REQ()
	s.play(refusals, func(int) {
		c := client.Dial(server, 7471)
		c.REQ()
		c.REJ(decode.RejectInvalidServiceID)
	})
	if ended != 100 {
		t.Errorf("%d refused attempts were ended early", ended)
	}
	s.play(1, func(int) {
		slow.REP()
		slow.RTU()
	})
	if f := firstOfRule(t, s, "cm-reject-loop"); f.Count != refusals || alarms(s.Analyzer, flow.Warning) != "cm-reject-loop" {
		t.Errorf("%d are counted; findings: %s", f.Count, alarms(s.Analyzer, flow.Note))
	}
	if counts := s.Summary().Flows; len(counts) != 2 || !slices.Contains(counts, flow.OutcomeCount{Kind: flow.CM, Outcome: flow.Established, Flows: 1}) {
		t.Errorf("the attempt that waited was lost: %v", counts)
	}
}
