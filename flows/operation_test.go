package flows_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/madcap/madcap/flows"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/pcaps"
)

var operationRules = strings.Fields("port-errors link-degraded switch-lost route-broken partition-denied key-mismatch sweep-slow link-changed")

// damaged returns a capture that lacks random frames, a stretch, its start or its end.
func damaged(frames []pcaps.Frame, r *rand.Rand) []pcaps.Frame {
	frames = slices.Clone(frames)
	at := r.IntN(len(frames))
	switch r.IntN(4) {
	case 0:
		return frames[at:]
	case 1:
		return frames[:at]
	case 2:
		return slices.Delete(frames, at, at+r.IntN(min(400, len(frames)-at)))
	}
	share := []float64{0.005, 0.02, 0.1, 0.3}[r.IntN(4)]
	return slices.DeleteFunc(frames, func(pcaps.Frame) bool { return r.Float64() < share })
}

func findsNoFaultInOperation(t *testing.T, name string, frames []pcaps.Frame, rounds uint64) {
	for seed := range rounds {
		for _, f := range analyze(damaged(frames, rand.New(rand.NewPCG(seed, 1))), flows.Options{}).Findings() {
			if f.Severity > flow.Note && slices.Contains(operationRules, f.Rule) {
				t.Errorf("%s, seed %d: %s: %s: %s", name, seed, f.Rule, f.Title, f.Seen)
			}
		}
	}
}

// In these the links, the LIDs and so the tables change, which tempts a capture that misses some of it.
func TestADamagedCaptureProvesNoFaultInOperation(t *testing.T) {
	for _, name := range []string{"ib-link-flap.pcap.gz", "ib-lid-change.pcap.gz", "ib-reused-lid.pcap.gz"} {
		findsNoFaultInOperation(t, name, sample(t, name), 40)
	}
}
