package terminal

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/report"
	"github.com/madcap/madcap/internal/report/flowlist"
	"github.com/madcap/madcap/internal/text"
)

// Flows writes a table for each kind of flow. With grouped, the rows of each pair of ends come
// together. end is when the capture ends.
func (s *Screen) Flows(sections []flowlist.Section, grouped bool, end time.Duration) {
	for i, section := range sections {
		if i > 0 {
			s.Line("")
		}
		s.Heading(fmt.Sprintf("%s: %d", report.KindName(section.Kind), len(section.Rows)+section.Omitted+section.Folded))
		t := table{indent: bodyIndent, columns: flowColumns(section.Kind, s.Clock.Heading(">START"))}
		for _, r := range section.Rows {
			t.rows = append(t.rows, row{caption: flowlist.Ends(r), cells: flowCells(r, end, s.Clock), style: outcomeStyles[r.Outcome]})
		}
		if grouped {
			groupByCaption(t.rows)
		}
		s.table(t)
		if section.Omitted > 0 {
			s.Paragraph(bodyIndent, fmt.Sprintf("... %d more. Narrow them with --host, --outcome or --since, or add --all.", section.Omitted))
		}
		if section.Folded > 0 {
			s.foldedFlows(section)
		}
	}
}

var outcomeStyles = map[flow.Outcome]style{
	flow.Rejected: red, flow.Unanswered: red, flow.Aborted: red, flow.Stopped: red, flow.Incomplete: red,
	flow.Abandoned: yellow, flow.ErrorStatus: yellow,
}

func groupByCaption(rows []row) {
	first := make(map[string]int)
	for i, r := range slices.Backward(rows) {
		first[r.caption] = i
	}
	slices.SortStableFunc(rows, func(a, b row) int { return first[a.caption] - first[b.caption] })
}

func (s *Screen) foldedFlows(section flowlist.Section) {
	const mostGroups = 20
	if len(section.Rows) > 0 {
		s.Line("")
	}
	s.Paragraph("", fmt.Sprintf("Folded: %d with no retry and no finding. --all lists them.", section.Folded))
	t := table{indent: bodyIndent, columns: columns(">FLOWS", "WHAT", "OUTCOME", ">SLOWEST", "IN FLOW")}
	for _, g := range section.Groups[:min(len(section.Groups), mostGroups)] {
		t.add(fmt.Sprint(g.Flows), g.Name, string(g.Outcome), duration(g.Took), g.Slowest.String())
	}
	s.table(t)
	if more := len(section.Groups) - mostGroups; more > 0 {
		s.Paragraph(bodyIndent, "... and "+text.Count(more, "smaller group"))
	}
}

func flowColumns(kind flow.Kind, start string) []column {
	switch kind {
	case flow.CM, flow.SIDR:
		return columns("FLOW", start, "OUTCOME", ">SETUP", ">LIVED", ">RETRIES", "LAST RC EVENT", "RULES?", "QPN cli/srv?", ">SPORT?", "FRAMES?")
	case flow.RMPP:
		return columns("FLOW", start, "CARRIES", "OUTCOME", ">TOOK", ">RESENT", ">BYTES", ">RECORDS?", "RULES?", "FRAMES?")
	}
	return columns("FLOW", start, "REQUEST", "OUTCOME", ">TOOK", ">RETRIES", "RULES?", "FRAMES?")
}

func flowCells(r *flowlist.Row, end time.Duration, clock text.Clock) []string {
	clock.Start = time.Unix(0, r.StartNano).Add(-r.At) // the clock may have been set since the first frame
	id, start, outcome := r.ID.String(), clock.Cell(r.At), flowlist.OutcomeAndProcess(r)
	frames, rules, retries := report.FrameSpan(r.ID.Frame, r.LastFrame), strings.Join(r.Rules, " "), ""
	if r.Retransmissions > 0 {
		retries = fmt.Sprint(r.Retransmissions)
	}
	if c := r.Connection; c != nil {
		lived, port := duration(c.Lifetime), ""
		if r.Outcome == flow.Established && c.Setup != flowlist.Unknown {
			lived = ">" + duration(max(0, end-r.At-c.Setup))
		}
		if c.Ports[flow.Requester] != 0 {
			port = fmt.Sprint(c.Ports[flow.Requester])
		}
		return []string{id, start, outcome, duration(c.Setup), lived, retries, c.RCEvent, rules, qpns(c), port, frames}
	}
	if t := r.Transfer; t != nil {
		return []string{id, start, r.Operation.String(), outcome, duration(r.Duration), retries, count(t.Bytes), count(t.Records), rules, frames}
	}
	request := r.Operation.String()
	if r.Exchange.Subject != "" {
		request += ": " + r.Exchange.Subject
	}
	return []string{id, start, request, outcome, duration(r.Exchange.Latency), retries, rules, frames}
}

func qpns(c *flowlist.Connection) string {
	names := []string{"-", "-"}
	for side, qpn := range c.QPNs {
		if qpn != 0 {
			names[side] = qpn.String()
		}
	}
	return strings.TrimSuffix(strings.Join(names, "/"), "-/-")
}

func duration(d time.Duration) string {
	if d == flowlist.Unknown {
		return ""
	}
	return strings.ReplaceAll(text.Duration(d), " ", keepTogether)
}

func count[N int | int64](n N) string {
	if n == flowlist.Unknown {
		return ""
	}
	return fmt.Sprint(n)
}
