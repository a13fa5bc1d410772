// Package engine runs rules on flows and events, tests the causes of their symptoms, and folds their
// hits into findings. It names no rule.
package engine

import (
	"reflect"
	"slices"

	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/clock"
	"github.com/madcap/madcap/flows/internal/fact"
)

// maxCases bounds the flows that are judged while they are open, or held after their end. Others are judged once, when they end.
const maxCases = 1 << 15

// Engine turns what the trackers state into findings.
type Engine struct {
	groups
	causes
	runs
	byKind  [kinds]ruleSet
	byEvent map[reflect.Type][]handler

	cases  map[flowKey]*source
	events map[any]*source
	// cited holds the rules whose events are about a flow that is still open.
	cited   map[flowKey][]*check.Rule
	sources uint64
	// scratch spares a flow on which no rule fires any allocation.
	scratch      check.Case
	scratchFacts fact.Case
}

// ruleSet is what is asked about one kind of flow.
type ruleSet struct {
	all, ordinary audience
	followers     []*series
}

type audience struct {
	rules  []*check.Rule
	series []*series
}

type handler struct {
	rule  *check.Rule
	judge func(any) *check.Hit
}

// source is a flow or an event on which some rule fires.
type source struct {
	// Case is empty for an event.
	check.Case
	event any
	// serial counts the sources in the order of their first trial.
	serial uint64
	ended  bool
	// waiting says that evidence for a cause is given time to come, and waited that the time is up.
	waiting, waited bool
	hits            []placed
	members         []membership
	rules           []string
}

// New returns an engine for rules that check.Validate accepts, and tells the outbox what they ask for.
func New(rules []*check.Rule, timers *clock.Timers, out *fact.Outbox, view *fact.View) *Engine {
	e := &Engine{
		groups: newGroups(timers, out, view), byEvent: map[reflect.Type][]handler{},
		cases: map[flowKey]*source{}, events: map[any]*source{}, cited: map[flowKey][]*check.Rule{},
	}
	e.initCauses(rules, timers)
	e.initRuns(timers)
	e.scratch.Facts = &e.scratchFacts
	for _, rule := range rules {
		for _, h := range rule.Events {
			e.byEvent[h.Type] = append(e.byEvent[h.Type], handler{rule, h.Judge})
		}
		for _, kind := range rule.Kinds {
			e.byKind[kindIndex(kind)].add(rule, e.seriesOf(rule))
		}
		if rule.Bodies {
			out.KeepBodies()
		}
	}
	return e
}

func (s *ruleSet) add(rule *check.Rule, of *series) {
	s.all.add(rule, of)
	if rule.Ordinary {
		s.ordinary.add(rule, of)
	}
	if of != nil && of.Follow != nil && !slices.Contains(s.followers, of) {
		s.followers = append(s.followers, of)
	}
}

func (a *audience) add(rule *check.Rule, of *series) {
	a.rules = append(a.rules, rule)
	if of != nil && !slices.Contains(a.series, of) {
		a.series = append(a.series, of)
	}
}

// WantsOrdinary reports whether any rule asks about ordinary flows of a kind.
func (e *Engine) WantsOrdinary(kind flow.Kind) bool {
	set := &e.byKind[kindIndex(kind)]
	return set.ordinary.rules != nil || set.followers != nil
}

// Watches reports whether a rule has fired on an open flow, so that its end must be told however ordinary it is.
func (e *Engine) Watches(id flow.ID) bool {
	if len(e.cases) == 0 && len(e.cited) == 0 {
		return false
	}
	key := keyOf(id)
	return e.cases[key] != nil || e.cited[key] != nil
}

// Flow judges a flow afresh, and returns the names of the rules that fire on it.
func (e *Engine) Flow(f *fact.Flow, ended bool) []string {
	key, set := keyOf(f.ID), &e.byKind[kindIndex(f.ID.Kind)]
	e.scratchFacts.Show(f, e.view)
	e.scratch.Flow = &f.Flow
	e.scratch.Request, e.scratch.Answer = e.out.Bodies(f.ID)
	for _, s := range set.followers {
		if len(s.open) > 0 {
			s.Follow(&e.scratch, s)
		}
	}
	var s *source
	if len(e.cases) > 0 {
		s = e.cases[key]
	}
	if s == nil {
		if !e.admits(set, key, ended) {
			return nil
		}
		s = new(source)
		e.cases[key] = s
	}
	facts := e.scratchFacts.Clone()
	s.Flow, s.Facts, s.ended = &facts.Flow.Flow, facts, ended
	s.Request, s.Answer = e.scratch.Request, e.scratch.Answer
	for _, of := range set.all.series {
		of.enrol(s)
	}
	e.try(s)
	return s.rules
}

// admits reports whether the flow in scratch needs a case.
func (e *Engine) admits(set *ruleSet, key flowKey, ended bool) bool {
	if !ended && len(e.cases) >= maxCases {
		return false
	}
	asked := &set.all
	if e.scratchFacts.Ordinary {
		asked = &set.ordinary
	}
	for _, rule := range asked.rules {
		if rule.Flow(&e.scratch) != nil {
			return true
		}
	}
	for _, s := range asked.series {
		if s.Place(&e.scratch).Key != nil {
			return true
		}
	}
	return len(e.cited) > 0 && e.cited[key] != nil
}

// Event judges an event afresh. One that is no fact.Event never changes.
func (e *Engine) Event(event any) {
	e.news = true
	if e.byEvent[reflect.TypeOf(event)] == nil {
		return
	}
	s := e.events[event]
	if s == nil {
		s = &source{event: event}
		e.events[event] = s
	}
	changing, ok := event.(fact.Event)
	s.ended = !ok || changing.State().Final
	e.try(s)
}

// try runs the rules on a source, and lets go of it once nothing can change the result.
func (e *Engine) try(s *source) {
	var fired []placed
	var citing []*check.Rule
	if s.event != nil {
		fired = e.fireOnEvent(s.event)
	} else {
		fired, citing = e.fireOnFlow(&s.Case), e.cited[keyOf(s.ID)]
	}
	fired = withoutReplaced(fired, citing)
	if s.serial == 0 {
		e.sources++
		s.serial = e.sources
	}
	for i := range fired {
		fired[i].serial = s.serial
		e.explain(&fired[i])
	}
	s.rules = ruleNames(fired, citing)
	final := s.ended && !e.holds(s, fired)
	before := s.hits
	s.hits = e.replace(before, fired, final)
	for _, m := range s.members {
		m.run.feeds(fired)
	}
	switch {
	case s.event != nil:
		e.cite(before, fired)
		if s.hits == nil {
			delete(e.events, s.event)
		}
	case final:
		e.release(s)
	}
}

func (e *Engine) fireOnFlow(c *check.Case) (fired []placed) {
	for _, rule := range e.byKind[kindIndex(c.ID.Kind)].all.rules {
		if h := rule.Flow(c); h != nil {
			h.Case = c
			if !h.At.Seen() {
				h.At = c.First
			}
			fired = append(fired, placed{Hit: h, rule: rule})
		}
	}
	return fired
}

func (e *Engine) fireOnEvent(event any) (fired []placed) {
	if changing, ok := event.(fact.Event); ok && changing.State().Withdrawn {
		return nil
	}
	for _, handler := range e.byEvent[reflect.TypeOf(event)] {
		if h := handler.judge(event); h != nil {
			h.Event = event
			fired = append(fired, placed{Hit: h, rule: handler.rule})
		}
	}
	return fired
}

func withoutReplaced(fired []placed, citing []*check.Rule) []placed {
	var replaced []string
	for _, p := range fired {
		replaced = append(replaced, p.rule.Replaces...)
	}
	for _, rule := range citing {
		replaced = append(replaced, rule.Replaces...)
	}
	return slices.DeleteFunc(fired, func(p placed) bool { return slices.Contains(replaced, p.rule.Name) })
}

func ruleNames(fired []placed, citing []*check.Rule) (names []string) {
	add := func(rule *check.Rule) {
		if !slices.Contains(names, rule.Name) {
			names = append(names, rule.Name)
		}
	}
	for _, p := range fired {
		add(p.rule)
	}
	for _, rule := range citing {
		add(rule)
	}
	return names
}

// holds reports whether a run or late evidence may yet change what a source that has ended contributes.
func (e *Engine) holds(s *source, fired []placed) bool {
	if len(e.cases) > maxCases {
		return false
	}
	undecided := slices.ContainsFunc(s.members, func(m membership) bool { return m.run.undecided() })
	return e.awaitsEvidence(s, fired) || undecided
}

func (e *Engine) release(s *source) {
	delete(e.cases, keyOf(s.ID))
	delete(e.cited, keyOf(s.ID))
	for _, m := range s.members {
		m.leave()
	}
	s.members = nil
}

// cite moves an event's hits from the flows that they were about to those that they are about now.
func (e *Engine) cite(before, after []placed) {
	var changed []flowKey
	for _, p := range before {
		for _, id := range p.Flows {
			key := keyOf(id)
			if i := slices.Index(e.cited[key], p.rule); i >= 0 {
				e.cited[key] = slices.Delete(e.cited[key], i, i+1)
				changed = append(changed, key)
			}
		}
	}
	for _, p := range after {
		for _, id := range p.Flows {
			// A flow that had ended before it was cited is never released.
			if len(e.cited) >= maxCases {
				clear(e.cited)
			}
			key := keyOf(id)
			e.cited[key] = append(e.cited[key], p.rule)
			changed = append(changed, key)
		}
	}
	for _, key := range changed {
		if s := e.cases[key]; s != nil {
			e.try(s)
		}
	}
}
