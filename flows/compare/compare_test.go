package compare_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/compare"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/dev/scenario"
	"github.com/madcap/madcap/pcaps"
)

const (
	transit = 20 * time.Microsecond
	offset  = -3 * time.Hour
)

// run is traffic between a, where capture A is taken, and b, where B is.
type run struct {
	*scenario.Capture
	a, b *scenario.Host
	// absent holds the frames that each capture lacks.
	absent [2][]pcaps.FrameNumber
	// drift is how much B's clock gains in a second.
	drift time.Duration
}

func overRoCE() *run {
	s := scenario.New()
	return &run{Capture: s, a: s.RoCE("192.0.2.1"), b: s.RoCE("192.0.2.2")}
}

func overInfiniBand() *run {
	s := scenario.New()
	return &run{Capture: s, a: s.Port(1, 0x11), b: s.Port(2, 0x21)}
}

func (r *run) sender(n pcaps.FrameNumber) compare.Side {
	var p decode.Packet
	p.Decode(r.Frame(n))
	if p.SGID == r.b.GID() || p.LRH.SLID == 2 || p.MAD.Returning {
		return compare.B
	}
	return compare.A
}

func (r *run) miss(side compare.Side, frames ...pcaps.FrameNumber) {
	r.absent[side] = append(r.absent[side], frames...)
}

// drop keeps a frame from the receiver's capture.
func (r *run) drop(n pcaps.FrameNumber) { r.miss(r.sender(n).Other(), n) }

// ping shows that both captures are running.
func (r *run) ping() { r.get().Do() }

func (r *run) get() *scenario.Exchange { return r.a.Ask(r.b, decode.ClassPerf, decode.MethodGet, 0x12) }

func (r *run) at(side compare.Side) *scenario.Capture {
	s := r.Without()
	for i := range s.Frames {
		f := &s.Frames[i]
		if r.sender(f.Number) != side {
			f.Time = f.Time.Add(transit)
		}
		if side == compare.B {
			f.Time = f.Time.Add(offset + time.Duration(f.Time.Sub(scenario.Start).Seconds()*float64(r.drift)))
		}
	}
	return s.Without(r.absent[side]...)
}

func (r *run) compare(t *testing.T) *compare.Result {
	t.Helper()
	return both(t, r.at(compare.A), r.at(compare.B))
}

// unshared lists the packets that only one capture holds.
func unshared(result *compare.Result) string {
	var list []string
	for _, p := range result.Packets {
		if p.Fate != compare.Shared {
			list = append(list, fmt.Sprintf("%v %s", p.Fate, strings.TrimSuffix(strings.TrimPrefix(p.Label(), "PerfMgt "), "(PortCounters)")))
		}
	}
	return strings.Join(list, "; ")
}

func TestFates(t *testing.T) {
	const second = time.Second
	for _, test := range []struct {
		name, fates, title string
		play               func(r *run)
	}{
		{"a request is lost", "lost Get", "192.0.2.1 -> 192.0.2.2: one lost PerfMgt Get(PortCounters) cost 1.000 s.", func(r *run) {
			r.ping()
			e := r.get()
			r.drop(e.Request())
			r.Wait(second)
			e.Do()
		}},
		{"losses both ways", "lost Get; lost GetResp", "192.0.2.1 <-> 192.0.2.2: 2 lost MADs cost 2.000 s.", func(r *run) {
			r.ping()
			e := r.get()
			r.drop(e.Request())
			r.Wait(second)
			r.drop(e.Do())
			r.Wait(second)
			e.Do()
		}},
		{"the answer shows that the request arrived", "missed Get", "B missed 1 MAD that passed it.", func(r *run) {
			r.ping()
			e := r.get()
			r.miss(compare.B, e.Request())
			e.Answer()
			r.ping()
		}},
		{"a second answer shows that the retry arrived", "lost GetResp; missed Get", "192.0.2.2 -> 192.0.2.1: one lost PerfMgt GetResp(PortCounters) cost 1.000 s.", func(r *run) {
			r.ping()
			e := r.get()
			r.drop(e.Do())
			r.Wait(second)
			r.miss(compare.B, e.Request())
			e.Answer()
			r.ping()
		}},
		{"seen only at the receiver", "missed RTU", "A missed 1 MAD that passed it.", func(r *run) {
			r.a.Dial(r.b, 7471).Establish()
			r.miss(compare.A, 3)
			r.ping()
		}},
		{"an ACK covers a segment, and a segment an ACK", "missed ACK 1, window to 65; missed DATA 3", "A missed 1 MAD that passed it.", func(r *run) {
			r.ping()
			r.a.Transfer(r.b, make([]byte, 1000)).Complete()
			r.miss(compare.A, 4)
			r.miss(compare.B, 6)
		}},
		{"an answer is not asked for again", "undecided GetResp; undecided RTU", "A lacks 1 MAD that may have been lost or only missed.", func(r *run) {
			r.ping()
			r.miss(compare.A, r.get().Do())
			c := r.a.Dial(r.b, 7471).Establish()
			r.miss(compare.B, 7)
			r.Wait(10 * second)
			c.Close(r.a)
		}},
		{"a request draws no answer and no retry", "lost Get", "192.0.2.1 -> 192.0.2.2: one lost PerfMgt Get(PortCounters) never arrived.", func(r *run) {
			r.ping()
			r.drop(r.get().Request())
			r.ping()
		}},
		{"one of a run of ACKs", "undecided ACK 1, window to 1", "A lacks 1 MAD that may have been lost or only missed.", func(r *run) {
			transfer := r.a.Transfer(r.b, nil)
			for range 3 {
				transfer.Complete()
			}
			r.miss(compare.A, 4)
		}},
		{"a capture that misses frames proves no loss", "missed REQ; undecided RTU", "B missed 1 MAD that passed it.", func(r *run) {
			r.ping()
			r.a.Dial(r.b, 7471).Establish().Close(r.a)
			r.miss(compare.B, 3, 5)
			r.ping()
		}},
		{"nor does one that reports drops", "undecided RTU", "B lacks 1 MAD that may have been lost or only missed.", func(r *run) {
			r.a.Dial(r.b, 7471).Establish().Close(r.a)
			r.miss(compare.B, 3)
			r.Frame(2).Dropped = 1
			r.ping()
		}},
		{"third hosts", "elsewhere REQ; elsewhere REQ", "", func(r *run) {
			r.ping()
			c := r.a.Dial(r.RoCE("192.0.2.3"), 7471)
			r.miss(compare.B, c.REQ(), c.REQ())
			r.ping()
		}},
		{"B starts late and stops early", "outside Get; outside GetResp; outside Get; outside GetResp", "", func(r *run) {
			r.ping()
			r.ping()
			r.ping()
			r.miss(compare.B, 1, 2, 5, 6)
		}},
		{"the first REQ is lost", "lost REQ", "Connecting took 4.000 s; one lost REQ cost 4.000 s.", func(r *run) {
			c := r.a.Dial(r.b, 7471)
			r.drop(c.REQ())
			r.Wait(4 * second)
			c.Establish()
		}},
		{"B starts after a REQ that arrived", "outside REQ", "B cannot tell what became of 1 MAD that had to be sent again.", func(r *run) {
			c := r.a.Dial(r.b, 7471)
			r.miss(compare.B, c.REQ())
			r.Wait(4 * second)
			c.REQ()
			c.MRA(r.b)
			c.REP()
		}},
		{"the way back is dead", "lost REP; lost REP; outside REP", "192.0.2.2 -> 192.0.2.1: 2 lost sends of REP; 1 message never arrived.", func(r *run) {
			c := r.a.Dial(r.b, 7471)
			for range 3 {
				c.REQ()
				r.Wait(second)
				r.drop(c.REP())
				r.Wait(second)
			}
		}},
		{"A sees one direction", "undecided GetResp; undecided GetResp; undecided GetResp; undecided GetResp; undecided GetResp; outside GetResp",
			"A lacks 5 MADs that may have been lost or only missed.", func(r *run) {
				slow := r.get()
				for _, e := range []*scenario.Exchange{r.get(), slow, slow, r.get(), r.get(), r.get()} {
					r.miss(compare.A, e.Do())
					r.Wait(second)
				}
			}},
		{"the PSN never changes", "lost Get; lost Get", "192.0.2.1 -> 192.0.2.2: 2 lost sends of PerfMgt Get(PortCounters) cost 400 ms.", func(r *run) {
			r.ping()
			e := r.get()
			for i := range 3 {
				r.a.PSN = 0
				if n := e.Request(); i < 2 {
					r.drop(n)
					r.Wait(200 * time.Millisecond)
				}
			}
			e.Answer()
		}},
	} {
		t.Run(test.name, func(t *testing.T) {
			r := overRoCE()
			test.play(r)
			result, title := r.compare(t), ""
			if len(result.Findings) > 0 {
				title = result.Findings[0].Title
			}
			if fates := unshared(result); fates != test.fates || title != test.title {
				t.Errorf("got  %s\n     %s\nwant %s\n     %s", fates, title, test.fates, test.title)
			}
		})
	}
}

func TestClockAndPlaces(t *testing.T) {
	r := overRoCE()
	r.ping()
	result := r.compare(t)
	if want := (compare.Clock{Offset: offset, Bounded: true, Uncertainty: transit}); result.Clock != want {
		t.Errorf("got %+v, want %+v", result.Clock, want)
	}
	there := result.Directions[0]
	if len(result.Directions) != 2 || there.From.IP != r.a.IP || !there.Placed || there.Sender != compare.A || there.Reverse.Sender != compare.B || there.Sent != 1 {
		t.Errorf("got %+v", there)
	}
}

func TestDirectedRoutesChangeOnTheWay(t *testing.T) {
	captures := [2]*scenario.Capture{}
	for side, hop := range []uint8{1, 3} {
		r := overInfiniBand()
		r.a.PSN = decode.PSN(hop)
		for i := range 2 {
			e := r.a.SMP(r.b, decode.Route{1, 5, 7}, decode.MethodGet, decode.AttrNodeInfo)
			if e.HopPointer = hop; i == 1 {
				r.drop(e.Request())
				r.Wait(200 * time.Millisecond)
			}
			e.Do(r.b.NodeInfo())
		}
		if compare.Side(side) == compare.B {
			// Another sender uses the same route, from another port of the first switch.
			other := r.a.SMP(r.b, decode.Route{1, 5, 7}, decode.MethodGet, decode.AttrNodeInfo)
			other.HopPointer, other.ReturnRoute = hop, decode.Route{2, 1, 1}
			other.Do()
		}
		captures[side] = r.at(compare.Side(side))
	}
	result := both(t, captures[0], captures[1])
	if !slices.Equal(result.Lost, in(compare.A, 3)) || result.Packets[2].Direction.To.Route != "0,1,5,7" {
		t.Errorf("lost %v on the way to %v", result.Lost, result.Packets[2].Direction.To)
	}
	if got, want := unshared(result), "lost SMP Get(NodeInfo); elsewhere SMP Get(NodeInfo); elsewhere SMP GetResp(NodeInfo)"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

// TestRandomRuns loses packets on the way, or misses them in the captures, while the clocks drift.
func TestRandomRuns(t *testing.T) {
	for seed := range uint64(60) {
		random, r := rand.New(rand.NewPCG(seed, 1)), overInfiniBand()
		r.drift = time.Duration(random.IntN(200)-100) * time.Microsecond
		lossy, lost := seed%2 == 0, 0
		arrives := func(n pcaps.FrameNumber) bool {
			if random.IntN(8) > 0 {
				return true
			} else if !lossy {
				r.miss(compare.Side(random.IntN(2)), n)
				return true
			}
			r.drop(n)
			r.Wait(2 * time.Second)
			lost++
			return false
		}
		r.ping()
		for range 60 {
			e, c, transfer := r.get(), r.a.Dial(r.b, 7471), r.b.Transfer(r.a, nil)
			for _, exchange := range [][2]func() pcaps.FrameNumber{
				{e.Request, func() pcaps.FrameNumber { return e.Answer() }},
				{c.REQ, c.REP},
				{func() pcaps.FrameNumber { return c.DREQ(r.b) }, func() pcaps.FrameNumber { return c.DREP(r.a) }},
				{func() pcaps.FrameNumber { return transfer.Data(1) }, func() pcaps.FrameNumber { return transfer.Ack(1, 1) }},
			} {
				for done := false; !done; {
					done = arrives(exchange[0]()) && arrives(exchange[1]())
				}
				r.Wait(100 * time.Millisecond)
			}
		}
		r.ping()
		result := r.compare(t)
		warnings := slices.DeleteFunc(result.Findings, func(f flow.Finding) bool { return f.Severity == flow.Note })
		if len(result.Lost) != lost || len(warnings) != min(1, lost) {
			t.Errorf("seed %d: %d lost in %d warnings, want %d", seed, len(result.Lost), len(warnings), lost)
		}
	}
}

func FuzzCaptures(f *testing.F) {
	for _, r := range []*run{overRoCE(), overInfiniBand()} {
		c := r.a.Dial(r.b, 7471)
		r.drop(c.REQ())
		c.Establish().Close(r.b)
		r.drop(r.a.Transfer(r.b, make([]byte, 500)).Complete() - 1)
		f.Add(r.at(compare.A).Pcapng(), r.at(compare.B).Pcapng())
	}
	f.Fuzz(func(t *testing.T, fileA, fileB []byte) {
		a, errA := pcaps.NewReader(bytes.NewReader(fileA))
		b, errB := pcaps.NewReader(bytes.NewReader(fileB))
		if errA != nil || errB != nil {
			return
		}
		result, err := compare.Captures(a, b)
		if err == nil && len(result.Packets) != result.Captures[compare.A].MADs+result.Captures[compare.B].MADs-result.Shared {
			t.Errorf("%d packets from %+v", len(result.Packets), result.Captures)
		}
	})
}
