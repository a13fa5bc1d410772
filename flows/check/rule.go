// Package check defines what a rule is made of. The built-in rules are in package rules. Others run
// through flows.Options.Rules, or in a command of your own through cli.Main.
package check

import (
	"errors"
	"fmt"
	"reflect"
	"regexp"

	"github.com/madcap/madcap/flows/flow"
)

// Rule is one kind of finding. Its functions keep no state, and change nothing that they are given.
type Rule struct {
	// Name is lower-case words joined by hyphens, such as "cm-slow".
	Name string
	// Severity is the usual one. Explanation says when a finding has another.
	Severity flow.Severity
	// Summary says in a line when the rule fires, Explanation what that means, and Advice what to do.
	Summary, Explanation, Advice string
	// Replaces names the rules that stay quiet on a flow or event that this one fires on. They need not be present.
	Replaces []string

	// Kinds lists the flows that Flow and Series are asked about.
	Kinds []flow.Kind
	// Flow returns nil if the rule does not fire. It is asked again whenever the flow changes, and each
	// answer replaces the one before.
	Flow func(*Case) *Hit
	// Ordinary has Flow asked about flows with nothing unusual too, each time that one reaches an outcome.
	// Those are the requests that were answered without a retry or an error status, however late, and the
	// connections that were made and closed with no message repeated, refused or put off.
	Ordinary bool
	// Bodies has the first request and answer of each flow kept for Case.Request and Case.Answer.
	Bodies bool
	// Events holds a handler for each type of event that the rule judges.
	Events []Handler
	// Series keeps state across flows.
	Series *Series
	// Causes lists what the rule knows to bring a symptom about.
	Causes []*Cause

	// Sweeps says that its findings rest on the state of the whole subnet, so that an extract of one needs the SMPs that built it.
	Sweeps bool

	// Describe puts a finding into words. It is called only when the finding is shown.
	Describe func(*Group) Text
	// Examples is how many hits Describe can see, if not flow.MaxFrames.
	Examples int
}

// Handler judges one type of event. Make it with On.
type Handler struct {
	Type  reflect.Type
	Judge func(event any) *Hit
}

// On returns a handler for events of one type, such as flow.LIDChange. The function returns nil if the rule does not fire.
func On[E any](judge func(*E) *Hit) Handler {
	return Handler{reflect.TypeFor[*E](), func(event any) *Hit { return judge(event.(*E)) }}
}

// A finding's ID is its rule's name, a hyphen and a number, so no word of a name starts with a digit.
var validName = regexp.MustCompile(`^[a-z][a-z0-9]*(-[a-z][a-z0-9]*)*$`)

// Validate reports the first rule that cannot run, or whose name is taken.
func Validate(rules []*Rule) error {
	taken := map[string]bool{}
	for _, r := range rules {
		if r == nil {
			return errors.New("a rule is nil")
		}
		if taken[r.Name] {
			return fmt.Errorf("two rules are named %q", r.Name)
		}
		taken[r.Name] = true
		if lack := r.lack(); lack != "" {
			return fmt.Errorf("rule %q needs %s", r.Name, lack)
		}
	}
	return nil
}

func (r *Rule) lack() string {
	switch {
	case !validName.MatchString(r.Name):
		return "a name of lower-case words joined by hyphens"
	case r.Severity < flow.Note || r.Severity > flow.Error:
		return "a Severity"
	case r.Summary == "" || r.Explanation == "" || r.Advice == "":
		return "a Summary, an Explanation and Advice"
	case (r.Flow == nil) != (len(r.Kinds) == 0):
		return "both Flow and the Kinds that it is asked about"
	case r.Flow == nil && (r.Ordinary || r.Series != nil):
		return "a Flow function"
	case r.Series != nil && (r.Series.Place == nil || r.Series.Proof <= 0):
		return "a Place and a Proof in its Series"
	case r.Describe == nil && (r.Flow != nil || r.Events != nil || r.Causes != nil):
		return "a Describe function"
	}
	for _, c := range r.Causes {
		if c == nil || len(c.Of) == 0 || c.Test == nil || c.Describe == nil {
			return "Of, Test and Describe in each of its Causes"
		}
	}
	return ""
}
