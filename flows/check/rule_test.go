package check_test

import (
	"strings"
	"testing"

	"github.com/madcap/madcap/flows/check"
)

func TestValidateSaysWhatARuleLacks(t *testing.T) {
	for want, spoil := range map[string]func(*check.Rule){
		"two rules are named": func(r *check.Rule) { r.Name = portMoved.Name },
		"lower-case words":    func(r *check.Rule) { r.Name = "slow-2" },
		"a Severity":          func(r *check.Rule) { r.Severity = 0 },
		"Advice":              func(r *check.Rule) { r.Advice = "" },
		"the Kinds":           func(r *check.Rule) { r.Kinds = nil },
		"a Describe":          func(r *check.Rule) { r.Describe = nil },
		"in its Series":       func(r *check.Rule) { r.Series = new(check.Series) },
		"its Causes":          func(r *check.Rule) { r.Causes = []*check.Cause{{}} },
	} {
		spoilt := *smallMTU
		spoil(&spoilt)
		if err := check.Validate([]*check.Rule{portMoved, &spoilt}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
