package terminal

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/report"
	"github.com/madcap/madcap/internal/text"
)

// What a report shows before it folds.
const (
	mostTableRows   = 10
	mostOfOneRule   = 3
	mostTitlesAfter = 5
)

// The body of a finding is indented, with a label before each part.
const (
	bodyIndent = "  "
	labelWidth = len("Unknown ")
)

var severityStyles = map[flow.Severity]style{flow.Error: red, flow.Warning: yellow, flow.Note: cyan}

// Analysis writes what was examined, the findings and their tally.
func (s *Screen) Analysis(summary flow.Summary, findings []flow.Finding) {
	s.Summary(summary)
	s.Findings(findings)
	s.Line("")
	s.Heading(report.Tally(findings))
}

// Summary writes what was examined and what could not be.
func (s *Screen) Summary(summary flow.Summary) {
	s.Heading(report.Headline(summary, s.Clock))
	s.Fields(bodyIndent, report.Examined(summary))
}

// Findings writes each finding after an empty line. Of a flood of one rule it writes the first few.
func (s *Screen) Findings(findings []flow.Finding) { s.findings(slices.Values(findings)) }

// flood is the findings of one rule and severity.
type flood struct {
	count, written int
	// next is the first few of those that folding leaves out.
	next []flow.Finding
}

// findings reads them twice, and counts each severity.
func (s *Screen) findings(findings iter.Seq[flow.Finding]) map[flow.Severity]int {
	type kind struct {
		rule     string
		severity flow.Severity
	}
	floods, counts := make(map[kind]*flood), make(map[flow.Severity]int)
	for f := range findings {
		key := kind{f.Rule, f.Severity}
		if floods[key] == nil {
			floods[key] = new(flood)
		}
		like := floods[key]
		like.count++
		counts[f.Severity]++
		if like.count > mostOfOneRule && len(like.next) < mostTitlesAfter {
			like.next = append(like.next, f)
		}
	}
	for f := range findings {
		like := floods[kind{f.Rule, f.Severity}]
		folded := !s.All && like.count > mostOfOneRule+1
		if like.written++; folded && like.written > mostOfOneRule {
			continue
		}
		s.Line("")
		s.Finding(&f)
		if folded && like.written == mostOfOneRule {
			s.Line("")
			s.flood(like.next, like.count-mostOfOneRule)
		}
	}
	return counts
}

func (s *Screen) flood(next []flow.Finding, rest int) {
	s.findingTitle(next[0].Severity, next[0].Rule, fmt.Sprintf("%d more like these; --all shows each in full", rest))
	for _, f := range next {
		s.hanging(bodyIndent, bodyIndent+bodyIndent, f.Title+"  "+text.Frames(f.Frames[:min(1, len(f.Frames))]...), plain)
	}
	if rest > len(next) {
		s.Line(bodyIndent + "...")
	}
}

func (s *Screen) findingTitle(severity flow.Severity, rule, title string) {
	lead := s.paint(severityStyles[severity], strings.ToUpper(severity.String())+" "+rule) + "  "
	s.hanging(lead, bodyIndent+pad("", labelWidth), title, bold)
}

// Finding writes one finding, and the ways to look closer if Files is set.
func (s *Screen) Finding(f *flow.Finding) {
	part := func(label, value string) {
		if value != "" {
			s.field(bodyIndent, labelWidth, label, value)
		}
	}
	s.findingTitle(f.Severity, f.Rule, f.Title)
	if s.Clock.Wall() && len(f.Frames) > 0 {
		part("When", s.Clock.Dated(f.At))
	}
	part("Seen", f.Seen)
	if f.Table != nil {
		s.foldedTable(bodyIndent+bodyIndent, f.Table)
	}
	if len(f.RuledOut) > 0 {
		s.Line(bodyIndent + "Ruled out")
	}
	for _, r := range f.RuledOut {
		part("", r.String())
	}
	part("Means", f.Means)
	part("Unknown", f.Unknown)
	part("Next", setOffCommands(f.Next, min(s.Width, proseWidth)-len(bodyIndent)-labelWidth))
	frames := text.Frames(f.Frames...)
	if len(f.Frames) == flow.MaxFrames {
		frames = fmt.Sprintf("%s (the first %d)", frames, flow.MaxFrames)
	}
	if len(f.Frames) > 0 && (f.Severity > flow.Note || len(s.Files) == 0) {
		part("Frames", frames+"; finding "+string(f.ID))
	}
	if len(s.Files) == 0 {
		return
	}
	if target := report.ShowTarget(f); target != "" && !s.inDetail {
		s.Line(bodyIndent + pad("Show", labelWidth) + s.Command("show", target))
	}
	if filter := report.WiresharkFilter(f); filter != "" {
		if part("Filter", filter); len(s.Files) > 1 {
			part("", "Frame numbers run on from file to file: first join the files in order with `mergecap -a`.")
		}
	}
}

func (s *Screen) foldedTable(indent string, from *flow.Table) {
	shown := len(from.Rows)
	if !s.All && shown > mostTableRows+2 {
		shown = mostTableRows
	}
	s.table(textTable(indent, from, shown))
	switch folded := len(from.Rows) - shown; {
	case folded > 0 && from.Omitted > 0:
		s.Paragraph(indent, fmt.Sprintf("... %d more rows; --all shows the first %d", folded+from.Omitted, len(from.Rows)))
	case folded > 0:
		s.Paragraph(indent, fmt.Sprintf("... %d more rows; --all shows them", folded))
	case from.Omitted > 0:
		s.Paragraph(indent, fmt.Sprintf("... %s not kept", text.Count(from.Omitted, "more row")))
	}
}
