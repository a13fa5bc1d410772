// Package groups follows the multicast groups and their members through the answers of the SA.
package groups

import (
	"bytes"
	"cmp"
	"maps"
	"slices"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fabric/model"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/pcaps"
)

var (
	groupLimit  = fact.Limit{Size: 1 << 15, Of: "multicast groups", Cost: "further groups are not listed"}
	memberLimit = fact.Limit{Size: 1 << 20, Of: "members of multicast groups", Cost: "further members are not listed"}
)

type group struct {
	flow.Group
	members map[decode.GUID]membership
}

type membership struct {
	state uint8
	seen  pcaps.FrameNumber
}

// Model holds the groups.
type Model struct {
	bus     *model.Bus
	groups  map[decode.GID]*group
	members int
}

// New subscribes a model.
func New(bus *model.Bus) *Model {
	m := &Model{bus: bus, groups: map[decode.GID]*group{}}
	model.SubscribeRecords(bus, decode.AttrMCMemberRecord, m.takeRecord)
	bus.Subscribe(decode.ClassSA, decode.AttrMCMemberRecord, m.takeLeave)
	bus.Subscribe(decode.ClassSA, decode.AttrNotice, func(p *fact.Packet) {
		if n, ok := model.Trap(p); ok && n.Trap == decode.TrapGroupDeleted && m.groups[n.GID] != nil {
			m.members -= len(m.groups[n.GID].members)
			delete(m.groups, n.GID)
		}
	})
	return m
}

// takeRecord takes a join or a listing. The SA names the members only to a requester that has its SM_Key.
func (m *Model) takeRecord(r *decode.MCMemberRecord, at pcaps.Mark) {
	if !r.MGID.IsMulticast() {
		return
	}
	g := m.groups[r.MGID]
	if g == nil {
		if len(m.groups) >= groupLimit.Size {
			m.bus.Out.Shed(groupLimit, at)
			return
		}
		g = &group{members: map[decode.GUID]membership{}}
		m.groups[r.MGID] = g
	}
	g.Group = flow.Group{MGID: r.MGID, MLID: r.MLID, PKey: r.PKey, MTU: r.MTU, Rate: r.Rate, Seen: at}
	guid := r.PortGID.GUID()
	if guid == 0 || r.JoinState == 0 {
		return
	}
	if _, known := g.members[guid]; !known {
		if m.members >= memberLimit.Size {
			m.bus.Out.Shed(memberLimit, at)
			return
		}
		m.members++
	}
	g.members[guid] = membership{r.JoinState, at.Frame}
}

// takeLeave takes the answer to a Delete. If the port stays a member in some way, that has the state which is left.
func (m *Model) takeLeave(p *fact.Packet) {
	if p.MAD.Method != decode.MethodDelete|decode.MethodResponseBit || p.MAD.Status != 0 {
		return
	}
	var r decode.MCMemberRecord
	if !model.Decode(p, &r) || m.groups[r.MGID] == nil {
		return
	}
	g, guid := m.groups[r.MGID], r.PortGID.GUID()
	switch held, known := g.members[guid]; {
	case !known:
	case r.JoinState != 0 && r.JoinState != held.state && r.JoinState&^held.state == 0:
		g.members[guid] = membership{r.JoinState, p.Frame}
	default:
		delete(g.members, guid)
		m.members--
	}
}

// Group returns a group without its members.
func (m *Model) Group(mgid decode.GID) (flow.Group, bool) {
	if g := m.groups[mgid]; g != nil {
		return g.Group, true
	}
	return flow.Group{}, false
}

// List returns the groups. The SA forgets a member that is absent, or whose link has been down since it joined.
func (m *Model) List(absent func(*flow.Port) flow.Absence) []flow.Group {
	var list []flow.Group
	for _, g := range m.groups {
		shown := g.Group
		for _, guid := range slices.Sorted(maps.Keys(g.members)) {
			switch p := m.bus.Port(guid); {
			case p == nil:
				shown.Members = append(shown.Members, flow.Endpoint{GUID: guid})
			case absent(p) == "" && m.bus.Cable(p, 0).Changed.Frame < g.members[guid].seen:
				shown.Members = append(shown.Members, m.bus.Endpoint(fact.Party{Port: p}))
			}
		}
		list = append(list, shown)
	}
	slices.SortFunc(list, func(a, b flow.Group) int {
		return cmp.Or(cmp.Compare(a.MLID, b.MLID), bytes.Compare(a.MGID[:], b.MGID[:]))
	})
	return list
}
