package html

import (
	"errors"
	"strings"
	"testing"

	"github.com/madcap/madcap/flows"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/rules"
	"github.com/madcap/madcap/internal/dev/testenv"
	"github.com/madcap/madcap/internal/replay"
)

func TestRememberedVerdictsGiveThePageThatTheRulesGive(t *testing.T) {
	for _, name := range []string{"cm-reject-then-accept.pcap", "rmpp-lost-segment.pcap", "ib-stale-sa-answer.pcap.gz"} {
		var pages [2]strings.Builder
		for i, overflow := range []bool{false, true} {
			var b Builder
			capture := replay.Capture{Paths: []string{testenv.Sample(t, name)}}
			a, err := capture.Analyze(flows.Options{OnFlow: b.Consider})
			if err != nil || b.verdicts.flows == nil {
				t.Fatalf("%s: error %v, or no rule fired", name, err)
			}
			for n := 1; overflow && n <= mostRulings; n++ {
				b.verdicts.add(&flow.Flow{Rules: make([]string, n)})
			}
			b.SetAnalysis(Analysis{Files: []File{{name, name}}, Rules: rules.All(), Summary: a.Summary(), Findings: a.Findings(), Fabric: a.Fabric()})
			if err := errors.Join(capture.Gather(&b), b.Write(&pages[i], "v1")); err != nil || b.NeedsRules() != overflow {
				t.Fatalf("%s: error %v; needs the rules: %v", name, err, b.NeedsRules())
			}
		}
		if pages[0].String() != pages[1].String() {
			t.Errorf("%s: the pages differ", name)
		}
	}
}
