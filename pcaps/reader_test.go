package pcaps_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/gopacket"
	"github.com/google/gopacket/pcapgo"

	"github.com/madcap/madcap/internal/dev/testenv"
	"github.com/madcap/madcap/pcaps"
)

func ExampleOpen() {
	r, err := pcaps.Open("samples/cm-no-listener.pcap")
	if err != nil {
		fmt.Println(err)
		return
	}
	defer r.Close()
	var f pcaps.Frame
	size := 0
	for r.Next(&f) == nil {
		size += len(f.Data)
	}
	fmt.Println(f.Number, f.LinkType, "frames,", size, "bytes")
	for _, damage := range r.Damage() {
		fmt.Println(damage.File, damage.Cause)
	}
	// Output: 12 Ethernet frames, 3864 bytes
}

func TestFormats(t *testing.T) {
	for _, l := range []layout{little, big} {
		other := map[layout]layout{little: big, big: little}[l]
		cut := frame(1, 5, 0, 1, "abc")
		cut.WireLength = 99
		untimed := cut
		untimed.Number = 2
		for name, c := range map[string]struct {
			parts [][]byte
			want  []pcaps.Frame
		}{
			"microseconds": {[][]byte{l.header(micro, 276), l.record(5, 7, "abc")}, []pcaps.Frame{frame(1, 5, 7000, 276, "abc")}},
			"nanoseconds":  {[][]byte{l.header(nano, 1), l.record(5, 7, "abc")}, []pcaps.Frame{frame(1, 5, 7, 1, "abc")}},
			"FCS bits":     {[][]byte{l.header(micro, 0x24000001), l.record(5, 0, "abc")}, []pcaps.Frame{frame(1, 5, 0, 1, "abc")}},
			"after 2038":   {[][]byte{l.header(micro, 1), l.record(1<<31, 0, "a")}, []pcaps.Frame{frame(1, 1<<31, 0, 1, "a")}},
			"empty frame":  {[][]byte{l.header(micro, 1), l.record(5, 0, "")}, []pcaps.Frame{frame(1, 5, 0, 1, "")}},
			"header only":  {[][]byte{l.header(micro, 1)}, []pcaps.Frame{}},
			"snap length":  {[][]byte{l.header(micro, 1), l.fields([]uint32{5, 0, 3, 99}, []byte("abc"))}, []pcaps.Frame{cut}},
			"wire length of zero": {
				[][]byte{l.header(micro, 1), l.fields([]uint32{5, 0, 3, 0}, []byte("abc"))},
				[]pcaps.Frame{frame(1, 5, 0, 1, "abc")},
			},
			"joined with cat": {
				[][]byte{
					l.header(micro, 1), l.record(1, 0, "a"), other.header(nano, 197), other.record(2, 1, "b"),
					l.section(), l.iface(247), l.packet(0, 3e6, "c"), l.header(micro, 1), l.record(4, 0, "d"),
				},
				[]pcaps.Frame{frame(1, 1, 0, 1, "a"), frame(2, 2, 1, 197, "b"), frame(3, 3, 0, 247, "c"), frame(4, 4, 0, 1, "d")},
			},
			"resolutions and offsets": {
				[][]byte{
					l.section(), l.iface(1), l.iface(276, l.option(2, []byte("any")), l.option(9, byte(9))),
					l.iface(197, l.option(9, byte(0x80|10)), l.option(14, int64(100))),
					l.iface(247, l.option(9, byte(12)), l.option(14, int64(-1))),
					l.packet(0, 1_000_002, "a"), l.packet(1, 1_000_000_002, "bb"),
					l.packet(2, 1024+256, "ccc"), l.packet(3, 2_000_000_003_999, "dddd"),
				},
				[]pcaps.Frame{frame(1, 1, 2000, 1, "a"), frame(2, 1, 2, 276, "bb"), frame(3, 101, 25e7, 197, "ccc"), frame(4, 1, 3, 247, "dddd")},
			},
			"times out of range": {
				[][]byte{
					l.section(), l.iface(1, l.option(9, byte(0))), l.iface(1, l.option(14, int64(math.MinInt64))),
					l.packet(0, math.MaxUint64, "a"), l.packet(1, 0, "b"),
				},
				[]pcaps.Frame{frame(1, 9223372035, 0, 1, "a"), frame(2, 0, 0, 1, "b")},
			},
			"sections": {
				[][]byte{l.section(), l.iface(1), l.packet(0, 1e6, "a"), other.section(), other.iface(276), other.packet(0, 2e6, "b")},
				[]pcaps.Frame{frame(1, 1, 0, 1, "a"), frame(2, 2, 0, 276, "b")},
			},
			"old and simple blocks": {
				[][]byte{
					l.section(), l.block(1, uint16(1), uint16(0), uint32(3)),
					l.block(2, uint16(0), uint16(0xffff), []uint32{0, 5e6, 3, 99}, []byte("abc")), l.block(3, uint32(99), []byte("abc")),
				},
				[]pcaps.Frame{cut, untimed},
			},
			"comments and unknown blocks": {
				[][]byte{
					l.section(), l.block(0x7777, make([]byte, 2*pcaps.MaxBlockSize)), l.iface(1), l.block(4, uint32(0)),
					l.packet(0, 1e6, "a", l.option(1, []byte("hello")), l.fields(uint16(4), uint16(800))),
				},
				[]pcaps.Frame{frame(1, 1, 0, 1, "a")},
			},
		} {
			t.Run(fmt.Sprint(name, "/", l), func(t *testing.T) {
				got, r := read(t, slices.Concat(c.parts...))
				equal(t, got, c.want)
				equal(t, r.Damage(), nil)
			})
		}
	}
}

func TestDropsCountOnce(t *testing.T) {
	l := big
	got, r := read(t, slices.Concat(
		l.section(), l.iface(1), l.iface(1),
		l.packet(0, 1, "a", l.option(4, uint64(3))),
		l.statistics(0, l.option(5, uint64(3))),
		l.packet(0, 2, "b"),
		l.statistics(1, l.option(5, uint64(10)), l.option(7, uint64(20))),
		l.statistics(0, l.option(5, uint64(math.MaxUint64))),
		l.packet(0, 3, "c"),
		l.block(2, uint16(0), uint16(2), []uint32{0, 4, 0, 0}),
		l.statistics(0, l.option(7, uint64(105))),
	))
	equal(t, dropsOf(got), []uint64{3, 0, 30, 2})
	equal(t, r.Dropped(), 135)
}

func dropsOf(frames []pcaps.Frame) (drops []uint64) {
	for _, f := range frames {
		drops = append(drops, f.Dropped)
	}
	return drops
}

func TestFrameNumbersAreWiresharks(t *testing.T) {
	l := little
	const journal = "__REALTIME_TIMESTAMP=1700000000000000\nMESSAGE=hello\n"
	path := save(t, "mixed.pcapng", slices.Concat(
		l.section(), l.iface(1), l.packet(0, 1, "a"), l.block(0x7777, uint32(0)), l.packet(0, 2, "b"),
		l.block(0xbad, uint32(32473), uint32(1)), l.packet(0, 3, "c"),
		l.block(0x40000bad, uint32(32473), uint32(1)), l.packet(0, 4, "d"),
		l.block(9, []byte(journal)), l.packet(0, 5, "e")))
	frames, _ := readWhole(t, path)
	var got strings.Builder
	for _, f := range frames {
		fmt.Fprintln(&got, f.Number)
	}
	equal(t, got.String(), tshark(t, "-r", path, "-Y", "frame.len == 1", "-T", "fields", "-e", "frame.number"))
}

func tshark(t *testing.T, args ...string) string {
	t.Helper()
	out, err := exec.Command(testenv.Program(t, "tshark"), append([]string{"-n"}, args...)...).Output()
	check(t, err)
	return strings.ReplaceAll(string(out), "\r", "")
}

func TestSamplesMatchPcapgo(t *testing.T) {
	for _, path := range testenv.Samples(t) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			frames, _ := readWhole(t, path)
			content := bytes.NewReader(must(os.ReadFile(path)))
			if strings.Contains(path, ".pcapng") {
				matchPcapgo(t, frames, must(pcapgo.NewNgReader(content, pcapgo.DefaultNgReaderOptions)))
				return
			}
			peer := must(pcapgo.NewReader(content))
			matchPcapgo(t, frames, peer)
			for _, f := range frames {
				equal(t, uint8(f.LinkType), uint8(peer.LinkType()))
			}
		})
	}
}

func matchPcapgo(t *testing.T, frames []pcaps.Frame, peer gopacket.PacketDataSource) {
	t.Helper()
	for i, f := range frames {
		data, info, err := peer.ReadPacketData()
		check(t, err)
		if !bytes.Equal(f.Data, data) || !f.Time.Equal(info.Timestamp) || f.WireLength != info.Length || int(f.Number) != i+1 {
			t.Fatalf("frame %d is %+v; pcapgo has %+v, %x", i+1, f, info, data)
		}
	}
	if _, _, err := peer.ReadPacketData(); !errors.Is(err, io.EOF) {
		t.Fatalf("pcapgo does not end after %d frames: %v", len(frames), err)
	}
}

func TestPcapngFromWireshark(t *testing.T) {
	sample := testenv.Sample(t, "cm-rping-any.at-b.pcap")
	converted := filepath.Join(t.TempDir(), "any.pcapng")
	tshark(t, "-r", sample, "-F", "pcapng", "-w", converted)
	want, _ := readWhole(t, sample)
	got, _ := readWhole(t, converted)
	equal(t, got, want)
	equal(t, got[0].LinkType, pcaps.LinkLinuxSLL2)
}

func TestCompressed(t *testing.T) {
	plain := must(os.ReadFile(testenv.Sample(t, "cm-ucmatose-100.pcap")))
	want, _ := read(t, plain)
	for name, packed := range map[string][]byte{
		"gzip":            gzipped(plain),
		"zstd":            zstded(plain),
		"gzip members":    slices.Concat(gzipped(plain[:2]), gzipped(plain[2:999]), gzipped(plain[999:])),
		"zstd frames":     slices.Concat(zstded(plain[:999]), zstded(plain[999:])),
		"skippable frame": slices.Concat(little.fields([]uint32{0x184d2a50, 4, 0}), zstded(plain)),
	} {
		t.Run(name, func(t *testing.T) {
			got, r := readWhole(t, save(t, "misnamed.txt", packed))
			equal(t, got, want)
			done, total := r.Progress()
			equal(t, []int64{done, total}, []int64{int64(len(packed)), int64(len(packed))})
		})
	}
}

func TestLinkTypeString(t *testing.T) {
	equal(t, fmt.Sprint(pcaps.LinkLinuxSLL2, ", ", pcaps.LinkType(105)), "Linux cooked v2, link type 105")
}
