package pcaps_test

import (
	"archive/tar"
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/madcap/madcap/pcaps"
)

func wantError(t *testing.T, err error, words ...string) {
	t.Helper()
	for _, word := range words {
		if err == nil || !strings.Contains(err.Error(), word) || strings.Contains(err.Error(), "\n") {
			t.Errorf("error is %v, want one line with %q", err, word)
		}
	}
}

func TestNotACapture(t *testing.T) {
	var archive bytes.Buffer
	check(t, tar.NewWriter(&archive).WriteHeader(&tar.Header{Name: "a.pcap"}))
	good := save(t, "good.pcap", pcapAt(1))
	for _, c := range []struct{ content, cause string }{
		{"", "is empty"},
		{string(gzipped(nil)), "is empty"},
		{"ab", "too short"},
		{"No.\tTime\tSource\r\n1\t0.0\t10.0.0.1 \u2192 10.0.0.2\r\n", "is text"},
		{"\xef\xbb\xbf\"No.\",\"Time\"\n", "is text"},
		{"\xff\xfeN\x00o\x00.\x00", "is text"},
		{"\xfe\xff\x00N\x00o\x00.", "is text"},
		{string(gzipped([]byte("12:00:00 IP a > b"))), "is text"},
		{"\xfd7zXZ\x00\x00", "xz"},
		{"BZh91AY&SY", "bzip2"},
		{"PK\x03\x04\x14\x00", "zip"},
		{string(gzipped(archive.Bytes())), "tar archive"},
		{string(gzipped(gzipped(pcapAt(1)))), "compressed twice"},
		{"snoop\x00\x00\x00\x00\x00\x00\x02", "editcap"},
		{"\x7fELF\x02\x01\x01\x00", "not a pcap or pcapng"},
		{string(make([]byte, 4096)), "starts with zeros"},
		{"\x28\xb5\x2f\xfd\x00\xa8\x01\x00\x00", "zstd window"}, // asks for 2 GiB
		{string(little.fields(micro, uint16(9), [18]byte{})), "version 9.0"},
	} {
		path := save(t, "input.pcap", []byte(c.content))
		_, err := pcaps.Open(path)
		wantError(t, err, path+": ", c.cause)
		if c.cause != "is empty" {
			_, err = pcaps.Open(good, path)
			wantError(t, err, path+": ", c.cause)
		}
	}
}

func TestBadPaths(t *testing.T) {
	dir, file := t.TempDir(), save(t, "a.pcap", pcapAt(1))
	_, err := pcaps.Open(filepath.Join(dir, "absent.pcap"))
	wantError(t, err, "absent.pcap: ")
	equal(t, errors.Is(err, fs.ErrNotExist), true)
	_, err = pcaps.Open(dir)
	wantError(t, err, dir, "folder")
	_, err = pcaps.Open()
	wantError(t, err, "no capture file")
	_, err = pcaps.Open(file, file)
	wantError(t, err, file, "named twice")

	alias := filepath.Join(dir, "b.pcap")
	check(t, os.Link(file, alias))
	_, err = pcaps.Open(file, alias)
	wantError(t, err, file, alias, "named twice")
}

func TestPieces(t *testing.T) {
	l := little
	second := pcapAt(3, 4, 99)
	third := slices.Concat(l.section(), l.iface(1), l.packet(0, 5e6, "frame"), l.statistics(0, l.option(5, uint64(7))))
	paths := []string{
		save(t, "a", pcapAt()[:10]), save(t, "b", zstded(pcapAt(6))), save(t, "c", third),
		save(t, "d", pcapAt()), save(t, "e", second[:len(second)-1]), save(t, "f", gzipped(pcapAt(1, 2))),
	}
	r := must(pcaps.Open(paths...))
	done, total := r.Progress()
	if done != 0 || total == 0 {
		t.Errorf("progress starts at %d of %d", done, total)
	}
	var want []pcaps.Frame
	for n := range int64(6) {
		want = append(want, frame(pcaps.FrameNumber(n+1), n+1, 0, 1, "frame"))
	}
	want[5].Dropped = 7
	equal(t, drain(t, r), want)
	equal(t, r.Damage(), []pcaps.Damage{
		{File: paths[4], After: 4, Offset: 66, Cause: "the file ends in the middle of a packet"},
		{File: paths[0], After: 6, Cause: "the file ends in the middle of its header"},
	})
	equal(t, r.Dropped(), 7)
	equal(t, r.Overlaps(), nil)
	done, _ = r.Progress()
	equal(t, done, total)
	equal(t, errors.Is(r.Next(new(pcaps.Frame)), os.ErrClosed), true)
}

func TestOverlaps(t *testing.T) {
	long, inside, alsoInside := save(t, "a", pcapAt(1, 10)), save(t, "b", pcapAt(2, 3)), save(t, "c", pcapAt(4, 20))
	reordered := save(t, "d", slices.Concat(pcapAt(), little.record(19, 999_900, "frame")))
	_, r := readWhole(t, reordered, alsoInside, inside, long)
	equal(t, r.Overlaps(), []pcaps.Overlap{
		{Earlier: long, Later: inside, First: 3, By: 8 * time.Second},
		{Earlier: long, Later: alsoInside, First: 5, By: 6 * time.Second},
	})

	brief := slices.Concat(pcapAt(1), little.record(1, 500, "frame"))
	_, r = readWhole(t, save(t, "here", brief), save(t, "there", brief))
	equal(t, len(r.Overlaps()), 1)
}

func TestPieceDeletedByRotation(t *testing.T) {
	first, second := save(t, "a", pcapAt(1)), save(t, "b", pcapAt(2))
	r := must(pcaps.Open(first, second))
	check(t, os.Remove(first))
	equal(t, drain(t, r), []pcaps.Frame{frame(1, 2, 0, 1, "frame")})
	equal(t, wantDamage(t, r, "").File, first)
}

func TestStandardInputAmongPieces(t *testing.T) {
	out, in, err := os.Pipe()
	check(t, err)
	defer func(stdin *os.File) { os.Stdin = stdin }(os.Stdin)
	defer out.Close()
	os.Stdin = out
	must(in.Write(append(pcapAt(2, 3), 0)))
	in.Close()

	r := must(pcaps.Open("-", save(t, "a", pcapAt(1))))
	equal(t, drain(t, r), []pcaps.Frame{frame(1, 1, 0, 1, "frame"), frame(2, 2, 0, 1, "frame"), frame(3, 3, 0, 1, "frame")})
	equal(t, wantDamage(t, r, "ends in the middle").File, "standard input")
	_, total := r.Progress()
	equal(t, total, 0)
}
