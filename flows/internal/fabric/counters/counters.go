// Package counters follows the error counters of the ports through the answers of PerfMgt.
package counters

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fabric/model"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/flows/internal/hosts"
	"github.com/madcap/madcap/pcaps"
)

var portLimit = fact.Limit{Size: 1 << 18, Of: "ports with counters", Cost: "the counters of further ports are not followed"}

// values is indexed by flow.Counter.
type values = [flow.XmitWait + 1]uint64

// largest is where each counter of PortCounters stops.
var largest = values{
	math.MaxUint16, math.MaxUint8, math.MaxUint16, 15, 15, math.MaxUint8, math.MaxUint16, math.MaxUint16, math.MaxUint16,
	math.MaxUint8, math.MaxUint8, math.MaxUint16, math.MaxUint16, math.MaxUint32,
}

type port struct {
	socket      fact.Socket
	first, last pcaps.Mark
	readings    int
	latest      values
	counters    []flow.CounterHistory
	// wide says that its readings are of PortCountersExtended.
	wide bool
}

// Model holds the counters.
type Model struct {
	bus   *model.Bus
	ports map[fact.Socket]*port
	// wide holds the agents that count errors in PortCountersExtended. In the answers of others those bytes mean nothing.
	wide map[hosts.ID]bool
	// clean holds the latest sum over a switch that had no errors. ibqueryerrors then reads none of its ports.
	clean    map[fact.Party]pcaps.Mark
	basic    decode.PortCounters
	extended decode.PortCountersExtended
}

// New subscribes a model.
func New(bus *model.Bus) *Model {
	m := &Model{bus: bus, ports: map[fact.Socket]*port{}, clean: map[fact.Party]pcaps.Mark{}, wide: map[hosts.ID]bool{}}
	bus.Subscribe(decode.ClassPerf, decode.AttrClassPortInfo, m.takeCapabilities)
	bus.Subscribe(decode.ClassPerf, decode.AttrPortCounters, m.takeBasic)
	bus.Subscribe(decode.ClassPerf, decode.AttrPortCountersExtended, m.takeExtended)
	return m
}

func (m *Model) takeCapabilities(p *fact.Packet) {
	var info decode.ClassPortInfo
	if model.Answers(p) && model.Decode(p, &info) {
		m.wide[p.Src.Host] = info.CapabilityMask2&decode.Perf2ExtendedErrors != 0
	}
}

func (m *Model) takeBasic(p *fact.Packet) {
	c := &m.basic
	if !model.Answers(p) || !model.Decode(p, c) {
		return
	}
	now := values{
		uint64(c.SymbolErrors), uint64(c.LinkErrorRecoveries), uint64(c.RcvErrors), uint64(c.LocalLinkIntegrityErrors),
		uint64(c.ExcessiveBufferOverruns), uint64(c.LinkDowned), uint64(c.XmitDiscards), uint64(c.RcvRemotePhysicalErrors),
		uint64(c.RcvSwitchRelayErrors), uint64(c.XmitConstraintErrors), uint64(c.RcvConstraintErrors), uint64(c.VL15Dropped),
		uint64(c.QP1Dropped), uint64(c.XmitWait),
	}
	if c.PortSelect == decode.AllPorts && now == (values{}) {
		m.clean[p.Src.Identity()] = p.Mark
	}
	port := m.port(p, c.PortSelect)
	// Once the wide counters are read they stand in for these, unless their reader has stopped.
	if port == nil || port.wide && p.At-port.last.At < 10*time.Minute {
		return
	}
	if clean := m.clean[p.Src.Identity()]; port.readings == 0 && clean.Seen() {
		port.first, port.last, port.readings = clean, clean, 1
	}
	follows := !port.wide && p.Request.Method != decode.MethodSet
	port.wide = false
	m.read(port, p, now, follows)
}

func (m *Model) takeExtended(p *fact.Packet) {
	c := &m.extended
	if !m.wide[p.Src.Host] || !model.Answers(p) || !model.Decode(p, c) {
		return
	}
	now := values{
		c.SymbolErrors, c.LinkErrorRecoveries, c.RcvErrors, c.LocalLinkIntegrityErrors, c.ExcessiveBufferOverruns, c.LinkDowned,
		c.XmitDiscards, c.RcvRemotePhysicalErrors, c.RcvSwitchRelayErrors, c.XmitConstraintErrors, c.RcvConstraintErrors,
		c.VL15Dropped, c.QP1Dropped, c.XmitWait,
	}
	port := m.port(p, c.PortSelect)
	if port == nil {
		return
	}
	// The two attributes are cleared apart, so a reading of one says nothing of the other.
	follows := port.wide && p.Request.Method != decode.MethodSet
	port.wide = true
	m.read(port, p, now, follows)
}

// port returns the port that an answer is about. It returns nil for the sum over a switch, and at the limit.
func (m *Model) port(p *fact.Packet, number uint8) *port {
	if number == decode.AllPorts {
		return nil
	}
	if owner := p.Src.Port; owner != nil && number == 0 {
		number = owner.Number
	}
	key := fact.Socket{Party: p.Src.Identity(), Number: number}
	if known := m.ports[key]; known != nil {
		return known
	}
	// Its LID may have been all that was known of it.
	byLID := fact.Socket{Party: fact.Party{Host: p.Src.Host}, Number: number}
	added := m.ports[byLID]
	delete(m.ports, byLID)
	if added == nil || key.Port != nil && len(key.Port.History) > 1 {
		if len(m.ports) >= portLimit.Size {
			m.bus.Out.Shed(portLimit, p.Mark)
			return nil
		}
		added = &port{first: p.Mark}
	}
	added.socket = key
	m.ports[key] = added
	return added
}

// read takes a reading. One that does not follow from the last, as the answer to a Set does not, only starts afresh.
func (m *Model) read(port *port, p *fact.Packet, now values, follows bool) {
	before, since := port.latest, port.last
	port.latest, port.last = now, p.Mark
	port.readings++
	if now == before {
		return
	}
	follows = follows && since.Seen()
	for c := range now {
		// Someone has cleared it, or the node has restarted.
		follows = follows && now[c] >= before[c]
	}
	cable := m.cable(port.socket)
	rose := flow.CountersRose{Mark: p.Mark, Since: since}
	rose.Relinked = now[flow.LinkDowned] > before[flow.LinkDowned] || cable.Changed.Frame > since.Frame || cable.State == decode.PortDown
	for i, value := range now {
		if value == before[i] {
			continue
		}
		c := flow.Counter(i)
		h := port.history(c, value)
		h.Last, h.Saturated = value, !port.wide && value == largest[c]
		sample(h, flow.Sample{Mark: since, Value: before[c]})
		sample(h, flow.Sample{Mark: p.Mark, Value: value})
		switch {
		case follows:
			rose.By[c] = value - before[c]
			grow(h, &rose)
		case h.Saturated && c != flow.XmitWait:
			m.bus.Out.Post(&fact.CounterStuck{Mark: p.Mark, Socket: m.bus.Named(port.socket), Counter: c, Value: value})
		}
	}
	if follows {
		rose.Port = m.show(port, false)
		m.bus.Out.Post(new(rose))
	}
}

func (p *port) history(c flow.Counter, value uint64) *flow.CounterHistory {
	i, found := slices.BinarySearchFunc(p.counters, c, func(h flow.CounterHistory, c flow.Counter) int { return cmp.Compare(h.Counter, c) })
	if !found {
		p.counters = slices.Insert(p.counters, i, flow.CounterHistory{Counter: c})
		if p.readings == 1 {
			p.counters[i].First = value
		}
	}
	return &p.counters[i]
}

func grow(h *flow.CounterHistory, rose *flow.CountersRose) {
	by := rose.By[h.Counter]
	h.Rise += by
	if rose.Relinked {
		h.Relinked += by
	}
	h.From, h.To = cmp.Or(h.From, rose.Since), rose.Mark
}

// sample keeps a reading. When the list is full, every other one goes.
func sample(h *flow.CounterHistory, s flow.Sample) {
	if !s.Seen() || len(h.Samples) > 0 && h.Samples[len(h.Samples)-1] == s {
		return
	}
	if len(h.Samples) == flow.MaxFrames {
		for i := range flow.MaxFrames / 2 {
			h.Samples[i] = h.Samples[2*i]
		}
		h.Samples = h.Samples[:flow.MaxFrames/2]
	}
	h.Samples = append(h.Samples, s)
}

// cable returns the link of a socket. A host also answers for its other ports, whose links are not its own.
func (m *Model) cable(s fact.Socket) fact.Cable {
	owner := cmp.Or(s.Port, m.bus.Holder(s.Host.LID()))
	if owner == nil || !fact.IsSwitch(owner) && s.Number != owner.Number {
		return fact.Cable{}
	}
	return m.bus.Cable(owner, s.Number)
}

func (m *Model) show(p *port, samples bool) flow.PortCounters {
	shown := flow.PortCounters{
		Socket: m.bus.Named(p.socket), Peer: m.bus.Named(m.cable(p.socket).Far),
		First: p.first, Last: p.last, Readings: p.readings, Counters: slices.Clone(p.counters),
	}
	for i := range shown.Counters {
		h := &shown.Counters[i]
		if samples {
			h.Samples = slices.Clone(h.Samples)
		} else {
			h.Samples = nil
		}
	}
	return shown
}

// At returns the counters of a socket, or nil if they were never read.
func (m *Model) At(s flow.Socket) *flow.PortCounters {
	for _, owner := range []fact.Party{{Port: m.bus.Port(s.GUID)}, {Host: hosts.ID(s.LID)}} {
		if p := m.ports[fact.Socket{Party: owner, Number: s.Number}]; p != nil && p.readings > 0 {
			return new(m.show(p, true))
		}
	}
	return nil
}

// List returns the ports whose counters were read, the worst first.
func (m *Model) List() []flow.PortCounters {
	type ranked struct {
		flow.PortCounters
		grade int
		size  float64
	}
	var all []ranked
	for _, p := range m.ports {
		if p.readings > 0 {
			r := ranked{PortCounters: m.show(p, true)}
			r.grade, r.size = rank(&r.PortCounters)
			all = append(all, r)
		}
	}
	slices.SortFunc(all, func(a, b ranked) int {
		return cmp.Or(cmp.Compare(b.grade, a.grade), cmp.Compare(b.size, a.size), cmp.Compare(a.Socket.LID, b.Socket.LID),
			cmp.Compare(a.Socket.Number, b.Socket.Number), cmp.Compare(a.First.Frame, b.First.Frame))
	})
	var list []flow.PortCounters
	for _, r := range all {
		list = append(list, r.PortCounters)
	}
	return list
}

// rank grades a port by its worst counter, and gives that one's rate or value.
func rank(p *flow.PortCounters) (grade int, size float64) {
	const old, waiting, stuck, rising, faulty = 1, 2, 3, 4, 5
	for _, h := range p.Counters {
		g, s := old, float64(h.Last)
		switch {
		case h.Faulty():
			g, s = faulty, h.Rate()
		case h.Rise > 0 && h.Counter != flow.XmitWait:
			g, s = rising, h.Rate()
		case h.Rise > 0:
			g, s = waiting, h.Rate()
		case h.Saturated && h.Counter != flow.XmitWait:
			g = stuck
		}
		if g > grade || g == grade && s > size {
			grade, size = g, s
		}
	}
	return grade, size
}
