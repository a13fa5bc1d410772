package cli

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/madcap/madcap/internal/dev/testenv"
)

func TestPrometheusSeesARejectLoop(t *testing.T) {
	t.Parallel()
	program, folder := testenv.Program(t, "prometheus"), t.TempDir()
	_, pipe, metricsURL := followPipe(t)
	target, err := url.Parse(metricsURL)
	if must(t, err); target.Hostname() != "127.0.0.1" {
		t.Fatalf("a bare port is served at %s", metricsURL)
	}
	config := filepath.Join(folder, "prometheus.yml")
	must(t, os.WriteFile(config, fmt.Appendf(nil, `global: {scrape_interval: 500ms, evaluation_interval: 500ms}
rule_files: [%q]
scrape_configs: [{job_name: madcap, static_configs: [{targets: [%q]}]}]
`, filepath.Join(testenv.ModuleDir(), "packaging", "prometheus", "madcap.rules.yml"), target.Host), 0o666))
	prometheus := newProcess(t, program, "--config.file", config, "--storage.tsdb.path", filepath.Join(folder, "data"), "--web.listen-address", "127.0.0.1:0")
	must(t, prometheus.Start())
	_, address, _ := strings.Cut(prometheus.stderr.await(t, `"Listening on"`), "address=")

	awaitSeries := func(query string) {
		t.Helper()
		eventually(t, func() (bool, string) {
			response, err := http.Get("http://" + address + "/api/v1/query?query=" + url.QueryEscape(query))
			must(t, err)
			defer response.Body.Close()
			body, _ := io.ReadAll(response.Body)
			return strings.Contains(string(body), `"value"`), query + " gives " + string(body)
		})
	}
	awaitSeries(`madcap_findings_total{rule="cm-reject-loop",severity="error"} == 0`)
	pipeSample(t, pipe, "cm-no-listener.pcap")
	awaitSeries(`madcap_findings_total{rule="cm-reject-loop",severity="error"} == 6`)
	awaitSeries(`ALERTS{alertname="MadcapError",rule="cm-reject-loop"}`)
}
