package live

import (
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/internal/dev/scenario"
	"github.com/madcap/madcap/internal/dev/testenv"
	"github.com/madcap/madcap/internal/report/terminal"
	"github.com/madcap/madcap/pcaps"
)

func watch(t *testing.T, frames []pcaps.Frame, adjust func(*Text)) (out string) {
	synctest.Test(t, func(t *testing.T) {
		p := startPiped(t, func(w io.Writer) Output {
			text := &Text{Screen: &terminal.Screen{Out: w, Width: 200}, FlushScreen: func() error { return nil }}
			if adjust != nil {
				adjust(text)
			}
			return text
		})
		p.play(frames)
		time.Sleep(time.Second)
		p.stop()
		out = p.out.String()
	})
	return out
}

func expect(t *testing.T, out string, mostLines int, counts map[string]int) {
	t.Helper()
	for part, want := range counts {
		if got := strings.Count(out, part); got != want {
			t.Errorf("%q comes %d times, want %d", part, got, want)
		}
	}
	if lines := strings.Count(out, "\n"); lines > mostLines || t.Failed() {
		t.Errorf("%d lines, and at most %d are wanted:\n%.6000s", lines, mostLines, out)
	}
}

func refusals(n int, pause time.Duration, server func(i int) string) *scenario.Capture {
	s := scenario.New()
	client := s.RoCE("192.0.2.1")
	for i := range n {
		c := client.Dial(s.RoCE(server(i)), 4420)
		c.REQ()
		c.REJ(decode.RejectInvalidServiceID)
		s.Wait(pause)
	}
	return s
}

func TestALoopIsShownOnceAndThenCounted(t *testing.T) {
	s := refusals(450, 100*time.Millisecond, func(int) string { return "192.0.2.2" })
	s.RoCE("192.0.2.3").Dial(s.RoCE("192.0.2.4"), 7471).Establish()
	expect(t, watch(t, s.Frames, nil), 50, map[string]int{
		"rejected: 8": mostAlike, "\nERROR cm-reject-loop": 1, "\nstill ERROR cm-reject-loop": 4, "cm rejected\n": 5,
		"(450 times)": 1, "established in": 1, "still up": 1,
	})
	expect(t, watch(t, s.Frames, func(text *Text) { text.Screen.All = true }), 500, map[string]int{"rejected: 8": 450, "not listed": 0})
}

func TestManyFindingsAreFolded(t *testing.T) {
	s := refusals(600, time.Millisecond, func(i int) string { return fmt.Sprint("198.51.100.", 1+i/3) })
	expect(t, watch(t, s.Frames, nil), 150, map[string]int{"rejected: 8": mostPerOutcome, "200 errors": 1, "... and 180 more\n": 1})
}

func TestASweepHidesNoFailure(t *testing.T) {
	frames := readFrames(t, testenv.Sample(t, "ib-stale-lid.pcap.gz"))
	expect(t, watch(t, frames, nil), 100, map[string]int{"Get(ClassPortInfo) unanswered": 1, "\nERROR lid-stale": 1})
}

func TestAChangeOfVerdictIsTold(t *testing.T) {
	expect(t, watch(t, readFrames(t, testenv.Sample(t, "cm-reject-then-accept.pcap")), nil), 50, map[string]int{
		"cm-rejected-2 is replaced by cm-reject-loop-1\n": 1, "\nnow WARNING cm-reject-loop": 1, "\n0 errors, 1 warning\n": 1,
	})
}

func TestTheStatusLineLeavesNoTrace(t *testing.T) {
	frames := readFrames(t, testenv.Sample(t, "cm-slow-accept.pcap"))
	out := watch(t, frames, func(text *Text) {
		text.Status = &StatusLine{Out: text.Screen.Out, Width: func() int { return 80 }}
	})
	if !strings.Contains(out, "\r7s  3 MADs (2/s)  0 data (0/s)  0 dropped") {
		t.Errorf("no status in %q", out)
	}
	var visible strings.Builder
	for line := range strings.Lines(out) {
		var row string
		for part := range strings.SplitSeq(strings.TrimSuffix(line, "\n"), "\r") {
			row = part + row[min(len(row), len(part)):]
		}
		visible.WriteString(strings.TrimRight(row, " ") + "\n")
	}
	if want := watch(t, frames, nil); visible.String() != want {
		t.Errorf("the terminal shows\n%s\nwant\n%s", &visible, want)
	}
}

func TestLinesFitATerminal(t *testing.T) {
	out := watch(t, readFrames(t, testenv.Sample(t, "cm-reject-then-accept.pcap")), func(text *Text) { text.Wrap, text.Screen.Width = true, 80 })
	for line := range strings.Lines(out) {
		if len(line) > 80+len("\n") {
			t.Errorf("%q is too long", line)
		}
	}
	expect(t, out, 70, map[string]int{"; finding cm-rejected-2\n": 1})
}

func TestAMeaningThatHasChangedIsToldAtTheEnd(t *testing.T) {
	expect(t, watch(t, readFrames(t, testenv.Sample(t, "cm-blackhole.pcap")), nil), 70, map[string]int{"It had cost": 1, "application saw": 1})
}

func TestALineForALogNamesItsGIDs(t *testing.T) {
	s := scenario.New()
	path := s.Port(2, 0x21).AskPath(s.Port(1, 0x11), s.Port(4, 0x41))
	path.Request()
	path.Fail(decode.StatusSANoRecords)
	out := watch(t, s.Frames, func(text *Text) {
		text.Screen.PortName = func(guid decode.GUID) string { return map[decode.GUID]string{0x41: "host07"}[guid] }
	})
	expect(t, out, 20, map[string]int{"to fe80::41 (host07)\n": 2})
}
