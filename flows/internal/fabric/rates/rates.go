// Package rates compares the width and speed of each link with its own past, and with its like.
package rates

import (
	"cmp"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fabric/model"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/pcaps"
)

var linkLimit = fact.Limit{Size: 1 << 18, Of: "links that changed their rate", Cost: "further links are compared only with their like"}

// link is a cable's two ends, in one order.
type link [2]fact.Socket

func linkOf(c fact.Cable) link {
	near, far := c.Near.Port, c.Far.Port
	if far != nil && (c.ToSwitch() && !fact.IsSwitch(near) || c.ToSwitch() == fact.IsSwitch(near) &&
		cmp.Or(cmp.Compare(far.GUID, near.GUID), cmp.Compare(c.Far.Number, c.Near.Number)) < 0) {
		return link{c.Far, c.Near}
	}
	return link{c.Near, c.Far}
}

// past is the best rate that a link had before its present one.
type past struct {
	best          flow.LinkRate
	seen, changed pcaps.Mark
}

// Model holds the links that are slow.
type Model struct {
	bus     *model.Bus
	pasts   map[link]past
	slow    map[link]*fact.SlowLink
	changed bool
}

// New subscribes a model. It must also be given each change of a rate.
func New(bus *model.Bus) *Model {
	m := &Model{bus: bus, pasts: map[link]past{}, slow: map[link]*fact.SlowLink{}}
	bus.Subscribe(decode.ClassSA, decode.AttrPortInfoRecord, func(*fact.Packet) { m.stir() })
	bus.OnRest(m.review)
	return m
}

func (m *Model) stir() {
	m.changed = true
	m.bus.Stir()
}

// RateChanged takes a report that gives a link another rate than it had at a frame, or its first.
func (m *Model) RateChanged(at fact.Socket, was flow.LinkRate, wasSeen, now pcaps.Mark) {
	m.stir()
	if was.Gbps() == 0 {
		return
	}
	key := linkOf(m.bus.Cable(at.Port, at.Number))
	p, known := m.pasts[key]
	if !known && len(m.pasts) >= linkLimit.Size {
		m.bus.Out.Shed(linkLimit, now)
		return
	}
	if was.Gbps() >= p.best.Gbps() {
		p.best, p.seen = was, wasSeen
	}
	p.changed = now
	m.pasts[key] = p
}

// census counts the links of one kind by their rate.
type census struct {
	byRate map[flow.LinkRate]int
	total  int
	usual  flow.LinkRate
}

func (c *census) add(rate flow.LinkRate) {
	c.byRate[rate]++
	c.total++
	if more := c.byRate[rate] - c.byRate[c.usual]; more > 0 || more == 0 && rate.Gbps() > c.usual.Gbps() {
		c.usual = rate
	}
}

// isClass reports whether so many links run at a rate that they were likely built so. Nothing is built with one lane.
func (c *census) isClass(rate flow.LinkRate) bool {
	n := c.byRate[rate]
	if rate.Width.Lanes() == 1 {
		return n >= 3 && 4*n >= c.total
	}
	return n >= 3 || n == 2 && c.total <= 16
}

func (m *Model) review() {
	if !m.changed {
		return
	}
	m.changed = false
	// Links between switches are one kind, and those of hosts the other.
	kinds := map[bool]*census{false: {byRate: map[flow.LinkRate]int{}}, true: {byRate: map[flow.LinkRate]int{}}}
	fastest := map[[2]*flow.Port]float64{}
	var cables []fact.Cable
	for _, p := range m.bus.Ports() {
		for _, c := range m.bus.Cables(p) {
			if !c.Up() || c.Rate.Gbps() == 0 || linkOf(c)[0] != c.Near {
				continue
			}
			cables = append(cables, c)
			if c.Far.Party != (fact.Party{}) {
				kinds[c.ToSwitch()].add(c.Rate)
				fastest[pair(c)] = max(fastest[pair(c)], c.Rate.Gbps())
			}
		}
	}
	for _, c := range cables {
		m.judge(c, kinds[c.ToSwitch()], c.ToSwitch() && fastest[pair(c)] > c.Rate.Gbps())
	}
}

func pair(c fact.Cable) [2]*flow.Port { return [2]*flow.Port{c.Near.Port, c.Far.Port} }

// judge compares a link with its past and its kind. outrun says that a cable beside it, between the same switches, is faster.
func (m *Model) judge(c fact.Cable, kind *census, outrun bool) {
	key := linkOf(c)
	past := m.pasts[key]
	now := fact.SlowLink{Ends: key, Rate: c.Rate, Seen: cmp.Or(past.changed, c.Reported)}
	if past.best.Gbps() > c.Rate.Gbps() {
		now.Was, now.WasSeen = past.best, past.seen
	}
	if c.Far.Party != (fact.Party{}) && kind.usual.Gbps() > c.Rate.Gbps() {
		now.Usual, now.Others = kind.usual, kind.byRate[kind.usual]
		fullWidth := c.Rate.Width.Lanes() >= kind.usual.Width.Lanes() || c.Narrow && c.Rate.Width.Lanes() > 1
		fullSpeed := c.Rate.Speed.Gbps() >= kind.usual.Speed.Gbps() || c.AtBest
		now.ByDesign = !now.WasSeen.Seen() && !outrun && (fullWidth && fullSpeed || kind.isClass(c.Rate) || now.Others < 2)
	}
	known := m.slow[key]
	if known != nil && known.Final {
		known = nil
	}
	switch {
	case now.WasSeen.Seen() || now.Others > 0:
		if known == nil {
			known = new(fact.SlowLink)
			m.slow[key] = known
		} else if known.Rate == now.Rate && known.Seen.Seen() {
			now.Seen = known.Seen
		}
		now.Status = known.Status
		*known = now
	case known == nil:
		return
	default:
		// If its own rate is what it was, more links of its kind have come into view.
		known.Healed, known.Withdrawn, known.Final = now.Seen, known.Rate == now.Rate, true
	}
	m.bus.Out.Post(known)
}

// Slow returns what was wrong with the rate at a socket at a frame or since, or nil.
func (m *Model) Slow(at fact.Socket, frame pcaps.FrameNumber) *fact.SlowLink {
	if len(m.slow) == 0 {
		return nil
	}
	if l := m.slow[linkOf(m.bus.Cable(at.Port, at.Number))]; l != nil && !l.Withdrawn && (!l.Final || frame < l.Healed.Frame) {
		return l
	}
	return nil
}
