package fabric

import (
	"testing"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/internal/clock"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/flows/internal/hosts"
	"github.com/madcap/madcap/pcaps"
)

func TestForgottenBeliefsAreALossOnlyOnceALIDChangesHands(t *testing.T) {
	var out fact.Outbox
	s, at := New(hosts.NewTable(), new(clock.Timers), &out, nil), pcaps.Mark{Frame: 1}
	for i := range beliefLimit.Size + 1 {
		s.belief(beliefKey{fact.Party{Host: hosts.ID(1 + i/1000)}, decode.LID(i % 1000 * beliefBlock)}, at)
	}
	if !s.forgot.Seen() || out.Queued() != 0 {
		t.Fatalf("forgot at %v, with %d events", s.forgot, out.Queued())
	}
	s.lid(8).left = new(departure)
	s.belief(beliefKey{fact.Party{Host: 1}, 8}, at)
	if out.Queued() != 1 {
		t.Errorf("%d events, want that of the limit", out.Queued())
	}
}
