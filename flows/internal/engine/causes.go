package engine

import (
	"cmp"
	"slices"
	"time"

	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/clock"
)

// evidencePatience is how long after a flow's end the causes of its symptom are still tested.
const evidencePatience = 5 * time.Minute

// causes is what the rules know of each symptom.
type causes struct {
	bySymptom map[check.Symptom][]listedCause
	patience  *clock.Lane[*source]
	// news says that an event has come since the causes were last tested.
	news bool
}

type listedCause struct {
	*check.Cause
	rule *check.Rule
}

func (e *Engine) initCauses(rules []*check.Rule, timers *clock.Timers) {
	e.bySymptom = map[check.Symptom][]listedCause{}
	for _, rule := range rules {
		for _, c := range rule.Causes {
			for _, symptom := range c.Of {
				if !slices.ContainsFunc(e.bySymptom[symptom], func(l listedCause) bool { return l.Cause == c }) {
					e.bySymptom[symptom] = append(e.bySymptom[symptom], listedCause{c, rule})
				}
			}
		}
	}
	for _, list := range e.bySymptom {
		slices.SortStableFunc(list, func(a, b listedCause) int { return cmp.Compare(b.Likelihood, a.Likelihood) })
	}
	e.patience = clock.NewLane(timers, evidencePatience, func(s *source) {
		s.waited = true
		if s.hits != nil {
			e.try(s)
		}
	})
}

// prove returns the likeliest cause that the capture proves, if that has a finding of its own.
func (e *Engine) prove(symptom *check.Hit) (listedCause, check.Verdict) {
	for _, c := range e.bySymptom[symptom.Symptom] {
		if v := c.Test(symptom, e.view); v.Standing == check.Proven {
			if v.Subject == nil {
				break
			}
			return c, v
		}
	}
	return listedCause{}, check.Verdict{}
}

// explain makes a hit the victim of its cause, if one is proven.
func (e *Engine) explain(p *placed) {
	if p.Symptom == "" {
		return
	}
	p.symptom = p.Hit
	c, v := e.prove(p.Hit)
	if c.Cause == nil {
		return
	}
	victim := *p.Hit
	victim.Subject, victim.Severity, victim.Detail = v.Subject, v.Severity, v.Detail
	victim.Victim = true
	victim.Evidence = slices.Concat(victim.Evidence, v.Frames)
	p.Hit, p.rule, p.cause = &victim, c.rule, c.Cause
}

// awaitsEvidence reports whether a source that has ended has a symptom whose cause may yet show.
func (e *Engine) awaitsEvidence(s *source, fired []placed) bool {
	if s.waited || !slices.ContainsFunc(fired, func(p placed) bool { return p.symptom != nil || p.Victim }) {
		return false
	}
	if !s.waiting && e.patience.Len() < maxCases/2 {
		s.waiting = true
		e.patience.Start(s)
	}
	return s.waiting
}

// retest tries the sources again whose cause is not what it was.
func (e *Engine) retest() {
	e.news = false
	var changed []*source
	note := func(s *source) {
		if slices.ContainsFunc(s.hits, e.hasOtherCause) {
			changed = append(changed, s)
		}
	}
	for _, s := range e.cases {
		note(s)
	}
	for _, s := range e.events {
		note(s)
	}
	slices.SortFunc(changed, func(a, b *source) int {
		return cmp.Or(compareHits(a.hits[0].Hit, b.hits[0].Hit), cmp.Compare(a.serial, b.serial))
	})
	for _, s := range changed {
		if s.hits != nil {
			e.try(s)
		}
	}
}

func (e *Engine) hasOtherCause(p placed) bool {
	if p.symptom == nil {
		return p.Victim && p.Case != nil && p.rule.Flow(p.Case) == nil
	}
	c, v := e.prove(p.symptom)
	return c.Cause != p.cause || c.Cause != nil && (v.Subject != p.Subject || v.Severity != p.Severity)
}

// weigh tests each cause against a finding's examples. One that is proven for some only is open. One that
// is ruled out for some only neither explains the finding nor is disproved, and is left out.
func (e *Engine) weigh(examples []*check.Hit) (suspects []check.Suspect, ruledOut []flow.RuledOut) {
	examples = slices.DeleteFunc(slices.Clone(examples), func(h *check.Hit) bool { return h.Symptom == "" })
	if len(examples) == 0 {
		return nil, nil
	}
	// Where a finding has a symptom of its own, its victims only follow from that.
	if slices.ContainsFunc(examples, func(h *check.Hit) bool { return !h.Victim }) {
		examples = slices.DeleteFunc(examples, func(h *check.Hit) bool { return h.Victim })
	}
	for _, c := range e.bySymptom[examples[0].Symptom] {
		victim, v := e.testAll(c, examples)
		if v.Standing == check.Impossible {
			continue
		}
		claim, next := c.Describe(victim, e.view)
		if v.Standing == check.RuledOut {
			ruledOut = append(ruledOut, flow.RuledOut{Cause: claim, Why: v.Why, Frames: sortedFrames(slices.Clone(v.Frames))})
		} else {
			suspects = append(suspects, check.Suspect{Cause: c.Cause, Claim: claim, Next: next, Verdict: v})
		}
	}
	if i := slices.IndexFunc(suspects, func(s check.Suspect) bool { return s.Standing == check.Proven }); i >= 0 {
		suspects = suspects[i : i+1]
	}
	return suspects, ruledOut
}

func (e *Engine) testAll(c listedCause, examples []*check.Hit) (victim *check.Hit, first check.Verdict) {
	for _, h := range examples {
		if !slices.Contains(c.Of, h.Symptom) {
			continue
		}
		switch v := c.Test(h, e.view); {
		case victim == nil:
			victim, first = h, v
		case v.Standing == first.Standing:
		case min(v.Standing, first.Standing) == check.Open:
			first = check.Verdict{Standing: check.Open}
		default:
			return nil, check.Verdict{Standing: check.Impossible}
		}
	}
	return victim, first
}
