//go:build lab

package lab

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/madcap/madcap/internal/dev/testenv"
)

// buildMadcap builds the static program into a folder.
func buildMadcap(t testing.TB, folder string) string {
	t.Helper()
	path := filepath.Join(folder, "madcap")
	profile := "-pgo=off" // it takes minutes to compile
	if _, timed := t.(*testing.B); timed {
		profile = "-pgo=auto"
	}
	build := exec.Command("go", "build", "-trimpath", "-ldflags=-s -w", profile, "-o", path, "./cmd/madcap")
	build.Dir, build.Env = testenv.ModuleDir(), append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("go build: %v\n%s", err, out)
	}
	return path
}

// event is a line of NDJSON, of any type.
type event struct {
	Type string

	Kind, Outcome, Src, Dst, SHA256 string
	Retransmissions                 int
	RejectReason                    int `json:"reject_reason"`

	Interface, Process string
	PID                int
	At                 float64 `json:"at_s"`
	GaveUp             float64 `json:"gave_up_s"`

	Rule, Severity, Title, Seen string
	Count                       int
	Frames                      json.RawMessage // a list in a finding, and a count in the summary

	MADs, Data, Dropped, Truncated, Copies int
	Findings                               []event
}

func parseEvents(t testing.TB, lines string) (events []event) {
	t.Helper()
	for line := range strings.Lines(lines) {
		var e event
		if err := json.Unmarshal([]byte(line), &e); err != nil {
			t.Fatalf("%v in %q", err, line)
		}
		events = append(events, e)
	}
	if len(events) == 0 || events[len(events)-1].Type != "summary" {
		t.Fatalf("the output does not end with a summary:\n%s", lines)
	}
	return events
}

// lastLine keeps only the last line that is written to it.
type lastLine struct{ text []byte }

func (l *lastLine) Write(p []byte) (int, error) {
	l.text = append(l.text, p...)
	start := bytes.LastIndexByte(bytes.TrimSuffix(l.text, []byte("\n")), '\n') + 1
	l.text = l.text[:copy(l.text, l.text[start:])]
	return len(p), nil
}
