package terminal

import (
	"fmt"
	"iter"
	"strconv"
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
		s.table(table{indent: bodyIndent, columns: flowColumns(section.Kind, s.Clock.Heading(">START")), stream: s.flowRows(section.Rows, grouped, end)})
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

// flowRows puts each flow into words only when it is asked for, as words take far more memory than a flow's row.
func (s *Screen) flowRows(flows []*flowlist.Row, grouped bool, end time.Duration) iter.Seq[row] {
	var captions []string
	var groups [][]*flowlist.Row
	places := map[string]int{}
	for _, r := range flows {
		caption := flowlist.Ends(r)
		i, met := places[caption]
		if !met || !grouped && i != len(groups)-1 {
			if met {
				caption = captions[i]
			}
			i = len(groups)
			places[caption], captions, groups = i, append(captions, caption), append(groups, nil)
		}
		groups[i] = append(groups[i], r)
	}
	return func(yield func(row) bool) {
		cells := flowCells{clock: s.Clock, end: end, operations: map[flowlist.Operation]string{}}
		for i, group := range groups {
			for _, r := range group {
				if !yield(row{caption: captions[i], cells: cells.of(r), style: outcomeStyles[r.Outcome]}) {
					return
				}
			}
		}
	}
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

// flowCells makes the cells of one row after another.
type flowCells struct {
	clock      text.Clock
	end        time.Duration
	operations map[flowlist.Operation]string
	cells      []string
}

func (f *flowCells) set(cells ...string) []string {
	f.cells = append(f.cells[:0], cells...)
	return f.cells
}

func (f *flowCells) operation(o flowlist.Operation) string {
	name, known := f.operations[o]
	if !known {
		name = o.String()
		f.operations[o] = name
	}
	return name
}

func (f *flowCells) of(r *flowlist.Row) []string {
	clock := f.clock
	clock.Start = time.Unix(0, r.StartNano).Add(-r.At) // the clock may have been set since the first frame
	id, start, outcome := r.ID.String(), clock.Cell(r.At), flowlist.OutcomeAndProcess(r)
	frames, rules, retries := report.FrameSpan(r.ID.Frame, r.LastFrame), strings.Join(r.Rules, " "), ""
	if r.Retransmissions > 0 {
		retries = strconv.Itoa(r.Retransmissions)
	}
	if c := r.Connection; c != nil {
		lived, port := duration(c.Lifetime), ""
		if r.Outcome == flow.Established && c.Setup != flowlist.Unknown {
			lived = ">" + duration(max(0, f.end-r.At-c.Setup))
		}
		if c.Ports[flow.Requester] != 0 {
			port = strconv.Itoa(int(c.Ports[flow.Requester]))
		}
		return f.set(id, start, outcome, duration(c.Setup), lived, retries, c.RCEvent, rules, qpns(c), port, frames)
	}
	if t := r.Transfer; t != nil {
		return f.set(id, start, f.operation(r.Operation), outcome, duration(r.Duration), retries, count(t.Bytes), count(t.Records), rules, frames)
	}
	request := f.operation(r.Operation)
	if r.Exchange.Subject != "" {
		request += ": " + r.Exchange.Subject
	}
	return f.set(id, start, request, outcome, duration(r.Exchange.Latency), retries, rules, frames)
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
