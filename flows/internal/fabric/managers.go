package fabric

import (
	"cmp"
	"slices"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/flows/internal/hosts"
	"github.com/madcap/madcap/internal/text"
	"github.com/madcap/madcap/pcaps"
)

var managerLimit = fact.Limit{Size: 256, Of: "subnet managers", Cost: "further ones are not listed"}

type manager struct {
	flow.Manager
	// crowned is when it became master, and seen the latest sign that it is.
	crowned, seen pcaps.Mark
	handedOver    pcaps.Mark
	// beside is a master whose claim it once followed at once. An unseen handover explains that once, but not twice.
	beside *manager
	// localSets counts the SM LIDs that it set from the capture point.
	localSets int
}

// local reports whether the manager runs at the capture point. A tool there may send a Set or two.
func (m *manager) local() bool { return m.localSets > 3 }

// reigning reports whether the manager was master when last seen, and has not given that up.
func (m *manager) reigning() bool {
	return m.state().State == decode.SMMaster && (!m.handedOver.Seen() || m.handedOver.Frame < m.seen.Frame)
}

// mayBe reports whether a manager that is known only by its LID may be this port. After two
// subnets are joined, a port across the fabric can have the LID of the manager at the capture point.
func (s *Subnet) mayBe(m *manager, p *port) bool {
	return !m.local() || p == nil || p == s.self || s.self == nil && p.route == 0
}

func (m *manager) state() flow.ManagerState {
	if len(m.History) == 0 {
		return flow.ManagerState{}
	}
	return m.History[len(m.History)-1]
}

// manager returns the subnet manager with a GUID or, where one of the two lacks that, with a LID.
func (s *Subnet) manager(guid decode.GUID, lid decode.LID, at pcaps.Mark) *manager {
	if p := s.ports[guid]; lid == 0 && p != nil {
		lid = p.LID
	}
	if holder := s.lid(lid).holder; guid == 0 && holder != nil {
		guid = holder.GUID
	}
	i := slices.IndexFunc(s.managers, func(m *manager) bool { return guid != 0 && m.GUID == guid })
	if i < 0 {
		i = slices.IndexFunc(s.managers, func(m *manager) bool {
			return lid != 0 && m.LID == lid && (guid == 0 || m.GUID == 0 && s.mayBe(m, s.ports[guid]))
		})
	}
	if i < 0 {
		if len(s.managers) >= managerLimit.Size {
			s.out.Shed(managerLimit, at)
			return nil
		}
		i, s.managers = len(s.managers), append(s.managers, new(manager))
	}
	m := s.managers[i]
	m.GUID, m.LID = cmp.Or(guid, m.GUID), cmp.Or(lid, m.LID)
	s.refresh(m)
	return m
}

// refresh gives a manager what has since been learnt of its port.
func (s *Subnet) refresh(m *manager) {
	if entry := s.lid(m.LID); m.GUID == 0 && entry.holder != nil && entry.left == nil && s.mayBe(m, entry.holder) {
		m.GUID = entry.holder.GUID
	}
	if p := s.ports[m.GUID]; p != nil {
		m.Name, m.LID = p.Name, cmp.Or(p.LID, m.LID)
	} else if m.GUID != 0 {
		m.Name = text.Printable(s.names[m.GUID])
	}
}

func (s *Subnet) setState(m *manager, state flow.ManagerState) {
	last := m.state()
	if !state.Stated {
		state.Priority = last.Priority
	}
	if !last.Seen() || last.State != state.State || last.Priority != state.Priority || state.Stated && !last.Stated {
		remember(s, &m.History, state, state.Mark)
	}
}

// takeSMInfo takes an answer, or a Set, in which a subnet manager describes itself.
func (s *Subnet) takeSMInfo(p *fact.Packet, info *decode.SMInfo) {
	if info.GUID == 0 {
		return // a tool's Set
	}
	var lid decode.LID
	switch {
	case p.MAD.Class == decode.ClassSubnet:
		lid = p.LRH.SLID
	case p.Route.Away && !p.Route.Home:
	case p.Src.Host == hosts.LocalOrigin || p.Dst.Host == hosts.RemoteOrigin:
		if s.self = s.port(info.GUID, p.Mark); s.setBy.route == hosts.LocalOrigin && info.State == decode.SMMaster {
			lid = s.smLID
		}
	}
	m := s.manager(info.GUID, lid, p.Mark)
	if m == nil {
		return
	}
	if port := s.port(info.GUID, p.Mark); port != nil && p.MAD.Class == decode.ClassSubnet && p.MAD.Method == decode.MethodGetResp {
		s.learn(port, evidence{Binding: flow.Binding{Mark: p.Mark, LID: lid, Source: flow.FromPacket}})
	}
	handover := p.MAD.Modifier == decode.SMHandover
	if handover && p.MAD.Method != decode.MethodSet {
		if handover = false; !p.Request.Seen() && s.master != nil && s.master != m {
			s.master.handedOver = p.Mark // the capture has only the answer
		}
	}
	s.takeState(m, flow.ManagerState{Mark: p.Mark, State: info.State, Priority: info.Priority, Stated: true}, handover)
}

// mayBeOne reports whether a master that was known only by its LID may be the one that now names itself.
func (s *Subnet) mayBeOne(old, m *manager) bool {
	s.refresh(old)
	return m.GUID != 0 && (old.GUID == m.GUID || old.GUID == 0 && (m.LID == 0 || m.LID == old.LID) && s.mayBe(old, s.ports[m.GUID]))
}

// merge takes a master that was known only by its LID to be the one that has now named itself.
func (s *Subnet) merge(old, m *manager) {
	m.History = append(slices.Clone(old.History), m.History...)
	slices.SortStableFunc(m.History, func(a, b flow.ManagerState) int { return cmp.Compare(a.Frame, b.Frame) })
	m.LID, m.crowned, m.localSets = cmp.Or(m.LID, old.LID), old.crowned, old.localSets
	old.GUID, old.Name = m.GUID, m.Name
	s.managers, s.master = slices.DeleteFunc(s.managers, func(listed *manager) bool { return listed == old }), m
}

func (s *Subnet) takeSMInfoRecord(a *Answer, r *decode.SMInfoRecord, at pcaps.Mark) {
	if r.Info.GUID == 0 || !r.LID.IsUnicast() {
		s.reject("SMInfoRecord", at, "has GUID %v and LID %#x", r.Info.GUID, uint16(r.LID))
		return
	}
	m := s.manager(r.Info.GUID, r.LID, at)
	if m == nil {
		return
	}
	if p := s.port(r.Info.GUID, at); p != nil && p.LID == 0 {
		s.learn(p, evidence{Binding: flow.Binding{Mark: at, LID: r.LID, Source: flow.FromSA}, base: true})
	}
	state := flow.ManagerState{Mark: at, State: r.Info.State, Priority: r.Info.Priority, Stated: true}
	// What the SA says of other managers may lag, so that never unseats a master.
	switch master := r.Info.State == decode.SMMaster; {
	case r.LID == a.SA.Host.LID():
		s.takeState(m, state, false)
	case master == (m == s.master) || s.master == nil:
		if s.setState(m, state); master {
			s.crown(m, at, true)
		}
	}
}

func (s *Subnet) listManagers() []flow.Manager {
	var list []flow.Manager
	for _, m := range s.managers {
		if s.refresh(m); len(m.History) == 0 {
			continue
		}
		shown := m.Manager
		shown.History = slices.Clone(m.History)
		// A master that was replaced without a word has stopped, as far as the capture shows.
		if last := m.state(); last.State == decode.SMMaster && m != s.master && s.master != nil && s.master.seen.Frame > m.seen.Frame && !s.conflictAt.Seen() {
			since := s.master.crowned
			shown.History = append(shown.History, flow.ManagerState{Mark: since, State: decode.SMNotActive, Priority: last.Priority})
			if m.handedOver.Seen() {
				shown.History[len(m.History)].State = decode.SMStandby
			}
		}
		list = append(list, shown)
	}
	return list
}
