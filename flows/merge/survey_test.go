package merge

import (
	"testing"
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/internal/dev/scenario"
)

// A manager talks a lot to one host and once to each of many others, of which some captured.
func TestAShortConversationSurvivesTheSampling(t *testing.T) {
	defer func(was int) { samplesPerCapture = was }(samplesPerCapture)
	samplesPerCapture = 64
	s := scenario.New()
	manager, busy := s.Port(1, 0x10), s.Port(2, 0x20)
	captures := []Capture{{Open: func() (Reading, error) { return s.Reader(), nil }}}
	for lid := decode.LID(3); lid < 300; lid++ {
		manager.Ask(busy, decode.ClassPerf, decode.MethodGet, 0x12).Do()
		manager.Ask(s.Port(lid, decode.GUID(lid)<<4), decode.ClassPerf, decode.MethodGet, 0x12).Do()
		if lid%40 == 0 {
			own := new(scenario.Capture)
			for _, f := range s.Frames[len(s.Frames)-2:] {
				f.Time = f.Time.Add(time.Hour)
				own.Frames = append(own.Frames, f)
			}
			captures = append(captures, Capture{Open: func() (Reading, error) { return own.Reader(), nil }})
		}
	}
	if kept, err := takeSurvey(captures[0], 0, 1, nil); err != nil || len(kept.samples) > samplesPerCapture {
		t.Fatalf("%d samples, %v", len(kept.samples), err)
	}
	plan, err := Align(captures)
	if err != nil {
		t.Fatal(err)
	}
	for i, clock := range plan.Clocks[1:] {
		if !plan.Aligned(i+1) || clock.Offset != time.Hour {
			t.Errorf("capture %d: %+v", i+1, clock)
		}
	}
}
