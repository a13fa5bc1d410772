package engine

import (
	"cmp"
	"slices"

	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/clock"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/pcaps"
)

var runLimit = fact.Limit{Size: 1 << 16, Of: "runs of failures followed at once", Cost: "the oldest were closed, so a loop may show as single failures"}

// runs is the state of all series.
type runs struct {
	series map[*check.Series]*series
	expiry *clock.Lane[*run]
}

// series holds the open runs of a check.Series.
type series struct {
	*check.Series
	engine *Engine
	open   map[any]*run
	cut    cutRuns
}

type run struct {
	check.Run
	series *series
	vague  any
	// open holds the members whose hits may change.
	open []*source
	// groups lists the first findings that its members are part of.
	groups []*group
	over   bool
}

// membership is a flow's place in a run.
type membership struct {
	run   *run
	key   any
	score int
	// place is its index in the run's open members.
	place int
}

// leave takes a member out of its run's open ones.
func (m membership) leave() {
	r := m.run
	last := len(r.open) - 1
	moved := r.open[last]
	moved.members[moved.indexIn(r.series)].place = m.place
	r.open[m.place] = moved
	r.open = slices.Delete(r.open, last, last+1)
}

// indexIn returns which of its memberships is in a series, or -1.
func (s *source) indexIn(of *series) int {
	return slices.IndexFunc(s.members, func(m membership) bool { return m.run.series == of })
}

func (r *run) undecided() bool { return !r.over && !r.Proven() }

func (r *run) feeds(hits []placed) {
	for _, p := range hits {
		if len(r.groups) < flow.MaxFrames && !slices.Contains(r.groups, p.group) {
			r.groups = append(r.groups, p.group)
		}
	}
}

func (e *Engine) initRuns(timers *clock.Timers) {
	e.series = map[*check.Series]*series{}
	e.expiry = clock.NewLane(timers, check.SeriesGap, func(r *run) {
		if r.over || timers.Now()-r.Last.At > check.SeriesGap {
			r.end()
		} else {
			e.expiry.Start(r)
		}
	})
}

// Close lets go of what only further flows would need, to make room for the words of the findings.
func (e *Engine) Close() {
	for e.expiry.Len() > 0 {
		e.expiry.Pop()
	}
	for _, s := range e.series {
		s.open, s.cut = nil, cutRuns{}
	}
}

func (e *Engine) seriesOf(rule *check.Rule) *series {
	if rule.Series != nil && e.series[rule.Series] == nil {
		e.series[rule.Series] = &series{Series: rule.Series, engine: e, open: map[any]*run{}}
	}
	return e.series[rule.Series]
}

// enrol puts a flow into the run that it belongs to, and takes it out of any other.
func (s *series) enrol(member *source) {
	to := s.Place(&member.Case)
	if i := member.indexIn(s); i >= 0 {
		was := member.members[i]
		if to.Key != nil && (was.key == to.Key || was.key == to.Vague) {
			was.run.Latest, member.members[i].score = to.At, to.Score
			was.run.add(to.Score-was.score, member)
			return
		}
		was.leave()
		member.members = slices.Delete(member.members, i, i+1)
		member.Runs = slices.Delete(member.Runs, i, i+1)
		was.run.add(-was.score, member)
	}
	if to.Key == nil {
		return
	}
	r := s.current(to.Key, to.At)
	if r == nil {
		r = s.begin(to)
	}
	if to.Vague != nil {
		r.vague = to.Vague
		s.open[to.Vague] = r
	}
	member.members = append(member.members, membership{r, to.Key, to.Score, len(r.open)})
	member.Runs = append(member.Runs, &r.Run)
	r.open = append(r.open, member)
	r.Last, r.Latest = to.At, to.At
	r.add(to.Score, member)
}

// begin starts a run, or takes over one that had only the vague key so far.
func (s *series) begin(to check.Place) *run {
	if r := s.current(to.Vague, to.At); r != nil && r.Key == to.Vague {
		r.Key = to.Key
		s.open[to.Key] = r
		return r
	}
	e := s.engine
	if e.expiry.Len() >= runLimit.Size {
		oldest, _ := e.expiry.Pop()
		// Whatever may join a run or end it asks for its vague key too.
		if !oldest.over && !oldest.series.cut.add(cmp.Or(oldest.vague, oldest.Key), to.At) {
			e.out.Shed(runLimit, to.At)
		}
		oldest.end()
	}
	r := &run{Run: check.Run{Series: s.Series, Key: to.Key, First: to.At}, series: s}
	s.open[to.Key] = r
	e.expiry.Start(r)
	return r
}

func (s *series) current(key any, at pcaps.Mark) *run {
	if s.cut.has(key, at) {
		s.engine.out.Shed(runLimit, at)
	}
	r := s.open[key]
	if r != nil && at.At-r.Last.At > check.SeriesGap {
		r.end()
		return nil
	}
	return r
}

func (r *run) add(score int, except *source) {
	proven := r.Proven()
	r.Score += score
	if r.Proven() != proven {
		r.retry(except)
	}
}

// retry goes by first frames, so that a limit on findings leaves out the same ones in each reading.
func (r *run) retry(except *source) {
	for _, member := range slices.SortedFunc(slices.Values(r.open), func(a, b *source) int { return cmp.Compare(a.ID.Frame, b.ID.Frame) }) {
		if member != except {
			r.series.engine.try(member)
		}
	}
}

func (r *run) end() {
	if r.over {
		return
	}
	r.over = true
	for _, key := range [...]any{r.Key, r.vague} {
		if r.series.open[key] == r {
			delete(r.series.open, key)
		}
	}
	if !r.Proven() || r.State != nil {
		r.retry(nil)
	}
}

// Find is part of check.Runs.
func (s *series) Find(key any, at pcaps.Mark) *check.Run {
	if r := s.current(key, at); r != nil {
		return &r.Run
	}
	return nil
}

// Add is part of check.Runs.
func (s *series) Add(of *check.Run, score int) {
	if r := s.changed(of); r != nil {
		r.add(score, nil)
	}
}

// End is part of check.Runs.
func (s *series) End(of *check.Run) {
	if r := s.changed(of); r != nil {
		r.end()
	}
}

// changed has the findings that draw on a run put into words again, and returns it if it is open.
func (s *series) changed(of *check.Run) *run {
	r := s.open[of.Key]
	if r == nil || &r.Run != of {
		return nil
	}
	for _, g := range r.groups {
		s.engine.touch(g)
	}
	return r
}
