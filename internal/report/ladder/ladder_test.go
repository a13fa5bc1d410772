package ladder

import (
	"bytes"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows"
	"github.com/madcap/madcap/flows/compare"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/dev/scenario"
	"github.com/madcap/madcap/pcaps"
)

// build makes the ladder of a capture that holds one flow, and checks that it accounts for every frame.
func build(t *testing.T, s *scenario.Capture, b *Builder, marked pcaps.FrameNumber) []Rung {
	t.Helper()
	analyzer := flows.New(flows.Options{OnFrame: func(step *flow.Step) {
		m, direction := step.Flows[0], Leftward
		if m.Forward {
			direction = Rightward
		}
		if step.Frame == marked {
			b.Add(step, direction, m.Repeat, "some-rule")
		} else {
			b.Add(step, direction, m.Repeat)
		}
	}})
	if err := analyzer.Read(s.Reader()); err != nil {
		t.Fatal(err)
	}
	analyzer.Close()
	rungs, frames := b.Rungs(), 0
	for _, r := range rungs {
		frames += r.Frames
	}
	if frames != len(s.Frames) {
		t.Errorf("the rungs hold %d of %d frames", frames, len(s.Frames))
	}
	return rungs
}

func checkLabels(t *testing.T, rungs []Rung, want ...string) {
	t.Helper()
	var got []string
	for _, r := range rungs {
		got = append(got, r.Label)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func transfer(segments int) (*scenario.Capture, *scenario.Transfer) {
	const perSegment = 216
	s := scenario.New()
	return s, s.RoCE("192.0.2.1").Transfer(s.RoCE("192.0.2.2"), bytes.Repeat([]byte{1}, segments*perSegment))
}

func TestCleanWindowsFold(t *testing.T) {
	s, x := transfer(500)
	x.Complete()
	checkLabels(t, build(t, s, new(Builder), 0), "DATA 1 FIRST", "ACK 1, window to 65", "DATA 2-449, 7 ACKs", "DATA 450-500 LAST", "ACK 500, window to 513")
	if rungs := build(t, s, &Builder{Unfolded: true}, 0); len(rungs) != len(s.Frames) {
		t.Errorf("%d rungs for %d frames", len(rungs), len(s.Frames))
	}
}

func TestAFindingStaysInSight(t *testing.T) {
	s, x := transfer(500)
	x.Complete()
	if rungs := build(t, s, new(Builder), 200); !slices.ContainsFunc(rungs, func(r Rung) bool { return r.First == 200 && r.Frames == 1 && r.Rules != nil }) {
		t.Errorf("frame 200 is folded away: %+v", rungs)
	}
}

func TestStallAndResend(t *testing.T) {
	s, x := transfer(6)
	x.Data(1)
	x.Ack(1, 65)
	x.Burst(2, 3)
	x.Burst(5, 6)
	s.Wait(2 * time.Second)
	x.Data(2)
	x.Ack(1, 65)
	x.Data(3)
	x.Ack(1, 65)
	x.Data(4)
	rungs := build(t, s, new(Builder), 0)
	checkLabels(t, rungs, "DATA 1 FIRST", "ACK 1, window to 65", "DATA 2-3", "DATA 5-6 LAST", "2.000 s with no ACK", "DATA 2-3 again", "ACK 1 again, x2", "DATA 4")
	if rungs[3].Note != "skips 4" || rungs[7].Note != "out of order" || !rungs[4].Trouble {
		t.Errorf("%+v", rungs)
	}
}

func TestSegmentsAfterAnEarlyOneFold(t *testing.T) {
	s, x := transfer(70)
	x.Data(1)
	x.Ack(1, 65)
	x.Data(66)
	x.Burst(2, 65)
	x.Burst(67, 70)
	checkLabels(t, build(t, s, new(Builder), 0), "DATA 1 FIRST", "ACK 1, window to 65", "DATA 66", "DATA 2-65", "DATA 67-70 LAST")
}

func TestDataFoldsAndRepeatsShow(t *testing.T) {
	s := scenario.New()
	c := s.RoCE("192.0.2.1").Dial(s.RoCE("192.0.2.2"), 7471).Establish()
	q := c.Queue(c.Client)
	for range 100 {
		q.Request(decode.OpSendOnly)
		q.Respond(scenario.ACK)
		s.Wait(time.Second)
	}
	q.Request(decode.OpReadRequest)
	for range 6 {
		s.Wait(500 * time.Millisecond)
		q.Resend()
	}
	c.Close(c.Client)
	rungs := build(t, s, new(Builder), 0)
	checkLabels(t, rungs, "REQ", "REP", "RTU", "201 data packets", "500 ms of silence", "RDMA READ again, x6", "DREQ", "DREP")
	if rungs[4].Note != "" || rungs[5].Note != "500 ms apart" {
		t.Errorf("%+v", rungs)
	}
}

func TestALongLadderKeepsItsEndsAndFindings(t *testing.T) {
	s, x := transfer(2000)
	var marked pcaps.FrameNumber
	for n := 1; n <= 2000; n++ {
		x.Data(n)
		s.Wait(time.Second)
		if frame := x.Ack(n, n+1); n == 1000 {
			marked = frame
		}
	}
	b := new(Builder)
	rungs := build(t, s, b, marked)
	if len(rungs) > headRungs+tailRungs+3 || rungs[headRungs].Kind != Omitted || rungs[headRungs+1].First != marked || rungs[len(rungs)-1].Last != 4000 {
		t.Errorf("%d rungs: %+v", len(rungs), rungs[headRungs:])
	}
}

func TestSlowTrafficIsElidedAsItComes(t *testing.T) {
	var b Builder
	for i := range 1000 {
		b.addCompared(&compare.Packet{At: time.Duration(i) * time.Second}, nil)
	}
	if len(b.runs) > 100 {
		t.Errorf("%d runs are held", len(b.runs))
	}
}
