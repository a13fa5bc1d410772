package html

import (
	"slices"

	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/pcaps"
)

// mostVerdicts and mostRulings bound verdicts, to 32 MB and to what is quick to search.
const (
	mostVerdicts = 1 << 21
	mostRulings  = 256
)

// verdicts remembers which rules fired on each flow, so that later readings need not run them.
type verdicts struct {
	flows   []verdict
	rulings []ruling
	// incomplete says that there were too many, so that it holds none.
	incomplete bool
}

type verdict struct {
	first  pcaps.FrameNumber
	ruling int
}

// ruling is what many flows share.
type ruling struct {
	kind  flow.Kind
	rules []string
}

func (v *verdicts) add(f *flow.Flow) {
	if len(f.Rules) == 0 || v.incomplete {
		return
	}
	i := slices.IndexFunc(v.rulings, func(r ruling) bool { return r.kind == f.ID.Kind && slices.Equal(r.rules, f.Rules) })
	if i < 0 {
		i = len(v.rulings)
		v.rulings = append(v.rulings, ruling{f.ID.Kind, slices.Clone(f.Rules)})
	}
	v.flows = append(v.flows, verdict{f.ID.Frame, i})
	if len(v.flows) == mostVerdicts || len(v.rulings) == mostRulings {
		*v = verdicts{incomplete: true}
	}
}

// of returns the rules of the chosen flows.
func (v *verdicts) of(chosen map[flow.ID]rank) map[flow.ID][]string {
	rules := map[flow.ID][]string{}
	for _, f := range v.flows {
		r := &v.rulings[f.ruling]
		id := flow.ID{Kind: r.kind, Frame: f.first}
		if _, wanted := chosen[id]; wanted {
			rules[id] = r.rules
		}
	}
	return rules
}
