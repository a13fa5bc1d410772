package terminal

import (
	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/internal/text"
)

// RuleList writes a line about each rule.
func (s *Screen) RuleList(list []*check.Rule) {
	t := table{columns: columns("RULE", "SEVERITY", "SUMMARY")}
	for _, r := range list {
		t.add(r.Name, r.Severity.String(), r.Summary)
	}
	s.table(t)
	s.Line("")
	s.Line("madcap explain RULE says more.")
}

// Rules writes what each rule means and what to do.
func (s *Screen) Rules(list []*check.Rule) {
	for i, r := range list {
		if i > 0 {
			s.Line("")
		}
		s.findingTitle(r.Severity, r.Name, r.Summary)
		s.Line("")
		s.Paragraph(bodyIndent, r.Explanation)
		s.Line("")
		s.Paragraph(bodyIndent, "What to do: "+r.Advice)
		if len(r.Replaces) > 0 {
			s.Line("")
			s.Paragraph(bodyIndent, "For the same event it replaces "+text.List(r.Replaces)+".")
		}
	}
}
