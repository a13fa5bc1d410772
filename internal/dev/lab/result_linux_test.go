//go:build lab

package lab

import (
	"encoding/json"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// result is what a run of madcap live gave.
type result struct {
	status  int
	stderr  string
	flows   []event
	summary event
	// file is what it saved.
	file string
}

func newResult(t testing.TB, ndjson, stderr string) result {
	t.Helper()
	r := result{stderr: stderr}
	if ndjson == "" {
		t.Fatalf("no output: %s", stderr)
	}
	for _, e := range parseEvents(t, ndjson) {
		if e.Type == "flow" {
			r.flows = append(r.flows, e)
		}
		r.summary = e
	}
	return r
}

// expectSameFrom checks that a saved file gives the findings that the live run gave.
func (r result) expectSameFrom(t *testing.T, madcap, file string) {
	t.Helper()
	out, err := exec.Command(madcap, "--format", "json", file).Output()
	var saved event
	if err != nil || json.Unmarshal(out, &saved) != nil {
		t.Fatalf("%v: %s", err, out)
	}
	words := func(findings []event) (list []string) {
		for _, f := range findings {
			list = append(list, f.Severity+" "+f.Rule+": "+f.Title+": "+f.Seen)
		}
		return list
	}
	if diff := cmp.Diff(words(r.summary.Findings), words(saved.Findings)); diff != "" {
		t.Errorf("the saved file gives other findings (-live +file):\n%s", diff)
	}
}

// expect checks the flows, as "kind outcome", and the rules of the findings.
func (r result) expect(t *testing.T, flows []string, rules ...string) {
	t.Helper()
	var got []string
	for _, f := range r.flows {
		got = append(got, f.Kind+" "+f.Outcome)
	}
	if !slices.Equal(got, flows) || r.summary.Dropped+r.summary.Truncated > 0 {
		t.Fatalf("want the flows %q; got %q and %+v\n%s", flows, got, r.summary, r.stderr)
	}
	r.expectRules(t, rules...)
}

// expectRules allows other notes, and what a guest that was kept from its core for a while gives.
func (r result) expectRules(t *testing.T, rules ...string) {
	t.Helper()
	for _, rule := range rules {
		r.expectFinding(t, "", rule, "")
	}
	for _, f := range r.summary.Findings {
		if f.Severity != "note" && !slices.Contains(rules, f.Rule) && !slices.Contains(ofDelay, f.Rule) {
			t.Errorf("want only %q, got %+v", rules, f)
		}
	}
}

var ofDelay = []string{"cm-slow", "cm-retransmit", "rmpp-retransmit", "rc-retries", "rc-loss"}

// expectFinding takes "" for any severity, rule or title.
func (r result) expectFinding(t *testing.T, severity, rule, inTitle string) {
	t.Helper()
	for _, f := range r.summary.Findings {
		if strings.HasPrefix(f.Severity, severity) && strings.HasPrefix(f.Rule, rule) && strings.Contains(f.Title, inTitle) {
			return
		}
	}
	t.Fatalf("no %s %s %s in %+v\n%s", severity, rule, inTitle, r.summary.Findings, r.stderr)
}

func (r result) expectNo(t *testing.T, severities ...string) {
	t.Helper()
	for _, f := range r.summary.Findings {
		if slices.Contains(severities, f.Severity) {
			t.Errorf("false alarm: %+v", f)
		}
	}
}

func (r result) expectFlow(t *testing.T, kindAndOutcome, port, process string) event {
	t.Helper()
	for _, f := range r.flows {
		if f.Kind+" "+f.Outcome == kindAndOutcome && f.Interface == port && f.Process == process && (f.PID > 0) == (process != "") {
			return f
		}
	}
	t.Errorf("no flow is %s at %s from %q; the last are %+v", kindAndOutcome, port, process, r.flows[max(0, len(r.flows)-5):])
	return event{}
}

func (r result) expectSaid(t *testing.T, messages ...string) {
	t.Helper()
	for _, message := range messages {
		if !strings.Contains(r.stderr, message) {
			t.Errorf("no %q in\n%s", message, r.stderr)
		}
	}
}
