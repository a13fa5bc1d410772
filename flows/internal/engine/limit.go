package engine

import (
	"cmp"
	"slices"
	"time"

	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/pcaps"
)

// maxFindings is how many findings of a rule are listed, and how many settled ones of each severity are kept.
const maxFindings = 2000

var (
	findingLimit = fact.Limit{Size: maxFindings, Of: "findings of one rule", Cost: "only the worst and earliest are listed"}
	noteLimit    = fact.Limit{Size: maxFindings, Of: "notes of one rule", Cost: "only the earliest are listed", Harmless: true}
	ageLimit     = fact.Limit{
		Size: maxFindings, Of: "findings of one rule that are over", Harmless: true,
		Cost: "the oldest, which were reported at the time, are not listed again",
	}
)

type rank struct {
	rule     *check.Rule
	severity flow.Severity
}

func (p *placed) severity() flow.Severity { return cmp.Or(p.Severity, p.rule.Severity) }

// settle makes room for a hit that will not change again, and returns its group, or nil if there is no room.
// Only findings of its own severity, which can never get milder, crowd it out. So no exit status changes.
func (e *Engine) settle(p *placed) *group {
	of := rank{p.rule, p.severity()}
	if g := e.bySubject[groupKey{p.rule, p.Subject}]; g != nil && g.settled.severity >= of.severity {
		g.recurred = true
		e.touch(g)
		return g
	}
	if len(e.ranked[of]) >= maxFindings && !e.retire(of, p.At) {
		e.shed(of.severity, p.At)
		return nil
	}
	g := e.groupOf(p)
	e.ranked[of] = append(e.ranked[of], g)
	return g
}

func (e *Engine) shed(severity flow.Severity, at pcaps.Mark) {
	if severity == flow.Note {
		e.out.Shed(noteLimit, at)
	} else {
		e.out.Shed(findingLimit, at)
	}
}

// retire forgets an old finding that has been published, so that a run without end never stops reporting.
// One that is still growing goes to the back of the queue.
func (e *Engine) retire(of rank, at pcaps.Mark) bool {
	const mostTries = 8
	for try := range mostTries {
		g := e.ranked[of][0]
		e.ranked[of] = e.ranked[of][1:]
		switch {
		case g.settled.severity != of.severity:
			return true // it is in another queue by now
		case g.atRest() && (!g.recurred || try == mostTries-1):
			e.forget(g)
			e.out.Shed(ageLimit, at)
			return true
		}
		g.recurred = false
		e.ranked[of] = append(e.ranked[of], g)
	}
	return false
}

// atRest reports whether a finding has been published as it is, and only a new hit can change it.
func (g *group) atRest() bool { return g.published != nil && !g.dirty && len(g.open) == 0 }

// ageing is how findings are forgotten in a run without end.
type ageing struct {
	// ForgetAfter, unless 0, is how long a published finding is kept without a new hit.
	ForgetAfter time.Duration
	// Forgotten, which may be nil, is given each published finding that is dropped though it is true.
	Forgotten func(flow.Finding)

	aged time.Duration
}

// age forgets the findings that have been quiet for ForgetAfter. It looks a hundred times in that time.
func (e *Engine) age() {
	now := e.timers.Now()
	if e.ForgetAfter <= 0 || now-e.aged < e.ForgetAfter/100 {
		return
	}
	e.aged = now
	for of, queue := range e.ranked {
		e.ranked[of] = slices.DeleteFunc(queue, func(g *group) bool {
			if g.settled.severity == of.severity && g.atRest() && now-g.changed >= e.ForgetAfter {
				e.forget(g)
			}
			return g.settled.severity != of.severity
		})
	}
}

func (e *Engine) forget(g *group) {
	e.unpublish(g)
	delete(e.bySubject, g.groupKey)
	delete(e.ids, g.id)
	*g = group{}
}

func (e *Engine) unpublish(g *group) {
	if g.published != nil && e.Forgotten != nil {
		e.Forgotten(*g.published)
	}
	g.published = nil
}

// listed returns the groups that a report holds: of each rule the worst, and then the earliest.
func (e *Engine) listed() (list []*group) {
	byRule := map[*check.Rule][]*group{}
	for _, g := range e.bySubject {
		byRule[g.rule] = append(byRule[g.rule], g)
	}
	var omitted []standing
	for _, groups := range byRule {
		if len(groups) <= maxFindings {
			list = append(list, groups...)
			continue
		}
		ranked := make([]standing, len(groups))
		for i, g := range groups {
			ranked[i] = g.standing()
		}
		slices.SortFunc(ranked, func(a, b standing) int {
			return cmp.Or(cmp.Compare(b.severity, a.severity), compareHits(a.first, b.first))
		})
		for _, s := range ranked[:maxFindings] {
			list = append(list, s.group)
		}
		omitted = append(omitted, ranked[maxFindings])
	}
	slices.SortFunc(omitted, func(a, b standing) int { return compareHits(a.first, b.first) })
	for _, s := range omitted {
		e.shed(s.severity, s.first.At)
	}
	return list
}

type standing struct {
	group    *group
	severity flow.Severity
	first    *check.Hit
}

func (g *group) standing() standing {
	s := standing{group: g, severity: g.settled.severity}
	note := func(h *check.Hit) {
		if s.first == nil || compareHits(h, s.first) < 0 {
			s.first = h
		}
	}
	for _, examples := range [][]*check.Hit{g.settled.own.Examples, g.settled.victims.Examples} {
		if len(examples) > 0 {
			note(examples[0])
		}
	}
	for _, p := range g.open {
		s.severity = max(s.severity, p.severity())
		note(p.Hit)
	}
	return s
}
