package cli

import (
	"strings"
	"testing"

	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/dev/testenv"
)

func siteRule(name string) *check.Rule {
	return &check.Rule{
		Name: name, Severity: flow.Error, Summary: "A connection is made.", Explanation: "This site allows none.", Advice: "Stop it.",
		Kinds: []flow.Kind{flow.CM}, Ordinary: true,
		Flow:     func(*check.Case) *check.Hit { return &check.Hit{} },
		Describe: func(*check.Group) check.Text { return check.Text{Title: "Somebody connected"} },
	}
}

func TestAnExtraRuleReachesEveryCommand(t *testing.T) {
	file := testenv.Sample(t, "cm-rping-vlan.pcap")
	for args, want := range map[string]string{
		"analyze FILE":                            "Somebody connected",
		"analyze --format=html FILE":              "This site allows none.",
		"flows --rule=site-policy FILE":           "cm-",
		"show FILE site-policy-5":                 "Somebody connected",
		"extract FILE --finding=site-policy -w -": "Somebody connected",
		"explain site-policy":                     "Stop it.",
		"completion bash":                         "site-policy",
		"man":                                     `site\-policy`,
	} {
		words := strings.Fields(args)
		for i := range words {
			words[i] = strings.Replace(words[i], "FILE", file, 1)
		}
		var out strings.Builder
		if status := run(words, &out, &out, siteRule("site-policy")); status != exitRan || !strings.Contains(out.String(), want) {
			t.Errorf("%s: status %d, and no %q in %.300s", args, status, want, &out)
		}
	}
}

func TestAnExtraRuleThatCannotRunIsRefused(t *testing.T) {
	for want, rule := range map[string]*check.Rule{`two rules are named "cm-slow"`: siteRule("cm-slow"), `rule "bare" needs`: {Name: "bare"}} {
		var out strings.Builder
		if status := run([]string{"explain"}, &out, &out, rule); status != exitFailed || !strings.Contains(out.String(), want) {
			t.Errorf("status %d, and no %q in %.300s", status, want, &out)
		}
	}
}
