package flows_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows"
	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/rules"
	"github.com/madcap/madcap/internal/dev/scenario"
	"github.com/madcap/madcap/pcaps"
)

func TestTheFastPathChangesNoFinding(t *testing.T) {
	askedAboutAll := rules.All()
	for _, r := range askedAboutAll {
		r.Ordinary = r.Flow != nil
	}
	for name := range verdicts {
		frames := sample(t, name)
		fast, slow := analyze(frames, flows.Options{}).Findings(), analyze(frames, flows.Options{Rules: askedAboutAll}).Findings()
		if diff := cmp.Diff(slow, fast); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestNoRuleNeedsAnother(t *testing.T) {
	for name, verdict := range verdicts {
		if verdict == "" {
			continue
		}
		frames := sample(t, name)
		for _, f := range analyze(frames, flows.Options{}).Findings() {
			// A finding that consists of victims alone needs a rule for their symptom, by its nature.
			rule := rules.Lookup(f.Rule)
			if rule.Causes != nil && len(f.Flows) > 0 && rule.Flow == nil {
				continue
			}
			if alone := alarms(analyze(frames, flows.Options{Rules: []*check.Rule{rule}}), flow.Note); alone != f.Rule {
				t.Errorf("%s: %s alone gives %q", name, f.Rule, alone)
			}
		}
	}
}

func testRule(name string, r check.Rule) *check.Rule {
	r.Name, r.Severity, r.Summary, r.Explanation, r.Advice = name, flow.Warning, "s", "e", "a"
	r.Describe = func(g *check.Group) check.Text {
		w := check.Text{Title: "bell\a"}
		for _, s := range g.Suspects {
			w.Means += s.Claim + ";"
		}
		return w
	}
	return &r
}

func onNotice(hit func(*flow.Notice) *check.Hit) []check.Handler {
	return []check.Handler{check.On(hit)}
}

func TestAnEventReplacesOtherRulesAndNamesItsFlow(t *testing.T) {
	s := scenario.New()
	s.Port(2, 0x21).Trap(s.Port(1, 0x11), decode.Notice{Trap: decode.TrapBadQKey}).Do()
	onEvent := testRule("on-event", check.Rule{Events: onNotice(func(n *flow.Notice) *check.Hit { return &check.Hit{At: n.Mark} })})
	onFlow := testRule("on-flow", check.Rule{Kinds: []flow.Kind{flow.MAD}, Ordinary: true, Flow: func(*check.Case) *check.Hit { return new(check.Hit) }})
	explains := testRule("explains", check.Rule{
		Replaces: []string{"on-event", "on-flow", "absent"},
		Events:   onNotice(func(n *flow.Notice) *check.Hit { return &check.Hit{At: n.Mark, Flows: []flow.ID{n.Flow}} }),
	})
	for want, list := range map[string][]*check.Rule{
		"on-event on-flow, flow [on-flow]": {onEvent, onFlow},
		"explains, flow [explains]":        {onEvent, onFlow, explains},
	} {
		var onIt []string
		a := analyze(s.Frames, flows.Options{Rules: list, OnFlow: func(f *flow.Flow) { onIt = f.Rules }})
		if got := fmt.Sprint(alarms(a, flow.Note), ", flow ", onIt); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
		if title := a.Findings()[0].Title; title != `bell\a` {
			t.Errorf("the title is %q", title)
		}
	}
}

func TestCausesAreTestedAgainWhenEvidenceComes(t *testing.T) {
	const symptom check.Symptom = "test"
	cause := func(claim string, likelihood int, test func(check.Capture) check.Verdict) *check.Cause {
		return &check.Cause{
			Of: []check.Symptom{symptom}, Likelihood: likelihood,
			Test:     func(_ *check.Hit, c check.Capture) check.Verdict { return test(c) },
			Describe: func(*check.Hit, check.Capture) (string, string) { return claim, "" },
		}
	}
	always := func(v check.Verdict) func(check.Capture) check.Verdict {
		return func(check.Capture) check.Verdict { return v }
	}
	list := []*check.Rule{
		testRule("symptom", check.Rule{
			Kinds: []flow.Kind{flow.MAD},
			Flow: func(c *check.Case) *check.Hit {
				if c.Outcome != flow.Unanswered {
					return nil
				}
				return &check.Hit{Symptom: symptom}
			},
			Causes: []*check.Cause{
				cause("rare", 1, always(check.Verdict{Standing: check.Open})),
				cause("foreign", 50, always(check.Verdict{})),
				cause("false", 50, always(check.Verdict{Standing: check.RuledOut, Why: "no", Frames: []pcaps.FrameNumber{2}})),
			},
		}),
		testRule("cause", check.Rule{Causes: []*check.Cause{cause("data came", 90, func(c check.Capture) check.Verdict {
			if c.Summary().Data == 0 {
				return check.Verdict{Standing: check.Open}
			}
			return check.Verdict{Standing: check.Proven, Subject: 1}
		})}}),
	}
	for evidenceAfter, want := range map[time.Duration]string{
		0:               "symptom 2 data came;rare; [That false: no (#2).]",
		3 * time.Minute: "cause 2 data came; [That false: no (#2).]",
	} {
		s := scenario.New()
		a, b := s.Port(2, 0x21), s.Port(4, 0x41)
		for range 2 {
			e := a.Ask(b, decode.ClassPerf, decode.MethodGet, 0x12)
			for range 3 {
				e.Request()
			}
		}
		if evidenceAfter > 0 {
			s.Wait(evidenceAfter)
			a.SendIP(b)
		}
		found := analyze(s.Frames, flows.Options{Rules: list}).Findings()
		if f := found[0]; len(found) != 1 || fmt.Sprintf("%s %d %s %v", f.Rule, f.Count, f.Means, f.RuledOut) != want {
			t.Errorf("got %+v, want %s", found, want)
		}
	}
}

func TestAnOutsideRuleMayClaimAnySymptomOfAnything(t *testing.T) {
	list := rules.All()
	for _, symptom := range []check.Symptom{check.Silence, check.Delay, check.Refusal, check.DataSilence} {
		list = append(list, testRule("any-"+string(symptom), check.Rule{
			Kinds: flow.Kinds(), Ordinary: true,
			Flow:   func(c *check.Case) *check.Hit { return &check.Hit{Subject: c.Outcome, Symptom: symptom} },
			Events: onNotice(func(n *flow.Notice) *check.Hit { return &check.Hit{At: n.Mark, Symptom: symptom} }),
		}))
	}
	for name, verdict := range verdicts {
		if got := alarms(analyze(sample(t, name), flows.Options{Rules: list}), flow.Note); verdict != "" && got == "" {
			t.Errorf("%s gives no finding", name)
		}
	}
}
