package mad

import (
	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fact"
)

// GaveUp takes the requester's own word that its last try has timed out. That proves what it takes
// two retries to prove on a wire.
func (t *Tracker) GaveUp(last *fact.Send, tid decode.TID) {
	e := t.find(key(last.From.Host, last.To.Host, &decode.MAD{Class: last.Class, TID: tid}), t.timers.Now())
	if e == nil || e.answer.Seen() {
		return
	}
	d := e.details()
	d.Wait.GaveUp = true
	if d.Wait.Count == 0 {
		d.Wait.Retries = flow.Retries{First: e.first, Last: e.first}
		t.subnet.Await(&d.Wait, last.To)
	}
	t.report(e, true)
}
