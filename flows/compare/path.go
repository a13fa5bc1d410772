package compare

import (
	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/pcaps"
)

// address is one end of a path: a GID on RoCE, a LID on InfiniBand, or a directed route.
type address struct {
	gid   decode.GID
	lid   decode.LID
	route string
}

func (a address) endpoint() flow.Endpoint {
	e := flow.Endpoint{LID: a.lid, Route: a.route}
	if a.gid != (decode.GID{}) {
		e.IP = a.gid.Addr()
	}
	return e
}

// path is a Direction, with what it takes to judge its packets.
type path struct {
	Direction
	// number is its index in paths.all.
	number  int
	reverse *path
	shared  int
	// lastShared is the last frame of this direction in each capture that the other holds too.
	lastShared [2]pcaps.FrameNumber
	// timed says that the times of shared packets placed the captures.
	timed bool
	// votes counts the signs that each capture is the one nearer to the sender.
	votes [2]int
	// retried and settled count the packets in one capture only whose exchange stalled, or did not.
	retried, settled int

	sharedData int
	// largestMAD is the size of the largest that arrived.
	largestMAD int
	// damaged holds the packets whose ICRC is wrong in that capture alone.
	damaged [2]offences

	// The first path of a pair has these for both. held says which captures have a packet of it, and busy when they have data.
	held       [2]bool
	busy       [2][]span
	translated bool
}

// pair returns the first of the two directions.
func (p *path) pair() *path {
	if p.reverse.number < p.number {
		return p.reverse
	}
	return p
}

func (p *path) seenByBoth() bool { return p.shared+p.reverse.shared > 0 }

// vantage is how one capture sees the packets of a path. A directed route does not name its
// origin, so only the approach tells two senders on one route apart.
type vantage struct {
	path     *path
	side     Side
	approach uint32
}

func (p *path) vote(sender Side) {
	p.votes[sender]++
	p.reverse.votes[sender.Other()]++
}

// elect places the captures if one has over two thirds of the votes, and clears the votes.
func (p *path) elect() {
	for _, side := range []Side{A, B} {
		if !p.Placed && p.votes[side] > 2*p.votes[side.Other()] {
			p.Sender, p.Placed = side, true
		}
	}
	p.votes = [2]int{}
}

// paths holds the two directions of each pair of hosts side by side, in the order of first sight.
type paths struct {
	all    []*path
	byEnds map[[2]address]*path
}

func (ps *paths) between(from, to address) *path {
	if p := ps.byEnds[[2]address{from, to}]; p != nil {
		return p
	}
	there := &path{Direction: Direction{From: from.endpoint(), To: to.endpoint()}}
	back := &path{Direction: Direction{From: there.To, To: there.From, Reverse: &there.Direction}, reverse: there}
	there.reverse, there.Reverse = back, &back.Direction
	ps.byEnds[[2]address{to, from}] = back
	ps.byEnds[[2]address{from, to}] = there
	there.number, back.number = len(ps.all), len(ps.all)+1
	ps.all = append(ps.all, there, back)
	return there
}
