package cli

import (
	"github.com/spf13/pflag"

	"github.com/madcap/madcap/internal/report"
	"github.com/madcap/madcap/internal/report/record"
)

var explainCommand = &command{
	name:        "explain",
	operands:    "[RULE]",
	summary:     "Say what a rule means and what to do about it",
	description: "Explains a rule. Without one, it lists them all. The ID of a finding stands for its rule.",
	examples: []example{
		{"List the rules", "madcap explain"},
		{"What is a stale LID?", "madcap explain lid-stale"},
	},
	setup: func(flags *pflag.FlagSet) action {
		format := formatFlag(flags, formatJSON)
		return func(c *console, names []string) error {
			list, err := namedRules(c.rules, names)
			switch {
			case err != nil:
				return err
			case *format == formatJSON:
				return record.WriteJSON(c.out, record.NewRules(list))
			case len(names) == 0:
				c.screen.RuleList(list)
			default:
				c.screen.Rules(list)
			}
			return nil
		}
	},
}

func namedRules(rules ruleList, names []string) (list ruleList, err error) {
	if len(names) == 0 {
		return rules, nil
	}
	for _, name := range names {
		name, _ = report.SplitFindingID(name)
		if name, err = choose(rules.names())(name); err != nil {
			return nil, err
		}
		list = append(list, rules.named(name))
	}
	return list, nil
}
