package live

import (
	"bufio"
	"cmp"
	"time"

	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/report"
	"github.com/madcap/madcap/internal/report/flowlist"
	"github.com/madcap/madcap/internal/report/record"
)

// NDJSON is the Output for programs: one event a line.
type NDJSON struct {
	Out *bufio.Writer
	// Say writes a message to standard error.
	Say func(string)

	rows    flowlist.Maker
	encoder record.FlowEncoder
	err     error
}

// summaryRecord is the last line: what was examined, and the findings that stand.
type summaryRecord struct {
	record.Capture
	Findings []record.Finding `json:"findings"`
	Hidden   *record.Hidden   `json:"hidden,omitzero"`
}

// Outcome writes nothing: a flow is written once, when it is over.
func (*NDJSON) Outcome(*flow.Flow) {}

// Flow writes a flow that is over.
func (n *NDJSON) Flow(f *flow.Flow) {
	_, _ = n.Out.Write(n.encoder.Line(n.rows.Row(f))) // Out keeps the error
}

// Finding writes a finding that is new, has changed or is withdrawn.
func (n *NDJSON) Finding(f flow.Finding) {
	n.err = cmp.Or(n.err, record.WriteLines(n.Out, "finding", record.NewFinding(&f)))
}

// Forget writes nothing: the finding stays true.
func (*NDJSON) Forget(flow.FindingID) {}

// Tick writes nothing.
func (*NDJSON) Tick(time.Time, flow.Summary) {}

// Notice keeps the message out of the events.
func (n *NDJSON) Notice(message string) { n.Say(message) }

// Flush passes on what has been written.
func (n *NDJSON) Flush() error { return cmp.Or(n.Out.Flush(), n.err) }

// End writes the summary.
func (n *NDJSON) End(totals flow.Summary, findings []flow.Finding, hidden report.Hidden) {
	analysis := record.NewAnalysis(totals, findings)
	n.err = cmp.Or(n.err, record.WriteLines(n.Out, "summary", summaryRecord{analysis.Capture, analysis.Findings, record.NewHidden(hidden)}))
}
