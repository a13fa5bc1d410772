package report

import (
	"cmp"
	"slices"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/pcaps"
)

// Part is one of the tables that describe a subnet.
type Part string

// The parts.
const (
	Ports    Part = "ports"
	History  Part = "history"
	Managers Part = "managers"
	Links    Part = "links"

	Counters   Part = "counters"
	Partitions Part = "partitions"
	Groups     Part = "groups"
	Sweeps     Part = "sweeps"
	Requesters Part = "requesters"
)

// OperationParts lists the tables of a fabric in operation, and Parts all.
var (
	OperationParts = []Part{Counters, Partitions, Groups, Sweeps, Requesters}
	Parts          = append([]Part{Ports, History, Managers, Links}, OperationParts...)
)

// Subnet is a subnet, or the share of it that someone asked about.
type Subnet struct {
	flow.Fabric
	// Known holds every port, so that the far end of a link has a name.
	Known map[decode.GUID]*flow.Port
}

// NewSubnet selects the ports that ever held a LID and that have a port or node GUID, with their
// links, managers and whatever else names them. A zero LID or GUID selects all.
func NewSubnet(f flow.Fabric, lid decode.LID, guid decode.GUID) Subnet {
	s := Subnet{f, PortsByGUID(f)}
	if lid == 0 && guid == 0 {
		return s
	}
	s.Ports = keep(f.Ports, func(p flow.Port) bool {
		return (guid == 0 || guid == p.GUID || guid == p.NodeGUID) &&
			(lid == 0 || slices.ContainsFunc(p.History, func(b flow.Binding) bool { return b.Holds(lid) }))
	})
	selected := PortsByGUID(s.Fabric)
	s.Links = keep(f.Links, func(l flow.Link) bool { return selected[l.A.GUID] != nil || selected[l.B.GUID] != nil })
	s.Managers = keep(f.Managers, func(m flow.Manager) bool {
		return selected[m.GUID] != nil || m.GUID != 0 && m.GUID == guid || guid == 0 && m.LID == lid
	})
	chosen := func(e flow.Endpoint) bool { return selected[e.GUID] != nil || e.GUID == 0 && guid == 0 && e.LID == lid }
	s.Counters = keep(f.Counters, func(c flow.PortCounters) bool { return chosen(c.Socket.Endpoint) || chosen(c.Peer.Endpoint) })
	s.Partitions = keep(f.Partitions, func(p flow.Partition) bool { return slices.ContainsFunc(slices.Concat(p.Full, p.Limited), chosen) })
	s.Groups = keep(f.Groups, func(g flow.Group) bool { return slices.ContainsFunc(g.Members, chosen) })
	s.Sweeps = keep(f.Sweeps, func(s flow.Sweep) bool {
		return chosen(s.Trap.From) || slices.ContainsFunc(s.Waits, func(w flow.Wait) bool { return chosen(w.Node) })
	})
	s.Requesters = keep(f.Requesters, func(r flow.SAClient) bool { return chosen(r.Endpoint) })
	return s
}

// Name returns the name of a port, or "".
func (s Subnet) Name(guid decode.GUID) string {
	if p := s.Known[guid]; p != nil {
		return p.Name
	}
	return ""
}

// ManagerLID returns the LID that a manager had at a frame, or else the first that it was seen with.
func (s Subnet) ManagerLID(m flow.Manager, at pcaps.FrameNumber) decode.LID {
	var lid decode.LID
	if p := s.Known[m.GUID]; p != nil {
		for _, b := range p.History {
			if b.Frame <= at || lid == 0 {
				lid = b.LID
			}
		}
	}
	return cmp.Or(lid, m.LID)
}

// HasMoved reports whether a port changed its LID. Its first LID is no move, even if it was seen without one before.
func HasMoved(p *flow.Port) bool {
	first := slices.IndexFunc(p.History, func(b flow.Binding) bool { return b.LID != 0 })
	return p.Forgotten > 0 || first >= 0 && first < len(p.History)-1
}

func keep[T any](items []T, wanted func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !wanted(item) })
}
