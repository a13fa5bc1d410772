package merge_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/merge"
	"github.com/madcap/madcap/internal/dev/scenario"
	"github.com/madcap/madcap/internal/dev/testenv"
	"github.com/madcap/madcap/pcaps"
)

const transit = 20 * time.Microsecond

// site is a host that captures its own link, by its own clock.
type site struct {
	*scenario.Host
	lid    decode.LID
	offset time.Duration
	drift  float64
	absent []pcaps.FrameNumber
}

type cluster struct {
	*scenario.Capture
	sites []*site
	// step is what the second site's clock jumps after 20 s.
	step time.Duration
}

func newCluster(hosts int) *cluster {
	c := &cluster{Capture: scenario.New()}
	for i := range hosts {
		lid := decode.LID(i + 1)
		c.sites = append(c.sites, &site{Host: c.Port(lid, decode.GUID(lid)<<4), lid: lid, offset: time.Duration(i*i) * 7 * time.Minute})
	}
	return c
}

func (c *cluster) get(from, to int) *scenario.Exchange {
	return c.sites[from].Ask(c.sites[to].Host, decode.ClassPerf, decode.MethodGet, 0x12)
}

func (c *cluster) captures() (list []merge.Capture) {
	for i, s := range c.sites {
		own := new(scenario.Capture)
		for _, f := range c.Frames {
			var p decode.Packet
			p.Decode(&f)
			if p.LRH.SLID != s.lid && p.LRH.DLID != s.lid || slices.Contains(s.absent, f.Number) {
				continue
			}
			if i == 1 && f.Time.Sub(scenario.Start) >= 20*time.Second {
				f.Time = f.Time.Add(c.step)
			}
			if p.LRH.DLID == s.lid {
				f.Time = f.Time.Add(transit)
			}
			f.Time = f.Time.Add(s.offset + time.Duration(s.drift*float64(f.Time.Sub(scenario.Start))))
			own.Frames = append(own.Frames, f)
		}
		list = append(list, merge.Capture{Name: fmt.Sprint("host", i), Open: func() (merge.Reading, error) { return own.Reader(), nil }})
	}
	return list
}

func analyze(t *testing.T, captures []merge.Capture) (*merge.Plan, *flows.Analyzer) {
	t.Helper()
	plan, err := merge.Align(captures)
	if err != nil {
		t.Fatal(err)
	}
	merged := plan.Open()
	defer merged.Close()
	a := flows.New(flows.Options{})
	if err := a.ReadSource(merged); err != nil {
		t.Fatal(err)
	}
	a.Close()
	return plan, a
}

func findings(a *flows.Analyzer, least flow.Severity) string {
	var names []string
	for _, f := range a.Findings() {
		if f.Severity >= least {
			names = append(names, fmt.Sprint(f.Rule, " ", f.Count))
		}
	}
	slices.Sort(names)
	return strings.Join(names, ", ")
}

func files(t *testing.T, names ...string) (list []merge.Capture) {
	for _, name := range names {
		path := testenv.Sample(t, name)
		list = append(list, merge.Capture{Name: name, Open: func() (merge.Reading, error) { return pcaps.Open(path) }})
	}
	return list
}

func TestOffsetAndDriftAreFoundThroughAThirdCapture(t *testing.T) {
	c := newCluster(5)
	c.sites[1].drift, c.sites[2].drift = 80e-6, -300e-6
	for range 60 {
		c.get(0, 1).Do()
		c.get(2, 1).Do()
		c.get(3, 4).Do()
		c.Wait(time.Minute)
	}
	plan, a := analyze(t, c.captures())
	for i, s := range c.sites[:3] {
		got := plan.Clocks[i]
		if !plan.Aligned(i) || (got.Offset-s.offset).Abs() > got.Uncertainty+time.Microsecond || got.Uncertainty > 5*transit || math.Abs(got.Drift-s.drift) > 1e-7 {
			t.Errorf("host %d: got %+v, want an offset of %v and a drift of %v", i, got, s.offset, s.drift)
		}
	}
	if plan.Clocks[2].Via != 1 || plan.Aligned(3) || plan.Aligned(4) || plan.Clocks[4].Root != 3 {
		t.Errorf("got %+v", plan.Clocks)
	}
	if s := a.Summary(); s.MADs != 360 || s.SeenElsewhere != 360 || s.Points != 5 || findings(a, flow.Note) != "" {
		t.Errorf("got %+v and %q", s, findings(a, flow.Note))
	}
}

func TestTheReferenceIsInTheLargestGroup(t *testing.T) {
	c := newCluster(3)
	c.get(1, 2).Do()
	if plan, _ := analyze(t, c.captures()); plan.Reference != 1 || plan.Aligned(0) || !plan.Aligned(2) {
		t.Errorf("got %+v", plan)
	}
}

func TestLossesInAMergedCapture(t *testing.T) {
	lose := func(c *cluster, at int, n pcaps.FrameNumber) { c.sites[at].absent = append(c.sites[at].absent, n) }
	for _, test := range []struct {
		name, want string
		play       func(c *cluster)
	}{
		{"a request is lost", "lost-in-transit 1, mad-retry 1", func(c *cluster) {
			e := c.get(1, 2)
			lose(c, 2, e.Request())
			c.Wait(time.Second)
			e.Do()
		}},
		{"an answer is lost", "lost-in-transit 1, mad-retry 1", func(c *cluster) {
			e := c.get(1, 2)
			lose(c, 1, e.Do())
			c.Wait(200 * time.Millisecond)
			e.Do()
		}},
		{"a request is lost and never repeated", "lost-in-transit 1", func(c *cluster) { lose(c, 2, c.get(1, 2).Request()) }},
		{"a request arrives and is ignored", "mad-retry 1", func(c *cluster) {
			e := c.get(1, 2)
			e.Request()
			c.Wait(200 * time.Millisecond)
			e.Do()
		}},
		{"the receiver's capture misses a request that it answers", "", func(c *cluster) {
			e := c.get(1, 2)
			lose(c, 2, e.Request())
			e.Answer()
		}},
		{"the sender's capture misses a request", "", func(c *cluster) {
			e := c.get(1, 2)
			lose(c, 1, e.Request())
			e.Answer()
		}},
		{"a leaky capture misses a request that is ignored", "mad-retry 1", func(c *cluster) {
			e := c.get(1, 2)
			lose(c, 2, e.Request())
			e.Answer()
			e = c.get(1, 2)
			lose(c, 2, e.Request())
			c.Wait(time.Second)
			e.Do()
		}},
	} {
		c := newCluster(3)
		greet := func() {
			for range 5 {
				c.get(1, 0).Do()
				c.get(2, 0).Do()
			}
		}
		greet()
		test.play(c)
		greet()
		if _, a := analyze(t, c.captures()); findings(a, flow.Warning) != test.want {
			t.Errorf("%s: got %q, want %q", test.name, findings(a, flow.Warning), test.want)
		}
	}
}

func TestCapturesThatStartLateStopEarlyOrLeakLoseNothing(t *testing.T) {
	c := newCluster(4)
	for i := range 60 {
		c.get(i%4, (i+1+i/4%3)%4).Do()
		c.Wait(50 * time.Millisecond)
	}
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 0))
		for _, s := range c.sites {
			from, to, share := random.IntN(40), 80+random.IntN(41), []float64{0, 0.02, 0.3}[random.IntN(3)]
			s.absent = nil
			for i, f := range c.Frames {
				if i < from || i >= to || random.Float64() < share {
					s.absent = append(s.absent, f.Number)
				}
			}
		}
		if _, a := analyze(t, c.captures()); findings(a, flow.Warning) != "" {
			t.Errorf("seed %d: %s", seed, findings(a, flow.Warning))
		}
	}
}

func TestAClockThatIsSetForwardIsReportedAndLosesNothing(t *testing.T) {
	c := newCluster(2)
	for range 30 {
		c.get(0, 1).Do()
		c.Wait(time.Second)
	}
	c.step = 3 * time.Second
	plan, a := analyze(t, c.captures())
	if got := findings(a, flow.Warning); plan.Clocks[1].Strays != 20 || strings.Contains(got, "lost-in-transit") {
		t.Errorf("got %+v and %q", plan.Clocks[1], got)
	}
}

func TestEightHostsInAnyOrder(t *testing.T) {
	var names []string
	for i := range 8 {
		names = append(names, fmt.Sprintf("places/eight-clocks.host0%d.pcap.gz", i+1))
	}
	plan, _ := analyze(t, files(t, names...))
	for i, seconds := range []float64{0, 0.004, -2.5, 0.25, 37, -0.8, 3600, 1.5} {
		if got := plan.Clocks[i].Offset.Seconds(); math.Abs(got-seconds) > 1e-5 {
			t.Errorf("%s is %v s ahead, want %v", names[i], got, seconds)
		}
	}
	for range 2 {
		_, a := analyze(t, files(t, names...))
		if got := findings(a, flow.Note); got != "lid-changed 1, lid-stale 6" || a.Summary().MADs != 974 {
			t.Fatalf("got %q in %d MADs", got, a.Summary().MADs)
		}
		if senders := fmt.Sprint(a.Findings()[0].Table); !strings.Contains(senders, "host03, LID 8 ->") || !strings.Contains(senders, "host08, LID 13 ->") {
			t.Errorf("got %s", senders)
		}
		slices.Reverse(names)
	}
}

func TestRecordedLosses(t *testing.T) {
	for name, want := range map[string]int{
		"cm-lost-rep.pcap": 1, "cm-lost-rtu.pcap": 1, "rmpp-lost-segment.pcap": 1,
		"places/data-lossy.pcap.gz": 9, "places/data-mtu-read.pcap.gz": 21, "places/data-icrc-damage.pcap.gz": 0,
	} {
		_, a := analyze(t, files(t, name, strings.Replace(name, ".pcap", ".at-b.pcap", 1)))
		got := 0
		for _, f := range a.Findings() {
			if f.Rule == "lost-in-transit" {
				got += f.Count
			}
		}
		if got != want {
			t.Errorf("%s: %d lost, want %d", name, got, want)
		}
	}
}

func TestSharingTellsAnotherPlaceFromTheNextPiece(t *testing.T) {
	s := scenario.New()
	e := s.Port(1, 0x11).Ask(s.Port(2, 0x21), decode.ClassPerf, decode.MethodGet, 0x12)
	first := e.Request()
	s.Wait(time.Second)
	retry := e.Request()
	piece := func(without pcaps.FrameNumber) merge.Capture {
		return merge.Capture{Open: func() (merge.Reading, error) { return s.Without(without).Reader(), nil }}
	}
	for want, captures := range map[bool][]merge.Capture{
		false: {piece(retry), piece(first)},
		true:  files(t, "cm-lost-rep.pcap", "cm-lost-rep.at-b.pcap"),
	} {
		if _, _, got, err := merge.Sharing(captures); got != want || err != nil {
			t.Errorf("got %v, %v; want %v", got, err, want)
		}
	}
}

// Each host has a port on two rails that use the same LIDs, and its tap numbers them in its own order.
func TestThePortsOfSeveralHostsFindTheirSubnets(t *testing.T) {
	s := scenario.New()
	hosts := [2]*scenario.Capture{new(scenario.Capture), new(scenario.Capture)}
	const rounds = 5
	for range rounds {
		for rail := range 2 {
			a, b := s.Port(1, decode.GUID(0x100*rail+0x11)), s.Port(2, decode.GUID(0x100*rail+0x21))
			s.Frames = nil
			a.Dial(b, 7471).Establish()
			for host, subnet := range []int{rail, 2 - rail} {
				for _, f := range s.Frames {
					f.Time = f.Time.Add(time.Duration(host) * time.Hour)
					f.Origin = pcaps.Origin{Subnet: uint8(subnet), Synthetic: true, Details: &pcaps.Details{Interface: fmt.Sprintf("mlx5_%d:1", subnet)}}
					hosts[host].Frames = append(hosts[host].Frames, f)
				}
			}
		}
	}
	var captures []merge.Capture
	for _, own := range hosts {
		captures = append(captures, merge.Capture{Open: func() (merge.Reading, error) { return own.Reader(), nil }})
	}
	plan, a := analyze(t, captures)
	want := []flow.OutcomeCount{{Kind: flow.CM, Outcome: flow.Established, Flows: 2 * rounds}}
	if got := a.Summary().Flows; !plan.Aligned(1) || !slices.Equal(got, want) || findings(a, flow.Note) != "" {
		t.Errorf("flows %v, findings %s", got, findings(a, flow.Note))
	}
}
