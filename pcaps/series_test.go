package pcaps_test

import (
	"bytes"
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/madcap/madcap/pcaps"
)

func TestTheOrderOfASeries(t *testing.T) {
	for _, c := range []struct {
		name, files string
		// starts runs parallel to files.
		starts, want []uint32
	}{
		{"a clock that was set back", "run-000001.pcapng run-000002.pcapng", []uint32{50, 10}, []uint32{50, 10}},
		{"numbers without padding", "run-10.pcap run-9.pcap.gz run-11.pcap", []uint32{10, 50, 20}, []uint32{50, 10, 20}},
		{"editcap's pieces", "x_00000_20260101.pcap x_00001_20251231.pcap", []uint32{50, 10}, []uint32{50, 10}},
		{"tcpdump -C", "run.pcap run.pcap1 run.pcap2", []uint32{50, 10, 20}, []uint32{50, 10, 20}},
		{"a ring of tcpdump -W", "run.pcap0 run.pcap1 run.pcap2", []uint32{50, 10, 20}, []uint32{10, 20, 50}},
		{"logrotate", "run.pcap.1 run.pcap.2.gz", []uint32{50, 10}, []uint32{10, 50}},
		{"numbers that are no series", "1.pcap 2.pcap 3.pcap", []uint32{50, 20, 10}, []uint32{10, 20, 50}},
		{"other names", "a1.pcap b2.pcap", []uint32{50, 10}, []uint32{10, 50}},
	} {
		dir := t.TempDir()
		var paths []string
		for i, name := range strings.Fields(c.files) {
			paths = append(paths, filepath.Join(dir, name))
			check(t, os.WriteFile(paths[i], pcapAt(c.starts[i]), 0o644))
		}
		frames, _ := readWhole(t, paths...)
		var got []uint32
		for _, f := range frames {
			got = append(got, uint32(f.Time.Unix()))
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", c.name, got, c.want)
		}
	}
}

func TestAnEmptyPieceIsDamage(t *testing.T) {
	empty := save(t, "empty", nil)
	r := must(pcaps.Open(empty, save(t, "full", pcapAt(1, 2))))
	equal(t, len(drain(t, r)), 2)
	equal(t, wantDamage(t, r, "is empty").File, empty)
	_, err := pcaps.Open(empty, save(t, "also", nil))
	wantError(t, err, empty, "is empty")
}

func TestERFTimeMendsWholeSeconds(t *testing.T) {
	erf := func(sec uint32) string { return string(little.fields(uint32(1<<30), sec)) }
	frames, _ := read(t, slices.Concat(little.header(micro, 197),
		little.record(5, 0, erf(5)), little.record(5, 7, erf(5)), little.record(900, 0, erf(5)), little.record(901, 0, "cut")))
	for i, want := range []time.Time{time.Unix(5, 250e6), time.Unix(5, 7000), time.Unix(900, 0), time.Unix(901, 0)} {
		if !frames[i].Time.Equal(want) {
			t.Errorf("frame %d is at %v, want %v", i+1, frames[i].Time, want)
		}
	}
}

func TestAnInterruptedPipeKeepsItsFrames(t *testing.T) {
	for _, content := range [][]byte{pcapAt(1, 2), append(pcapAt(1, 2), 0, 0, 0)} {
		ctx, cancel := context.WithCancel(t.Context())
		silent, writer := io.Pipe()
		r := must(pcaps.NewReader(pcaps.Interruptible(ctx, io.MultiReader(bytes.NewReader(content), silent))))
		check(t, r.Next(new(pcaps.Frame)))
		time.AfterFunc(time.Millisecond, cancel)
		equal(t, len(drain(t, r)), 1)
		equal(t, wantDamage(t, r, "interrupted").Interrupted, true)
		writer.Close()
	}
}

func TestOnlyADerivedCaptureIsReplaceable(t *testing.T) {
	var derived bytes.Buffer
	check(t, pcaps.NewWriter(&derived).Flush())
	recorded := filepath.Join(t.TempDir(), "live.pcapng")
	check(t, must(pcaps.Create(recorded, pcaps.Rotation{})).Close())
	equal(t, pcaps.Irreplaceable(recorded), true)
	for content, want := range map[string]bool{
		derived.String(): false, "": false, "some notes": false,
		string(pcapAt(1)): true, string(gzipped(pcapAt(1))): true, string(little.section()): true, "\xfd7zXZ\x00\x00": true, string(pcapAt()[:10]): true,
	} {
		if got := pcaps.Irreplaceable(save(t, "file", []byte(content))); got != want {
			t.Errorf("%.20q: got %v", content, got)
		}
	}
}
