package cli

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/internal/dev/scenario"
	"github.com/madcap/madcap/internal/dev/testenv"
	"github.com/madcap/madcap/internal/report"
	"github.com/madcap/madcap/pcaps"
)

func tshark(t *testing.T, args ...string) string {
	t.Helper()
	out, err := exec.Command(testenv.Program(t, "tshark"), append([]string{"-n", "-T", "fields"}, args...)...).Output()
	if err != nil {
		t.Fatalf("tshark %v: %v", args, err)
	}
	return string(out)
}

func TestWiresharkFiltersSelectTheCitedFrames(t *testing.T) {
	for _, name := range []string{"cm-no-listener.pcap", "cm-slow-accept.pcap", "rmpp-bad-second-before-ack.pcap", "ib-stale-lid.pcap.gz"} {
		file := testenv.Sample(t, name)
		shown := strings.Join(strings.Fields(madcap(t, file)), " ")
		findings := findingsOf(t, file)
		if len(findings) == 0 {
			t.Fatalf("%s has no finding", name)
		}
		for _, f := range findings[:min(2, len(findings))] {
			want := slices.Compact(slices.Sorted(slices.Values(slices.Concat(f.Frames, f.Evidence))))
			if got := strings.Fields(tshark(t, "-r", file, "-Y", f.Filter, "-e", "frame.number")); !slices.Equal(got, report.Strings(want)) {
				t.Errorf("%s: %q selects %v, want %v", name, f.Filter, got, want)
			}
			if !strings.Contains(shown, f.Filter) {
				t.Errorf("%s: the report lacks %q", name, f.Filter)
			}
		}
	}
}

func TestExtractProvesItsFinding(t *testing.T) {
	eachSample(t, func(t *testing.T, file string) {
		out := filepath.Join(t.TempDir(), "proof.pcapng")
		for _, f := range findingsOf(t, file) {
			if strings.HasPrefix(f.Rule, "capture-") {
				continue // an extract has limits of its own
			}
			madcap(t, "extract", file, "--finding", f.ID, "-w", out)
			again := findingsOf(t, out)
			if !slices.ContainsFunc(again, func(g testFinding) bool { return g.Rule == f.Rule && g.Severity == f.Severity }) {
				t.Errorf("the extract of %s %s gives %v", f.Severity, f.ID, again)
			}
		}
	})
}

func TestShowGivesTheFindingThatLedToIt(t *testing.T) {
	eachSample(t, func(t *testing.T, file string) {
		for _, f := range findingsOf(t, file) {
			targets := slices.Concat(f.Flows, report.Strings(f.Frames))
			if len(targets) == 0 {
				continue
			}
			shown := decodeJSON[struct{ Findings []testFinding }](t, madcap(t, "show", "--format=json", file, targets[0]))
			if !slices.ContainsFunc(shown.Findings, func(g testFinding) bool { return g.ID == f.ID }) {
				t.Errorf("show %s lacks %s", targets[0], f.ID)
			}
		}
	})
}

func TestWiresharkOpensAnExtractOfBareInfiniBand(t *testing.T) {
	const erfHeader = 16
	s := scenario.New()
	c := s.Port(4, 0x41).Dial(s.Port(9, 0x91), 7471)
	c.REQ()
	c.REJ(decode.RejectInvalidServiceID)
	for i := range s.Frames {
		if f := &s.Frames[i]; f.LinkType == pcaps.LinkERF {
			f.LinkType, f.Data, f.WireLength = pcaps.LinkInfiniBand, f.Data[erfHeader:], f.WireLength-erfHeader
		}
	}
	out := filepath.Join(t.TempDir(), "flow.pcapng")
	madcap(t, "extract", s.File(t), "1", "-w", out)
	got := tshark(t, "-r", out, "-e", "frame.time_epoch", "-e", "infiniband.lrh.dlid", "-e", "infiniband.mad.attributeid", "-e", "frame.comment")
	start := scenario.Start.Unix()
	for _, want := range []string{fmt.Sprint(start, ".000000000\t9\t0x0010"), fmt.Sprint(start, ".000100000\t4\t0x0012"), "ERROR cm-rejected"} {
		if !strings.Contains(got, want) {
			t.Errorf("tshark does not show %q:\n%s", want, got)
		}
	}
}

func TestZeroingKeysKeepsAWrongICRCWrong(t *testing.T) {
	s := scenario.New()
	sm, port := s.Port(1, 0x11), s.Port(2, 0x21)
	smp := sm.SMP(port, nil, decode.MethodGet, decode.AttrNodeInfo)
	smp.MKey = 0x1234
	s.Frame(smp.Request()).Data[200] ^= 1
	out := filepath.Join(t.TempDir(), "flow.pcapng")
	madcap(t, "extract", s.File(t), "--finding", "bad-icrc", "-w", out)
	if got := madcap(t, out); !strings.Contains(got, "1 of 1 ICRCs wrong") {
		t.Errorf("the extract lost the wrong ICRC:\n%s", got)
	}
}
