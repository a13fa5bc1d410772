package terminal

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/report"
	"github.com/madcap/madcap/internal/text"
)

// mostFabricRows is how much of each table the report on a whole subnet shows.
const mostFabricRows = 50

// Subnet writes the tables of a subnet. With a LID it first says who held it and when. With
// selected, the history includes the ports that never moved.
func (s *Screen) Subnet(n report.Subnet, lid decode.LID, selected bool) {
	s.Heading(census(n))
	if shared := sharedLIDs(n); len(shared) > 0 {
		s.Paragraph("", fmt.Sprintf("Listed for more than one port: LID %s. madcap analyze says whether that is a duplicate.", text.List(shared)))
	}
	history := "LID changes"
	switch {
	case lid != 0:
		s.fabricPart(fmt.Sprint("Who held LID ", lid), "", holders(n, lid, s.Clock))
		fallthrough
	case selected:
		history = "LID history"
	}
	s.fabricPart("Subnet managers", report.Managers, managers(n, s.Clock))
	s.fabricPart(history, report.History, lidHistory(n, selected, s.Clock))
	s.fabricPart("Ports", report.Ports, ports(n, s.Clock))
	s.fabricPart("Links", report.Links, links(n))
	var more []string
	for i, count := range []int{len(n.Counters), len(n.Partitions), len(n.Groups), len(n.Sweeps), len(n.Requesters)} {
		if count > 0 {
			more = append(more, fmt.Sprintf("%s (%d)", report.OperationParts[i], count))
		}
	}
	if more != nil && !selected {
		s.Line("")
		s.Paragraph("", "More tables, each with --only: "+strings.Join(more, ", "))
	}
}

// mostMembers is how many names a list of ports shows.
func (s *Screen) mostMembers() int {
	if s.All {
		return math.MaxInt
	}
	return 20
}

// SubnetPart writes one table of a subnet, whole, and reports whether it had a row.
func (s *Screen) SubnetPart(n report.Subnet, part report.Part) bool {
	var t table
	switch part {
	case report.Ports:
		t = ports(n, s.Clock)
	case report.History:
		t = lidHistory(n, true, s.Clock)
	case report.Managers:
		t = managers(n, s.Clock)
	case report.Links:
		t = links(n)
	default:
		from := n.Operation(part, s.mostMembers(), s.Clock)
		t = textTable("", from, len(from.Rows))
		if part == report.Counters {
			captionLinks(&t)
		}
		for i, c := range t.columns {
			t.columns[i].right = slices.Contains([]string{"FIRST", "LAST", "START s", "TOOK", "LID", "REQUESTS", "RETRIES", "BYTES", "MEAN WAIT", "SLOWEST"}, c.heading)
		}
	}
	if len(t.rows) > 0 {
		s.table(t)
	}
	if part == report.Counters && len(n.Counters) > 0 {
		clean := len(slices.DeleteFunc(slices.Clone(n.Counters), func(c flow.PortCounters) bool { return len(c.Counters) > 0 }))
		s.Paragraph("", fmt.Sprintf("%s read, %d of them with every counter at 0.", text.Count(len(n.Counters), "port"), clean))
		return true
	}
	return len(t.rows) > 0
}

// captionLinks puts the two ends of each link above its counters, so that the rest fits a narrow screen.
func captionLinks(t *table) {
	t.columns = t.columns[2:]
	for i := range t.rows {
		r := &t.rows[i]
		r.caption, r.cells = strings.TrimSuffix(r.cells[0]+" - "+r.cells[1], " - "), r.cells[2:]
		r.cells[0] = bodyIndent + r.cells[0]
	}
}

func (s *Screen) fabricPart(heading string, part report.Part, t table) {
	if len(t.rows) == 0 {
		return
	}
	s.Line("")
	s.Heading(heading)
	more := len(t.rows) - mostFabricRows
	if s.All || part == "" || more <= 0 {
		more = 0
	}
	t.indent, t.rows = bodyIndent, t.rows[:len(t.rows)-more]
	s.table(t)
	if more > 0 {
		s.Paragraph(bodyIndent, fmt.Sprintf("... %d more; --only %s or --all shows them", more, part))
	}
}

// sharedLIDs returns the first few LIDs that two ports were last seen with. The ports are in the order of their LIDs.
func sharedLIDs(n report.Subnet) (lids []string) {
	const most = 10
	for i := 1; i < len(n.Ports); i++ {
		if lid := n.Ports[i].LID; lid != 0 && lid == n.Ports[i-1].LID {
			lids = append(lids, fmt.Sprint(lid))
		}
	}
	if lids = slices.Compact(lids); len(lids) > most {
		return append(lids[:most], fmt.Sprint(len(lids)-most, " more"))
	}
	return lids
}

func census(n report.Subnet) string {
	types := make(map[decode.NodeType]int)
	moved := 0
	absent := make(map[flow.Absence]int)
	for _, p := range n.Ports {
		types[p.Type]++
		absent[p.Absence]++
		if report.HasMoved(&p) {
			moved++
		}
	}
	var parts []string
	add := func(count int, one, many string) {
		if count == 1 {
			parts = append(parts, "1 "+one)
		} else if count > 1 {
			parts = append(parts, fmt.Sprint(count, " ", many))
		}
	}
	add(types[decode.NodeSwitch], "switch", "switches")
	add(types[decode.NodeHost], "host port", "host ports")
	add(types[decode.NodeRouter], "router port", "router ports")
	add(len(n.Ports)-types[decode.NodeSwitch]-types[decode.NodeHost]-types[decode.NodeRouter], "port of unknown type", "ports of unknown type")
	add(len(n.Links), "link", "links")
	add(len(n.Managers), "subnet manager", "subnet managers")
	line := fmt.Sprintf("%s; %s changed LID", strings.Join(parts, ", "), text.Count(moved, "port"))
	for _, how := range []flow.Absence{flow.Gone, flow.CutOff} {
		if absent[how] > 0 {
			line += fmt.Sprintf(", %d %s", absent[how], how)
		}
	}
	return line
}

func ports(n report.Subnet, clock text.Clock) table {
	t := table{columns: columns(">LID", "NAME", "TYPE", "PORT GUID", "IP ADDRESSES", "ABSENT", ">PORT?", "NODE GUID?")}
	for _, p := range n.Ports {
		number, node := "", ""
		if p.Number != 0 {
			number = fmt.Sprint(p.Number)
		}
		if p.NodeGUID != 0 {
			node = p.NodeGUID.String()
		}
		t.add(report.LIDRange(p.LID, p.LMC), p.Name, p.Type.String(), p.GUID.String(), strings.Join(report.Strings(p.IPs), " "), report.Absence(&p, clock), number, node)
	}
	return t
}

func lidHistory(n report.Subnet, everyPort bool, clock text.Clock) table {
	type change struct {
		flow.Binding
		port *flow.Port
		from string
	}
	var changes []change
	for i := range n.Ports {
		p, from := &n.Ports[i], ""
		if p.Forgotten > 0 {
			from = fmt.Sprintf("(%d older not kept) -> ", p.Forgotten)
		}
		for _, b := range p.History {
			if everyPort || from != "" {
				changes = append(changes, change{b, p, from})
			}
			if b.LID != 0 || from != "" {
				from = report.LIDRange(b.LID, b.LMC) + " -> "
			}
		}
	}
	slices.SortStableFunc(changes, func(a, b change) int { return cmp.Compare(a.Frame, b.Frame) })
	t := table{columns: columns(clock.Heading(">TIME"), "FRAME", "PORT", "LID", "EVIDENCE", "GUID?")}
	for _, c := range changes {
		t.add(clock.Cell(c.At), report.FrameSpan(c.Frame, 0), report.PortName(c.port), c.from+report.LIDRange(c.LID, c.LMC), evidence(c.Binding), guidBesideName(c.port))
	}
	return t
}

func guidBesideName(p *flow.Port) string {
	if p.Name == "" {
		return ""
	}
	return p.GUID.String()
}

func evidence(b flow.Binding) string {
	if b.Assigned != 0 {
		return fmt.Sprintf("%v, set in #%d", b.Source, b.Assigned)
	}
	return b.Source.String()
}

func holders(n report.Subnet, lid decode.LID, clock text.Clock) table {
	type tenure struct {
		flow.Binding
		cells []string
	}
	var tenures []tenure
	for _, p := range n.Ports {
		for i, b := range p.History {
			if !b.Holds(lid) {
				continue
			}
			until, then := "last seen", ""
			if i+1 < len(p.History) {
				next := p.History[i+1]
				until, then = fmt.Sprintf("%s, #%d", clock.Words(next.At), next.Frame), "LID "+report.LIDRange(next.LID, next.LMC)
			}
			from := fmt.Sprintf("%s, #%d", clock.Words(b.At), b.Frame)
			tenures = append(tenures, tenure{b, []string{report.PortName(&p), from, until, then, guidBesideName(&p)}})
		}
	}
	slices.SortStableFunc(tenures, func(a, b tenure) int { return cmp.Compare(a.Frame, b.Frame) })
	t := table{columns: columns("PORT", "FROM", "UNTIL", "MOVED TO", "GUID?")}
	for _, held := range tenures {
		t.add(held.cells...)
	}
	return t
}

func managers(n report.Subnet, clock text.Clock) table {
	type change struct {
		flow.ManagerState
		manager flow.Manager
	}
	var changes []change
	for _, m := range n.Managers {
		for _, state := range m.History {
			changes = append(changes, change{state, m})
		}
	}
	slices.SortStableFunc(changes, func(a, b change) int { return cmp.Compare(a.Frame, b.Frame) })
	t := table{columns: columns(clock.Heading(">TIME"), "FRAME", "MANAGER", ">LID", "STATE", ">PRIORITY", "GUID?")}
	for _, c := range changes {
		name, guid := c.manager.Name, ""
		if c.manager.GUID != 0 {
			guid = c.manager.GUID.String()
		}
		if name == "" {
			name, guid = guid, ""
		}
		state, priority := c.State.String()+" (inferred)", ""
		if c.Stated {
			state, priority = c.State.String(), fmt.Sprint(c.Priority)
		}
		t.add(clock.Cell(c.At), report.FrameSpan(c.Frame, 0), name, report.LIDRange(n.ManagerLID(c.manager, c.Frame), 0), state, priority, guid)
	}
	return t
}

func links(n report.Subnet) table {
	t := table{columns: columns("FROM", ">PORT", "TO", ">PORT", "STATE", "WIDTH", "SPEED", "TROUBLE")}
	name := func(end flow.LinkEnd) string { return cmp.Or(n.Name(end.GUID), end.GUID.String()) }
	for _, l := range n.Links {
		state := ""
		if l.State != 0 {
			state = l.State.String()
		}
		t.add(name(l.A), fmt.Sprint(l.A.Number), name(l.B), fmt.Sprint(l.B.Number), state, l.Width.String(), l.Speed.String(), n.LinkTrouble(l))
	}
	return t
}
