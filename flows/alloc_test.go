package flows_test

import (
	"errors"
	"path/filepath"
	"reflect"
	"testing"
	"time"

	"github.com/madcap/madcap/flows"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/dev/testenv"
	"github.com/madcap/madcap/pcaps"
)

// TestHealthyTrafficAllocatesNothing replays a sample an hour apart, until the tables have their size.
func TestHealthyTrafficAllocatesNothing(t *testing.T) {
	const smpsOfTheSweep = 866
	for name, frames := range map[string][]pcaps.Frame{
		"sweep":       sample(t, "ib-healthy.pcap.gz")[:smpsOfTheSweep],
		"connections": sample(t, "cm-ucmatose-100.pcap"),
		"data":        sample(t, "cm-rping-vlan.pcap"),
	} {
		for _, options := range []flows.Options{{}, {OnFlow: func(*flow.Flow) {}}} {
			a := flows.New(options)
			replay := func() {
				for i := range frames {
					frames[i].Number, frames[i].Time = 0, frames[i].Time.Add(time.Hour)
					a.Add(&frames[i])
				}
			}
			for range 5 {
				replay()
			}
			if allocations := testing.AllocsPerRun(10, replay); allocations != 0 || alarms(a, flow.Note) != "" {
				t.Errorf("%s: %v allocations for %d frames; findings: %s", name, allocations, len(frames), alarms(a, flow.Note))
			}
		}
	}
}

func TestReadEqualsAdd(t *testing.T) {
	for _, path := range testenv.Samples(t) {
		r, err := pcaps.Open(path)
		if err != nil {
			t.Fatal(err)
		}
		a := flows.New(flows.Options{})
		if err := errors.Join(a.Read(r), r.Close()); err != nil {
			t.Fatal(err)
		}
		a.Close()
		want := analyze(load(t, path), flows.Options{})
		if !reflect.DeepEqual([]any{a.Findings(), a.Summary(), a.Fabric()}, []any{want.Findings(), want.Summary(), want.Fabric()}) {
			t.Errorf("%s: the results differ", filepath.Base(path))
		}
	}
}
