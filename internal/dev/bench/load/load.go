// Package load makes large captures for benchmarks by repeating the traffic of the samples, or from a scenario.
package load

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/google/gopacket"
	"github.com/google/gopacket/layers"
	"github.com/google/gopacket/pcapgo"

	"github.com/madcap/madcap/internal/dev/testenv"
	"github.com/madcap/madcap/pcaps"
)

// Load is one kind of traffic.
type Load struct {
	Name       string
	sample     string // none for a scenario
	snapLength uint32
	generate   func(recorded []pcaps.Frame, packets int) traffic
}

// traffic yields frames with their times. A frame is valid until the next.
type traffic = iter.Seq2[time.Time, []byte]

var (
	// Sweep is OpenSM bringing up 648 hosts, over and over. It is ERF, and every packet is a MAD.
	Sweep = &Load{"sweep", "large/ib-healthy-648-hosts.pcap.gz", 65535, sweep}
	// Storm is 100 RoCE connections opened, used and closed, over and over with fresh IDs.
	Storm = &Load{"storm", "cm-ucmatose-100.pcap", 2048, storm}
	// Bulk is one RoCE connection that carries 1 KiB RDMA writes, with an ACK after every 16.
	Bulk = &Load{"bulk", "cm-rping-ipv4.pcap", 2048, bulk}
	// Silence is RoCE REQs with fresh IDs, 100 µs apart, that nobody answers.
	Silence = &Load{"silence", "cm-rping-ipv4.pcap", 2048, silence}
)

// All returns the loads that madcap is tuned for.
func All() []*Load { return []*Load{Sweep, Storm, Bulk, Silence, Paths} }

// Lacking returns the load as a second capture would have it that lacks every nth frame.
func (l *Load) Lacking(n int) *Load {
	lossy := *l
	lossy.Name = fmt.Sprintf("%s-lacking-%d", l.Name, n)
	lossy.generate = func(recorded []pcaps.Frame, packets int) traffic {
		return func(yield func(time.Time, []byte) bool) {
			frames := 0
			for at, data := range l.generate(recorded, packets) {
				frames++
				if frames%n != 0 && !yield(at, data) {
					return
				}
			}
		}
	}
	return &lossy
}

// Write writes the load as classic pcap, and returns how many packets it holds: the number asked
// for, rounded up to a whole repetition.
func (l *Load) Write(dst io.Writer, packets int) (written int, err error) {
	var recorded []pcaps.Frame
	linkType := pcaps.LinkERF
	if l.sample != "" {
		if recorded, err = readSample(l.sample); err != nil {
			return 0, err
		}
		linkType = recorded[0].LinkType
	}
	buffered := bufio.NewWriterSize(dst, 1<<20)
	w := pcapgo.NewWriter(buffered)
	if err := w.WriteFileHeader(l.snapLength, layers.LinkType(linkType)); err != nil {
		return 0, err
	}
	for at, data := range l.generate(recorded, packets) {
		if err := w.WritePacket(gopacket.CaptureInfo{Timestamp: at, CaptureLength: len(data), Length: len(data)}, data); err != nil {
			return written, err
		}
		written++
	}
	return written, buffered.Flush()
}

// Bytes returns what Write writes, for a test or benchmark.
func (l *Load) Bytes(t testing.TB, packets int) (file []byte, written int) {
	t.Helper()
	var b bytes.Buffer
	written, err := l.Write(&b, packets)
	if err != nil {
		t.Fatal(err)
	}
	return b.Bytes(), written
}

func readSample(name string) (frames []pcaps.Frame, err error) {
	r, err := pcaps.Open(filepath.Join(testenv.ModuleDir(), "pcaps", "samples", name))
	if err != nil {
		return nil, err
	}
	defer r.Close()
	var f pcaps.Frame
	for err = r.Next(&f); err == nil; err = r.Next(&f) {
		frames = append(frames, f)
		frames[len(frames)-1].Data = slices.Clone(f.Data)
	}
	switch {
	case !errors.Is(err, io.EOF):
		return nil, err
	case len(frames) == 0 || len(r.Damage()) > 0:
		return nil, fmt.Errorf("the sample %s is damaged", name)
	}
	return frames, nil
}
