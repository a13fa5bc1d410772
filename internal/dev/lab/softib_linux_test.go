//go:build lab

package lab

import (
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/madcap/madcap/internal/dev/testenv"
)

// recording is the files of one scenario in the InfiniBand lab.
type recording string

// recordSoftib plays scenarios with the tap running, and returns the folder of their files.
func recordSoftib(t testing.TB, madcap string, scenarios ...string) string {
	testenv.Program(t, "qemu-system-x86_64")
	folder := t.TempDir()
	cmd := exec.Command("bash", append([]string{"-c", `softib/build.sh && softib/record.sh "$@"`, "lab"}, scenarios...)...)
	cmd.Env = append(os.Environ(), "MADCAP="+madcap, "CAPS="+folder)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return folder
}

func (r recording) read(t testing.TB, suffix string) string {
	t.Helper()
	content, err := os.ReadFile(string(r) + suffix)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func (r recording) result(t testing.TB) result {
	t.Helper()
	return newResult(t, r.read(t, ".tap.ndjson"), r.read(t, ".tap.err"))
}

func (r recording) compareHost(t *testing.T, n int) {
	t.Helper()
	compareWithLink(t, readMADs(t, fmt.Sprintf("%s.at-%d.pcap.gz", r, n), ""), readMADs(t, string(r)+".tap.pcapng", fmt.Sprintf("host%d:1", n)))
}

func (r recording) compareAllHosts(t *testing.T) {
	t.Helper()
	for n := 1; n <= 4; n++ {
		r.compareHost(t, n)
	}
}

var softibChecks = []struct {
	scenario string
	check    func(*testing.T, recording, result)
}{
	{"healthy", func(t *testing.T, r recording, got result) {
		r.compareAllHosts(t)
		got.expectNo(t, "error")
		got.expectSaid(t, "capturing on host1:1, host2:1, host3:1 and host4:1 (kernel tap)\n", "host2:1 has a new LID (LID 12, SM at LID 11)",
			"host2:1 has a new subnet manager", "host3:1 was told to reregister", "host4:1 is active")
		got.expectFlow(t, "cm closed", "host2:1", "cmraw")
		got.expectFlow(t, "cm closed", "host3:1", "")
		got.expectFlow(t, "mad answered", "host4:1", "ibnetdiscover")
		got.expectFlow(t, "rmpp complete", "host1:1", "opensm")
		for _, f := range got.flows {
			if f.Process == "ping" || f.Process == "ip" || f.Process == "ibswitch" {
				t.Errorf("the kernel's own MAD is put down to a process: %+v", f)
			}
		}
	}},
	{"cm-stale-path", func(t *testing.T, r recording, got result) {
		r.compareAllHosts(t)
		got.expectSaid(t, "host3:1 has a new LID (LID 23")
		got.expectFinding(t, "error", "", "host2:1")
	}},
	{"sm-killed", func(t *testing.T, r recording, _ result) { r.compareAllHosts(t) }},
	{"rmpp-lost-segment", func(t *testing.T, r recording, got result) {
		r.compareAllHosts(t)
		got.expectFinding(t, "warning", "rmpp-retransmit", "host1:1")
	}},
	{"tap-late", func(t *testing.T, r recording, got result) {
		r.compareHost(t, 1)
		r.compareHost(t, 2)
		got.expectNo(t, "warning", "error")
		got.expectFlow(t, "mad answered", "host2:1", "cmraw")
		for _, program := range []string{"saquery", "perfquery", "smpquery"} {
			got.expectFlow(t, "mad answered", "host1:1", program)
		}
		if i := slices.IndexFunc(got.flows, func(f event) bool { return f.Retransmissions > 0 }); i >= 0 {
			t.Errorf("a MAD to the port itself counts twice: %+v", got.flows[i])
		}
	}},
	{"tap-port-lost", func(t *testing.T, _ recording, got result) {
		got.expectSaid(t, "capturing on host2:1 (kernel tap)\n", "host2:1 is down")
		got.expectRules(t, "local-port-lost")
	}},
	{"tap-gives-up", func(t *testing.T, _ recording, got result) {
		if f := got.expectFlow(t, "mad unanswered", "host2:1", "saquery"); math.Abs(f.GaveUp-f.At-3) > 0.001 {
			t.Errorf("saquery waits for 3 s: %+v", f)
		}
	}},
	{"tap-overflow", func(t *testing.T, _ recording, got result) {
		if s := got.summary; s.Dropped == 0 || s.MADs+s.Dropped < 2*2000 {
			t.Errorf("of 4000 MADs, %d were captured and %d dropped", s.MADs, s.Dropped)
		}
		got.expectFinding(t, "note", "capture-gap", "")
		got.expectNo(t, "warning", "error")
	}},
}

func TestSoftib(t *testing.T) {
	t.Parallel()
	var scenarios []string
	for _, c := range softibChecks {
		scenarios = append(scenarios, c.scenario)
	}
	madcap := buildMadcap(t, t.TempDir())
	folder := recordSoftib(t, madcap, scenarios...)
	for _, c := range softibChecks {
		t.Run(c.scenario, func(t *testing.T) {
			r := recording(filepath.Join(folder, c.scenario))
			got := r.result(t)
			got.expectSameFrom(t, madcap, string(r)+".tap.pcapng")
			c.check(t, r, got)
		})
	}
	t.Run("Wireshark", func(t *testing.T) {
		r := recording(filepath.Join(folder, "healthy"))
		out, err := exec.Command(testenv.Program(t, "tshark"), "-r", string(r)+".tap.pcapng", "-Y", "infiniband.mad && !_ws.malformed").Output()
		if got, want := strings.Count(string(out), "\n"), r.result(t).summary.MADs; err != nil || got != want {
			t.Errorf("it decodes %d of %d MADs: %v", got, want, err)
		}
	})
}

// BenchmarkTap times 10,000 SA queries. The guest has one core and its clock counts instructions, so
// the ratios are of all the work that the requester, the switch, OpenSM and madcap do.
func BenchmarkTap(b *testing.B) {
	const queries = 10_000
	r := recording(filepath.Join(recordSoftib(b, buildMadcap(b, b.TempDir()), "tap-cost"), "tap-cost"))
	var without, hooks, whole float64
	if _, err := fmt.Sscan(r.read(b, ".tap.times"), &without, &hooks, &whole); err != nil {
		b.Fatal(err)
	}
	s := r.result(b).summary
	if s.Dropped > 0 || s.MADs < 4*queries {
		b.Errorf("of %d MADs, %d were captured and %d dropped", 4*queries, s.MADs, s.Dropped)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(hooks/without, "ratio-hooks")
	b.ReportMetric(whole/without, "ratio-all")
	b.ReportMetric((hooks-without)/queries*1e9, "hook-instructions/query")
	b.ReportMetric(float64(s.Dropped), "dropped")
}
