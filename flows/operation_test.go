package flows_test

import (
	"math/rand/v2"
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

func TestLinksHaveTheSpeedsThatPortInfoAloneDoesNotGive(t *testing.T) {
	s := scenario.New()
	tree := s.Tree(1, 3, 0)
	tree.Discover()
	report := func(host string, info decode.PortInfo) {
		info.LID, info.State, info.WidthActive = tree.Nodes[host].LID, decode.PortActive, 2
		tree.SMP(tree.Nodes[host], decode.MethodGet, decode.AttrPortInfo, 1).Do(&info)
	}
	report("host2", decode.PortInfo{SpeedActive: uint8(decode.SpeedQDR)})
	tree.SMP(tree.Nodes["host2"], decode.MethodGet, decode.AttrMlnxExtendedPortInfo, 1).Do(&decode.MlnxExtendedPortInfo{SpeedActive: 1})
	report("host3", decode.PortInfo{ExtendedSpeed2Active: 1})
	if links := analyze(s.Frames, flows.Options{}).Fabric().Links; len(links) != 2 || links[0].Speed != decode.SpeedFDR10 || links[1].Speed != decode.SpeedXDR {
		t.Errorf("got %v", links)
	}
}

func TestRequestersCountExchangesAndRecords(t *testing.T) {
	s := scenario.New()
	sa, host := s.Port(1, 0x11), s.Port(2, 0x21)
	e := host.AskPath(sa, sa)
	e.Request()
	s.Wait(time.Second)
	e.Do(host.PathTo(sa))
	sa.Report(host, decode.Notice{Trap: decode.TrapGroupCreated}).Do()
	got := analyze(s.Frames, flows.Options{}).Fabric().Requesters
	if len(got) != 1 || got[0].LID != 2 || got[0].Requests != 1 || got[0].Retries != 1 || got[0].Bytes != 64 || got[0].Slowest.Round(time.Second) != time.Second {
		t.Errorf("got %+v", got)
	}
}
