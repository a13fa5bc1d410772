// Package scenario builds captures for tests, so that a test reads like a ladder diagram:
//
//	s := scenario.New()
//	client, server := s.RoCE("192.0.2.1"), s.RoCE("192.0.2.2")
//	c := client.Dial(server, 7471)
//	c.REQ()
//	s.Wait(4 * time.Second)
//	c.REQ()
//	rejected := c.REJ(decode.RejectInvalidServiceID)
//
// Each send returns its frame number. To resend, send again; to tweak, change the exported fields
// first. A mistake in a scenario panics.
package scenario

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/pcaps"
)

// Start is the time of a capture's first frame.
var Start = time.Date(2024, time.March, 1, 12, 0, 0, 0, time.UTC)

// Capture is the frames sent so far, and the clock.
type Capture struct {
	Frames []pcaps.Frame
	// Now is the time of the next frame.
	Now time.Time
	// Step is how far each send moves the clock.
	Step time.Duration

	serial uint32
	unseen bool
}

// New returns an empty capture whose frames are 100 µs apart.
func New() *Capture { return &Capture{Now: Start, Step: 100 * time.Microsecond} }

// Wait moves the clock, backwards too.
func (s *Capture) Wait(d time.Duration) { s.Now = s.Now.Add(d) }

// Unseen sends packets that the capture misses. They use up time and PSNs, and have frame number 0.
func (s *Capture) Unseen(send func()) {
	s.unseen = true
	send()
	s.unseen = false
}

// Add appends a frame of any kind.
func (s *Capture) Add(linkType pcaps.LinkType, data []byte) pcaps.FrameNumber {
	defer s.Wait(s.Step)
	if s.unseen {
		return 0
	}
	n := pcaps.FrameNumber(len(s.Frames) + 1)
	s.Frames = append(s.Frames, pcaps.Frame{Number: n, Time: s.Now, LinkType: linkType, Data: data, WireLength: len(data)})
	return n
}

// Frame returns a frame that was sent, for a test to cut or damage.
func (s *Capture) Frame(n pcaps.FrameNumber) *pcaps.Frame { return &s.Frames[n-1] }

// Copy shows a frame again with the same PSN, as a mirror port does.
func (s *Capture) Copy(n pcaps.FrameNumber) pcaps.FrameNumber {
	return s.Add(s.Frame(n).LinkType, slices.Clone(s.Frame(n).Data))
}

// Snap cuts the frames so far to a snap length.
func (s *Capture) Snap(length int) {
	for i := range s.Frames {
		f := &s.Frames[i]
		f.Data = slices.Clip(f.Data[:min(length, len(f.Data))])
	}
}

// Without returns another capture of the same run that lacks some frames. It is numbered afresh.
func (s *Capture) Without(missing ...pcaps.FrameNumber) *Capture {
	other := *s
	other.Frames = slices.DeleteFunc(slices.Clone(s.Frames), func(f pcaps.Frame) bool { return slices.Contains(missing, f.Number) })
	for i := range other.Frames {
		other.Frames[i].Number = pcaps.FrameNumber(i + 1)
	}
	return &other
}

// Pcapng returns the capture as a file's bytes.
func (s *Capture) Pcapng() []byte {
	var file bytes.Buffer
	w := pcaps.NewWriter(&file)
	for i := range s.Frames {
		must(w.Write(&s.Frames[i]))
	}
	must(w.Flush())
	return file.Bytes()
}

// Reader returns a reader of the capture.
func (s *Capture) Reader() *pcaps.Reader {
	r, err := pcaps.NewReader(bytes.NewReader(s.Pcapng()))
	must(err)
	return r
}

// File saves the capture for the length of a test, and returns its path.
func (s *Capture) File(t testing.TB) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "scenario.pcapng")
	if err := os.WriteFile(path, s.Pcapng(), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// fresh returns a number that the capture has not used yet.
func (s *Capture) fresh() uint32 {
	s.serial++
	return s.serial
}

func (s *Capture) freshTID() decode.TID { return 7<<32 | decode.TID(s.fresh()) }

func must(err error) {
	if err != nil {
		panic(err)
	}
}
