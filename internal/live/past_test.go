package live

import (
	"context"
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/dev/scenario"
	"github.com/madcap/madcap/internal/filter"
	"github.com/madcap/madcap/internal/report/terminal"
	"github.com/madcap/madcap/pcaps"
)

const day = 24 * time.Hour

// replayed runs a capture with text output on frames that come as fast as they are read.
func replayed(t *testing.T, c *Capture, frames []pcaps.Frame) (output string, findings []flow.Finding) {
	r, w := io.Pipe()
	go func() {
		writer := pcaps.NewWriter(w)
		for i := range frames {
			_ = writer.Write(&frames[i]) // Flush reports it
		}
		w.CloseWithError(writer.Flush())
	}()
	var out strings.Builder
	c.Source = Follow(func() (*pcaps.Reader, error) { return pcaps.NewReader(r) })
	c.Output = &Text{Screen: &terminal.Screen{Out: &out, Width: 200, All: true}, FlushScreen: func() error { return nil }}
	findings, err := c.Run(context.Background())
	if err != nil {
		t.Fatal(err)
	}
	return out.String(), findings
}

func refuse(client, server *scenario.Host, port uint16) {
	attempt := client.Dial(server, port)
	attempt.REQ()
	attempt.REJ(8)
}

func TestTroubleThatReturnsAfterADayIsNews(t *testing.T) {
	for pause, want := range map[time.Duration]int{day - time.Hour: 1, 3 * day: 10} {
		s := scenario.New()
		client, server := s.RoCE("192.0.2.1"), s.RoCE("192.0.2.2")
		for range 10 {
			refuse(client, server, 7471)
			// Healthy traffic moves the clock, as the ticks do in real time.
			for range pause / time.Hour {
				s.Wait(time.Hour)
				server.Dial(client, 4420).Establish().Close(server)
			}
		}
		output, findings := replayed(t, new(Capture), s.Frames)
		cases := 0
		for _, f := range findings {
			cases += f.Count
		}
		// Each is written in full, and has a line in the summary.
		if told := strings.Count(output, "ERROR cm-rejected"); len(findings) != want || told != 2*want || cases != 10 {
			t.Errorf("with pauses of %v: %d findings of %d cases, told %d times:\n%s", pause, len(findings), cases, told, output[:2000])
		}
		if inFile := analyze(s.Frames).Findings(); len(inFile) != 1 || inFile[0].Count != 10 {
			t.Errorf("a file gives %+v", inFile)
		}
	}
}

func TestLongAMonthIsReportedToItsEnd(t *testing.T) {
	if testing.Short() {
		t.Skip("plays thousands of findings")
	}
	const days, daily = 30, 96
	s := scenario.New()
	client, server, known := s.RoCE("192.0.2.1"), s.RoCE("192.0.2.2"), s.RoCE("192.0.2.3")
	refuse(client, server, 1)
	for i := range days * daily {
		s.Wait(day / daily)
		refuse(client, known, uint16(2+i))
	}

	var c Capture
	output, findings := replayed(t, &c, s.Frames)
	all := days*daily + 1
	ids := regexp.MustCompile(`finding cm-rejected-\d+`).FindAllString(output, -1)
	if told := len(slices.Compact(slices.Sorted(slices.Values(ids)))); told != all || len(findings)+c.past.dropped != all ||
		strings.Contains(output, "limit-reached") || !strings.Contains(output, "long over") {
		t.Errorf("of %d findings %d were told, %d listed and %d counted; it ends with %s", all, told, len(findings), c.past.dropped, output[len(output)-300:])
	}
	if held := max(len(findings), len(c.told), len(c.Output.(*Text).findings.entries)); held > mostPast+2*daily {
		t.Errorf("%d findings are held", held)
	}

	// The one error that is not ignored, on the first day, decides the exit status.
	host, err := filter.ParseHost("192.0.2.3")
	if err != nil {
		t.Fatal(err)
	}
	_, findings = replayed(t, &Capture{Mute: filter.Mute{Ignores: []filter.Ignore{{Rule: "cm-rejected", Host: &host}}}}, s.Frames)
	if !slices.ContainsFunc(findings, func(f flow.Finding) bool { return f.Severity == flow.Error && f.At < time.Second }) || len(findings) != 1 {
		t.Errorf("got %+v", findings)
	}
}
