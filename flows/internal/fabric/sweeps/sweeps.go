// Package sweeps finds the sweeps among the directed-route SMPs that leave the capture point, and whom each waited for.
package sweeps

import (
	"cmp"
	"slices"
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fabric/model"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/flows/internal/hosts"
	"github.com/madcap/madcap/pcaps"
)

var sweepLimit = fact.Limit{Size: 1 << 14, Of: "sweeps", Cost: "the older half is not listed"}

const (
	// pause is the silence after which a sweep can be over. longestPause is enough to compute the routes of any subnet.
	pause        = 200 * time.Millisecond
	longestPause = time.Minute
	// fewRequests is the least that a discovery takes.
	fewRequests = 6
	// ownRequests is more than a manager sends to its own port in a row. Those take TIDs, and cross no link.
	ownRequests = 64
	maxAgents   = 16
)

type sweep struct {
	flow.Sweep
	// root is the route of the first NodeInfo. Asking that again begins the next sweep.
	root                                        hosts.ID
	nodeInfos, switchInfos, descriptions, pkeys int
	// busyUntil is when the sender will give up on the request that it last repeated.
	busyUntil time.Duration
	// first says that the capture has no earlier sweep of its sender.
	first bool
	waits []*wait
}

// agent is one program. The kernel puts its number into the upper half of each TID.
type agent struct {
	id         uint32
	open, last *sweep
	// writing says that its latest request wrote a forwarding table.
	writing bool
	// tid is the lower half of that request's TID.
	tid uint32
}

// Model holds the sweeps.
type Model struct {
	bus *model.Bus
	// agents has the one that was last active first.
	agents []*agent
	over   []*sweep
	// discovery is the latest sweep that asked for a NodeInfo.
	discovery *sweep
	// spare saves an allocation for each sweep.
	spare []sweep
	gap   pcaps.Mark
	trap  flow.SweepTrap
	waits map[waitKey]*wait
	slow  map[fact.Party][]*fact.SweepWait
}

// New subscribes a model.
func New(bus *model.Bus) *Model {
	m := &Model{bus: bus, waits: map[waitKey]*wait{}, slow: map[fact.Party][]*fact.SweepWait{}}
	bus.Subscribe(decode.ClassSubnetDirected, model.Any, m.take)
	bus.Subscribe(decode.ClassSubnet, decode.AttrNotice, m.takeTrap)
	return m
}

// takeTrap keeps the first trap since a sweep began, unless that set none off.
func (m *Model) takeTrap(p *fact.Packet) {
	if n, ok := model.Trap(p); ok && (!m.trap.Seen() || p.At-m.trap.At > model.Lull) {
		m.trap = flow.SweepTrap{Mark: p.Mark, Number: n.Trap, From: flow.Endpoint{LID: n.IssuerLID}}
	}
}

func (m *Model) take(p *fact.Packet) {
	answer := p.MAD.Method == decode.MethodGetResp
	if answer && p.Dst.Host != hosts.LocalOrigin || !answer && p.Src.Host != hosts.LocalOrigin {
		return
	}
	if id := uint32(p.MAD.TID >> 32); len(m.agents) == 0 || m.agents[0].id != id {
		m.activate(id)
	}
	a := m.agents[0]
	s := a.open
	switch {
	case !answer && p.Request.Fresh:
		s = m.request(a, p)
		m.bus.Stir()
	case s == nil || p.Request.Frame < s.First.Frame || p.MAD.Attribute == decode.AttrSMInfo:
		return
	case p.MAD.Attribute == decode.AttrMulticastForwardingTable && p.Request.Frame > s.Last.Frame:
		return
	case !answer:
		m.retried(s, p)
		m.bus.Stir()
	case s.waits != nil || p.At-p.Request.At > fact.SlowWait:
		m.answered(s, p)
	}
	if s != nil {
		s.Last = p.Mark
	}
}

// activate puts an agent first.
func (m *Model) activate(id uint32) {
	a := &agent{id: id}
	if i := slices.IndexFunc(m.agents, func(a *agent) bool { return a.id == id }); i >= 0 {
		a = m.agents[i]
		m.agents = slices.Delete(m.agents, i, i+1)
	} else if len(m.agents) == maxAgents {
		m.end(m.agents[maxAgents-1])
		m.agents = m.agents[:maxAgents-1]
	}
	m.agents = slices.Insert(m.agents, 0, a)
}

// request takes a new request, and returns the sweep that it belongs to, or nil.
func (m *Model) request(a *agent, p *fact.Packet) *sweep {
	s, attribute, get := a.open, p.MAD.Attribute, p.MAD.Method == decode.MethodGet
	if (a.last != nil || s != nil && s.Sets > 0) && int32(uint32(p.MAD.TID)-a.tid) > ownRequests {
		m.gap = p.Mark
	}
	a.tid = uint32(p.MAD.TID)
	paused := s == nil || p.At-max(s.Last.At, s.busyUntil) > pause
	switch {
	case paused && attribute == decode.AttrMulticastForwardingTable, attribute == decode.AttrSMInfo:
		return nil // a join, or a poll between two managers
	case s == nil || p.At-s.Last.At > longestPause,
		attribute == decode.AttrNodeInfo && (p.Dst.Host == s.root || s.root == 0 && p.Route.Hops <= 1),
		attribute == decode.AttrSwitchInfo && get && (paused || s.Sets > 0 && s.nodeInfos > 0 && p.Route.Hops <= 1):
		s = m.begin(a, p.Mark)
	}
	s.Requests++
	a.writing = !get && attribute == decode.AttrLinearForwardingTable
	switch {
	case !get:
		s.Sets++
	case attribute == decode.AttrNodeInfo:
		s.nodeInfos++
		m.discovery = s
		s.root = cmp.Or(s.root, p.Dst.Host)
	case attribute == decode.AttrSwitchInfo:
		s.switchInfos++
	case attribute == decode.AttrNodeDescription:
		s.descriptions++
	case attribute == decode.AttrPKeyTable:
		s.pkeys++
	}
	return s
}

func (m *Model) begin(a *agent, at pcaps.Mark) *sweep {
	m.end(a)
	m.bus.Rest()
	if len(m.spare) == 0 {
		m.spare = make([]sweep, 64)
	}
	s := &m.spare[0]
	m.spare = m.spare[1:]
	s.First, s.first = at, a.last == nil
	last := a.last
	follows := last != nil && at.At-max(last.Last.At, last.busyUntil) < time.Second
	switch {
	case m.trap.Seen() && (at.At-m.trap.At < model.Lull || follows && m.trap.Frame > last.First.Frame):
		s.Trigger, s.Trap = flow.ByTrap, m.trap
	case follows && last.Kind == flow.LightSweep:
		s.Trigger, s.Trap = flow.ByLightSweep, last.Trap
	case follows && slices.ContainsFunc(last.waits, func(w *wait) bool { return w.Failed }):
		s.Trigger = flow.ByFailure
	}
	m.trap = flow.SweepTrap{}
	a.open = s
	return s
}

func (m *Model) end(a *agent) {
	s := a.open
	if s == nil {
		return
	}
	a.open, a.writing = nil, false
	m.closeWaits(s)
	if s.Kind = s.kind(); s.Kind == "" {
		return
	}
	if len(m.over) == sweepLimit.Size {
		m.over = slices.Delete(m.over, 0, sweepLimit.Size/2)
		m.bus.Out.Shed(sweepLimit, s.First)
	}
	m.over = append(m.over, s)
	a.last = s
}

// kind is empty for what is no sweep, such as a query by hand. A tool asks every node for its name, and none for its P_Keys.
func (s *sweep) kind() flow.SweepKind {
	switch {
	case s.switchInfos > 0 && s.nodeInfos+s.Sets == 0:
		return flow.LightSweep
	case s.Requests < fewRequests || s.nodeInfos < 2 && s.Sets < fewRequests:
		return ""
	case s.Sets+s.pkeys == 0 && s.descriptions > 0:
		return flow.Scan
	}
	return flow.HeavySweep
}

// Began returns the first frame of the sweep that the latest directed-route SMP belongs to. A tool such as
// dump_fts finds the nodes under one TID and reads them under another, so that is the discovery just before.
func (m *Model) Began() pcaps.Mark {
	if len(m.agents) == 0 || m.agents[0].open == nil {
		return pcaps.Mark{}
	}
	s := m.agents[0].open
	if d := m.discovery; s.nodeInfos+s.Sets == 0 && d != nil && s.First.At-d.Last.At < model.Lull {
		return d.First
	}
	return s.First
}

// Gap returns the latest request whose TID shows that the capture lacks many of a manager's requests.
func (m *Model) Gap() pcaps.Mark { return m.gap }

// Writing reports whether a subnet manager may be in the middle of writing the forwarding tables.
func (m *Model) Writing() bool {
	return slices.ContainsFunc(m.agents, func(a *agent) bool {
		return a.writing && m.bus.Timers.Now()-max(a.open.Last.At, a.open.busyUntil) < model.Lull
	})
}

// List returns the sweeps, the one that is under way too.
func (m *Model) List() []flow.Sweep {
	all := slices.Clone(m.over)
	for _, a := range m.agents {
		if a.open != nil && a.open.kind() != "" {
			all = append(all, a.open)
		}
	}
	var list []flow.Sweep
	for _, s := range all {
		list = append(list, m.show(s))
	}
	slices.SortFunc(list, func(a, b flow.Sweep) int { return cmp.Compare(a.First.Frame, b.First.Frame) })
	return list
}

func (m *Model) show(s *sweep) flow.Sweep {
	shown := s.Sweep
	shown.Kind = s.kind()
	switch {
	case shown.Kind == flow.HeavySweep && s.first && s.descriptions >= 2 && 4*s.descriptions >= s.nodeInfos:
		shown.Trigger, shown.Trap = flow.ByStart, flow.SweepTrap{}
	case shown.Kind == flow.Scan, shown.Kind == flow.LightSweep && shown.Trigger != flow.ByTrap:
		shown.Trigger, shown.Trap = "", flow.SweepTrap{}
	case shown.Trap.Seen():
		shown.Trigger, shown.Trap.From = flow.ByTrap, m.bus.Endpoint(fact.Party{Host: hosts.ID(shown.Trap.From.LID)})
	}
	for _, w := range s.waits {
		shown.Waits = append(shown.Waits, flow.Wait{Node: m.bus.Endpoint(w.Node), First: w.First, For: w.For})
	}
	slices.SortStableFunc(shown.Waits, func(a, b flow.Wait) int { return cmp.Compare(b.For, a.For) })
	return shown
}
