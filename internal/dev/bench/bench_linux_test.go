package main

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/madcap/madcap/internal/dev/testenv"
)

func TestPeakIsTheChildsOwn(t *testing.T) {
	testenv.Program(t, "time")
	ballast := bytes.Repeat([]byte{1}, 128<<20)
	for block, want := range map[string][2]megabytes{"1K": {0, 30}, "50MB": {50, 80}} {
		var m measurement
		if err := m.add("dd", "if=/dev/zero", "of=/dev/null", "count=1", "bs="+block); err != nil {
			t.Fatal(err)
		}
		if m.peak <= want[0] || m.peak > want[1] {
			t.Errorf("dd bs=%s took %v, want between %v", block, m.peak, want)
		}
	}
	runtime.KeepAlive(ballast)
}

func TestTargets(t *testing.T) {
	quick := measurement{times: []time.Duration{90, 10, 1}, peak: 60}
	slow := measurement{times: []time.Duration{1100, 900}, peak: 40}
	for i, test := range []struct {
		target target
		holds  bool
	}{
		{timesAsFast(99), true}, {timesAsFast(101), false},
		{timesTheTime(0.011), true}, {timesTheTime(0.009), false},
		{timesTheMemory(1.5), true}, {timesTheMemory(1.4), false},
		{peakUnder(61), true}, {peakUnder(60), false},
	} {
		if v := test.target(quick, slow); v.holds != test.holds {
			t.Errorf("case %d: %+v", i, v)
		}
	}
}

func TestAgainstAnotherBuild(t *testing.T) {
	testenv.Program(t, "time")
	dir := t.TempDir()
	for _, name := range []string{"new", "old"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\necho "+name+" >>"+dir+"/log\n"), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	var out strings.Builder
	args := []string{"--packets=50", "--runs=2", "--tshark-runs=0", "--rows=storm", "--madcap", dir + "/new", "--against", dir + "/old"}
	if _, err := run(args, &out, io.Discard); err != nil {
		t.Fatal(err)
	}
	if !regexp.MustCompile(`storm( +\d+\.\d+){3} +old`).MatchString(out.String()) || strings.Contains(out.String(), "tshark") {
		t.Errorf("want three ratios and no tshark in\n%s", &out)
	}
	if calls, _ := os.ReadFile(dir + "/log"); string(calls) != "new\nold\nold\nnew\nnew\nold\n" {
		t.Errorf("ran in the order\n%s", calls)
	}
}

// The stand-in notes how it is called, so that this test need not build madcap.
func TestRun(t *testing.T) {
	testenv.Program(t, "time")
	testenv.Program(t, "tshark")
	dir := t.TempDir()
	standIn := filepath.Join(dir, "madcap")
	if err := os.WriteFile(standIn, []byte("#!/bin/sh\necho \"$*\" >>\"$0.log\"\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	args := []string{"--dir", dir, "--packets=50", "--runs=2", "--rows=storm-ndjson,silence,compare", "--madcap"}
	var out strings.Builder
	if _, err := run(append(args, standIn), &out, io.Discard); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{`silence +50 +madcap analyze +2 `, `tshark +1 `, `times as fast +at least 25 `, `under 512 MB +yes`} {
		if !regexp.MustCompile(want).MatchString(out.String()) {
			t.Errorf("no %q in\n%s", want, &out)
		}
	}
	calls, _ := os.ReadFile(standIn + ".log")
	want := strings.Repeat("flows --format ndjson "+dir+"/storm-50.pcap\n", 3) + strings.Repeat("analyze "+dir+"/silence-50.pcap\n", 3)
	sweeps := filepath.Join(dir, "sweep")
	want += strings.Repeat("compare "+sweeps+"-50.pcap "+sweeps+"-lacking-100-50.pcap\n", 3)
	if string(calls) != want {
		t.Errorf("ran\n%swant\n%s", calls, want)
	}
	if _, err := run(append(args, "false"), io.Discard, io.Discard); err == nil {
		t.Error("a program that fails was timed")
	}
}
