package compare_test

import (
	"errors"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/madcap/madcap/flows/compare"
	"github.com/madcap/madcap/internal/dev/scenario"
	"github.com/madcap/madcap/internal/dev/testenv"
	"github.com/madcap/madcap/pcaps"
)

func load(t *testing.T, name string) *scenario.Capture {
	t.Helper()
	r, err := pcaps.Open(testenv.Sample(t, name))
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	s := scenario.New()
	for f := (pcaps.Frame{}); r.Next(&f) == nil; {
		kept := f
		kept.Data = slices.Clone(f.Data)
		s.Frames = append(s.Frames, kept)
	}
	return s
}

// both compares in both orders, which must agree, and returns the result of the order given.
func both(t *testing.T, a, b *scenario.Capture) *compare.Result {
	t.Helper()
	result, err := compare.Captures(a.Reader(), b.Reader())
	if err != nil {
		t.Fatal(err)
	}
	swapped, err := compare.Captures(b.Reader(), a.Reader())
	if err != nil {
		t.Fatal(err)
	}
	for i := range swapped.Lost {
		swapped.Lost[i].SeenIn = swapped.Lost[i].SeenIn.Other()
	}
	if diff := cmp.Diff(result.Lost, swapped.Lost); diff != "" || swapped.Shared != result.Shared {
		t.Errorf("the other order shares %d, not %d, and loses:\n%s", swapped.Shared, result.Shared, diff)
	}
	for _, f := range result.Findings {
		if f.Title == "" || f.Seen == "" || f.Means == "" || f.Next == "" || len(f.Frames) == 0 {
			t.Errorf("a finding does not explain itself: %+v", f)
		}
	}
	return result
}

func in(side compare.Side, frames ...pcaps.FrameNumber) (lost []compare.Loss) {
	for _, frame := range frames {
		lost = append(lost, compare.Loss{SeenIn: side, Frame: frame})
	}
	return lost
}

// segmentsAbove3 is the frames of DATA 4 to 10 in each of four rounds.
var segmentsAbove3 = in(compare.A, 5, 6, 7, 8, 9, 10, 11, 14, 15, 16, 17, 18, 19, 20, 23, 24, 25, 26, 27, 28, 29, 32, 33, 34, 35, 36, 37, 38)

// recordedPairs holds what the lab's packet filter dropped between the two captures.
var recordedPairs = map[string][]compare.Loss{
	"cm-lost-rep":            in(compare.B, 2),
	"cm-lost-rtu":            in(compare.A, 3),
	"cm-lost-rtu-early-dreq": in(compare.A, 3),
	"cm-lost-dreq":           in(compare.A, 4),
	"rmpp-lost-first-ack":    in(compare.B, 2),
	"rmpp-lost-segment":      in(compare.A, 6),
	"rmpp-receiver-timeout":  segmentsAbove3,
}

func TestRecordedPairs(t *testing.T) {
	for name, want := range recordedPairs {
		for _, snapLength := range []int{1000, 128} {
			a, b := load(t, name+".pcap"), load(t, name+".at-b.pcap")
			b.Snap(snapLength)
			result := both(t, a, b)
			if diff := cmp.Diff(want, result.Lost); diff != "" || len(result.Findings) != min(1, len(want)) {
				t.Errorf("%s, B cut at %d: findings %v, lost (-want +got):\n%s", name, snapLength, result.Findings, diff)
			}
		}
	}
}

func TestClockThatStepsBack(t *testing.T) {
	for _, name := range []string{"cm-lost-rep", "cm-lost-rtu", "rmpp-lost-segment"} {
		a, b := load(t, name+".pcap"), load(t, name+".at-b.pcap")
		steady := both(t, a, b)
		a.Frames = slices.Insert(a.Frames, 0, pcaps.Frame{Time: a.Frames[0].Time.Add(time.Hour), LinkType: a.Frames[0].LinkType, Data: []byte{0}})
		stepped := both(t, a, b)
		if len(stepped.Findings) != 1 || stepped.Findings[0].Title != steady.Findings[0].Title {
			t.Errorf("%s: got %+v, want %q", name, stepped.Findings, steady.Findings[0].Title)
		}
	}
}

func TestLossesAfterTheReceiversLastFrame(t *testing.T) {
	// Without the final ABORT, the receiver's capture ends before the last round's lost segments.
	a, b := load(t, "rmpp-receiver-timeout.pcap").Without(39), load(t, "rmpp-receiver-timeout.at-b.pcap").Without(11)
	if diff := cmp.Diff(segmentsAbove3, both(t, a, b).Lost); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	// A capture that was stopped a round earlier says nothing about that round.
	if diff := cmp.Diff(segmentsAbove3[:21], both(t, a, b.Without(9, 10)).Lost); diff != "" {
		t.Errorf("stopped early (-want +got):\n%s", diff)
	}
}

func TestCopiesAndLinkTypes(t *testing.T) {
	result := both(t, load(t, "cm-rping-any.sll1.pcap"), load(t, "cm-rping-any.at-b.pcap"))
	want := [2]compare.Capture{{Frames: 41, MADs: 5, Data: 36}, {Frames: 123, MADs: 5, Copies: 10, Data: 36}}
	if result.Captures != want || result.Shared != 5 || len(result.Findings) != 0 {
		t.Errorf("got %+v, %d shared", result.Captures, result.Shared)
	}
}

func TestHealthySimulatedFabric(t *testing.T) {
	result := both(t, load(t, "ib-healthy.pcap.gz"), load(t, "ib-healthy-client.pcap.gz"))
	if len(result.Findings) != 0 || result.Shared == 0 {
		t.Errorf("%d shared, findings %+v", result.Shared, result.Findings)
	}
}

// TestCutCapturesInventNoLoss starts and stops each capture at random frames.
func TestCutCapturesInventNoLoss(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	cut := func(s *scenario.Capture) (*scenario.Capture, pcaps.FrameNumber) {
		from := r.IntN(len(s.Frames)) / 2
		return &scenario.Capture{Frames: s.Frames[from : from+1+r.IntN(len(s.Frames)-from)]}, pcaps.FrameNumber(from)
	}
	found := 0
	for _, name := range slices.Sorted(maps.Keys(recordedPairs)) {
		wholeA, wholeB := load(t, name+".pcap"), load(t, name+".at-b.pcap")
		for range 300 {
			a, skippedA := cut(wholeA)
			b, skippedB := cut(wholeB)
			result, err := compare.Captures(a.Reader(), b.Reader())
			if _, nothing := errors.AsType[*compare.NothingSharedError](err); nothing {
				continue
			} else if err != nil {
				t.Fatal(err)
			}
			for _, loss := range result.Lost {
				loss.Frame += [2]pcaps.FrameNumber{skippedA, skippedB}[loss.SeenIn]
				if found++; !slices.Contains(recordedPairs[name], loss) {
					t.Errorf("%s with A %d+%d and B %d+%d: %v was not lost", name, skippedA, len(a.Frames), skippedB, len(b.Frames), loss)
				}
			}
		}
	}
	if found == 0 {
		t.Error("no cut kept a loss")
	}
}

func TestNothingInCommon(t *testing.T) {
	rping := load(t, "cm-rping-ipv4.pcap")
	for want, other := range map[string]*scenario.Capture{
		"no MAD in common (the first holds 5, the second 12)": load(t, "cm-no-listener.pcap"),
		"the second capture holds no MAD":                     {Frames: rping.Frames[:2]},
	} {
		_, err := compare.Captures(rping.Reader(), other.Reader())
		if _, ok := errors.AsType[*compare.NothingSharedError](err); !ok || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
