package check

import (
	"time"

	"github.com/madcap/madcap/pcaps"
)

// SeriesGap is the longest pause within a run.
const SeriesGap = 5 * time.Minute

// Series gathers flows into runs, for a rule that fires only on a pattern. Until a run is proven or
// over, the rules are asked about its flows again whenever it changes, even if those have ended.
// Rules may share a Series.
type Series struct {
	// Proof is the score at which a run is a pattern.
	Proof int
	// Place says where a flow belongs. It is asked whenever the rule's Flow is.
	Place func(*Case) Place
	// Follow, which may be nil, sees every flow of the rule's kinds while any run is open, ordinary
	// ones too, and may see one more than once. It notes what became of a run, such as a success that ends it.
	Follow func(*Case, Runs)
}

// Place is where a flow belongs. The zero value is nowhere.
type Place struct {
	// Key names the run, and must be comparable.
	Key any
	// Vague, which may be nil, is the Key that the flow would have had if less of it had been captured.
	// Flows with that key join the run too.
	Vague any
	At    pcaps.Mark
	// Score is what the flow adds to the run.
	Score int
}

// Run is flows with one key, each within SeriesGap of the last.
type Run struct {
	Series *Series
	Key    any
	Score  int
	// First and Last are where the first and the latest flow joined.
	First, Last pcaps.Mark
	// Latest is the At of the Place that any of its flows gave last.
	Latest pcaps.Mark
	// State is the rule's own, for Follow to set.
	State any
}

// Proven reports whether the run is a pattern. A nil run is not.
func (r *Run) Proven() bool { return r != nil && r.Score >= r.Series.Proof }

// Run returns the run of a series that the flow belongs to, or nil.
func (c *Case) Run(s *Series) *Run {
	for _, r := range c.Runs {
		if r.Series == s {
			return r
		}
	}
	return nil
}

// Runs is the open runs of a series.
type Runs interface {
	// Find returns the run that a flow with this key would join at that time, or nil.
	Find(key any, at pcaps.Mark) *Run
	// Add raises a run's score.
	Add(r *Run, score int)
	// End closes a run. The next flow with its key begins another.
	End(r *Run)
}
