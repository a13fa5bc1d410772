package record

import (
	"errors"
	"io"
	"net/netip"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/report"
	"github.com/madcap/madcap/pcaps"
)

// Fabric is the result of fabric.
type Fabric struct {
	Schema     int            `json:"schema"`
	Ports      []port         `json:"ports,omitzero"`
	Managers   []manager      `json:"managers,omitzero"`
	Links      []link         `json:"links,omitzero"`
	Counters   []portCounters `json:"counters,omitzero"`
	Partitions []partition    `json:"partitions,omitzero"`
	Groups     []group        `json:"groups,omitzero"`
	Sweeps     []sweep        `json:"sweeps,omitzero"`
	Requesters []requester    `json:"requesters,omitzero"`
}

// Only keeps one of the lists, or all if no part is named.
func (f Fabric) Only(part report.Part) Fabric {
	only := Fabric{Schema: f.Schema}
	switch part {
	case report.Ports, report.History:
		only.Ports = f.Ports
	case report.Managers:
		only.Managers = f.Managers
	case report.Links:
		only.Links = f.Links
	case report.Counters:
		only.Counters = f.Counters
	case report.Partitions:
		only.Partitions = f.Partitions
	case report.Groups:
		only.Groups = f.Groups
	case report.Sweeps:
		only.Sweeps = f.Sweeps
	case report.Requesters:
		only.Requesters = f.Requesters
	default:
		return f
	}
	return only
}

type port struct {
	GUID      decode.GUID        `json:"guid"`
	NodeGUID  *decode.GUID       `json:"node_guid"`
	Name      string             `json:"name"`
	NodeType  string             `json:"node_type"`
	Number    uint8              `json:"number"`
	LID       decode.LID         `json:"lid"`
	LMC       uint8              `json:"lmc"`
	IPs       []netip.Addr       `json:"ips"`
	History   []binding          `json:"history"`
	Forgotten int                `json:"forgotten"`
	Absence   *flow.Absence      `json:"absence"`
	LastFrame *pcaps.FrameNumber `json:"last_seen_frame"`
	LastAt    *Seconds           `json:"last_seen_s"`
}

type binding struct {
	Frame    pcaps.FrameNumber  `json:"frame"`
	At       Seconds            `json:"at_s"`
	LID      decode.LID         `json:"lid"`
	LMC      uint8              `json:"lmc"`
	Source   string             `json:"source"`
	Assigned *pcaps.FrameNumber `json:"assigned_frame"`
}

type manager struct {
	GUID    *decode.GUID   `json:"guid"`
	Name    string         `json:"name"`
	LID     decode.LID     `json:"lid"`
	History []managerState `json:"history"`
}

type managerState struct {
	Frame    pcaps.FrameNumber `json:"frame"`
	At       Seconds           `json:"at_s"`
	State    string            `json:"state"`
	Stated   bool              `json:"stated"`
	Priority *uint8            `json:"priority"`
}

type link struct {
	AGUID    decode.GUID `json:"a_guid"`
	APort    uint8       `json:"a_port"`
	AName    string      `json:"a_name"`
	BGUID    decode.GUID `json:"b_guid"`
	BPort    uint8       `json:"b_port"`
	BName    string      `json:"b_name"`
	State    *string     `json:"state"`
	Width    *string     `json:"width"`
	Speed    *string     `json:"speed"`
	Faulty   bool        `json:"faulty"`
	Degraded bool        `json:"degraded"`
	Downs    int         `json:"downs"`
}

// NewFabric makes the record of a subnet.
func NewFabric(s report.Subnet) Fabric {
	links := convert(s.Links, func(l *flow.Link) link {
		out := link{
			AGUID: l.A.GUID, APort: l.A.Number, AName: s.Name(l.A.GUID), BGUID: l.B.GUID, BPort: l.B.Number, BName: s.Name(l.B.GUID),
			Width: nonZero(l.Width.String()), Speed: nonZero(l.Speed.String()), Faulty: l.Faulty, Degraded: l.Degraded, Downs: l.Downs,
		}
		if l.State != 0 {
			out.State = new(l.State.String())
		}
		return out
	})
	return Fabric{
		Schema, convert(s.Ports, newPort), convert(s.Managers, newManager), links, convert(s.Counters, newPortCounters),
		convert(s.Partitions, newPartition), convert(s.Groups, newGroup), convert(s.Sweeps, newSweep), convert(s.Requesters, newRequester),
	}
}

func newPort(p *flow.Port) port {
	history := convert(p.History, func(b *flow.Binding) binding {
		return binding{b.Frame, Seconds(b.At), b.LID, b.LMC, b.Source.String(), nonZero(b.Assigned)}
	})
	out := port{p.GUID, nonZero(p.NodeGUID), p.Name, p.Type.String(), p.Number, p.LID, p.LMC, list(p.IPs), history, p.Forgotten, nonZero(p.Absence), nil, nil}
	if p.LastSeen.Seen() {
		out.LastFrame, out.LastAt = &p.LastSeen.Frame, new(Seconds(p.LastSeen.At))
	}
	return out
}

func newManager(m *flow.Manager) manager {
	return manager{nonZero(m.GUID), m.Name, m.LID, convert(m.History, func(s *flow.ManagerState) managerState {
		state := managerState{Frame: s.Frame, At: Seconds(s.At), State: s.State.String(), Stated: s.Stated}
		if s.Stated {
			state.Priority = &s.Priority
		}
		return state
	})}
}

// WriteNDJSON writes each entry of each list.
func (f Fabric) WriteNDJSON(w io.Writer) error {
	return errors.Join(WriteLines(w, "port", f.Ports...), WriteLines(w, "manager", f.Managers...), WriteLines(w, "link", f.Links...),
		WriteLines(w, "counters", f.Counters...), WriteLines(w, "partition", f.Partitions...), WriteLines(w, "group", f.Groups...),
		WriteLines(w, "sweep", f.Sweeps...), WriteLines(w, "requester", f.Requesters...))
}

// WriteCSV writes one of the tables: the ports, unless another is named.
func (f Fabric) WriteCSV(w io.Writer, part report.Part) error {
	var c *CSVWriter
	switch part {
	case report.History:
		c = NewCSVWriter(w, "guid", "name", "frame", "at_s", "lid", "lmc", "source", "assigned_frame")
		for _, p := range f.Ports {
			for _, b := range p.History {
				c.addValues(p.GUID, p.Name, b.Frame, b.At, b.LID, b.LMC, b.Source, optional(b.Assigned))
			}
		}
	case report.Managers:
		c = NewCSVWriter(w, "guid", "name", "lid", "frame", "at_s", "state", "stated", "priority")
		for _, m := range f.Managers {
			for _, s := range m.History {
				c.addValues(optional(m.GUID), m.Name, m.LID, s.Frame, s.At, s.State, s.Stated, optional(s.Priority))
			}
		}
	case report.Links:
		c = NewCSVWriter(w, "a_guid", "a_port", "a_name", "b_guid", "b_port", "b_name", "state", "width", "speed", "faulty", "degraded", "downs")
		for _, l := range f.Links {
			c.addValues(l.AGUID, l.APort, l.AName, l.BGUID, l.BPort, l.BName, optional(l.State), optional(l.Width), optional(l.Speed), l.Faulty, l.Degraded, l.Downs)
		}
	case report.Counters, report.Partitions, report.Groups, report.Sweeps, report.Requesters:
		c = f.operationCSV(w, part)
	default:
		c = NewCSVWriter(w, "guid", "node_guid", "name", "node_type", "number", "lid", "lmc", "ips", "absence", "last_seen_frame", "last_seen_s")
		for _, p := range f.Ports {
			c.addValues(p.GUID, optional(p.NodeGUID), p.Name, p.NodeType, p.Number, p.LID, p.LMC, spaced(p.IPs), optional(p.Absence), optional(p.LastFrame), optional(p.LastAt))
		}
	}
	return c.Close()
}
