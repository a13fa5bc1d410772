package flows_test

import (
	"bytes"
	"flag"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/dev/testenv"
	"github.com/madcap/madcap/pcaps"
)

// direction tells the two directions of a capture apart.
func direction(f *pcaps.Frame) bool {
	var p decode.Packet
	switch p.Decode(f); {
	case p.Transport != decode.InfiniBand:
		return bytes.Compare(p.SGID[:], p.DGID[:]) < 0
	case p.Content == decode.ContentMAD && p.MAD.Class == decode.ClassSubnetDirected:
		return p.MAD.Returning == (p.MAD.HopPointer() > 1)
	}
	return p.LRH.SLID < p.LRH.DLID
}

// spoil does to frames what a poor capture would. It never removes the frames in keep.
func spoil(random *rand.Rand, frames []pcaps.Frame, keep []pcaps.FrameNumber) (spoilt []pcaps.Frame, how string) {
	kind, cut, share, side := random.IntN(6), random.IntN(len(frames)+1), []float64{0.01, 0.1, 0.3, 0.6}[random.IntN(4)], random.IntN(2) == 0
	how = []string{
		fmt.Sprint("a share of ", share, " lost"), fmt.Sprint("a start at ", cut), fmt.Sprint("a stop at ", cut),
		"one direction", "every frame doubled", fmt.Sprint("a burst lost at ", cut),
	}[kind]
	burst := random.IntN(200)
	for i, f := range frames {
		lost := []bool{random.Float64() < share, i < cut, i >= cut, kind == 3 && direction(&f) == side, false, i >= cut && i < cut+burst}[kind]
		if !lost || slices.Contains(keep, f.Number) {
			spoilt = append(spoilt, f)
		}
		if kind == 4 {
			spoilt = append(spoilt, f)
		}
	}
	return spoilt, how
}

var trials = flag.Int("trials", 40, "how many poor captures to make of each sample")

func seeds() uint64 {
	if testing.Short() {
		return 4
	}
	return uint64(*trials)
}

func TestAPoorCaptureOfAHealthyRunRaisesNoAlarm(t *testing.T) {
	for name, verdict := range verdicts {
		if verdict != "" || strings.HasPrefix(name, "softib-") {
			continue
		}
		frames := sample(t, name)
		for seed := range seeds() {
			spoilt, how := spoil(rand.New(rand.NewPCG(seed, 1)), frames, nil)
			if got := alarms(analyze(spoilt, flows.Options{}), flow.Warning); got != "" {
				t.Errorf("%s with %s (seed %d): %s", name, how, seed, got)
			}
		}
	}
}

var recordings = flag.String("recordings", "", "a `PATTERN` of further healthy captures to make poor ones of")

// A retry whose reason the capture has lost may be a warning. Nothing may be an error.
func TestAPoorCaptureOfAnyHealthyRecordingRaisesNoError(t *testing.T) {
	paths, _ := filepath.Glob(*recordings)
	for name, verdict := range verdicts {
		if verdict == "" && strings.HasPrefix(name, "softib-") {
			paths = append(paths, testenv.Sample(t, name))
		}
	}
	for _, path := range paths {
		frames := load(t, path)
		for seed := range seeds() {
			spoilt, how := spoil(rand.New(rand.NewPCG(seed, 4)), frames, nil)
			if got := alarms(analyze(spoilt, flows.Options{}), flow.Error); got != "" {
				t.Errorf("%s with %s (seed %d): %s", path, how, seed, got)
			}
		}
	}
}

func TestAPlantedFaultSurvivesAPoorCapture(t *testing.T) {
	for _, planted := range []struct {
		sample, rule string
		// proof is the offence and the other end's reaction.
		proof []pcaps.FrameNumber
	}{
		{"rmpp-bad-beyond-window.pcap", "rmpp-beyond-window", []pcaps.FrameNumber{1, 2, 3, 67, 68, 73}},
		{"rmpp-bad-second-before-ack.pcap", "rmpp-beyond-window", []pcaps.FrameNumber{1, 2, 3, 4}},
		{"rmpp-bad-first-flag.pcap", "rmpp-bad-first", []pcaps.FrameNumber{3, 4}},
		{"rmpp-bad-ack-past-end.pcap", "rmpp-bad-ack", []pcaps.FrameNumber{1, 7, 8}},
		{"cm-no-listener.pcap", "cm-reject-loop", []pcaps.FrameNumber{1, 2, 5, 6, 9, 10}},
		{"cm-stale-connected.pcap", "cm-stale-connection", []pcaps.FrameNumber{4, 5}},
		{"ib-stale-lid.pcap.gz", "lid-stale", staleProof(t)},
	} {
		frames := sample(t, planted.sample)
		for seed := range seeds() {
			spoilt, how := spoil(rand.New(rand.NewPCG(seed, 2)), frames, planted.proof)
			if got := alarms(analyze(spoilt, flows.Options{}), flow.Error); !strings.Contains(got, planted.rule) {
				t.Errorf("%s with %s (seed %d): got %q", planted.sample, how, seed, got)
			}
		}
	}
}

func staleProof(t *testing.T) []pcaps.FrameNumber {
	finding := analyze(sample(t, "ib-stale-lid.pcap.gz"), flows.Options{}).Findings()[0]
	return slices.Concat(finding.Frames, finding.Evidence)
}

func TestTimestampsThatRunBackwardsRaiseNoAlarm(t *testing.T) {
	for name, verdict := range verdicts {
		if verdict != "" {
			continue
		}
		for seed, step := range []time.Duration{5 * time.Millisecond, 900 * time.Millisecond, 5 * time.Second, 24 * time.Hour} {
			frames, random := sample(t, name), rand.New(rand.NewPCG(uint64(seed), 3))
			from := 1 + random.IntN(len(frames)-1)
			// Either the clock is set back for good, or one frame is stamped early.
			to := []int{len(frames), from + 1}[random.IntN(2)]
			for i := from; i < to; i++ {
				frames[i].Time = frames[i].Time.Add(-step)
			}
			if got := alarms(analyze(frames, flows.Options{}), flow.Warning); got != "" {
				t.Errorf("%s with frames %d-%d back by %v: %s", name, from+1, to, step, got)
			}
		}
	}
}
