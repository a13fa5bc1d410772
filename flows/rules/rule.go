// Package rules holds the built-in rules. [All] and [Lookup] describe them; package check defines what they are made of.
package rules

import (
	"slices"

	"github.com/madcap/madcap/flows/check"
)

// Rule is one kind of finding.
type Rule = check.Rule

// All returns a copy of every rule, in the order of the documentation.
func All() []*Rule {
	copies := make([]*Rule, len(all))
	for i, r := range all {
		copies[i] = clone(r)
	}
	return copies
}

// Lookup returns a copy of the rule with that name, or nil.
func Lookup(name string) *Rule {
	if i := slices.IndexFunc(all, func(r *Rule) bool { return r.Name == name }); i >= 0 {
		return clone(all[i])
	}
	return nil
}

func clone(r *Rule) *Rule {
	c := *r
	c.Replaces, c.Kinds, c.Events, c.Causes = slices.Clone(r.Replaces), slices.Clone(r.Kinds), slices.Clone(r.Events), slices.Clone(r.Causes)
	return &c
}
