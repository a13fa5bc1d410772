package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/pflag"

	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/filter"
	"github.com/madcap/madcap/internal/report"
)

const failOnName = "fail-on"

var severityNames = []string{"note", "warning", "error"}

// threshold says which findings count, and which of those make the exit status 1.
type threshold struct {
	filter.Mute
	// least is the least severity that fails, or 0. A finding of one of the rules fails whatever its severity.
	least flow.Severity
	rules []string
}

// failOnFlag declares --fail-on, and the flags that take findings out of its sight.
func failOnFlag(flags *pflag.FlagSet) *threshold {
	t := new(threshold)
	ruleNames := func() []string { return withBuiltIn().names() }
	flags.Var(&parsed{set: t.setFailOn, verify: t.verifyFailOn, choices: func() []string { return slices.Concat(severityNames, ruleNames()) }},
		failOnName, "exit with status 1 if a finding is at least of this `SEVERITY` (note, warning or error) or of a rule that is named; join several with commas")
	flags.Var(&parsed{set: appendEach(&t.Ignores, parseIgnore), verify: t.verifyIgnores, choices: ruleNames},
		"ignore", "leave out the findings of this `RULE`, or with RULE:HOST those about one host")
	flags.Var(&parsed{set: t.Baseline.Load, verify: t.verifyBaseline}, "baseline", "leave out the findings that this earlier JSON report `FILE` has")
	return t
}

func (t *threshold) setFailOn(list string) error {
	var given []flow.Severity
	for word := range strings.SplitSeq(strings.ToLower(list), ",") {
		var severity flow.Severity
		if word = strings.TrimSpace(word); severity.UnmarshalText([]byte(word)) == nil {
			given = append(given, severity)
		} else {
			t.rules = append(t.rules, word)
		}
	}
	if given != nil {
		t.least = slices.Min(given)
	}
	return nil
}

func (t *threshold) verifyFailOn(c *console) error {
	for _, rule := range t.rules {
		if _, err := choose(slices.Concat(severityNames, c.rules.names()))(rule); err != nil {
			return err
		}
	}
	return nil
}

func parseIgnore(s string) (filter.Ignore, error) {
	rule, name, hosted := strings.Cut(s, ":")
	ignore := filter.Ignore{Rule: strings.ToLower(strings.TrimSpace(rule))}
	if !hosted {
		return ignore, nil
	}
	host, err := filter.ParseHost(name)
	ignore.Host = &host
	return ignore, err
}

func (t *threshold) verifyIgnores(c *console) error {
	for _, ignore := range t.Ignores {
		if _, err := choose(c.rules.names())(ignore.Rule); err != nil {
			return err
		}
	}
	return nil
}

func (t *threshold) verifyBaseline(c *console) error {
	for _, path := range t.Baseline.Keyless {
		c.say("warning: %s is from an older madcap and has no keys, so it hides only findings with the very same title; write it again from its capture", path)
	}
	return nil
}

// verifyFlags runs the tests that need the rules of this program.
func (c *console) verifyFlags(flags *pflag.FlagSet) (first error) {
	flags.Visit(func(f *pflag.Flag) {
		if value, ok := f.Value.(*parsed); ok && value.verify != nil && first == nil {
			if err := value.verify(c); err != nil {
				first = fmt.Errorf("--%s: %w", f.Name, err)
			}
		}
	})
	return first
}

func (t *threshold) isSet() bool { return t.least != 0 || t.rules != nil }

// check returns how a command ends whose output gave err. A closed pipe does not hide the findings.
func (t *threshold) check(shown []flow.Finding, err error) error {
	if err != nil && !errors.Is(err, syscall.EPIPE) {
		return err
	}
	for _, f := range shown {
		if t.least != 0 && f.Severity >= t.least || slices.Contains(t.rules, f.Rule) {
			return errThreshold
		}
	}
	return err
}

// sayHidden counts the findings that were taken out, where the format has no record for that.
func (c *console) sayHidden(format format, hidden report.Hidden) {
	switch line := hidden.String(); {
	case line == "":
	case format == formatTable:
		c.screen.Paragraph("", line)
	case format == formatCSV:
		c.say("%s", line)
	}
}
