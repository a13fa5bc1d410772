package live

import (
	"cmp"
	"fmt"
	"time"

	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/report"
	"github.com/madcap/madcap/internal/report/flowlist"
	"github.com/madcap/madcap/internal/report/terminal"
)

// foldEvery is the period over which lines are rationed, and after which the rest are counted.
const foldEvery = 10 * time.Second

// Text is the Output for people: a line for each outcome, and each finding once. Unless Screen.All
// is set, what would flood the screen is only counted.
type Text struct {
	Screen *terminal.Screen
	// FlushScreen passes on what Screen has buffered, and returns its first error.
	FlushScreen func() error
	// Say writes a message to standard error.
	Say func(string)
	// Status may be nil.
	Status *StatusLine
	// Wrap breaks long lines at words, for a terminal. A log wants each event on one line.
	Wrap bool

	rows        flowlist.Maker
	flows       flowRation
	findings    findingBook
	periodStart time.Time
	// wrote says that there is output, and spaced that it ends with an empty line.
	wrote, spaced bool
}

// Outcome writes a flow's line.
func (t *Text) Outcome(f *flow.Flow) {
	if f.Outcome != flow.Pending {
		t.flowLine(f, f.Outcome)
	}
}

// Flow writes a line for a flow that was still open when it was given up, as all are at the end.
func (t *Text) Flow(f *flow.Flow) {
	switch f.Outcome {
	case flow.Established:
		t.flowLine(f, stillUp)
	case flow.Pending:
		t.flowLine(f, f.Outcome)
	}
}

func (t *Text) flowLine(f *flow.Flow, outcome flow.Outcome) {
	if t.Screen.All || t.flows.allows(f, outcome) {
		t.line(flowLine(t.rows.Row(f), outcome, cmp.Or(t.Screen.Clock.Zone, time.Local)))
	}
}

// Finding writes a new finding in full, and a line if one that was written is no longer true.
func (t *Text) Finding(f flow.Finding) {
	switch full, line := t.findings.update(f, t.Screen.All); {
	case full:
		t.space()
		t.Screen.Finding(&f)
		t.wrote, t.spaced = true, false
		t.space()
	case line != "":
		t.line(line)
	}
}

// Forget drops what was told of a finding.
func (t *Text) Forget(id flow.FindingID) { delete(t.findings.entries, id) }

// Tick counts what was folded, and updates the status line.
func (t *Text) Tick(now time.Time, totals flow.Summary) {
	if now.Sub(t.periodStart) >= foldEvery {
		t.periodStart = now
		t.line(t.flows.endPeriod()...)
		t.line(t.findings.endPeriod()...)
	}
	t.Status.update(now, totals)
}

// Notice writes a message above the status line.
func (t *Text) Notice(message string) {
	t.Status.Erase()
	t.Say(message)
}

// Flush passes on what has been written, and puts the status line under it.
func (t *Text) Flush() error {
	err := t.FlushScreen()
	t.Status.draw()
	return err
}

// End writes the findings that were folded or mean something else by now, what was examined, and a line for each finding.
func (t *Text) End(totals flow.Summary, findings []flow.Finding, hidden report.Hidden) {
	const mostListed = 20
	t.Status.Erase()
	t.Status = nil
	t.line(t.flows.endPeriod()...)
	if folded := t.findings.untold(findings); len(folded) > 0 {
		t.Screen.Findings(folded)
		t.spaced = false
	}
	t.space()
	t.Screen.Summary(totals)
	t.Screen.Line("")
	t.Screen.Heading(report.Tally(findings))
	for i := range findings {
		if i == mostListed && !t.Screen.All {
			t.Screen.Line(fmt.Sprintf("  ... and %d more", len(findings)-i))
			break
		}
		t.line("  " + findingLine(&findings[i]))
	}
	if line := hidden.String(); line != "" {
		t.Screen.Line(line)
	}
}

func (t *Text) line(lines ...string) {
	for _, line := range lines {
		t.Status.Erase()
		if t.Wrap {
			t.Screen.WrappedLine(line)
		} else {
			t.Screen.LongLine(line)
		}
		t.wrote, t.spaced = true, false
	}
}

func (t *Text) space() {
	t.Status.Erase()
	if t.wrote && !t.spaced {
		t.Screen.Line("")
		t.spaced = true
	}
}
