package cli

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/madcap/madcap/internal/report"
	"github.com/madcap/madcap/pcaps"
)

// parsed is a flag whose value a function takes in.
type parsed struct {
	set func(string) error
	// given is the latest value as it was typed, or else the default.
	given string
	// choices lists the values of a flag that has few, for completion.
	choices func() []string
	// verify, which may be nil, runs once all flags are parsed.
	verify func(*console) error
}

func (p *parsed) Set(s string) error {
	p.given = s
	return p.set(s)
}

func (p *parsed) String() string { return p.given }
func (p *parsed) Type() string   { return "value" }

// valueFlag declares a flag that parse reads.
func valueFlag[T any](flags *pflag.FlagSet, value *T, name, usage string, parse func(string) (T, error)) {
	flags.Var(&parsed{set: assign(value, parse)}, name, usage)
}

func assign[T any](value *T, parse func(string) (T, error)) func(string) error {
	return func(s string) (err error) {
		*value, err = parse(s)
		return err
	}
}

// listFlag declares a flag that may be repeated, or given several values with commas.
func listFlag[T any](flags *pflag.FlagSet, values *[]T, name, usage string, parse func(string) (T, error)) *parsed {
	flag := &parsed{set: appendEach(values, parse)}
	flags.Var(flag, name, usage)
	return flag
}

func appendEach[T any](values *[]T, parse func(string) (T, error)) func(string) error {
	return func(s string) error {
		for item := range strings.SplitSeq(s, ",") {
			value, err := parse(item)
			if err != nil {
				return err
			}
			*values = append(*values, value)
		}
		return nil
	}
}

// choiceFlag declares a flag with few values. Its default is what value holds.
func choiceFlag[T ~string](flags *pflag.FlagSet, value *T, name, usage string, choices ...T) {
	flags.Var(&parsed{set: assign(value, choose(choices)), given: string(*value), choices: offered(choices)}, name, usage+": "+either(choices))
}

func choicesFlag[T ~string](flags *pflag.FlagSet, values *[]T, name, usage string, choices []T) {
	listFlag(flags, values, name, usage, choose(choices)).choices = offered(choices)
}

func offered[T ~string](choices []T) func() []string {
	return func() []string { return report.Strings(choices) }
}

// choose returns the parser of a value that must be one of the choices.
func choose[T ~string](choices []T) func(string) (T, error) {
	const mostListed = 15
	return func(s string) (T, error) {
		if value := T(strings.ToLower(strings.TrimSpace(s))); slices.Contains(choices, value) {
			return value, nil
		}
		if rule, _ := report.SplitFindingID(s); slices.Contains(choices, T(rule)) {
			return "", suggest(fmt.Sprintf("%q is one finding, not a rule", s), rule)
		}
		if near := nearest(s, report.Strings(choices)); near != "" {
			return "", suggest(fmt.Sprintf("%q is not known", s), near)
		}
		if len(choices) > mostListed {
			return "", fmt.Errorf("%q is not known; madcap explain lists the rules", s)
		}
		return "", fmt.Errorf("%q is not known; give %s", s, either(choices))
	}
}

func either[T ~string](choices []T) string {
	words := report.Strings(choices)
	return strings.Join(words[:len(words)-1], ", ") + " or " + words[len(words)-1]
}

func allFlag(flags *pflag.FlagSet) *bool {
	return flags.Bool("all", false, "fold nothing in the table format")
}

// parseFrame reads a frame number, also with the # that reports put before it.
func parseFrame(s string) (pcaps.FrameNumber, error) {
	n, err := strconv.ParseUint(strings.TrimPrefix(strings.TrimSpace(s), "#"), 10, 64)
	if err != nil || n == 0 {
		return 0, fmt.Errorf("%q is not a frame number: frames count from 1", s)
	}
	return pcaps.FrameNumber(n), nil
}
