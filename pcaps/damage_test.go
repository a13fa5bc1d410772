package pcaps_test

import (
	"bytes"
	"io"
	"math"
	"os"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/iotest"

	"github.com/klauspost/compress/gzip"

	"github.com/madcap/madcap/internal/dev/testenv"
	"github.com/madcap/madcap/pcaps"
)

func allocated(f func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestDamageKeepsWhatCameBefore(t *testing.T) {
	l := little
	pcap, pcapng := pcapAt(1), slices.Concat(l.section(), l.iface(1), l.packet(0, 1e6, "frame"))
	for name, c := range map[string]struct {
		good, bad []byte
		cause     string
	}{
		"pcap zeros":      {pcap, make([]byte, 1<<20), "zeros"},
		"pcap 4 GB":       {pcap, l.fields([]uint32{2, 0, math.MaxUint32, math.MaxUint32}), "claims 4294967295 bytes"},
		"pcap over limit": {pcap, l.record(2, 0, strings.Repeat("x", pcaps.MaxRecordSize+1)), "limit of 262144"},
		"pcap noise":      {pcap, l.fields([]uint32{9, 1 << 30, 4, 1, 0}), "impossible time and length"},
		"zeros":           {pcapng, make([]byte, 1<<20), "zeros"},
		"4 GB packet":     {pcapng, l.fields([]uint32{6, 0xfffffff0}), "claims 4294967280 bytes"},
		"4 GB unknown":    {pcapng, l.fields([]uint32{77, 0xfffffff0, 1, 2, 3}), "ends in the middle of a block"},
		"too short":       {pcapng, l.block(6, uint32(0)), "impossible length 16"},
		"no length":       {pcapng, l.fields([]uint32{77, 0, 0}), "impossible length 0"},
		"odd length":      {pcapng, l.fields([]uint32{6, 33}), "impossible length 33"},
		"trailer":         {pcapng, l.fields([]uint32{6, 32, 0, 0, 0, 0, 0, 36}), "disagree"},
		"unknown trailer": {pcapng, l.fields([]uint32{77, 12, 16}), "disagree"},
		"overlong packet": {pcapng, l.block(6, []uint32{0, 0, 0, 5, 5, 0}), "longer than its block"},
		"overlong simple": {pcapng, l.block(3, []uint32{5, 0}), "longer than its block"},
		"no interface":    {pcapng, l.packet(1, 0, "a"), "interface 1"},
		"stray counters":  {pcapng, l.statistics(7), "interface 7"},
		"resolution":      {pcapng, l.iface(1, l.option(9, byte(0xff))), "time resolution"},
		"byte order":      {pcapng, l.block(0x0a0d0d0a, [4]uint32{}), "section header is corrupt"},
		"version":         {pcapng, l.block(0x0a0d0d0a, uint32(0x1a2b3c4d), uint16(2), uint16(0), int64(-1)), "version 2.0"},
		"interfaces":      {slices.Concat(pcapng, bytes.Repeat(l.iface(1), pcaps.MaxInterfaces-1)), l.iface(1), "limit of 65536"},
	} {
		t.Run(name, func(t *testing.T) {
			capture := slices.Concat(c.good, c.bad)
			used := allocated(func() {
				got, r := read(t, capture)
				equal(t, got, []pcaps.Frame{frame(1, 1, 0, 1, "frame")})
				d := wantDamage(t, r, c.cause)
				equal(t, d, pcaps.Damage{After: 1, Offset: int64(len(c.good)), Cause: d.Cause})
			})
			if used > 32<<20 {
				t.Errorf("allocated %d bytes", used)
			}
		})
	}
}

func wantDamage(t *testing.T, r *pcaps.Reader, cause string) pcaps.Damage {
	t.Helper()
	if d := r.Damage(); len(d) != 1 || !strings.Contains(d[0].Cause, cause) {
		t.Fatalf("damage is %+v, want %q", d, cause)
	}
	return r.Damage()[0]
}

func TestCutAtEveryByte(t *testing.T) {
	l := big
	// A part is a header, a record or a block. Those at odd positions hold a frame.
	for name, parts := range map[string][][]byte{
		"pcap": {l.header(nano, 1), l.record(1, 0, "one"), nil, l.record(2, 0, "two"), nil, l.record(3, 0, "three")},
		"pcapng": {
			slices.Concat(l.section(), l.iface(1)), l.packet(0, 1, "one", l.option(1, []byte("why"))),
			l.block(77, uint64(1)), l.block(3, uint32(3), []byte("two")), l.statistics(0), l.packet(0, 3, "three"),
		},
	} {
		t.Run(name, func(t *testing.T) {
			whole := slices.Concat(parts...)
			all, _ := read(t, whole)
			equal(t, len(all), 3)
			start := len(parts[0])
			for i, part := range parts[1:] {
				for n := range part {
					got, r := read(t, whole[:start+n])
					equal(t, got, all[:(i+1)/2])
					if n == 0 {
						equal(t, r.Damage(), nil)
						continue
					}
					d := wantDamage(t, r, "ends in the middle")
					equal(t, d, pcaps.Damage{After: pcaps.FrameNumber(len(got)), Offset: int64(start), Cause: d.Cause})
				}
				start += len(part)
			}
			for n := range 24 {
				if _, err := pcaps.NewReader(bytes.NewReader(whole[:n])); err == nil {
					t.Errorf("a header of %d bytes is accepted", n)
				}
			}
		})
	}
}

func TestCompressedCutAtEveryByte(t *testing.T) {
	plain := must(os.ReadFile(testenv.Sample(t, "cm-sequential-5.pcap")))
	all, _ := read(t, plain)
	half := len(plain) / 2
	for name, packed := range map[string][]byte{
		"gzip": gzipped(plain),
		"zstd": slices.Concat(zstded(plain[:half]), zstded(plain[half:])), // it yields whole blocks only
	} {
		t.Run(name, func(t *testing.T) {
			most := 0
			for n := range packed {
				r, err := pcaps.NewReader(bytes.NewReader(packed[:n]))
				if err != nil {
					equal(t, most, 0)
					continue
				}
				got := drain(t, r)
				if len(r.Damage()) != 1 || len(got) < most {
					t.Fatalf("cut at %d: %d frames after %d, damage %v", n, len(got), most, r.Damage())
				}
				if len(got) > most {
					equal(t, got, all[:len(got)])
				}
				most = len(got)
			}
			if most < len(all)/3 {
				t.Errorf("no cut kept more than %d of %d frames", most, len(all))
			}
		})
	}
}

func TestCorruptCompression(t *testing.T) {
	plain := pcapAt(1, 2)
	badSum := gzipped(plain)
	badSum[len(badSum)-5]++
	for cause, packed := range map[string][]byte{
		"gzip checksum is wrong": badSum,
		"gzip data is corrupt":   append(gzipped(plain), "not another member"...),
		"zstd data is corrupt":   append(zstded(plain), "not another frame"...),
	} {
		got, r := read(t, packed)
		equal(t, len(got), 2)
		wantDamage(t, r, cause)
	}
}

func TestReadErrorIsDamage(t *testing.T) {
	r := must(pcaps.NewReader(io.MultiReader(bytes.NewReader(pcapAt(1)), iotest.ErrReader(syscall.EIO))))
	equal(t, len(drain(t, r)), 1)
	wantDamage(t, r, syscall.EIO.Error())
}

func TestExpansionTakesFlatMemory(t *testing.T) {
	const frames, size = 8 << 10, pcaps.MaxRecordSize // 2 GiB
	record := little.record(1, 0, string(make([]byte, size)))
	for name, c := range map[string]struct {
		pack   func([]byte) []byte
		frames int
	}{"zstd": {zstded, frames}, "gzip": {gzipped, frames / 8}} {
		if testing.Short() {
			c.frames /= 8
		}
		bomb := slices.Concat(c.pack(pcapAt()), bytes.Repeat(c.pack(record), c.frames))
		before := heapInUse()
		r := must(pcaps.NewReader(bytes.NewReader(bomb)))
		var f pcaps.Frame
		for range c.frames {
			check(t, r.Next(&f))
			if f.Number%128 != 0 {
				continue
			}
			if used := heapInUse() - before; used > 16<<20 {
				t.Fatalf("%s: %d bytes are in use at frame %d", name, used, f.Number)
			}
		}
		equal(t, len(drain(t, r)), 0)
	}
}

func heapInUse() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func FuzzReader(f *testing.F) {
	const seedLen = 2048
	for _, path := range testenv.Samples(f) {
		content := must(os.ReadFile(path))
		if z, err := gzip.NewReader(bytes.NewReader(content)); err == nil {
			content = must(io.ReadAll(z))
		}
		f.Add(content[:min(len(content), seedLen)])
	}
	for _, l := range []layout{little, big} {
		seed := slices.Concat(l.section(), l.iface(1, l.option(9, byte(0x8a)), l.option(14, int64(5))),
			l.packet(0, 1, "one", l.option(4, uint64(2))), l.block(3, uint32(3), []byte("two")),
			l.block(0xbad, uint32(1)), l.statistics(0, l.option(7, uint64(9))))
		f.Add(seed)
		f.Add(gzipped(seed))
		f.Add(zstded(seed))
	}
	f.Fuzz(func(t *testing.T, capture []byte) {
		r, err := pcaps.NewReader(bytes.NewReader(capture))
		if err != nil {
			return
		}
		defer r.Close()
		// How the bytes arrive must make no difference.
		slow, err := pcaps.NewReader(iotest.OneByteReader(bytes.NewReader(capture)))
		check(t, err)
		defer slow.Close()
		var a, b pcaps.Frame
		for last := a.Number; r.Next(&a) == nil; last = a.Number {
			check(t, slow.Next(&b))
			if !bytes.Equal(a.Data, b.Data) || !a.Time.Equal(b.Time) || a.Number <= last ||
				len(a.Data) > min(a.WireLength, pcaps.MaxRecordSize) || a.Time.UnixNano() < 0 {
				t.Fatalf("read %+v and %+v after frame %d", a, b, last)
			}
		}
		equal(t, len(drain(t, slow)), 0)
		equal(t, slow.Damage(), r.Damage())
	})
}
