package live

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/madcap/madcap/flows"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/dev/scenario"
	"github.com/madcap/madcap/internal/dev/testenv"
	"github.com/madcap/madcap/pcaps"
)

// piped is a run on a pipe, on synctest's clock.
type piped struct {
	t        *testing.T
	mu       sync.Mutex // for out, until stop
	out      strings.Builder
	pipe     *io.PipeWriter
	writer   *pcaps.Writer
	cancel   func()
	findings chan []flow.Finding
}

func ndjsonTo(w io.Writer) Output { return &NDJSON{Out: bufio.NewWriter(w)} }

func startPiped(t *testing.T, output func(io.Writer) Output) *piped {
	r, w := io.Pipe()
	ctx, cancel := context.WithCancel(t.Context())
	p := &piped{t: t, pipe: w, writer: pcaps.NewWriter(w), cancel: cancel, findings: make(chan []flow.Finding, 1)}
	c := &Capture{Source: Follow(func() (*pcaps.Reader, error) { return pcaps.NewReader(r) }), Output: output(p)}
	go func() {
		findings, err := c.Run(ctx)
		if err != nil {
			t.Error(err)
		}
		p.findings <- findings
	}()
	return p
}

// play sends frames with their pauses.
func (p *piped) play(frames []pcaps.Frame) {
	for i := range frames {
		time.Sleep(frames[i].Time.Sub(frames[max(0, i-1)].Time))
		if err := errors.Join(p.writer.Write(&frames[i]), p.writer.Flush()); err != nil {
			p.t.Fatal(err)
		}
	}
}

func (p *piped) outputAfter(d time.Duration) string {
	time.Sleep(d)
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.out.String()
}

func (p *piped) Write(output []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.out.Write(output)
}

func (p *piped) stop() []flow.Finding {
	p.cancel()
	defer p.pipe.Close()
	return <-p.findings
}

func readFrames(t *testing.T, path string) (frames []pcaps.Frame) {
	r, err := pcaps.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	for f := (pcaps.Frame{}); r.Next(&f) == nil; {
		frames = append(frames, f)
		frames[len(frames)-1].Data = append([]byte(nil), f.Data...)
	}
	return frames
}

func analyze(frames []pcaps.Frame) *flows.Analyzer {
	a := flows.New(flows.Options{})
	for i := range frames {
		a.Add(&frames[i])
	}
	a.Close()
	return a
}

func TestSamplesGiveWhatTheirFilesGive(t *testing.T) {
	for _, path := range testenv.Samples(t) {
		for _, quiet := range []time.Duration{time.Second, 6 * time.Minute} {
			t.Run(filepath.Base(path)+"/"+quiet.String(), func(t *testing.T) {
				frames := readFrames(t, path)
				synctest.Test(t, func(t *testing.T) {
					p := startPiped(t, ndjsonTo)
					p.play(frames)
					time.Sleep(quiet)
					findings, file := p.stop(), analyze(frames)
					if diff := cmp.Diff(file.Findings(), findings); diff != "" {
						t.Errorf("findings (-file +live):\n%s", diff)
					}
					checkEvents(t, p.out.String(), file.Summary(), findings)
				})
			})
		}
	}
}

// checkEvents checks that each flow comes once, and that the events add up to the final findings.
func checkEvents(t *testing.T, out string, file flow.Summary, findings []flow.Finding) {
	var event struct {
		Type, ID, Seen string
		Withdrawn      bool
	}
	ended, standing := map[string]bool{}, map[string]string{}
	for line := range strings.Lines(out) {
		event.Withdrawn = false
		if err := json.Unmarshal([]byte(line), &event); err != nil {
			t.Fatal(err)
		}
		switch {
		case event.Type == "flow" && ended[event.ID]:
			t.Errorf("%s comes twice", event.ID)
		case event.Type == "flow":
			ended[event.ID] = true
		case event.Withdrawn:
			delete(standing, event.ID)
		case event.Type == "finding":
			standing[event.ID] = event.Seen
		}
	}
	wantFlows, want := 0, map[string]string{}
	for _, count := range file.Flows {
		wantFlows += int(count.Flows)
	}
	for _, f := range findings {
		want[string(f.ID)] = f.Seen
	}
	if diff := cmp.Diff(want, standing); diff != "" || len(ended) != wantFlows || event.Type != "summary" {
		t.Errorf("%d flows of %d, a last event of type %q, and (-findings +events):\n%s", len(ended), wantFlows, event.Type, diff)
	}
}

func TestTimersFireOnAQuietLink(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := startPiped(t, ndjsonTo)
		defer p.stop()
		p.play(readFrames(t, testenv.Sample(t, "cm-blackhole.pcap"))[:3])
		if out := p.outputAfter(time.Second); !strings.Contains(out, `"rule":"cm-unanswered"`) || strings.Contains(out, `"type":"flow"`) {
			t.Errorf("want the finding at once, and the flow not yet:\n%s", out)
		}
		if out := p.outputAfter(3 * time.Minute); !strings.Contains(out, `"outcome":"unanswered"`) {
			t.Errorf("the flow did not end:\n%s", out)
		}
	})
}

func TestStopsWhileAwaitingTheFileHeader(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := startPiped(t, ndjsonTo)
		time.Sleep(time.Minute)
		p.stop()
		if !strings.Contains(p.out.String(), `"type":"summary","frames":0`) {
			t.Error(p.out.String())
		}
	})
}

func TestAPipeThatIsCutByTheSameSignalIsNoFault(t *testing.T) {
	for _, frames := range []int{0, 5} {
		synctest.Test(t, func(t *testing.T) {
			p := startPiped(t, ndjsonTo)
			p.play(readFrames(t, testenv.Sample(t, "cm-sequential-5.pcap"))[:frames])
			_, _ = p.pipe.Write([]byte{6, 0})
			synctest.Wait()
			p.cancel()
			p.pipe.Close()
			expectNoAlarm(t, <-p.findings)
		})
	}
}

func expectNoAlarm(t *testing.T, findings []flow.Finding) {
	t.Helper()
	for _, f := range findings {
		if f.Severity > flow.Note {
			t.Errorf("%s: %s", f.ID, f.Seen)
		}
	}
}

// A writer that buffers, or a slow network, holds frames back for longer than any timer.
func TestAStalledPipeRaisesNoAlarm(t *testing.T) {
	for _, name := range []string{"cm-rping-ipv4.pcap", "cm-sequential-5.pcap", "cm-sidr.pcap", "rmpp-two-sided.pcap", "ib-healthy-client.pcap.gz"} {
		frames := readFrames(t, testenv.Sample(t, name))
		for _, stall := range []time.Duration{15 * time.Second, 3 * time.Minute} {
			for at := 1; at < len(frames); at += 1 + at/3 {
				t.Run(fmt.Sprint(name, "/", stall, "/", at), func(t *testing.T) {
					synctest.Test(t, func(t *testing.T) {
						p := startPiped(t, ndjsonTo)
						p.play(frames[:at])
						time.Sleep(stall)
						p.play(frames[at:])
						expectNoAlarm(t, p.stop())
					})
				})
			}
		}
	}
}

// backlog is a Source whose frames were all captured long before they are read.
type backlog struct {
	Socket
	frames  []pcaps.Frame
	dropped uint64
}

func (b *backlog) Next(f *pcaps.Frame, _ time.Duration) error {
	if len(b.frames) == 0 {
		return io.EOF
	}
	time.Sleep(5 * time.Minute)
	*f, b.frames = b.frames[0], b.frames[1:]
	return nil
}

func (b *backlog) TakeDropped() (n uint64) {
	n, b.dropped = b.dropped, 0
	return n
}

func TestABacklogRunsOutNoTimerAndItsDropsAreSaved(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := scenario.New()
		s.Now = time.Now()
		client := s.RoCE("192.0.2.1")
		client.Dial(s.RoCE("192.0.2.2"), 7471).Establish().Close(client)
		path := filepath.Join(t.TempDir(), "saved.pcapng")
		file, err := pcaps.Create(path, pcaps.Rotation{})
		if err != nil {
			t.Fatal(err)
		}
		var out strings.Builder
		c := &Capture{Source: &backlog{frames: s.Frames, dropped: 7}, Output: ndjsonTo(&out), File: file}
		findings, err := c.Run(t.Context())
		if err != nil || len(findings) != 1 || findings[0].Rule != "capture-gap" || !strings.Contains(out.String(), `"outcomes":[{"kind":"cm","outcome":"closed","flows":1}]`) {
			t.Fatalf("%v\n%s", err, &out)
		}
		r, err := pcaps.Open(path)
		if err != nil {
			t.Fatal(err)
		}
		defer r.Close()
		saved := flows.New(flows.Options{})
		err = saved.Read(r)
		saved.Close()
		if diff := cmp.Diff(findings, saved.Findings()); err != nil || diff != "" {
			t.Errorf("%v (-live +file):\n%s", err, diff)
		}
	})
}
