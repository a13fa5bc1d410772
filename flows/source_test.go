package flows_test

import (
	"io"
	"slices"
	"testing"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/pcaps"
)

// listSource is a Source that is no file.
type listSource struct {
	frames  []pcaps.Frame
	dropped uint64
}

func (s *listSource) Next(f *pcaps.Frame) error {
	if len(s.frames) == 0 {
		return io.EOF
	}
	*f, s.frames = s.frames[0], s.frames[1:]
	return nil
}

func (s *listSource) Damage() []pcaps.Damage { return nil }
func (s *listSource) Dropped() uint64        { return s.dropped }

func TestASourceIsReadWholeAndItsDropsCountOnce(t *testing.T) {
	sweep := sample(t, "ib-healthy.pcap.gz")
	sweep[0].Dropped = 2
	sweep = slices.Repeat(sweep, 6)
	for _, n := range []int{1, 511, 512, 513, 8 * 512, 9*512 + 1} {
		a := flows.New(flows.Options{})
		if err := a.ReadSource(&listSource{sweep[:n], 100}); err != nil {
			t.Fatal(err)
		}
		if s := a.Summary(); s.Frames != uint64(n) || s.Dropped != 100 {
			t.Errorf("of %d frames and 100 drops, got %d and %d", n, s.Frames, s.Dropped)
		}
	}
}

func TestSyntheticFramingIsNeitherACopyNorChecked(t *testing.T) {
	for _, synthetic := range []bool{false, true} {
		frames := sample(t, "rmpp-ack-storm.pcap")
		want := alarms(analyze(frames, flows.Options{}), flow.Note)
		for i := range frames {
			var p decode.Packet
			p.Decode(&frames[i])
			// The PSN ends the BTH, which the DETH follows.
			psn := cap(frames[i].Data) - cap(p.Payload) - 8 - 3
			clear(frames[i].Data[psn:][:3])
			frames[i].Origin.Synthetic = synthetic
		}
		a := analyze(frames, flows.Options{})
		if s := a.Summary(); (s.Copies == 0) != synthetic || (s.ICRCChecked == 0) != synthetic || (alarms(a, flow.Note) == want) != synthetic {
			t.Errorf("synthetic %v: %d copies, %d ICRCs checked, findings %q", synthetic, s.Copies, s.ICRCChecked, alarms(a, flow.Note))
		}
	}
}

func TestACopyNamesItsOriginal(t *testing.T) {
	var doubled []pcaps.Frame
	for _, f := range sample(t, "cm-rping-vlan.pcap") {
		f.Number = 0
		doubled = append(doubled, f, f)
	}
	copies := uint64(0)
	a := analyze(doubled, flows.Options{OnFrame: func(step *flow.Step) {
		if step.Copy && step.Original == step.Frame-1 {
			copies++
		}
		if p := step.Packet; p.Content == decode.ContentData && len(p.Payload) != p.PayloadLength {
			t.Errorf("frame %d shows %d of its %d bytes", step.Frame, len(p.Payload), p.PayloadLength)
		}
	}})
	if s := a.Summary(); copies != (s.MADs+s.Data)/2 {
		t.Errorf("%d of %d copies name their original", copies, (s.MADs+s.Data)/2)
	}
}
