package fabric

import (
	"cmp"
	"maps"
	"slices"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/flows/internal/hosts"
	"github.com/madcap/madcap/pcaps"
)

var socketLimit = fact.Limit{Size: 1 << 20, Of: "link ends", Cost: "further links are not in the subnet model"}

// socket is one end of a link.
type socket struct {
	peer       *port
	peerNumber uint8
	// state is what the port itself last said, at frame seen, and listed what the SA says.
	state, listed decode.PortState
	width         decode.LinkWidth
	speed         decode.LinkSpeed
	mtu           decode.MTU
	// atBest says that the port supports no faster lanes, and narrow that it does not support 4 of them.
	atBest, narrow, fdr10 bool
	// left says that the port was put out of service, or that another has its place.
	left  bool
	traps uint32
	// upSeen is its latest report of a link that is up, and changed the latest that showed it go down or up.
	seen, upSeen, changed pcaps.Mark
	identified            pcaps.FrameNumber
	downs                 int
	change                *fact.LinkChange
}

// StateWatcher is told of each link that goes down or comes up.
type StateWatcher interface {
	LinkDown(*fact.Outage)
	LinkUp(at fact.Socket, seen pcaps.Mark)
}

// RateWatcher is told of each report that gives a link another rate than it had at a frame, or its first.
type RateWatcher interface {
	RateChanged(at fact.Socket, was flow.LinkRate, wasSeen, now pcaps.Mark)
}

type lidSocket struct {
	lid    decode.LID
	number uint8
}

type cabling struct {
	sockets int
	// firstHop is the far end of the captured link, and firstExit the port number at the near end.
	firstHop       *port
	firstHopNumber uint8
	firstExit      uint8
	// linksByLID holds the LinkRecords whose ports were not known yet.
	linksByLID map[lidSocket]lidSocket
	// trapsAlone holds the link traps that no PortInfo has explained yet.
	trapsAlone  map[decode.LID]*fact.LinkChange
	linkChanges burst

	stateWatcher StateWatcher
	rateWatcher  RateWatcher
}

// socket returns a port's socket with that number, or nil at the limit. Only a switch has more than one.
func (s *Subnet) socket(p *port, number uint8, at pcaps.Mark) *socket {
	if p.Type != decode.NodeSwitch {
		number = 0
	}
	if more := int(number) + 1 - len(p.sockets); more > 0 {
		if s.sockets+more > socketLimit.Size {
			s.out.Shed(socketLimit, at)
			return nil
		}
		s.sockets, p.sockets = s.sockets+more, append(p.sockets, make([]socket, more)...)
	}
	return &p.sockets[number]
}

// takeHop takes the last hop of a directed route, by which a port was entered.
func (s *Subnet) takeHop(way *hosts.Route, p *port, entered uint8, at pcaps.Mark) {
	if way.Hops == 1 && p != s.self {
		s.firstHop, s.firstHopNumber, s.firstExit = p, entered, way.Exit
	}
	if way.Hops < 2 {
		return
	}
	if parent := s.portAt(s.hosts.Parent(way)); parent != nil && parent.Type == decode.NodeSwitch {
		s.connect(parent, way.Exit, p, entered, at)
	}
}

func (s *Subnet) connect(a *port, aNumber uint8, b *port, bNumber uint8, at pcaps.Mark) {
	if end := s.socket(a, aNumber, at); end == nil || end.peer == b && end.peerNumber == bNumber || s.socket(b, bNumber, at) == nil {
		return
	}
	plug := func(p *port, number uint8, peer *port, peerNumber uint8) {
		if p.Type != decode.NodeSwitch {
			p.Number = number
		}
		if end := s.socket(p, number, at); end.peer != nil && (end.peer != peer || end.peerNumber != peerNumber) {
			if old := s.socket(end.peer, end.peerNumber, at); old != nil && old.peer == p {
				old.peer = nil
				old.left, old.changed = true, at
			}
			if p.Type != decode.NodeSwitch {
				end.state, end.change = 0, nil
			}
		}
		end := s.socket(p, number, at)
		if h := end.change; h != nil && h.Ends[0].Port == &p.Port && h.Ends[1].Port != nil && h.Ends[1].Port != &peer.Port {
			h.Replugged = fact.Socket{Party: fact.Party{Port: &peer.Port}, Number: peerNumber}
			s.out.Post(h)
		}
		end.peer, end.peerNumber, end.left = peer, peerNumber, false
	}
	plug(a, aNumber, b, bNumber)
	plug(b, bNumber, a, aNumber)
}

func (s *Subnet) takeLinkRecord(r *decode.LinkRecord, at pcaps.Mark) {
	from, to := s.lid(r.FromLID).holder, s.lid(r.ToLID).holder
	switch {
	case !r.FromLID.IsUnicast() || !r.ToLID.IsUnicast() || r.FromLID == r.ToLID && r.FromPort == r.ToPort:
		s.reject("LinkRecord", at, "joins LID %d port %d to LID %d port %d", r.FromLID, r.FromPort, r.ToLID, r.ToPort)
	case from != nil && to != nil && from.Type != 0 && to.Type != 0:
		s.connect(from, r.FromPort, to, r.ToPort, at)
	case len(s.linksByLID) < socketLimit.Size:
		s.linksByLID[lidSocket{r.FromLID, r.FromPort}] = lidSocket{r.ToLID, r.ToPort}
	}
}

func (s *Subnet) listLinks() []flow.Link {
	compare := func(a, b flow.LinkEnd) int {
		return cmp.Or(cmp.Compare(a.GUID, b.GUID), cmp.Compare(a.Number, b.Number))
	}
	var links []flow.Link
	used := map[flow.LinkEnd]bool{}
	add := func(a *port, aNumber uint8, b *port, bNumber uint8) {
		if a == nil || b == nil {
			return
		}
		// A switch comes first, and otherwise the lower GUID.
		link := flow.Link{A: flow.LinkEnd{GUID: a.GUID, Number: aNumber}, B: flow.LinkEnd{GUID: b.GUID, Number: bNumber}}
		if aSwitch, bSwitch := a.Type == decode.NodeSwitch, b.Type == decode.NodeSwitch; bSwitch && !aSwitch || aSwitch == bSwitch && compare(link.B, link.A) < 0 {
			link.A, link.B = link.B, link.A
		}
		if used[link.A] || used[link.B] {
			return
		}
		used[link.A], used[link.B] = true, true
		near, far := a.peekSocket(aNumber), b.peekSocket(bNumber)
		state, rate := agree(near, far)
		link.State, link.Width, link.Speed, link.Downs = state, rate.Width, rate.Speed, max(near.downs, far.downs)
		links = append(links, link)
	}
	for _, guid := range slices.Sorted(maps.Keys(s.ports)) {
		p := s.ports[guid]
		for number, end := range p.sockets {
			add(p, cmp.Or(uint8(number), p.Number), end.peer, end.peerNumber)
		}
	}
	if tapped := s.tapped(); tapped != s.firstHop {
		add(tapped, s.firstExit, s.firstHop, s.firstHopNumber)
	}
	for _, from := range slices.SortedFunc(maps.Keys(s.linksByLID), func(a, b lidSocket) int { return cmp.Or(cmp.Compare(a.lid, b.lid), cmp.Compare(a.number, b.number)) }) {
		if to := s.linksByLID[from]; s.lid(from.lid).left == nil && s.lid(to.lid).left == nil {
			add(s.lid(from.lid).holder, from.number, s.lid(to.lid).holder, to.number)
		}
	}
	slices.SortFunc(links, func(x, y flow.Link) int { return compare(x.A, y.A) })
	return links
}

// agree returns a link's state and rate, by the end that reported last.
func agree(near, far *socket) (decode.PortState, flow.LinkRate) {
	if far.seen.Frame > near.seen.Frame {
		near, far = far, near
	}
	rate := flow.LinkRate{Width: cmp.Or(near.width, far.width), Speed: cmp.Or(near.speed, far.speed)}
	if rate.Speed == decode.SpeedQDR && (near.fdr10 || far.fdr10) {
		rate.Speed = decode.SpeedFDR10
	}
	return cmp.Or(near.state, near.listed, far.listed), rate
}

func (s *Subnet) cable(p *port, number uint8) fact.Cable {
	near := p.peekSocket(number)
	far := near.peer.peekSocket(near.peerNumber)
	c := fact.Cable{
		Near: p.end(number), Far: near.peer.end(near.peerNumber), MTU: near.mtu, Left: near.left,
		Seen: near.seen, Reported: later(near.seen, far.seen), Changed: later(near.changed, far.changed),
		AtBest: near.atBest || far.atBest, Narrow: near.narrow || far.narrow,
	}
	c.State, c.Rate = agree(near, far)
	if near.peer == nil && p == s.firstHop && c.Near.Number == s.firstHopNumber {
		c.Far = fact.Socket{Party: fact.Party{Host: hosts.LocalOrigin, Port: s.tapped().public()}, Number: s.firstExit}
	}
	return c
}

// end names one of a port's sockets. That of a nil port is zero.
func (p *port) end(number uint8) fact.Socket {
	if p != nil && p.Type != decode.NodeSwitch {
		number = max(1, p.Number)
	}
	if p == nil {
		number = 0
	}
	return fact.Socket{Party: fact.Party{Port: p.public()}, Number: number}
}

var noSocket socket

// peekSocket returns a socket for reading, an empty one if nothing is known of it or the port is nil.
func (p *port) peekSocket(number uint8) *socket {
	if p != nil && p.Type != decode.NodeSwitch {
		number = 0
	}
	if p == nil || int(number) >= len(p.sockets) {
		return &noSocket
	}
	return &p.sockets[number]
}
