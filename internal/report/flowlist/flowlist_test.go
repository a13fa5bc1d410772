package flowlist

import (
	"testing"
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/pcaps"
)

func exchange(frame int, took time.Duration) *flow.Flow {
	first := pcaps.Mark{Frame: pcaps.FrameNumber(frame), At: time.Duration(frame) * time.Second}
	last := pcaps.Mark{Frame: first.Frame + 1, At: first.At + took}
	return &flow.Flow{
		ID: flow.ID{Kind: flow.MAD, Frame: first.Frame}, Outcome: flow.Answered, Start: time.Unix(int64(frame), 0),
		First: first, Last: last, Exchange: &flow.Exchange{Request: first, Answer: last},
	}
}

func TestOverviewFoldsOnlyMassesOfHealthyFlows(t *testing.T) {
	section := func(order Order, all bool, healthy, failed int) Section {
		var maker Maker
		o := NewOverview(order, all)
		for i := healthy + failed; i > 0; i-- {
			f := exchange(i, time.Duration(i%700))
			if i > healthy {
				f.Outcome = flow.Unanswered
			}
			o.Add(maker.Row(f))
		}
		return o.Sections()[0]
	}
	if s := section(ByFrame, false, mostHealthy, 2); len(s.Rows) != mostHealthy+2 || s.Folded != 0 || s.Rows[0].ID.Frame != 1 {
		t.Errorf("a few flows: %+v", s)
	}
	s := section(ByFrame, false, 1000, 300)
	if len(s.Rows) != MostRows || s.Rows[0].ID.Frame != 1001 || s.Omitted != 300-MostRows || s.Folded != 1000 || s.Groups[0].Slowest.Frame != 699 {
		t.Errorf("many flows: %+v", s)
	}
	if s := section(ByDuration, false, 1000, 1); s.Rows[0].ID.Frame != 699 || s.Folded != 0 || s.Omitted != 1001-MostRows {
		t.Errorf("by duration: %+v", s)
	}
	if s := section(ByFrame, true, 1000, 300); len(s.Rows) != 1300 {
		t.Errorf("all gives %d rows", len(s.Rows))
	}
}

func TestKeptRowsOutliveTheirFlow(t *testing.T) {
	var maker Maker
	var list List
	f := exchange(1, 0)
	f.Rules = make([]string, 1)
	for i, rule := range []string{"first", "second"} {
		f.ID.Frame, f.Src.LID, f.Exchange.Modifier, f.Rules[0] = pcaps.FrameNumber(1+i), decode.LID(1+i), uint32(1+i), rule
		list.Add(maker.Row(f))
	}
	if r := list.Rows()[0]; r.Src.LID != 1 || r.Exchange.Modifier != 1 || r.Rules[0] != "first" {
		t.Errorf("the first row changed: %+v", r)
	}
}

func TestRelayKeepsEveryRowInOrder(t *testing.T) {
	for _, count := range []int{0, 1, relayBatchLen, 3*relayBatches*relayBatchLen + 1} {
		taken := 0
		relay := NewRelay(func(r *Row) {
			if taken++; int(r.ID.Frame) != taken || r.Exchange.Latency != time.Duration(taken) {
				t.Errorf("row %d is %v, which took %v", taken, r.ID, r.Exchange.Latency)
			}
		})
		for i := range count {
			relay.Add(exchange(i+1, time.Duration(i+1)))
		}
		if relay.Close(); taken != count {
			t.Errorf("%d of %d rows were taken", taken, count)
		}
	}
}
