package compare

import (
	"iter"
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/spill"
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

// path numbers a direction. The two between the same hosts lie side by side, in the order of first sight.
type path int32

func (p path) reverse() path { return p ^ 1 }

// forward returns the first of the two directions, which stands for both.
func (p path) forward() path { return p &^ 1 }

// way is what it takes to judge the packets of a path.
type way struct {
	// from is the sender's index in paths.addresses.
	from int32
	// The next four are those of a Direction.
	sender     Side
	placed     bool
	sent, lost int

	shared, sharedData int
	// lastShared is the last frame of this direction in each capture that the other holds too.
	lastShared [2]pcaps.FrameNumber
	// votes counts the signs that each capture is the one nearer to the sender.
	votes [2]int
	// retried and settled count the packets in one capture only whose exchange stalled, or did not.
	retried, settled int
	// skew is that of the latest shared packet, if hasSkew.
	skew    time.Duration
	hasSkew bool
	// timed says that the times of shared packets placed the captures.
	timed bool
	// largestMAD is the size of the largest that arrived.
	largestMAD uint16
}

// pair is two hosts.
type pair struct {
	ways [2]way
	// held says which captures have a packet of it, and busy when they have data.
	held       [2]bool
	translated bool
	// overlaps says that a capture sees a shared packet with no approach.
	overlaps [2]bool
	busy     [2]chain
	// latestMAD is the time of the one before, while they are merged, if hasMAD.
	hasMAD    bool
	latestMAD time.Duration
	// Its conversation is that many mads, and the last comes at until.
	firstMAD, firstLost, mads int
	until                     time.Duration
}

func (p *pair) seenByBoth() bool { return p.ways[0].shared+p.ways[1].shared > 0 }

// vantage is how one capture sees the packets of a path. A directed route does not name its
// origin, so only the approach tells two senders on one route apart.
type vantage struct {
	path     path
	side     Side
	approach uint32
}

// paths is all pairs of hosts.
type paths struct {
	pairs     *spill.Array[pair]
	spans     *spill.Array[span]
	addresses []address
	numbers   map[address]int32
	// byEnds has the first direction of each pair, while the captures are read.
	byEnds map[[2]int32]path
	// approaches holds the vantages of the shared packets that have an approach, and of their answers.
	approaches map[vantage]bool
	// damaged holds the packets whose ICRC is wrong in that capture alone.
	damaged map[path]*[2]offences
	// directions holds those that were handed out.
	directions map[path]*[2]Direction
}

func newPaths(store *spill.Store) paths {
	return paths{
		pairs: spill.NewArray[pair](store), spans: spill.NewArray[span](store),
		numbers: map[address]int32{}, byEnds: map[[2]int32]path{}, approaches: map[vantage]bool{},
		damaged: map[path]*[2]offences{}, directions: map[path]*[2]Direction{},
	}
}

// pair and way are good for as long as spill.Array.Edit says.
func (ps *paths) pair(p path) *pair { return ps.pairs.Edit(int(p / 2)) }
func (ps *paths) way(p path) *way   { return &ps.pair(p).ways[p&1] }

func (ps *paths) allPaths() iter.Seq[path] {
	return func(yield func(path) bool) {
		for p := range path(2 * ps.pairs.Len()) {
			if !yield(p) {
				return
			}
		}
	}
}

func (ps *paths) from(p path) flow.Endpoint { return ps.addresses[ps.way(p).from].endpoint() }
func (ps *paths) to(p path) flow.Endpoint   { return ps.from(p.reverse()) }

func (ps *paths) between(sender, receiver address) path {
	from, to := ps.number(sender), ps.number(receiver)
	if p, known := ps.byEnds[[2]int32{from, to}]; known {
		return p
	}
	if p, known := ps.byEnds[[2]int32{to, from}]; known {
		return p.reverse()
	}
	idle := chain{none, none}
	p := path(2 * ps.pairs.Append(pair{ways: [2]way{{from: from}, {from: to}}, busy: [2]chain{idle, idle}, firstMAD: none, firstLost: none}))
	ps.byEnds[[2]int32{from, to}] = p
	return p
}

func (ps *paths) number(a address) int32 {
	n, known := ps.numbers[a]
	if !known {
		n = int32(len(ps.addresses))
		ps.numbers[a], ps.addresses = n, append(ps.addresses, a)
	}
	return n
}

func (ps *paths) noteOverlap(v vantage) {
	if v.approach == 0 {
		ps.pair(v.path).overlaps[v.side] = true
	} else {
		ps.approaches[vantage{v.path.forward(), v.side, v.approach}] = true
	}
}

// overlaps reports whether a packet with that vantage, or its answer, is in both captures.
func (ps *paths) overlaps(v vantage) bool {
	if v.approach == 0 {
		return ps.pair(v.path).overlaps[v.side]
	}
	return ps.approaches[vantage{v.path.forward(), v.side, v.approach}]
}

func (ps *paths) vote(p path, sender Side) {
	ps.way(p).votes[sender]++
	ps.way(p.reverse()).votes[sender.Other()]++
}

// elect places the captures on each path where one has over two thirds of the votes, and clears the votes.
func (ps *paths) elect() {
	for p := range ps.allPaths() {
		w := ps.way(p)
		for _, side := range []Side{A, B} {
			if !w.placed && w.votes[side] > 2*w.votes[side.Other()] {
				w.sender, w.placed = side, true
			}
		}
		w.votes = [2]int{}
	}
}

// direction describes a path once all is judged. In a Result, each path has one Direction.
func (c *Comparison) direction(p path) *Direction {
	const mostKept = 1 << 12
	both := c.directions[p.forward()]
	if both == nil {
		both = new([2]Direction)
		for _, q := range [...]path{p, p.reverse()} {
			w := c.way(q)
			both[q&1] = Direction{From: c.from(q), To: c.to(q), Reverse: &both[q.reverse()&1], Sender: w.sender, Placed: w.placed, Sent: w.sent, Lost: w.lost}
		}
		if len(c.directions) == mostKept && !c.collecting {
			clear(c.directions)
		}
		c.directions[p.forward()] = both
	}
	return &both[p&1]
}
