package clock

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

func TestTimeline(t *testing.T) {
	for name, c := range map[string]struct{ stamps, want []int }{ // in ms
		"forward":             {[]int{1000, 1005, 9000}, []int{0, 5, 8000}},
		"out of order":        {[]int{1000, 1010, 1005, 1020}, []int{0, 10, 10, 20}},
		"set back":            {[]int{90000, 90010, 1000, 1020}, []int{0, 10, 10, 30}},
		"one frame far early": {[]int{90000, 1000, 90020, 90030}, []int{0, 0, 20, 30}},
	} {
		var timeline Timeline
		var got []int
		for _, stamp := range c.stamps {
			got = append(got, int(timeline.Step(time.UnixMilli(int64(stamp))).Milliseconds()))
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestTimelineNeverRunsBackwards(t *testing.T) {
	var timeline Timeline
	var last time.Duration
	random := rand.New(rand.NewPCG(1, 1))
	for range 100000 {
		now := timeline.Step(time.Unix(random.Int64N(1<<36)-1<<35, 0))
		if now < last {
			t.Fatalf("%v after %v", now, last)
		}
		last = now
	}
}

func TestLanesFireWhenDue(t *testing.T) {
	var timers Timers
	var fired []int
	record := func(n int) { fired = append(fired, n) }
	slow, quick := NewLane(&timers, 100*time.Second, record), NewLane(&timers, time.Second, record)
	slow.Start(-1)
	var want []int
	for n := range 50 {
		quick.Start(n)
		quick.Start(n)
		if timers.Advance(time.Duration(n) * 100 * time.Millisecond); n >= 10 {
			want = append(want, n-9, n-9)
		}
	}
	if want = append([]int{0, 0}, want...); !slices.Equal(fired, want) {
		t.Errorf("got %v, want %v", fired, want)
	}
	if timers.Advance(time.Hour); len(fired) != 101 || slow.Len()+quick.Len() != 0 {
		t.Errorf("%d fired", len(fired))
	}
}

func TestLaneAgreesWithASlice(t *testing.T) {
	lane := NewLane(new(Timers), time.Second, func(int) {})
	var want []int
	random := rand.New(rand.NewPCG(1, 1))
	for round := range 2000 {
		// Steps of half a block have the lane run empty and fill up at a block's edge, too.
		step := []int{1, blockLen / 2}[round/500%2]
		for i := range step * random.IntN(6) {
			lane.Start(round*10000 + i)
			want = append(want, round*10000+i)
		}
		for range step * random.IntN(7) {
			got, ok := lane.Pop()
			if ok != (len(want) > 0) || ok && got != want[0] {
				t.Fatalf("round %d: got %d, %v with %d left", round, got, ok, len(want))
			}
			want = want[min(1, len(want)):]
		}
	}
}
