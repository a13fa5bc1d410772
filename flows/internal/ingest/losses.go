package ingest

import (
	"slices"

	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/align"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/flows/internal/hosts"
	"github.com/madcap/madcap/flows/internal/store"
	"github.com/madcap/madcap/pcaps"
)

// mostPlacings bounds each table of what the points see. Past it, further hosts get no verdict on loss.
const mostPlacings = 1 << 19

// losses finds the packets that left one point and never reached another.
type losses struct {
	places map[uint16]*place
	views  map[view]*presence
	homes  map[hosts.ID]*home
	// pairs holds the first points that saw two hosts talk. A third means that they are not its two ends.
	pairs map[uint64]*[3]uint16
	ways  map[way]*fact.LostInTransit
	// inOrder lists the ways by their first loss.
	inOrder []way
}

// place is one point, and how far its capture can be trusted.
type place struct {
	name  string
	first pcaps.FrameNumber
	// Of the packets that should have arrived here and were sent again, resent, it lacks absent. Of
	// the others it lacks missed and holds held.
	absent, resent, missed, held int
	dropped                      bool
}

type view struct {
	point uint16
	host  hosts.ID
}

// presence is what one point shows of one host.
type presence struct {
	last     pcaps.FrameNumber
	received bool
}

// home is the point nearest to a host: the first to see what it sends, and the last to see what it gets.
type home struct {
	point uint16
	lead  int
}

// way is one direction between two hosts, with the point at which packets should arrive.
type way struct {
	hosts uint64
	to    uint16
	// unrepeated holds apart the requests whose only sign of loss is that they drew no answer.
	unrepeated bool
}

func newLosses() losses {
	return losses{
		places: map[uint16]*place{}, views: map[view]*presence{}, homes: map[hosts.ID]*home{},
		pairs: map[uint64]*[3]uint16{}, ways: map[way]*fact.LostInTransit{},
	}
}

// entry returns a table's value for a key. In a full table a new key gets one that is not kept.
func entry[K comparable, V any](table map[K]*V, key K) *V {
	value := table[key]
	if value == nil {
		value = new(V)
		if len(table) < mostPlacings {
			table[key] = value
		}
	}
	return value
}

// frame takes every frame, as any shows that its point was capturing.
func (l *losses) frame(p *fact.Packet) {
	at := entry(l.places, p.Origin.Point)
	if at.first == 0 {
		at.first, at.name = p.Frame, p.Origin.Interface()
	}
	at.dropped = at.dropped || p.Drops > 0
}

func pairOf(packet *passage) uint64 {
	return hosts.Pair(min(packet.src.Host, packet.dst.Host), max(packet.src.Host, packet.dst.Host))
}

func (l *losses) sight(packet *passage, p *fact.Packet) {
	if !packet.routed {
		return
	}
	point := p.Origin.Point
	entry(l.views, view{point, p.Src.Host}).last = p.Frame
	*entry(l.views, view{point, p.Dst.Host}) = presence{last: p.Frame, received: true}
	seers := entry(l.pairs, pairOf(packet))
	if free := slices.Index(seers[:], 0); free >= 0 && !slices.Contains(seers[:], point) {
		seers[free] = point
	}
	if len(packet.points) == 2 {
		entry(l.homes, p.Src.Host).vote(packet.points[0])
		entry(l.homes, p.Dst.Host).vote(point)
	}
}

// vote lets one dissent outweigh several agreements. A wrong clock turns one direction around, and
// so leaves no point in the lead.
func (h *home) vote(point uint16) {
	const dissent, most = 3, 32
	switch {
	case point == h.point:
		h.lead = min(h.lead+1, most)
	case h.lead > dissent:
		h.lead -= dissent
	default:
		h.point, h.lead = point, 0
	}
}

// homeOf returns the point nearest to a host, or 0 if that is not clear.
func (l *losses) homeOf(host hosts.ID) uint16 {
	const leastLead = 3
	if h := l.homes[host]; h != nil && h.lead >= leastLead {
		return h.point
	}
	return 0
}

// watches reports whether a point was capturing before a packet, and still shows a host after it.
func (l *losses) watches(point uint16, host hosts.ID, packet *passage) bool {
	seen := l.views[view{point, host}]
	return seen != nil && seen.last >= packet.Frame && l.places[point].first <= packet.Frame
}

// destination returns the point at which a packet should have arrived, or 0 if none is known.
func (l *losses) destination(packet *passage) uint16 {
	if point := l.homeOf(packet.dst.Host); point != 0 {
		return point
	}
	seers := l.pairs[pairOf(packet)]
	switch {
	case seers == nil || seers[2] != 0:
		return 0
	case seers[0] == packet.points[0]:
		return seers[1]
	}
	return seers[0]
}

// judge takes a packet of which nothing more will be learnt.
func (l *losses) judge(packet *passage) {
	if !packet.routed {
		return
	}
	// No network loses a packet before its sender's own point, so that tells how leaky the point is.
	if from := l.homeOf(packet.src.Host); l.watches(from, packet.src.Host, packet) && !slices.Contains(packet.points, from) {
		l.places[from].missed++
	}
	to := l.destination(packet)
	if !l.watches(to, packet.dst.Host, packet) || !l.views[view{to, packet.dst.Host}].received {
		return // a capture may also hold only what its host sends
	}
	at, absent, next := l.places[to], !slices.Contains(packet.points, to), packet.later
	// If only another point has the next send, that may be this one by a wrong clock.
	resent := next != nil && next.SameContent(&packet.Identity) && slices.Contains(next.points, packet.points[0])
	switch {
	case (resent || packet.followsLoss) && !packet.answered:
		at.resent++
		if absent {
			at.absent++
			l.record(packet, way{to: to}, resent)
		}
	case !absent:
		at.held++
	case packet.exchange != store.Key{} && !packet.answered:
		l.record(packet, way{to: to, unrepeated: true}, false)
	case packet.answered || packet.message.MustArrive():
		at.missed++
	}
}

func (l *losses) record(packet *passage, w way, resent bool) {
	w.hosts = hosts.Pair(packet.src.Host, packet.dst.Host)
	lost := l.ways[w]
	if lost == nil {
		if len(l.ways) == mostPlacings {
			return
		}
		lost = &fact.LostInTransit{Src: packet.src, Dst: packet.dst, From: l.places[packet.points[0]].name, To: l.places[w.to].name, InfiniBand: packet.native}
		l.ways[w], l.inOrder = lost, append(l.inOrder, w)
	}
	loss := fact.Loss{Mark: packet.Mark, Message: packet.message}
	if resent {
		loss.Resent = packet.later.Mark
		packet.later.followsLoss = true
	}
	lost.Count++
	if len(lost.Losses) < flow.MaxFrames {
		lost.Losses = append(lost.Losses, loss)
	}
}

// post states the losses that the gaps of a capture do not explain.
func (l *losses) post(out *fact.Outbox) {
	// Where nobody reacted, it takes a capture that has missed none of this many packets.
	const leastHeld = 8
	for _, w := range l.inOrder {
		at, lost := l.places[w.to], l.ways[w]
		lost.Leaky = at.missed > 0 || at.dropped
		if w.unrepeated && !lost.Leaky && at.held >= leastHeld || !w.unrepeated && align.BeyondChance(at.absent, at.resent, at.missed, at.held) {
			slices.SortFunc(lost.Losses, func(a, b fact.Loss) int { return int(a.Frame) - int(b.Frame) })
			lost.Final = true
			out.Post(lost)
		}
	}
}
