package cli

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/madcap/madcap/internal/dev/testenv"
)

func TestAClosedPipeNeverPassesFailOn(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no SIGPIPE")
	}
	t.Parallel()
	for sample, want := range map[string]int{"ib-stale-lid.pcap.gz": exitThreshold, "ib-healthy.pcap.gz": killedBy + int(syscall.SIGPIPE)} {
		for _, args := range []string{"analyze", "analyze --format=html", "flows --format=json", "flows --format=ndjson", "flows --rule=lid-stale"} {
			closed, pipe, err := os.Pipe()
			must(t, err)
			closed.Close()
			p := newProcess(t, "madcap", append(strings.Fields(args), "--fail-on=error", testenv.Sample(t, sample))...)
			p.Stdout = pipe
			must(t, p.Start())
			p.end(t, nil, want)
			pipe.Close()
		}
	}
}

func TestCtrlCGivesTheReportSoFar(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows cannot send signals")
	}
	t.Parallel()
	faulty, err := os.ReadFile(testenv.Sample(t, "cm-no-listener.pcap"))
	must(t, err)
	// More than a pipe holds, so that the write returns only once madcap is reading.
	const pcapHeader, recordHeader, frameLen = 24, 16, 1 << 16
	filler := make([]byte, recordHeader+frameLen)
	copy(filler, faulty[pcapHeader:pcapHeader+8])
	filler[10], filler[14] = 1, 1
	for _, format := range []string{"table", "html"} {
		p := newProcess(t, "madcap", "analyze", "--format", format, "-")
		spool := t.TempDir()
		p.Env = append(p.Environ(), "TMPDIR="+spool)
		pipe, err := p.StdinPipe()
		must(t, err)
		must(t, p.Start())
		_, err = io.Copy(pipe, io.MultiReader(bytes.NewReader(faulty), bytes.NewReader(bytes.Repeat(filler, 32))))
		must(t, err)
		p.end(t, os.Interrupt, killedBy+int(syscall.SIGINT))
		p.stdout.await(t, "cm-reject-loop")
		p.stdout.await(t, "The capture was interrupted")
		if left, _ := filepath.Glob(filepath.Join(spool, "madcap-*")); left != nil {
			t.Errorf("%s leaves %v", format, left)
		}
	}
}
