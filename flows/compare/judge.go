package compare

import (
	"iter"
	"time"

	"github.com/madcap/madcap/flows/internal/align"
)

// burstLength is how long it may take to resend a window of segments.
const burstLength = 100 * time.Millisecond

// judge gives each packet that only one capture holds its fate, and counts.
func (c *Comparison) judge() {
	c.Fates = map[Fate]int{Shared: c.Shared}
	for m := range c.unshared() {
		c.setAside(m)
		c.voteByRetries(m)
	}
	c.elect()
	for m := range c.unshared() {
		if m.fate == Undecided && (c.arrived(m) || m.answered) {
			m.fate = Missed
			c.Captures[m.seenIn().Other()].Missed++
		}
	}
	for m := range c.unshared() {
		if c.isLost(m) {
			m.fate = Lost
			c.way(m.path).lost++
		}
		if m.fate != Outside && m.fate != Elsewhere {
			c.way(m.path).sent++
		}
		c.Fates[m.fate]++
		c.noteGap(m)
	}
	c.link()
	c.markUndelivered()
}

// unshared yields the MADs that only one capture holds, to be changed.
func (c *Comparison) unshared() iter.Seq[*mad] {
	return func(yield func(*mad) bool) {
		for i, left := 0, c.mads.Len()-c.Shared; left > 0; i++ {
			if c.mads.Get(i).fate == Shared {
				continue
			}
			left--
			if !yield(c.mads.Edit(i)) {
				return
			}
		}
	}
}

// setAside marks a packet that the other capture could not have seen.
func (c *Comparison) setAside(m *mad) {
	switch {
	case !c.overlaps(vantage{m.path, m.seenIn(), m.approach}):
		m.fate = Elsewhere
	case c.beforeOtherStarted(m) || c.afterOtherStopped(m):
		m.fate = Outside
	}
}

func (c *Comparison) margin() time.Duration { return align.TransitAllowance + c.Clock.Uncertainty }

// A capture file does not say when it was started or stopped, so only its frames show that it ran.
func (c *Comparison) beforeOtherStarted(m *mad) bool {
	side := m.seenIn()
	return m.frames[side] < c.firstShared[side] && m.at < c.covered[side.Other()].from+c.margin()
}

func (c *Comparison) afterOtherStopped(m *mad) bool {
	side := m.seenIn()
	return m.frames[side] > c.way(m.path).lastShared[side] && m.at > c.covered[side.Other()].to-c.margin()
}

// voteByRetries places the captures where timing could not, as when one direction is dead: a
// packet that stalls its exchange was seen before the place where it was lost.
func (c *Comparison) voteByRetries(m *mad) {
	switch {
	case m.fate != Undecided:
	case m.stalled() && !m.answered && !m.mayBeAnswered:
		c.way(m.path).retried++
		c.vote(m.path, m.seenIn())
	default:
		c.way(m.path).settled++
	}
}

func (c *Comparison) isLost(m *mad) bool {
	w := c.way(m.path)
	if !w.placed || c.arrived(m) || m.answered || m.mayBeAnswered || m.anonymous || m.redundant {
		return false
	}
	receiver := m.seenIn().Other()
	if m.fate == Outside {
		// A capture that gets nothing writes nothing, so losses push its first and last frames inwards.
		// One loss says little about the next send, but a message that never gets through does.
		blocked := c.followsLosses(m, 2) && !c.everArrived(m)
		return m.neverHeard || blocked && m.at < c.covered[receiver].to+c.margin()+burstLength
	}
	if m.fate != Undecided || w.shared == 0 && w.settled > w.retried {
		return false // the second is a capture that is blind in this direction
	}
	if m.askedAgain || m.next != none || c.followsLosses(m, 1) {
		return true
	}
	// Nobody reacted, so it takes a capture with no known gaps. An answer that was not asked for
	// again has likely arrived, and so has a message of which another send did.
	trusted := w.timed && c.Captures[receiver].Missed == 0 && c.Captures[receiver].Dropped == 0 && !c.missesData[receiver]
	return trusted && !c.everArrived(m) && (!m.endsExchange() || m.overtaken)
}

// everArrived reports whether some send of a packet's message is known to have.
func (c *Comparison) everArrived(m *mad) bool { return c.histories.Get(m.first).arrivals > 0 }

// followsLosses reports whether the n sends before this one were lost.
func (c *Comparison) followsLosses(m *mad, n int) bool {
	for previous := m.previous; n > 0; n-- {
		if previous == none {
			return false
		}
		send := c.mads.Get(previous)
		if send.fate != Lost {
			return false
		}
		previous = send.previous
	}
	return true
}
