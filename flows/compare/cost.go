package compare

import (
	"time"

	"github.com/madcap/madcap/decode"
)

// replacementOf returns the next send of a message that arrived. The later sends must have theirs.
func (c *Comparison) replacementOf(m *mad) int {
	if m.next == none {
		return none
	}
	next := c.mads.Get(m.next)
	if c.arrived(&next) || next.answered {
		return m.next
	}
	return next.replacement
}

func (c *Comparison) markUndelivered() {
	for m := range c.unshared() {
		if m.fate == Lost && m.replacement == none && !c.everArrived(m) {
			h := c.histories.Edit(m.first)
			m.undelivered, h.counted = !h.counted, true
		}
	}
}

// losses is what the lost MADs between two hosts came to.
type losses struct {
	sample
	// stall is how long at least one lost message was waiting to be sent again.
	stall time.Duration
	// undelivered counts the messages that are not known to have arrived at all.
	undelivered int
	// oneMessage and oneAttempt say that all are alike in that.
	oneMessage, oneAttempt bool
	// examples is the first few.
	examples []mad
}

// lossesFrom sums up the losses of a pair of hosts, from its first.
func (c *Comparison) lossesFrom(first int) *losses {
	const mostExamples = 10
	l := &losses{oneMessage: true, oneAttempt: true}
	var until time.Duration
	for i := first; i != none; {
		m := c.mads.Get(i)
		l.add(&m)
		if len(l.examples) < mostExamples {
			l.examples = append(l.examples, m)
		}
		if m.replacement != none {
			resent := c.mads.Get(m.replacement).at
			l.stall += max(0, resent-max(until, m.at))
			until = max(until, resent)
		}
		if m.undelivered {
			l.undelivered++
		}
		l.oneMessage = l.oneMessage && m.first == l.first.first
		l.oneAttempt = l.oneAttempt && m.attempt() == l.first.attempt()
		i = m.nextLost
	}
	return l
}

// attempt names a connection by the path of its REQ and the requester's comm ID.
type attempt struct {
	path path
	id   decode.CommID
}

var noAttempt = attempt{path: none}

// attempt returns the connection that a REQ, REP or RTU sets up.
func (m *mad) attempt() attempt {
	switch {
	case m.class != decode.ClassCM:
	case m.attribute == decode.AttrREQ, m.attribute == decode.AttrRTU:
		return attempt{m.path, m.cm.LocalID}
	case m.attribute == decode.AttrREP:
		return attempt{m.path.reverse(), m.cm.RemoteID}
	}
	return noAttempt
}

// setupTime returns the time from a connection's first REQ to an RTU that arrived, if one did.
func (c *Comparison) setupTime(a attempt) (took time.Duration, connected bool) {
	if a == noAttempt {
		return 0, false
	}
	var start time.Duration
	started := false
	for _, m := range c.conversation(c.pair(a.path).firstMAD) {
		switch {
		case m.attempt() != a:
		case m.attribute == decode.AttrREQ && !started:
			start, started = m.at, true
		case m.attribute == decode.AttrRTU && started && c.arrived(m):
			return m.at - start, true
		}
	}
	return 0, false
}
