package flows_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows"
	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/rules"
	"github.com/madcap/madcap/internal/dev/scenario"
	"github.com/madcap/madcap/pcaps"
)

// tapStory is a capture as the kernel tap of the host at LID 2 takes it.
type tapStory struct {
	*scenario.Capture
	own, peer *scenario.Host
}

var tappedPort = pcaps.Origin{Synthetic: true, Details: &pcaps.Details{Interface: "mlx5_0:1"}}

func (s tapStory) event(e pcaps.Event) {
	f := e.Frame(s.Now, tappedPort)
	s.Frame(s.Add(f.LinkType, f.Data)).Origin = f.Origin
}

// ended adds an event about the MAD in a frame.
func (s tapStory) ended(n pcaps.FrameNumber, kind pcaps.EventKind, status pcaps.SendStatus) {
	var p decode.Packet
	p.Decode(s.Frame(n))
	s.event(pcaps.Event{Kind: kind, Status: status, Timeout: 3 * time.Second, Class: uint8(p.MAD.Class), TID: uint64(p.MAD.TID)})
}

func (s tapStory) ask() *scenario.Exchange {
	return s.own.Ask(s.peer, decode.ClassPerf, decode.MethodGet, 0x12)
}

func tapped(play func(tapStory)) []pcaps.Frame {
	c := scenario.New()
	play(tapStory{c, c.Port(2, 0x21), c.Port(4, 0x41)})
	var p decode.Packet
	for i := range c.Frames {
		f := &c.Frames[i]
		if p.Decode(f); p.Content != decode.ContentMAD {
			continue
		}
		f.Origin = tappedPort
		f.Origin.Direction = pcaps.Inbound
		if p.LRH.SLID == 2 {
			f.Origin.Direction, f.Origin.Details = pcaps.Outbound, &pcaps.Details{Interface: "mlx5_0:1", Process: "job", PID: 7}
		}
	}
	return c.Frames
}

func TestWhatOnlyTheTapTells(t *testing.T) {
	for _, c := range []struct {
		name, want, says string
		play             func(tapStory)
	}{
		{"retries while the port is down", "local-port-lost", "that it was down (#2)", func(s tapStory) {
			c := s.own.Dial(s.peer, 7471)
			c.REQ()
			s.event(pcaps.Event{Kind: pcaps.PortDown})
			for range 4 {
				s.Wait(4 * time.Second)
				s.ended(c.REQ(), pcaps.SendStranded, 0)
			}
		}},
		{"a device that goes", "local-port-lost", "was removed", func(s tapStory) {
			request := s.ask().Request()
			s.event(pcaps.Event{Kind: pcaps.DeviceRemoved})
			s.ended(request, pcaps.SendStranded, 0)
		}},
		{"a flush", "local-port-lost", "a flush", func(s tapStory) { s.ended(s.ask().Request(), pcaps.SendFailed, pcaps.SendFlushed) }},
		{"a port that bounces while nothing waits", "", "", func(s tapStory) {
			s.ask().Do()
			s.event(pcaps.Event{Kind: pcaps.PortDown})
			s.event(pcaps.Event{Kind: pcaps.PortActive})
			s.ask().Do()
		}},
		{"one try that times out", "mad-unanswered", "job (pid 7) gave up after 3.000 s (#2)", func(s tapStory) {
			request := s.ask().Request()
			s.Wait(3300 * time.Millisecond)
			s.ended(request, pcaps.SendFailed, pcaps.SendTimedOut)
		}},
		{"one try that still waits", "", "", func(s tapStory) { s.ask().Request() }},
		{"an answer to what firmware sent", "", "", func(s tapStory) {
			s.ask().Do()
			e := s.ask()
			s.Unseen(func() { e.Request() })
			e.Answer()
		}},
	} {
		a := analyze(tapped(c.play), flows.Options{OnFinding: func(f flow.Finding) {
			if f.Rule != c.want {
				t.Errorf("%s: on the way it told of %s", c.name, f.Rule)
			}
		}})
		if got := alarms(a, flow.Note); got != c.want || got != "" && !strings.Contains(a.Findings()[0].Seen, c.says) {
			t.Errorf("%s: want %q saying %q, got %+v", c.name, c.want, c.says, a.Findings())
		}
	}
}

func TestSilenceOnTheTapSaysWhatTheTapCannotSee(t *testing.T) {
	frames := tapped(func(s tapStory) {
		e := s.ask()
		for range 3 {
			e.Request()
			s.Wait(time.Second)
		}
	})
	silence := &check.Rule{
		Name: "silence", Severity: flow.Error, Summary: "-", Explanation: "-", Advice: "-", Kinds: []flow.Kind{flow.MAD},
		Flow:     func(*check.Case) *check.Hit { return &check.Hit{Symptom: check.Silence} },
		Describe: func(*check.Group) check.Text { return check.Text{} },
	}
	for _, want := range []bool{true, false} {
		f := analyze(frames, flows.Options{Rules: []*check.Rule{silence, rules.Lookup("local-port-lost")}}).Findings()[0]
		if slices.ContainsFunc(f.RuledOut, func(r flow.RuledOut) bool { return strings.Contains(r.Why, "kernel tap") }) != want {
			t.Errorf("with the tap %v: %+v", want, f)
		}
		for i := range frames {
			frames[i].Origin = pcaps.Origin{}
		}
	}
}

func TestAFlowHasTheProcessThatBeganIt(t *testing.T) {
	var got []flow.Local
	analyze(tapped(func(s tapStory) {
		s.ask().Do()
		s.peer.Ask(s.own, decode.ClassPerf, decode.MethodGet, 0x12).Do()
	}), flows.Options{OnFlow: func(f *flow.Flow) { got = append(got, *f.Local) }})
	if want := []flow.Local{{Interface: "mlx5_0:1", Process: "job", PID: 7}, {Interface: "mlx5_0:1"}}; !slices.Equal(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

// The two subnets use the same LIDs, TIDs and routes at the same time.
func TestEachSubnetIsAnalyzedAsIfAlone(t *testing.T) {
	stale, healthy := sample(t, "ib-stale-lid.pcap.gz"), sample(t, "ib-healthy.pcap.gz")
	alone, other := analyze(stale, flows.Options{}), analyze(healthy, flows.Options{})
	shift := stale[0].Time.Sub(healthy[0].Time)
	for i := range healthy {
		healthy[i].Time, healthy[i].Number = healthy[i].Time.Add(shift), 0
	}
	for i := range stale {
		stale[i].Number, stale[i].Origin = 0, pcaps.Origin{Subnet: 1, Details: &pcaps.Details{Interface: "mlx5_1:1"}}
	}
	both := slices.Concat(healthy, stale)
	slices.SortStableFunc(both, func(a, b pcaps.Frame) int { return a.Time.Compare(b.Time) })
	a := analyze(both, flows.Options{})
	if got, want := alarms(a, flow.Warning), alarms(alone, flow.Warning); got != want || !strings.HasSuffix(a.Findings()[0].Title, "(seen at mlx5_1:1)") {
		t.Errorf("got %q, want %q: %+v", got, want, a.Findings())
	}
	if s := a.Summary(); s.Frames != uint64(len(both)) || s.MADs != alone.Summary().MADs+other.Summary().MADs {
		t.Errorf("got %+v", s)
	}
}
