package rules_test

import (
	"testing"
	"time"

	"github.com/madcap/madcap/flows"
	"github.com/madcap/madcap/internal/dev/scenario"
)

func TestOnlyARealStepBackIsNoted(t *testing.T) {
	for step, noted := range map[time.Duration]bool{-time.Minute: true, -5 * time.Millisecond: false, time.Hour: false} {
		s := scenario.New()
		client, server := s.RoCE("192.0.2.1"), s.RoCE("192.0.2.2")
		client.Dial(server, 7471).Establish()
		s.Wait(step)
		client.Dial(server, 7472).Establish()
		a := flows.New(flows.Options{})
		if err := a.Read(s.Reader()); err != nil {
			t.Fatal(err)
		}
		a.Close()
		if got := a.Findings(); noted != (len(got) == 1) || noted && got[0].ID != "capture-clock-4" {
			t.Errorf("after a step of %v: %v", step, got)
		}
	}
}
