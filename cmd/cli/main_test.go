package cli

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/madcap/madcap/internal/dev/testenv"
	"github.com/madcap/madcap/pcaps"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"madcap": func() { Main() }})
}

// TestScripts runs testdata/*.txtar. "sample NAME..." copies samples into the work folder,
// "head FROM TO BYTES" cuts a file, and "status N ARGS..." runs madcap and checks its exit status.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{Dir: "testdata", Cmds: map[string]func(*testscript.TestScript, bool, []string){
		"sample": func(ts *testscript.TestScript, _ bool, names []string) {
			for _, name := range names {
				ts.Check(os.WriteFile(ts.MkAbs(name), []byte(ts.ReadFile(testenv.Sample(t, name))), 0o666))
			}
		},
		"head": func(ts *testscript.TestScript, _ bool, args []string) {
			size, err := strconv.Atoi(args[2])
			ts.Check(err)
			ts.Check(os.WriteFile(ts.MkAbs(args[1]), []byte(ts.ReadFile(args[0])[:size]), 0o666))
		},
		"status": func(ts *testscript.TestScript, _ bool, args []string) {
			err, status := ts.Exec("madcap", args[1:]...), 0
			if exit, ok := errors.AsType[*exec.ExitError](err); ok {
				status, err = exit.ExitCode(), nil
			}
			if ts.Check(err); strconv.Itoa(status) != args[0] {
				ts.Fatalf("exit status %d, want %s", status, args[0])
			}
		},
	}})
}

// madcap runs a command that must succeed, and returns its output.
func madcap(t *testing.T, args ...string) string {
	t.Helper()
	var stdout, stderr strings.Builder
	if status := run(args, &stdout, &stderr); status != exitRan {
		t.Fatalf("madcap %s: exit status %d: %s", strings.Join(args, " "), status, &stderr)
	}
	return stdout.String()
}

func decodeJSON[T any](t *testing.T, document string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(document), &value); err != nil {
		t.Fatalf("%v in %.300s", err, document)
	}
	return value
}

type testFinding struct {
	ID, Rule, Severity, Filter string
	Frames, Evidence           []pcaps.FrameNumber
	Flows                      []string
}

func findingsOf(t *testing.T, file string) []testFinding {
	t.Helper()
	return decodeJSON[struct{ Findings []testFinding }](t, madcap(t, "--format=json", file)).Findings
}

func eachSample(t *testing.T, test func(t *testing.T, file string)) {
	for _, file := range testenv.Samples(t) {
		t.Run(filepath.Base(file), func(t *testing.T) {
			t.Parallel()
			test(t, file)
		})
	}
}

// otherEnd returns the capture of the same run at the other host, if there is one.
func otherEnd(file string) (string, bool) {
	other := strings.TrimSuffix(file, ".pcap") + ".at-b.pcap"
	return other, exists(other)
}

// showTargets returns the first frame, and the first flow of each finding.
func showTargets(t *testing.T, file string) []string {
	targets := []string{"1"}
	for _, f := range findingsOf(t, file) {
		targets = append(targets, f.Flows[:min(1, len(f.Flows))]...)
	}
	return targets[:min(len(targets), 3)]
}

type failingWriter struct{ err error }

func (w failingWriter) Write([]byte) (int, error) { return 0, w.err }

func TestOutputThatCannotBeWritten(t *testing.T) {
	for _, format := range []string{"table", "json", "ndjson", "csv"} {
		args := []string{"flows", "--all", "--format", format, testenv.Sample(t, "ib-healthy.pcap.gz")}
		var stderr strings.Builder
		if status := run(args, failingWriter{syscall.EPIPE}, &stderr); status != exitRan || stderr.Len() > 0 {
			t.Errorf("%s into a closed pipe: status %d, message %q", format, status, &stderr)
		}
		if status := run(args, failingWriter{syscall.ENOSPC}, &stderr); status != exitFailed || !strings.Contains(stderr.String(), "cannot write the output") {
			t.Errorf("%s onto a full disk: status %d, message %q", format, status, &stderr)
		}
	}
}

func TestAFailedWriteLeavesTheOldFile(t *testing.T) {
	folder := t.TempDir()
	path := filepath.Join(folder, "out")
	if err := os.WriteFile(path, []byte("old"), 0o666); err != nil {
		t.Fatal(err)
	}
	c := newConsole(io.Discard, io.Discard)
	err := c.writeFile(path, func(w io.Writer) error {
		_, _ = io.WriteString(w, "half")
		return syscall.ENOSPC
	})
	c.scratch.remove()
	content, _ := os.ReadFile(path)
	if entries, _ := os.ReadDir(folder); !errors.Is(err, syscall.ENOSPC) || string(content) != "old" || len(entries) != 1 {
		t.Errorf("got %v, the content %q and the files %v", err, content, entries)
	}
}

func TestTextFitsEightyColumns(t *testing.T) {
	eachSample(t, func(t *testing.T, file string) {
		commands := [][]string{{"analyze", file}, {"flows", file}, {"flows", "--sort=duration", file}, {"fabric", file}, {"fabric", "--lid=14", file}}
		for _, target := range showTargets(t, file) {
			commands = append(commands, []string{"show", file, target})
		}
		if other, ok := otherEnd(file); ok {
			commands = append(commands, []string{"compare", file, other})
		}
		for _, args := range commands {
			checkWidth(t, args...)
		}
	})
	checkWidth(t, "help")
	checkWidth(t, "explain")
	checkWidth(t, append([]string{"explain"}, withBuiltIn().names()...)...)
	for _, name := range commandNames() {
		checkWidth(t, "help", name)
	}
}

// checkWidth lets a line pass that ends in a command with a file's name, which is not wrapped.
func checkWidth(t *testing.T, args ...string) {
	t.Helper()
	for line := range strings.Lines(madcap(t, args...)) {
		if utf8.RuneCountInString(line) > len("\n")+80 && !strings.Contains(line, testenv.ModuleDir()) {
			t.Errorf("madcap %s: too wide:\n%s", strings.Join(args, " "), line)
		}
	}
}

func TestProgressBar(t *testing.T) {
	draw := func(total int64, lasts time.Duration) (drawn string) {
		synctest.Test(t, func(*testing.T) {
			var out strings.Builder
			stop := showProgress(&out, func() (int64, int64) { return 250, total })
			time.Sleep(lasts)
			stop()
			drawn = out.String()
		})
		return drawn
	}
	if long := draw(1000, time.Second); !strings.Contains(long, "25%") || !strings.HasSuffix(long, " \r") {
		t.Errorf("a long read should draw 25%% and erase it, got %q", long)
	}
	if short, unsized := draw(1000, progressDelay/2), draw(0, time.Second); short+unsized != "" {
		t.Errorf("a short read drew %q, and one of unknown size %q", short, unsized)
	}
}
