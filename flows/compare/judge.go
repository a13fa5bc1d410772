package compare

import (
	"time"

	"github.com/madcap/madcap/flows/internal/align"
)

// burstLength is how long it may take to resend a window of segments.
const burstLength = 100 * time.Millisecond

// judge gives each packet that only one capture holds its fate, and counts.
func (c *comparison) judge() {
	c.setAside()
	c.placeByRetries()
	for i := range c.Packets {
		if p := &c.Packets[i]; p.Fate == Undecided && (c.arrived(i) || c.evidence[i].answered) {
			p.Fate = Missed
			c.Captures[p.SeenIn().Other()].Missed++
		}
	}
	for i := range c.Packets {
		p := &c.Packets[i]
		if c.isLost(i) {
			p.Fate = Lost
			p.Direction.Lost++
			c.Lost = append(c.Lost, Loss{p.SeenIn(), p.Frames[p.SeenIn()]})
		}
		if p.Fate != Outside && p.Fate != Elsewhere {
			p.Direction.Sent++
		}
	}
	for _, p := range c.paths.all {
		if p.seenByBoth() {
			c.Directions = append(c.Directions, &p.Direction)
		}
	}
}

// setAside marks the packets that the other capture could not have seen.
func (c *comparison) setAside() {
	for i := range c.Packets {
		switch p := &c.Packets[i]; {
		case p.Fate == Shared:
		case !c.overlap[vantage{c.evidence[i].path, p.SeenIn(), c.evidence[i].approach}]:
			p.Fate = Elsewhere
		case c.beforeOtherStarted(i) || c.afterOtherStopped(i):
			p.Fate = Outside
		}
	}
}

func (c *comparison) margin() time.Duration { return align.TransitAllowance + c.Clock.Uncertainty }

// A capture file does not say when it was started or stopped, so only its frames show that it ran.
func (c *comparison) beforeOtherStarted(i int) bool {
	p := &c.Packets[i]
	side := p.SeenIn()
	return p.Frames[side] < c.firstShared[side] && p.At < c.covered[side.Other()].from+c.margin()
}

func (c *comparison) afterOtherStopped(i int) bool {
	p := &c.Packets[i]
	side := p.SeenIn()
	return p.Frames[side] > c.evidence[i].path.lastShared[side] && p.At > c.covered[side.Other()].to-c.margin()
}

// placeByRetries places the captures where timing could not, as when one direction is dead: a
// packet that stalls its exchange was seen before the place where it was lost.
func (c *comparison) placeByRetries() {
	for i := range c.Packets {
		switch p, e := &c.Packets[i], &c.evidence[i]; {
		case p.Fate != Undecided:
		case e.stalled() && !e.answered && !e.mayBeAnswered:
			e.path.retried++
			e.path.vote(p.SeenIn())
		default:
			e.path.settled++
		}
	}
	for _, p := range c.paths.all {
		p.elect()
	}
}

func (c *comparison) isLost(i int) bool {
	p, e := &c.Packets[i], &c.evidence[i]
	if !p.Direction.Placed || c.arrived(i) || e.answered || e.mayBeAnswered || e.anonymous || e.redundant {
		return false
	}
	receiver := p.SeenIn().Other()
	if p.Fate == Outside {
		// A capture that gets nothing writes nothing, so losses push its first and last frames inwards.
		// One loss says little about the next send, but a message that never gets through does.
		blocked := c.followsLoss(i) && c.followsLoss(e.previous) && e.history.arrivals == 0
		return e.neverHeard || blocked && p.At < c.covered[receiver].to+c.margin()+burstLength
	}
	if p.Fate != Undecided || e.path.shared == 0 && e.path.settled > e.path.retried {
		return false // the second is a capture that is blind in this direction
	}
	if e.askedAgain || e.next != none || c.followsLoss(i) {
		return true
	}
	// Nobody reacted, so it takes a capture with no known gaps. An answer that was not asked for
	// again has likely arrived, and so has a message of which another send did.
	trusted := e.path.timed && c.Captures[receiver].Missed == 0 && c.Captures[receiver].Dropped == 0 && !c.missesData[receiver]
	return trusted && e.history.arrivals == 0 && (!p.endsExchange() || e.overtaken)
}

// followsLoss reports whether the send before this one was lost.
func (c *comparison) followsLoss(i int) bool {
	previous := c.evidence[i].previous
	return previous != none && c.Packets[previous].Fate == Lost
}
