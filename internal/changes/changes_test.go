package changes_test

import (
	"strings"
	"testing"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/changes"
	"github.com/madcap/madcap/internal/dev/scenario"
	"github.com/madcap/madcap/internal/report"
)

// state sweeps three leaves with three hosts each, and two spines on their ports 4 and 5.
func state(edit func(*scenario.Tree)) flow.Fabric {
	s := scenario.New()
	tree := s.Tree(3, 3, 2)
	edit(tree)
	tree.Discover()
	a := flows.New(flows.Options{})
	for i := range s.Frames {
		a.Add(&s.Frames[i])
	}
	a.Close()
	return a.Fabric()
}

func TestOneEventIsOneChange(t *testing.T) {
	pull := func(cables ...*scenario.Cable) {
		for _, c := range cables {
			c.Down = true
		}
	}
	before := state(func(*scenario.Tree) {})
	for _, c := range []struct {
		want, back string
		edit       func(*scenario.Tree)
	}{
		{"", "", func(*scenario.Tree) {}},
		{"host5 is gone (leaf2[2], LID 5)", "host5 is new (leaf2[2], LID 5)", func(t *scenario.Tree) { pull(t.Nodes["host5"].Cables[1]) }},
		{"leaf2 is gone (LID 102), with host4, host5, host6", "leaf2 is new (LID 102), with host4, host5, host6", func(t *scenario.Tree) { pull(t.Nodes["leaf2"].AllCables()...) }},
		{"leaf2[4] - spine1[2] is down", "leaf2[4] - spine1[2] is new (4x HDR)", func(t *scenario.Tree) { pull(t.Nodes["leaf2"].Cables[4]) }},
		{"host5[1] - leaf2[2] went from 4x HDR to 4x EDR", "", func(t *scenario.Tree) { t.Nodes["host5"].Cables[1].Speed = decode.SpeedEDR }},
		{"host5 moved from LID 5 to LID 50", "", func(t *scenario.Tree) { t.Nodes["host5"].LID = 50 }},
		{"host5 moved from leaf2[2], LID 5 to leaf3[6], LID 50", "", func(t *scenario.Tree) {
			pull(t.Nodes["host5"].Cables[1])
			t.Nodes["leaf3"].Plug(6, t.Nodes["host5"], 1)
			t.Nodes["host5"].LID = 50
		}},
		{"leaf2[4] leads to spine1[4], no longer to spine1[2]", "", func(t *scenario.Tree) {
			pull(t.Nodes["leaf2"].Cables[4])
			t.Nodes["leaf2"].Plug(4, t.Nodes["spine1"], 4)
		}},
		{"leaf2 has been replaced: GUID 0x000000000000e002 is now GUID 0x000000000000e0ff", "", func(t *scenario.Tree) { t.Nodes["leaf2"].GUID = 0xe0ff }},
		{"", "", func(t *scenario.Tree) { t.Nodes["leaf2"].Mute = true }}, // its links are up, and what is there is not known
	} {
		after := state(c.edit)
		if got := words(changes.Between(before, after)); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
		if got := words(changes.Between(after, before)); c.back != "" && got != c.back {
			t.Errorf("backwards: got %q, want %q", got, c.back)
		}
	}
}

func words(r changes.Result) string {
	var all []string
	for _, c := range r.Changes {
		all = append(all, report.ChangeText(&c, 10))
	}
	return strings.Join(all, "; ")
}
