// Package outages keeps the times in which links were down, and finds the switches that were lost and who lay behind them.
package outages

import (
	"cmp"
	"slices"
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fabric/model"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/pcaps"
)

const (
	// inFlight is how long after a packet left a link may still be seen up, and yet have lost it.
	inFlight = 100 * time.Millisecond
	// trapDelay is how late a switch may report a link, and sweepDelay how late a sweep finds it without a trap: that may take a new master.
	trapDelay  = time.Second
	sweepDelay = 90 * time.Second
)

// Model holds the latest outages of each link.
type Model struct {
	bus    *model.Bus
	links  map[fact.Socket][]*fact.Outage
	traps  map[decode.LID][]pcaps.Mark
	behind map[*flow.Port][]*fact.SwitchLoss
	// open holds the losses that last.
	open    []*fact.SwitchLoss
	changed bool
}

// New subscribes a model. It must also be given each change of a link.
func New(bus *model.Bus) *Model {
	m := &Model{bus: bus, links: map[fact.Socket][]*fact.Outage{}, traps: map[decode.LID][]pcaps.Mark{}, behind: map[*flow.Port][]*fact.SwitchLoss{}}
	bus.Subscribe(decode.ClassSubnet, decode.AttrNotice, m.takeTrap)
	bus.SubscribeSMP(decode.AttrPortInfo, m.takePortInfo)
	bus.OnRest(m.review)
	return m
}

func (m *Model) takeTrap(p *fact.Packet) {
	if n, ok := model.Trap(p); ok && n.Trap == decode.TrapLinkChange {
		m.traps[n.LID] = model.Recent(m.traps[n.LID], p.Mark)
	}
}

// takePortInfo looks for a lost switch that answers without a LID.
func (m *Model) takePortInfo(p *fact.Packet) {
	if len(m.open) == 0 || uint8(p.MAD.Modifier) != 0 || !model.Answers(p) {
		return
	}
	var info decode.PortInfo
	if loss := m.lasting(m.bus.Answerer(p)); loss != nil && loss.Switch == m.bus.Answerer(p) && model.Decode(p, &info) && !info.LID.IsUnicast() {
		loss.Reset = cmp.Or(loss.Reset, p.Mark)
	}
}

// LinkDown takes an outage that has begun, or one that was over before a sweep saw it.
func (m *Model) LinkDown(o *fact.Outage) {
	for _, end := range o.Ends {
		if end.Port == nil {
			continue
		}
		m.links[end] = model.Recent(m.links[end], o)
		for _, trap := range m.traps[end.Port.LID] {
			if trap.Frame > o.LastUp.Frame && trap.Frame < cmp.Or(o.Trap, o.Down).Frame {
				o.Trap = trap
			}
		}
		// A switch that comes back shows that its other links were down too.
		if loss := m.lasting(end.Port); loss != nil && loss.Switch == end.Port && !loss.Stranded {
			m.excuse(o, loss)
		}
	}
	m.stir()
}

// LinkUp takes a report that a link has come up.
func (m *Model) LinkUp(at fact.Socket, seen pcaps.Mark) {
	if o := m.latest(at); o != nil && !o.Up.Seen() {
		o.Up = seen
	}
	m.stir()
}

func (m *Model) stir() {
	m.changed = true
	m.bus.Stir()
}

func (m *Model) latest(at fact.Socket) *fact.Outage {
	if list := m.links[at]; len(list) > 0 {
		return list[len(list)-1]
	}
	return nil
}

// lasting returns the loss that has a port cut off now, or nil.
func (m *Model) lasting(p *flow.Port) *fact.SwitchLoss {
	if list := m.behind[p]; len(list) > 0 && !list[len(list)-1].Final {
		return list[len(list)-1]
	}
	return nil
}

func (m *Model) excuse(o *fact.Outage, loss *fact.SwitchLoss) {
	if o.Loss == nil {
		o.Loss = loss
		o.Change.Excused++
		m.bus.Out.Post(o.Change)
	}
}

// During returns the outage of a link that cost the packets between two moments, or nil.
func (m *Model) During(at fact.Socket, first, last pcaps.Mark) *fact.Outage {
	for _, o := range slices.Backward(m.links[at]) {
		if began(o, first, last) && (!o.Up.Seen() || first.Frame < o.Up.Frame) {
			return o
		}
	}
	return nil
}

// began reports whether an outage began in time to cost all of a request's tries.
func began(o *fact.Outage, first, last pcaps.Mark) bool {
	switch {
	case o.LastUp.Frame > first.Frame && o.LastUp.At > first.At+inFlight:
		return false
	case o.Trap.Seen():
		return o.Trap.At <= first.At+trapDelay
	case o.Down == o.Up:
		return false // a subnet manager itself resets the link of a port that does not answer
	}
	return o.Down.At <= max(first.At, last.At)+sweepDelay
}

// Behind returns the loss of a switch that had a port cut off between two moments, or nil.
func (m *Model) Behind(p *flow.Port, first, last pcaps.Mark) *fact.SwitchLoss {
	for _, loss := range slices.Backward(m.behind[p]) {
		if began(loss.Links[0], first, last) && (!loss.Back.Seen() || first.Frame < loss.Back.Frame) {
			return loss
		}
	}
	return nil
}

// Absence says whether a port has left the subnet.
func (m *Model) Absence(p *flow.Port) flow.Absence {
	switch loss := m.lasting(p); {
	case loss != nil && loss.Switch == p:
		return flow.Gone
	case loss != nil:
		return flow.CutOff
	case fact.IsSwitch(p):
		return ""
	}
	// A port that was heard since is back, though no report of its link shows that.
	if c := m.bus.Cable(p, 0); (c.State == decode.PortDown || c.Left) && m.bus.LastSeen(p).Frame <= max(c.Reported.Frame, c.Changed.Frame) {
		return flow.Gone
	}
	return ""
}
