package replay

import (
	"os"
	"strings"
	"testing"

	"github.com/madcap/madcap/flows"
	"github.com/madcap/madcap/internal/dev/scenario"
)

func TestAFileThatChangesBetweenTwoReadings(t *testing.T) {
	connections := func(port uint16, n int) *scenario.Capture {
		s := scenario.New()
		client, server := s.RoCE("192.0.2.1"), s.RoCE("192.0.2.2")
		for range n {
			client.Dial(server, port).Establish()
		}
		return s
	}
	for _, test := range []struct {
		name    string
		next    *scenario.Capture
		refused bool
	}{
		{"it stays", connections(1, 2), false},
		{"it grows", connections(1, 3), false},
		{"it shrinks", connections(1, 1), true},
		{"one of the same size replaces it", connections(2, 2), true},
		{"a longer one replaces it", connections(2, 3), true},
	} {
		c := Capture{Paths: []string{connections(1, 2).File(t)}}
		if err := c.Spool(nil); err != nil {
			t.Fatal(err)
		}
		first, err := c.Analyze(flows.Options{})
		if err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(c.Paths[0], test.next.Pcapng(), 0o666); err != nil {
			t.Fatal(err)
		}
		second, err := c.Analyze(flows.Options{})
		if refused := err != nil && strings.Contains(err.Error(), c.Paths[0]+" changed"); refused != test.refused {
			t.Errorf("%s: got the error %v", test.name, err)
		} else if !refused && second.Summary().Frames != first.Summary().Frames {
			t.Errorf("%s: %d frames, and then %d", test.name, first.Summary().Frames, second.Summary().Frames)
		}
	}
}
