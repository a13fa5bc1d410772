package metrics

import (
	"io"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/madcap/madcap/flows"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/rules"
	"github.com/madcap/madcap/internal/dev/testenv"
	"github.com/madcap/madcap/pcaps"
)

func scrape(t *testing.T, m *Metrics) string {
	url, stop, err := m.Serve("127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer stop()
	response, err := http.Get(url)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return string(body)
}

func metricsOf(t *testing.T, sample string) *Metrics {
	m := New(rules.All())
	a := flows.New(flows.Options{OnOutcome: m.Outcome, OnFlow: m.Flow, OnFinding: m.Finding})
	r, err := pcaps.Open(testenv.Sample(t, sample))
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	for f := (pcaps.Frame{}); r.Next(&f) == nil; {
		a.Add(&f)
		a.Advance(f.Time)
		m.Tick(f.Time, a.Summary())
	}
	a.AddDropped(2)
	a.Close()
	m.Tick(time.Time{}, a.Summary())
	return m
}

func expect(t *testing.T, m *Metrics, lines ...string) {
	t.Helper()
	page := scrape(t, m)
	for _, line := range lines {
		if !strings.Contains(page, "\n"+line+"\n") {
			name := line[:strings.IndexAny(line, "{ ")]
			t.Errorf("want %s, got\n%.600s", line, page[max(0, strings.Index(page, "\n"+name)):])
		}
	}
}

func TestALoopThatRecovers(t *testing.T) {
	expect(t, metricsOf(t, "cm-reject-then-accept.pcap"),
		`madcap_frames_total{content="mad"} 11`, `madcap_mads_total{class="CM"} 11`, `madcap_dropped_packets_total 2`,
		`madcap_flows_total{kind="cm",outcome="rejected"} 3`, `madcap_flows_total{kind="cm",outcome="closed"} 1`,
		`madcap_flows_total{kind="cm",outcome="unanswered"} 0`,
		`madcap_findings_total{rule="cm-reject-loop",severity="error"} 3`,
		`madcap_standing_findings{rule="cm-rejected",severity="error"} 0`,
		`madcap_standing_findings{rule="cm-reject-loop",severity="error"} 0`,
		`madcap_standing_findings{rule="cm-reject-loop",severity="warning"} 1`,
		`madcap_connect_duration_seconds_bucket{le="0.005"} 0`, `madcap_connect_duration_seconds_count 1`)
}

func TestAFindingThatComesBackIsNotCountedTwice(t *testing.T) {
	m := New(rules.All())
	f := flow.Finding{ID: "cm-retransmit-2", Rule: "cm-retransmit", Severity: flow.Warning, Count: 1}
	m.Finding(f)
	f.Withdrawn, f.ReplacedBy = true, "cm-unanswered-1"
	m.Finding(f)
	f.Withdrawn, f.ReplacedBy, f.Count = false, "", 2
	m.Finding(f)
	expect(t, m, `madcap_findings_total{rule="cm-retransmit",severity="warning"} 2`, `madcap_standing_findings{rule="cm-retransmit",severity="warning"} 1`)
}

func TestSALatency(t *testing.T) {
	expect(t, metricsOf(t, "ib-stale-lid.pcap.gz"), `madcap_mads_total{class="SA"} 24`, `madcap_sa_latency_seconds_count 8`)
}

func TestAFindingUnderANewIDCountsOnce(t *testing.T) {
	m := New(rules.All())
	f := flow.Finding{ID: "cm-slow-9", Rule: "cm-slow", Severity: flow.Warning, Count: 2}
	m.Finding(f)
	gone := f
	gone.Withdrawn, gone.ReplacedBy = true, "cm-slow-4"
	m.Finding(gone)
	f.ID, f.Count = gone.ReplacedBy, 3
	m.Finding(f)
	expect(t, m, `madcap_findings_total{rule="cm-slow",severity="warning"} 3`, `madcap_standing_findings{rule="cm-slow",severity="warning"} 1`)
}

func TestParseAddress(t *testing.T) {
	for s, want := range map[string]Address{
		"9791": "127.0.0.1:9791", ":9791": "127.0.0.1:9791", "0.0.0.0:80": "0.0.0.0:80", "[::1]:1": "[::1]:1",
		"": "", "localhost": "", "70000": "", "::1": "", "http://a:1": "",
	} {
		if got, err := ParseAddress(s); got != want || (err != nil) != (want == "") {
			t.Errorf("%q gives %q, %v", s, got, err)
		}
	}
}

func TestPromtoolAccepts(t *testing.T) {
	promtool, page := testenv.Program(t, "promtool"), scrape(t, metricsOf(t, "ib-stale-lid.pcap.gz"))
	for _, args := range []string{"check metrics", "check rules madcap.rules.yml", "test rules madcap.rules.test.yml"} {
		cmd := exec.Command(promtool, strings.Fields(args)...)
		cmd.Dir, cmd.Stdin = filepath.Join(testenv.ModuleDir(), "packaging", "prometheus"), strings.NewReader(page)
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Errorf("promtool %s: %v\n%s", args, err, out)
		}
	}
}
