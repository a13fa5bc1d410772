package fabric

import (
	"time"

	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fact"
)

const (
	// settling is how long no LID must be assigned before two ports with one LID are not mid-swap.
	settling = 2 * time.Second
	// sameSweep is how old a port's report of its LID may be, and the port still be taken to be there.
	sameSweep = 30 * time.Second
)

// clash is two ports with one LID, which may be a duplicate. It is Withdrawn until that is proven.
type clash struct {
	fact.DuplicateLID
	ports [2]*port
	over  bool
	// midSwap says that a Set had moved the earlier port to the LID, so the other's turn may be next.
	midSwap bool
}

// checkClash takes a port's report of its LID. known says that it had reported the same before.
func (s *Subnet) checkClash(p *port, known, byGet bool) {
	if c := p.clash; c != nil {
		// The earlier port says it again: it is there, and has not been moved out of sight.
		if byGet && p == c.ports[0] && !c.Confirmed.Seen() && (!c.BySet || p.stated.At-s.lastSet.At > settling/2) {
			c.Confirmed = p.stated.Mark
			s.prove(c)
		}
		return
	}
	if known {
		return
	}
	for entry := range s.entries(p) {
		other := entry.rival
		if other == nil || other == p || !other.stated.Seen() || other.gone {
			continue
		}
		c := &clash{ports: [2]*port{other, p}, midSwap: other.stated.Assigned != 0 && other.bound.Frame == other.stated.Frame && len(other.History) > 1}
		c.DuplicateLID = fact.DuplicateLID{
			Status: fact.Status{Withdrawn: true}, LID: max(p.LID, other.LID), BySet: !byGet,
			Ports: [2]*flow.Port{&other.Port, &p.Port}, Reports: [2]flow.Binding{other.stated, p.stated},
		}
		p.clash = c
		if other.clash == nil {
			other.clash = c
		}
		if s.clashes.Len() < portLimit.Size {
			s.clashes.Start(c)
		}
		return
	}
}

func (c *clash) recent() bool {
	return c.Reports[1].At-c.Reports[0].At <= sameSweep && !c.ports[0].gone
}

func (s *Subnet) prove(c *clash) {
	if c.Withdrawn {
		c.Withdrawn, c.Burst = false, s.dups.add(c.Reports[1].Mark)
	}
	s.out.Post(&c.DuplicateLID)
}

// settle fires when a clash has stood for a while.
func (s *Subnet) settle(c *clash) {
	if !c.over && c.BySet && s.timers.Now()-s.lastSet.At < settling {
		s.clashes.Start(c)
		return
	}
	s.decide(c)
}

func (s *Subnet) decide(c *clash) {
	earlier := c.ports[0]
	unseenSwap := s.mayHaveMissed(c.Reports[1].Mark) || earlier.wished != 0 && earlier.wished != earlier.LID
	if !c.over && c.recent() && earlier.bound.Holds(c.LID) && (!c.BySet || !unseenSwap) {
		s.prove(c)
	}
}

// leaveClash takes the move of a port, which ends its clash.
func (s *Subnet) leaveClash(p *port, move flow.Move) {
	c := p.clash
	if c == nil {
		return
	}
	c.over, c.Repair = true, move
	for _, party := range c.ports {
		if party.clash == c {
			party.clash = nil
		}
	}
	assigned := move.New.Assigned != 0
	switch {
	case c.Confirmed.Seen():
	case p == c.ports[0] && (!assigned || c.BySet && move.New.At-c.Reports[1].At < time.Minute):
		c.Withdrawn = true // it had moved out of sight, or this is the second half of a swap
	case c.midSwap && move.New.At-c.Reports[0].At < settling:
	case !c.BySet && assigned && c.recent():
		s.prove(c)
	}
	c.Final = true
	s.out.Post(&c.DuplicateLID)
}
