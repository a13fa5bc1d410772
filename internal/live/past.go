package live

import (
	"cmp"
	"slices"
	"time"

	"github.com/madcap/madcap/flows/flow"
)

// forgetAfter is how long a finding must be quiet to be over. If its trouble comes back then, that is news.
const forgetAfter = 24 * time.Hour

// mostPast is how many findings of each sort the summary still lists once they are over.
const mostPast = 100

// past is the findings that the Analyzer has forgotten. The latest of each sort stay, so no exit status changes.
type past struct {
	latest map[findingSort][]flow.Finding
	// dropped counts the others.
	dropped int
}

// findingSort is all that the exit status depends on.
type findingSort struct {
	rule     string
	severity flow.Severity
	muted    bool
}

// add returns the ID of the finding that had to make room, or "".
func (p *past) add(f flow.Finding, muted bool) (dropped flow.FindingID) {
	if p.latest == nil {
		p.latest = map[findingSort][]flow.Finding{}
	}
	sort := findingSort{f.Rule, f.Severity, muted}
	kept := p.latest[sort]
	if len(kept) == mostPast {
		dropped, kept = kept[0].ID, slices.Delete(kept, 0, 1)
		p.dropped++
	}
	p.latest[sort] = append(kept, f)
	return dropped
}

// with returns its findings and those that stand, the worst first.
func (p *past) with(standing []flow.Finding) []flow.Finding {
	if p.latest == nil {
		return standing
	}
	var all []flow.Finding
	for _, kept := range p.latest {
		all = append(all, kept...)
	}
	all = append(all, standing...)
	slices.SortFunc(all, func(x, y flow.Finding) int {
		return cmp.Or(cmp.Compare(y.Severity, x.Severity), cmp.Compare(x.At, y.At), cmp.Compare(x.ID, y.ID))
	})
	return all
}
