package flows_test

import (
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/dev/scenario"
	"github.com/madcap/madcap/pcaps"
)

// stream feeds a scenario to an Analyzer as it is played, so that a long one takes no memory.
type stream struct {
	*scenario.Capture
	*flows.Analyzer
}

func newStream(options flows.Options) stream { return stream{scenario.New(), flows.New(options)} }

func (s stream) play(times int, step func(i int)) {
	for i := range times {
		step(i)
		for _, f := range s.Frames {
			f.Number = 0
			s.Analyzer.Add(&f)
		}
		s.Frames = s.Frames[:0]
	}
}

func heapInUse() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestPastALimitTheOldestAreShedAndReported(t *testing.T) {
	const limit, opened = 100, 1000
	for of, open := range map[string]func(a, b *scenario.Host, i int){
		"open connections":    func(a, b *scenario.Host, _ int) { a.Dial(b, 7471).REQ() },
		"open connections ":   func(a, b *scenario.Host, _ int) { a.Dial(b, 7471).Establish() },
		"open requests":       func(a, b *scenario.Host, _ int) { a.Ask(b, decode.ClassPerf, decode.MethodGet, 0x12).Request() },
		"open RMPP transfers": func(a, b *scenario.Host, _ int) { a.Transfer(b, make([]byte, 1000)).Data(1) },
		"data queue pairs":    func(a, b *scenario.Host, i int) { a.Queue(b, 2, decode.QPN(2+i)).Request(decode.OpSendOnly) },
	} {
		var ended []pcaps.FrameNumber
		s := newStream(flows.Options{MaxOpenFlows: limit, OnFlow: func(f *flow.Flow) { ended = append(ended, f.ID.Frame) }})
		a, b := s.RoCE("192.0.2.1"), s.RoCE("192.0.2.2")
		s.Step = time.Second
		if of != "open connections " {
			s.Step = time.Microsecond
		}
		s.play(opened, func(i int) { open(a, b, i) })
		if of != "data queue pairs" && (len(ended) != opened-limit || ended[0] != 1) {
			t.Errorf("%s: %d were shed, starting with %v", of, len(ended), ended[:min(1, len(ended))])
		}
		s.Close()
		want := "More than 100 " + strings.TrimSpace(of)
		if !slices.ContainsFunc(s.Findings(), func(f flow.Finding) bool { return f.Rule == "limit-reached" && f.Title == want }) {
			t.Errorf("no finding says %q", want)
		}
	}
}

// TestMemoryStaysFlat plays each story for a while, then as long again, and compares the heap.
func TestMemoryStaysFlat(t *testing.T) {
	if testing.Short() {
		t.Skip("plays a million frames")
	}
	random := rand.New(rand.NewPCG(1, 1))
	for name, story := range map[string]func(s stream, a, b *scenario.Host, i int){
		"churn":    func(_ stream, a, b *scenario.Host, _ int) { a.Dial(b, 7471).Establish().Close(a) },
		"refusals": func(_ stream, a, b *scenario.Host, _ int) { c := a.Dial(b, 7471); c.REQ(); c.REJ(8) },
		"retries": func(_ stream, a, b *scenario.Host, _ int) {
			e := a.AskPath(b, b)
			e.Request()
			e.Request()
			e.Request()
		},
		"transfers": func(_ stream, a, b *scenario.Host, _ int) { a.Transfer(b, make([]byte, 1000)).Data(1) },
		"stale sends": func(_ stream, a, b *scenario.Host, i int) {
			b.LID = 4 + 5*decode.LID(min(i, 1))
			b.ARPReply(a)
			a.SendIP(b.At(4))
		},
		"time jumps": func(s stream, a, b *scenario.Host, _ int) {
			s.Now = scenario.Start.AddDate(random.IntN(60)-30, 0, 0)
			a.Dial(b, 7471).Establish().Close(a)
			s.Wait(time.Second)
			a.Ask(b, decode.ClassPerf, decode.MethodGet, 0x12).Do()
		},
	} {
		const rounds = 20000
		s := newStream(flows.Options{})
		a, b := s.Port(2, 0x21), s.Port(4, 0x41)
		round := 0
		step := func(int) { story(s, a, b, round); s.Wait(100 * time.Millisecond); round++ }
		s.play(rounds, step)
		// A map whose keys come and go may double once more, but only a leak grows in each try.
		grown := math.MaxInt
		for try := 0; try < 3 && grown > rounds*16; try++ {
			before := heapInUse()
			s.play(rounds, step)
			grown = int(heapInUse() - before)
		}
		if grown > rounds*16 {
			t.Errorf("%s: the heap grew by %d bytes a round", name, grown/rounds)
		}
		s.Close()
	}
}

func TestOneLIDChangingWithoutEnd(t *testing.T) {
	if testing.Short() {
		t.Skip("plays half a million frames")
	}
	const changes = 300000
	s := newStream(flows.Options{})
	sm, port, route := s.Port(1, 0x11), s.Port(4, 0x41), decode.Route{1, 4}
	sm.Discover(port, route)
	s.play(changes, func(i int) { sm.Assign(port, route, decode.LID(5+i%1000)) })
	s.Close()
	p := s.Fabric().Ports[0]
	findings := s.Findings()
	if len(p.History)+p.Forgotten != changes+1 || p.Forgotten == 0 || alarms(s.Analyzer, flow.Note) != "lid-changed limit-reached" {
		t.Fatalf("%d entries kept, %d forgotten, findings %s", len(p.History), p.Forgotten, alarms(s.Analyzer, flow.Note))
	}
	if f := findings[1]; f.Count != changes || len(f.Table.Rows)+f.Table.Omitted != changes {
		t.Errorf("count %d, %d rows and %d omitted", f.Count, len(f.Table.Rows), f.Table.Omitted)
	}
}

func TestFindingsOfOneRuleAreBounded(t *testing.T) {
	s := newStream(flows.Options{})
	a, b := s.RoCE("192.0.2.1"), s.RoCE("192.0.2.2")
	s.play(3000, func(i int) { c := a.Dial(b, uint16(1+i)); c.REQ(); c.REJ(8) })
	s.Close()
	if got := len(s.Findings()); got != 2001 || alarms(s.Analyzer, flow.Note) != "cm-rejected limit-reached" {
		t.Errorf("%d findings: %s", got, alarms(s.Analyzer, flow.Note))
	}
}

func TestLongClosingARunIsALossOnlyIfItWouldHaveGoneOn(t *testing.T) {
	if testing.Short() {
		t.Skip("plays 70,000 refusals")
	}
	refuse := func(client, server *scenario.Host) {
		c := client.Dial(server, 7471)
		c.REQ()
		c.REJ(decode.RejectInvalidServiceID)
	}
	for name, c := range map[string]struct {
		then func(client, server *scenario.Host)
		lost bool
	}{
		"each pair is refused once":       {func(_, _ *scenario.Host) {}, false},
		"the first pair is refused again": {refuse, true},
		"the first pair connects":         {func(client, server *scenario.Host) { client.Dial(server, 7471).Establish() }, true},
	} {
		const side = 265 // over 65,536 pairs
		s := newStream(flows.Options{})
		s.Step = 10 * time.Microsecond
		var hosts []*scenario.Host
		for i := range 2 * side {
			hosts = append(hosts, s.Port(decode.LID(2+i), decode.GUID(0x100+i)))
		}
		s.play(side*side, func(i int) { refuse(hosts[i%side], hosts[side+i/side]) })
		s.Wait(3 * time.Minute) // until all have been judged
		s.play(1, func(int) { c.then(hosts[0], hosts[side]) })
		s.Close()
		warned := slices.ContainsFunc(s.Findings(), func(f flow.Finding) bool { return f.Rule == "limit-reached" && f.Severity == flow.Warning })
		if warned != c.lost {
			t.Errorf("%s: warned is %v", name, warned)
		}
	}
}
