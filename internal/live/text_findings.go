package live

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/text"
)

// The findings of one period.
const (
	mostInFullPerRule = 3
	mostRecounts      = 10
)

// findingBook remembers what the user has been told of each finding that stands.
type findingBook struct {
	entries map[flow.FindingID]*entry
	// fresh counts this period's new findings by rule.
	fresh map[string]int
}

type entry struct {
	latest flow.Finding
	shown  bool
	// toldCount is the count when it was last written.
	toldCount int
	toldMeans string
}

// update takes a finding's new state, and says whether to write it in full, or which line instead.
func (b *findingBook) update(f flow.Finding, all bool) (full bool, line string) {
	if b.entries == nil {
		b.entries, b.fresh = map[flow.FindingID]*entry{}, map[string]int{}
	}
	e := b.entries[f.ID]
	switch {
	case f.Withdrawn:
		return false, b.withdraw(f)
	case e == nil:
		if !all {
			b.fresh[f.Rule]++
		}
		e = &entry{f, b.fresh[f.Rule] <= mostInFullPerRule, f.Count, f.Means}
		b.entries[f.ID] = e
		return e.shown, ""
	case e.shown && e.latest.Severity != f.Severity:
		e.toldCount, line = f.Count, "now "+findingLine(&f)
	}
	e.latest = f
	return false, line
}

func (b *findingBook) withdraw(f flow.Finding) (line string) {
	e := b.entries[f.ID]
	delete(b.entries, f.ID)
	switch {
	case e == nil:
	case strings.HasPrefix(string(f.ReplacedBy), f.Rule+"-"): // its first frame has changed, and its ID with it
		b.entries[f.ReplacedBy] = e
	case e.shown && f.ReplacedBy != "":
		return fmt.Sprintf("%s is replaced by %s", f.ID, f.ReplacedBy)
	case e.shown:
		return fmt.Sprintf("%s is withdrawn: later packets disprove it", f.ID)
	}
	return ""
}

// endPeriod returns the lines that count what has happened again, and what was not shown.
func (b *findingBook) endPeriod() (lines []string) {
	var grown []*entry
	for _, e := range b.entries {
		if e.shown && e.latest.Count > e.toldCount {
			grown = append(grown, e)
		}
	}
	slices.SortFunc(grown, func(x, y *entry) int {
		return cmp.Or(cmp.Compare(y.latest.Severity, x.latest.Severity), cmp.Compare(x.latest.ID, y.latest.ID))
	})
	for i, e := range grown {
		if e.toldCount = e.latest.Count; i < mostRecounts {
			lines = append(lines, "still "+findingLine(&e.latest))
		}
	}
	if more := len(grown) - mostRecounts; more > 0 {
		lines = append(lines, "... and "+text.Count(more, "more finding")+" with a higher count")
	}
	for _, rule := range slices.Sorted(maps.Keys(b.fresh)) {
		if more := b.fresh[rule] - mostInFullPerRule; more > 0 {
			lines = append(lines, fmt.Sprintf("... not listed: %s of %s", text.Count(more, "new finding"), rule))
		}
	}
	clear(b.fresh)
	return lines
}

// untold returns the findings whose present meaning the user has not read.
func (b *findingBook) untold(findings []flow.Finding) []flow.Finding {
	return slices.DeleteFunc(slices.Clone(findings), func(f flow.Finding) bool {
		e := b.entries[f.ID]
		return e != nil && e.shown && e.toldMeans == f.Means
	})
}

func findingLine(f *flow.Finding) string {
	line := fmt.Sprintf("%s %s  %s", strings.ToUpper(f.Severity.String()), f.Rule, f.Title)
	if f.Count > 1 {
		line += fmt.Sprintf(" (%d times)", f.Count)
	}
	return line
}
