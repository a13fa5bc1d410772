package pcaps_test

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/madcap/madcap/pcaps"
)

// unevenReader returns any number of bytes, as a pipe may.
type unevenReader struct {
	src    io.Reader
	random *rand.Rand
}

func (u unevenReader) Read(p []byte) (int, error) {
	return u.src.Read(p[:min(len(p), 1+u.random.IntN(1<<u.random.IntN(20)))])
}

func TestRecordsAcrossBuffers(t *testing.T) {
	source := rand.NewChaCha8([32]byte{})
	random := rand.New(source)
	pcap, pcapng := pcapAt(), slices.Concat(big.section(), big.iface(1))
	var want []pcaps.Frame
	for n := range uint32(400) {
		data := make([]byte, 1+random.IntN(1<<random.IntN(19)))
		if n%100 == 0 {
			data = make([]byte, pcaps.MaxRecordSize)
		}
		must(source.Read(data))
		pcap = append(pcap, little.record(n, 0, string(data))...)
		pcapng = append(pcapng, big.packet(0, uint64(n)*1e6, string(data))...)
		want = append(want, frame(pcaps.FrameNumber(n+1), int64(n), 0, 1, string(data)))
	}
	for _, capture := range [][]byte{pcap, pcapng} {
		got, _ := read(t, capture)
		equal(t, got, want)
		equal(t, drain(t, must(pcaps.NewReader(unevenReader{bytes.NewReader(capture), random}))), want)

		path := filepath.Join(t.TempDir(), "plain")
		check(t, os.WriteFile(path, capture, 0o600))
		file := must(pcaps.Open(path))
		equal(t, drain(t, file), want)
		check(t, file.Close())
	}
}

// In a synctest bubble, a Next that waits for more than its frame is a deadlock and fails the test.
func TestPipeGivesEachFrameAtOnce(t *testing.T) {
	data := strings.Repeat("x", 1001)
	for _, c := range []struct{ header, record []byte }{
		{pcapAt(), little.record(1, 0, data)},
		{little.section(), slices.Concat(little.iface(1), little.packet(0, 1, data))},
	} {
		synctest.Test(t, func(t *testing.T) {
			out, in := io.Pipe()
			defer in.Close()
			go func() { must(in.Write(c.header)) }()
			r := must(pcaps.NewReader(out))
			defer r.Close()
			for range 1500 {
				go func() { must(in.Write(c.record)) }()
				var f pcaps.Frame
				check(t, r.Next(&f))
				equal(t, len(f.Data), len(data))
			}
		})
	}
}

// A goroutine that is still blocked when the bubble ends fails the test.
func TestCloseEndsReadingAhead(t *testing.T) {
	capture := load("pcap", 20_000, 322)
	synctest.Test(t, func(t *testing.T) {
		r := must(pcaps.NewReader(bytes.NewReader(capture)))
		for range 1000 {
			check(t, r.Next(new(pcaps.Frame)))
		}
		synctest.Wait()
		check(t, r.Close())
	})
}

func load(format string, frames, size int) []byte {
	data := strings.Repeat("x", size)
	if format == "pcap" {
		return append(pcapAt(), bytes.Repeat(little.record(1, 0, data), frames)...)
	}
	record := little.packet(0, 1, data, little.option(4, uint64(1)))
	return slices.Concat(little.section(), little.iface(1), bytes.Repeat(record, frames))
}

func TestNextDoesNotAllocate(t *testing.T) {
	const batch = 10_000 // several rounds of the buffers
	for _, format := range []string{"pcap", "pcapng"} {
		r := must(pcaps.NewReader(bytes.NewReader(load(format, 6*batch, 322))))
		var f pcaps.Frame
		allocations := testing.AllocsPerRun(5, func() {
			for range batch {
				if err := r.Next(&f); err != nil {
					t.Fatal(err)
				}
			}
		})
		r.Close()
		equal(t, allocations, 0)
	}
}

// BenchmarkNext reads a file in the page cache. Its "read" case is the floor: the bytes alone.
func BenchmarkNext(b *testing.B) {
	for _, size := range []int{64, 322, 4154} {
		frames := 128 << 20 / (size + 16)
		for _, format := range []string{"pcap", "pcapng"} {
			b.Run(fmt.Sprint(format, "/", size), func(b *testing.B) {
				path := save(b, "load", load(format, frames, size))
				perFrame := func(name string, pass func()) {
					b.Run(name, func(b *testing.B) {
						for b.Loop() {
							pass()
						}
						b.ReportMetric(float64(b.Elapsed())/float64(b.N)/float64(frames), "ns/frame")
					})
				}
				perFrame("next", func() { readFrames(path) })
				perFrame("read", func() { readBytes(path) })
			})
		}
	}
}

func readFrames(path string) {
	r := must(pcaps.Open(path))
	defer r.Close()
	var f pcaps.Frame
	for err := error(nil); err == nil; {
		err = r.Next(&f)
	}
}

func readBytes(path string) {
	file, buf := must(os.Open(path)), make([]byte, 256<<10)
	defer file.Close()
	for err := error(nil); err == nil; {
		_, err = file.Read(buf)
	}
}
