package cli

import (
	"slices"

	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/rules"
)

// ruleList is the rules of this program: the built-in ones, and then those given to Main.
type ruleList []*check.Rule

func withBuiltIn(extra ...*check.Rule) ruleList { return append(rules.All(), extra...) }

func (l ruleList) names() (names []string) {
	for _, rule := range l {
		names = append(names, rule.Name)
	}
	return names
}

// named returns the rule with a name that the list has.
func (l ruleList) named(name string) *check.Rule { return l[slices.Index(l.names(), name)] }
