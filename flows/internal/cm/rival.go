package cm

import (
	"time"

	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/flows/internal/store"
)

// crossing is how long after one end's REQ the other's still counts as sent at the same time.
const crossing = time.Second

// rivalry is apart from the details, as at a job's start it is often all that is unusual.
type rivalry struct {
	fact.Rival
	// other is the rival, if each of the two is told of the other's outcome.
	other store.Ref
}

// findRival links a new attempt to one that the other end is making. Each may listen on a port of its own.
func (t *Tracker) findRival(c *connection, p *fact.Packet) {
	rival := t.current(t.byDial.Get(c.dialKey(flow.Responder)), p.At)
	if rival == nil || rival == c {
		return
	}
	open := rival.outcome() == pending || rival.outcome() == unanswered
	if !open && (p.At-rival.first.At > crossing || rival.request.ServiceID != c.request.ServiceID) {
		return
	}
	mine, theirs := t.rivalryOf(c), t.rivalryOf(rival)
	mine.Rival = fact.Rival{REQ: rival.first, Outcome: asRival(rival.outcome())}
	if theirs.other == 0 {
		*theirs = rivalry{fact.Rival{REQ: p.Mark, Outcome: flow.Pending}, c.ref}
		mine.other = rival.ref
	}
}

// asRival is an outcome as the other attempt sees it: one that has closed did win.
func asRival(outcome uint8) flow.Outcome {
	if outcome == closed {
		return flow.Established
	}
	return outcomes[outcome]
}

func (t *Tracker) rivalryOf(c *connection) *rivalry {
	if c.rivalry == 0 {
		c.rivalry, _ = t.rivalries.New()
	}
	return t.rivalries.At(c.rivalry)
}

// tellRival takes a new outcome of a connection that has a rivalry.
func (t *Tracker) tellRival(c *connection) {
	if other := t.rivalryOf(c).other; other != 0 {
		rival := t.connections.At(other)
		t.rivalryOf(rival).Outcome = asRival(c.reported)
		t.out.Changed(t.viewOf(rival))
	}
}

func (t *Tracker) endRivalry(c *connection) {
	if other := t.rivalryOf(c).other; other != 0 {
		t.rivalryOf(t.connections.At(other)).other = 0
	}
	t.rivalries.Free(c.rivalry)
}
