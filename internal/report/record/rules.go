package record

import (
	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
)

// Rules is the result of explain.
type Rules struct {
	Schema int    `json:"schema"`
	Rules  []rule `json:"rules"`
}

type rule struct {
	Name        string        `json:"name"`
	Severity    flow.Severity `json:"severity"`
	Summary     string        `json:"summary"`
	Explanation string        `json:"explanation"`
	Advice      string        `json:"advice"`
	Replaces    []string      `json:"replaces"`
}

// NewRules makes the record of some rules.
func NewRules(all []*check.Rule) Rules {
	out := Rules{Schema: Schema}
	for _, r := range all {
		out.Rules = append(out.Rules, rule{r.Name, r.Severity, r.Summary, r.Explanation, r.Advice, list(r.Replaces)})
	}
	return out
}
