package pcaps_test

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/gopacket/pcapgo"

	"github.com/madcap/madcap/internal/dev/testenv"
	"github.com/madcap/madcap/pcaps"
)

func TestWriterRoundTrip(t *testing.T) {
	frames := []pcaps.Frame{
		frame(1, 1700000000, 123456789, pcaps.LinkLinuxSLL2, "a"),
		frame(2, 1700000001, 1, pcaps.LinkEthernet, "bb"),
		frame(3, 1700000002, 0, pcaps.LinkLinuxSLL2, "ccc"),
	}
	frames[1].WireLength, frames[1].Dropped = 1500, 4
	var out bytes.Buffer
	w := pcaps.NewWriter(&out)
	check(t, w.Write(&frames[0], "first", "second"))
	check(t, w.Write(&frames[1]))
	check(t, w.Write(&frames[2]))
	check(t, w.WriteDropped(5))
	check(t, w.Flush())

	path := save(t, "out.pcapng", out.Bytes())
	got, r := readWhole(t, path)
	equal(t, got, frames)
	equal(t, r.Dropped(), 9)
	matchPcapgo(t, frames, must(pcapgo.NewNgReader(&out, pcapgo.NgReaderOptions{WantMixedLinkType: true})))

	equal(t, tshark(t, "-r", path, "-T", "fields", "-e", "frame.time_epoch", "-e", "frame.interface_id",
		"-e", "frame.len", "-e", "frame.drop_count", "-e", "frame.comment"),
		"1700000000.123456789\t0\t1\t\tfirst,second\n"+
			"1700000001.000000001\t1\t1500\t4\t\n"+
			"1700000002.000000000\t0\t3\t\t\n")
}

func TestWiresharkDecodesWrittenFrames(t *testing.T) {
	sample := testenv.Sample(t, "cm-rping-any.at-b.pcap")
	path := filepath.Join(t.TempDir(), "out.pcapng")
	w := must(pcaps.Create(path, pcaps.Rotation{}))
	equal(t, tshark(t, "-r", path), "")
	frames, _ := readWhole(t, sample)
	for _, f := range frames {
		check(t, w.Write(&f))
	}
	check(t, w.Close())
	protocols := func(path string) string { return tshark(t, "-r", path, "-T", "fields", "-e", "frame.protocols") }
	equal(t, protocols(path), protocols(sample))
}

func TestDropsBetweenFramesSurvive(t *testing.T) {
	var out bytes.Buffer
	w := pcaps.NewWriter(&out)
	f := frame(1, 1, 0, pcaps.LinkEthernet, "a")
	check(t, w.WriteDropped(1))
	check(t, w.Write(&f))
	check(t, w.WriteDropped(10))
	f.Dropped = 100
	check(t, w.Write(&f))
	check(t, w.Write(&f))
	check(t, w.WriteDropped(1000))
	check(t, w.Flush())
	got, r := read(t, out.Bytes())
	equal(t, dropsOf(got), []uint64{1, 110, 100})
	equal(t, r.Dropped(), 1211)
}

func TestWriterRefusesWhatCannotBeRead(t *testing.T) {
	var out bytes.Buffer
	w := pcaps.NewWriter(&out)
	f := frame(1, 1, 0, pcaps.LinkEthernet, "a")
	wantError(t, w.Write(&pcaps.Frame{Data: make([]byte, pcaps.MaxRecordSize+1)}), "limit")
	wantError(t, w.Write(&f, strings.Repeat("x", 1<<16)), "too long")
	check(t, w.Write(&f))
	check(t, w.Flush())
	got, r := read(t, out.Bytes())
	equal(t, got, []pcaps.Frame{f})
	equal(t, r.Damage(), nil)
}

func TestWriteDoesNotAllocate(t *testing.T) {
	w := pcaps.NewWriter(io.Discard)
	f := pcaps.Frame{Data: make([]byte, 322), Dropped: 1}
	equal(t, testing.AllocsPerRun(5, func() {
		for range 2000 {
			check(t, w.Write(&f))
		}
	}), 0)
}

func writeFrames(t *testing.T, w *pcaps.FileWriter, from, to int64) {
	t.Helper()
	for sec := from; sec <= to; sec++ {
		f := frame(0, sec, 0, pcaps.LinkEthernet, strings.Repeat("x", 1001))
		check(t, w.Write(&f))
	}
}

func TestRotation(t *testing.T) {
	dir := t.TempDir()
	bystander := filepath.Join(dir, "run-1.pcapng")
	check(t, os.WriteFile(bystander, nil, 0o644))
	rotation := pcaps.Rotation{Size: 4500, Count: 3}
	// Four frames fit in a file. The second run continues the series of the first.
	for _, run := range []struct{ from, to, oldestFile, oldestFrame int64 }{{1, 18, 3, 9}, {19, 20, 4, 13}} {
		w := must(pcaps.Create(filepath.Join(dir, "run.pcapng"), rotation))
		writeFrames(t, w, run.from, run.to)
		check(t, w.Close())

		var want []string
		for n := range int64(rotation.Count) {
			path := filepath.Join(dir, fmt.Sprintf("run-%06d.pcapng", run.oldestFile+n))
			if size := must(os.Stat(path)).Size(); size > rotation.Size {
				t.Errorf("%s has %d bytes", path, size)
			}
			want = append(want, path)
		}
		equal(t, must(filepath.Glob(filepath.Join(dir, "*"))), append(want, bystander))
		frames, _ := readWhole(t, want...)
		equal(t, []int64{frames[0].Time.Unix(), int64(len(frames))}, []int64{run.oldestFrame, run.to - run.oldestFrame + 1})
	}
}

func TestFileIsWholeWithoutClose(t *testing.T) {
	path := filepath.Join(t.TempDir(), "run.pcapng")
	w := must(pcaps.Create(path, pcaps.Rotation{}))
	defer w.Close()
	writeFrames(t, w, 1, 1000)
	if frames, _ := readWhole(t, path); len(frames) == 0 {
		t.Error("a megabyte is held back")
	}
	check(t, w.Flush())
	frames, _ := readWhole(t, path)
	equal(t, len(frames), 1000)
}

func TestCreateErrors(t *testing.T) {
	path := filepath.Join(t.TempDir(), "absent", "run.pcapng")
	for _, rotation := range []pcaps.Rotation{{}, {Size: 1}} {
		_, err := pcaps.Create(path, rotation)
		wantError(t, err, "cannot write "+path)
	}
	_, err := pcaps.Create(path, pcaps.Rotation{Count: 2})
	wantError(t, err, "needs a size")
}
