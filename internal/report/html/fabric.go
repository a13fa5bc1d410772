package html

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/report"
	"github.com/madcap/madcap/internal/text"
	"github.com/madcap/madcap/pcaps"
)

// fabric is the part of a page about an InfiniBand subnet.
type fabric struct {
	Census            string
	Topology, History *drawing
	Counters, Sweeps  *drawing
	Operation         []operationTable
	Changes, Managers flow.Table
	Links             flow.Table
	Ports             []*port
	// PortsLeftOut counts the ports that did not fit.
	PortsLeftOut int
}

// port is a port with what the page says about it.
type port struct {
	*flow.Port
	Anchor, Label, LIDs string
	// Cable names the far end of a host's link.
	Cable string
	// held is the history from the first LID on.
	held   []flow.Binding
	master bool
}

// Moved reports whether the port changed its LID.
func (p *port) Moved() bool { return report.HasMoved(p.Port) }

// Absent says how the port has left the subnet, or gives "".
func (p *port) Absent() string { return report.Absence(p.Port, text.Clock{}) }

// Past lists the LIDs that the port had before.
func (p *port) Past() string {
	var lids []string
	for _, b := range p.held[:max(0, len(p.held)-1)] {
		lids = append(lids, report.LIDRange(b.LID, b.LMC))
	}
	return strings.Join(lids, ", ")
}

func newFabric(r *renderer, subnet flow.Fabric, duration time.Duration) *fabric {
	if len(subnet.Ports) == 0 && len(subnet.Managers) == 0 && len(subnet.Counters) == 0 {
		return nil
	}
	ports, byGUID := portsOf(subnet)
	whole := report.NewSubnet(subnet, 0, 0)
	moved := slices.DeleteFunc(slices.Clone(ports), func(p *port) bool { return !p.Moved() })
	f := &fabric{
		Census: fmt.Sprintf("The capture shows %s, %s and %s; %s changed LID.", text.Count(len(ports), "port"),
			text.Count(len(subnet.Links), "link"), text.Count(len(subnet.Managers), "subnet manager"), text.Count(len(moved), "port")),
		History:   drawHistory(moved, duration),
		Changes:   fitTable(r, lidChanges(moved)),
		Managers:  fitTable(r, managerStates(whole)),
		Links:     fitTable(r, linkTable(whole, byGUID)),
		Counters:  drawCounters(subnet.Counters, duration),
		Sweeps:    drawSweeps(subnet.Sweeps, duration),
		Operation: operationTables(r, whole),
		Topology:  fitTopology(r, newTopology(ports, byGUID, subnet.Links)),
	}
	f.Ports = fit(r, "port", slices.Concat(moved, slices.DeleteFunc(slices.Clone(ports), (*port).Moved)), portBytes)
	f.PortsLeftOut = len(ports) - len(f.Ports)
	return f
}

func portsOf(subnet flow.Fabric) (ports []*port, byGUID map[decode.GUID]*port) {
	byGUID = make(map[decode.GUID]*port)
	for i := range subnet.Ports {
		from := &subnet.Ports[i]
		p := &port{Port: from, Anchor: "port-" + from.GUID.String(), Label: report.PortName(from), LIDs: report.LIDRange(from.LID, from.LMC)}
		if first := slices.IndexFunc(p.History, func(b flow.Binding) bool { return b.LID != 0 }); first >= 0 {
			p.held = p.History[first:]
		}
		ports, byGUID[p.GUID] = append(ports, p), p
	}
	for _, m := range subnet.Managers {
		if p := byGUID[m.GUID]; p != nil {
			p.master = m.History[len(m.History)-1].State == decode.SMMaster
		}
	}
	return ports, byGUID
}

func fitTable(r *renderer, t flow.Table) flow.Table {
	rows := fit(r, "row", t.Rows, tableBytes)
	return flow.Table{Columns: t.Columns, Rows: rows, Omitted: len(t.Rows) - len(rows)}
}

// event is a row of a table that is sorted by frame.
type event struct {
	pcaps.Mark
	cells []string
}

func eventTable(events []event, columns ...string) flow.Table {
	slices.SortStableFunc(events, func(a, b event) int { return cmp.Compare(a.Frame, b.Frame) })
	t := flow.Table{Columns: append([]string{"TIME", "FRAME"}, columns...)}
	for _, e := range events {
		t.Rows = append(t.Rows, append([]string{text.Moment(e.At), report.FrameSpan(e.Frame, 0)}, e.cells...))
	}
	return t
}

func lidChanges(moved []*port) flow.Table {
	var events []event
	for _, p := range moved {
		for i := 1; i < len(p.held); i++ {
			was, now := p.held[i-1], p.held[i]
			events = append(events, event{now.Mark, []string{
				p.Label, p.GUID.String(), report.LIDRange(was.LID, was.LMC), report.LIDRange(now.LID, now.LMC), now.Source.String(), report.FrameSpan(now.Assigned, 0),
			}})
		}
	}
	return eventTable(events, "PORT", "GUID", "FROM LID", "TO LID", "EVIDENCE", "SET IN")
}

func managerStates(subnet report.Subnet) flow.Table {
	var events []event
	for _, m := range subnet.Managers {
		who := "not named"
		if m.GUID != 0 {
			who = strings.TrimSpace(m.Name + " " + m.GUID.String())
		}
		for _, s := range m.History {
			state := fmt.Sprintf("%v, priority %d", s.State, s.Priority)
			if !s.Stated {
				state = s.State.String() + " (inferred)"
			}
			events = append(events, event{s.Mark, []string{who, report.LIDRange(subnet.ManagerLID(m, s.Frame), 0), state}})
		}
	}
	return eventTable(events, "MANAGER", "LID", "STATE")
}

// linkTable lists the links, those with trouble first, and tells each host where it is cabled.
func linkTable(subnet report.Subnet, ports map[decode.GUID]*port) flow.Table {
	socket := func(end flow.LinkEnd) string {
		if p := ports[end.GUID]; p != nil {
			return fmt.Sprint(p.Label, " port ", end.Number)
		}
		return fmt.Sprint(end.GUID, " port ", end.Number)
	}
	var troubled, sounds [][]string
	for _, l := range subnet.Links {
		row := []string{socket(l.A), socket(l.B), "", l.Rate().String(), subnet.LinkTrouble(l)}
		if l.State != 0 {
			row[2] = l.State.String()
		}
		if troubleOf(l) == sound {
			sounds = append(sounds, row)
		} else {
			troubled = append(troubled, row)
		}
		for i, end := range []flow.LinkEnd{l.A, l.B} {
			if p := ports[end.GUID]; p != nil && p.Type != decode.NodeSwitch && l.State != decode.PortDown {
				p.Cable = row[1-i]
			}
		}
	}
	return flow.Table{Columns: []string{"FROM", "TO", "STATE", "RATE", "TROUBLE"}, Rows: append(troubled, sounds...)}
}
