package compare_test

import (
	"bytes"
	"io"
	"math/rand/v2"
	"runtime"
	"runtime/metrics"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/madcap/madcap/flows/compare"
	bench "github.com/madcap/madcap/internal/dev/bench/load"
	"github.com/madcap/madcap/internal/dev/scenario"
	"github.com/madcap/madcap/internal/report/record"
	"github.com/madcap/madcap/internal/report/terminal"
	"github.com/madcap/madcap/pcaps"
)

// report writes the forms that read every list of a comparison.
func report(w io.Writer, c *compare.Comparison, all bool) error {
	screen := terminal.Screen{Out: w, Width: 100, All: all}
	screen.Comparison([2]string{"a", "b"}, c, c.Findings())
	return record.Comparison{Of: c, Findings: c.Findings()}.WriteJSON(w)
}

func TestFilesGiveWhatMemoryDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	thinned := func(name string) *scenario.Capture {
		s := load(t, name)
		s.Frames = slices.DeleteFunc(s.Frames, func(pcaps.Frame) bool { return random.IntN(10) == 0 })
		return s
	}
	pairs := map[string][2]*scenario.Capture{
		"many hosts":  {load(t, "ib-healthy.pcap.gz"), thinned("ib-healthy.pcap.gz")},
		"connections": {thinned("cm-ucmatose-100.pcap"), thinned("cm-ucmatose-100.pcap")},
	}
	for name := range recordedPairs {
		pairs[name] = [2]*scenario.Capture{load(t, name+".pcap"), load(t, name+".at-b.pcap")}
	}
	for _, name := range []string{"places/data-lossy", "places/data-nat"} {
		pairs[name] = [2]*scenario.Capture{load(t, name+".pcap.gz"), load(t, name+".at-b.pcap.gz")}
	}
	for name, pair := range pairs {
		var reports [2]strings.Builder
		for i, budget := range []int{16 << 20, 500} {
			compare.SetListBudget(t, budget)
			if err := compare.Stream(pair[0].Reader(), pair[1].Reader(), func(c *compare.Comparison) error {
				if err := report(&reports[i], c, false); err != nil {
					return err
				}
				return report(&reports[i], c, true)
			}); err != nil {
				t.Fatal(err)
			}
		}
		if diff := cmp.Diff(reports[0].String(), reports[1].String()); diff != "" {
			t.Errorf("%s (-memory +files):\n%s", name, diff)
		}
	}
}

func TestAroundLossesTakesWholeTransactions(t *testing.T) {
	r := overRoCE()
	r.ping()
	e := r.get()
	r.drop(e.Request())
	r.ping()
	r.Wait(time.Second)
	e.Do()
	r.ping()
	var frames []pcaps.FrameNumber
	err := compare.Stream(r.at(compare.A).Reader(), r.at(compare.B).Reader(), func(c *compare.Comparison) error {
		for v := range c.Conversations() {
			for p := range v.AroundLosses() {
				frames = append(frames, p.Frames[compare.A])
			}
		}
		return nil
	})
	if want := []pcaps.FrameNumber{3, 6, 7}; err != nil || !slices.Equal(frames, want) {
		t.Errorf("got %v and %v, want %v", frames, err, want)
	}
}

// peakHeap returns by how much the live heap rose at most, as frequent collections saw it.
func peakHeap(work func()) int64 {
	read := func(name string) int64 {
		sample := []metrics.Sample{{Name: name}}
		metrics.Read(sample)
		return int64(sample[0].Value.Uint64())
	}
	// A collection takes all that is allocated meanwhile for live.
	live := func() int64 {
		allocated := read("/gc/heap/allocs:bytes")
		runtime.GC()
		return read("/gc/heap/live:bytes") - (read("/gc/heap/allocs:bytes") - allocated)
	}
	before, peak := live(), int64(0)
	done := make(chan struct{})
	var watching sync.WaitGroup
	watching.Go(func() {
		for {
			select {
			case <-done:
				return
			case <-time.After(20 * time.Millisecond):
				peak = max(peak, live()-before)
			}
		}
	})
	work()
	close(done)
	watching.Wait()
	return peak
}

// The bound is fixed, not a shorter run's peak: peakHeap can miss a peak, and that must not fail the test.
func TestLongMemoryKeepsToTheBudget(t *testing.T) {
	if testing.Short() {
		t.Skip("takes seconds")
	}
	// The bound is about 16 bytes a packet, and the lists and buffers take up to 12 of them.
	const packets, budget, bound = 200_000, 128 << 10, 3 << 20
	compare.SetListBudget(t, budget)
	for _, test := range []struct {
		name    string
		a, b    *bench.Load
		nothing bool
	}{
		{name: "1% missing", a: bench.Sweep, b: bench.Sweep.Lacking(100)},
		{name: "half missing", a: bench.Storm, b: bench.Storm.Lacking(2)},
		{name: "half lost", a: bench.Silence, b: bench.Silence.Lacking(2)},
		{name: "data", a: bench.Bulk, b: bench.Bulk.Lacking(2)},
		{name: "unrelated", a: bench.Sweep, b: bench.Storm, nothing: true},
	} {
		fileA, _ := test.a.Bytes(t, packets)
		fileB, _ := test.b.Bytes(t, packets)
		a, errA := pcaps.NewReader(bytes.NewReader(fileA))
		b, errB := pcaps.NewReader(bytes.NewReader(fileB))
		if errA != nil || errB != nil {
			t.Fatal(errA, errB)
		}
		peak := peakHeap(func() {
			err := compare.Stream(a, b, func(c *compare.Comparison) error {
				if err := report(io.Discard, c, false); err != nil {
					return err
				}
				return report(io.Discard, c, true)
			})
			if (err != nil) != test.nothing {
				t.Errorf("%s: %v", test.name, err)
			}
		})
		// Files that were freed meanwhile would hide a rise.
		runtime.KeepAlive([][]byte{fileA, fileB})
		if peak > bound {
			t.Errorf("%s: the heap rose by %d bytes, more than %d", test.name, peak, bound)
		}
	}
}
