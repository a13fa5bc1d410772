//go:build lab

package lab

import (
	"bufio"
	"encoding/binary"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/gopacket"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/internal/dev/scenario"
	"github.com/madcap/madcap/internal/dev/testenv"
	"github.com/madcap/madcap/internal/dev/testnet"
)

var churnTime = flag.Duration("churn", 20*time.Minute, "how long BenchmarkChurn runs")

// churn makes connections that come and go.
type churn struct {
	*scenario.Capture
	client, server *scenario.Host
}

func newChurn() churn {
	s := scenario.New()
	return churn{s, s.RoCE("192.0.2.1"), s.RoCE("192.0.2.2")}
}

// take returns the frames made since the last call.
func (c churn) take() (frames [][]byte) {
	for _, f := range c.Frames {
		frames = append(frames, f.Data)
	}
	c.Frames = nil
	return frames
}

func (c churn) connections(n int) [][]byte {
	for range n {
		c.client.Dial(c.server, 7471).Establish().Close(c.client)
	}
	return c.take()
}

// capturer is a running capture program.
type capturer struct {
	cmd    *exec.Cmd
	stdout lastLine
	stderr *bufio.Reader
}

// startCapturer returns once the program has said that it captures.
func startCapturer(b *testing.B, n *testnet.Net, args ...string) *capturer {
	c := &capturer{cmd: exec.Command(args[0], args[1:]...)}
	c.cmd.Stdout = &c.stdout
	stderr, err := c.cmd.StderrPipe()
	if err != nil {
		b.Fatal(err)
	}
	n.Start(c.cmd)
	c.stderr = bufio.NewReader(stderr)
	if line, _ := c.stderr.ReadString('\n'); !strings.Contains(line, "ing on "+testnet.Far) {
		b.Fatalf("%s: %s", args[0], line)
	}
	return c
}

var tcpdumpCaptured = regexp.MustCompile(`(\d+) packets? captured`)

// stop returns how many packets the program took in.
func (c *capturer) stop(b *testing.B) int {
	_ = c.cmd.Process.Signal(os.Interrupt)
	stderr, _ := io.ReadAll(c.stderr)
	if err := c.cmd.Wait(); err != nil {
		b.Fatalf("%v: %s", err, stderr)
	}
	if match := tcpdumpCaptured.FindSubmatch(stderr); match != nil {
		captured, _ := strconv.Atoi(string(match[1]))
		return captured
	}
	summary := parseEvents(b, string(c.stdout.text))[0]
	return summary.MADs + summary.Data
}

// BenchmarkDrops sends the same MADs at rising rates to madcap and to tcpdump, one at a time. Each
// saves to a file, and madcap analyzes too. With bulk data, a 4 KiB RDMA write follows each MAD.
func BenchmarkDrops(b *testing.B) {
	const (
		mostMADs = 600_000 // seven times what 32 MiB hold
		longest  = 3       // seconds
	)
	madcap, tcpdump := buildMadcap(b, b.TempDir()), testenv.Program(b, "tcpdump")
	file := filepath.Join(b.TempDir(), "capture")
	tcpdumpArgs := []string{tcpdump, "-Z", "root", "-p", "-i", testnet.Far, "-s", "400", "-w", file, "udp port 4791"}
	tools := []struct {
		name string
		args []string
	}{
		{"madcap-32M", []string{madcap, "live", "--format", "ndjson", "-i", testnet.Far, "-w", file}},
		{"tcpdump-32M", slices.Insert(slices.Clone(tcpdumpArgs), 1, "-B", "32768")},
		{"madcap-2M", []string{madcap, "live", "--format", "ndjson", "-i", testnet.Far, "-w", file, "--buffer", "2M"}},
		{"tcpdump-default", tcpdumpArgs},
	}
	traffic := newChurn()
	mads := traffic.connections(mostMADs / 5)
	traffic.client.Queue(traffic.server, 0xfffff0, 0xfffff0).Request(decode.OpWriteOnly, &decode.RETH{Length: 4096}, gopacket.Payload(make([]byte, 4096)))
	write := traffic.take()[0]

	for _, load := range []string{"mads", "bulk"} {
		for _, rate := range []int{25_000, 50_000, 100_000, 200_000, 1_000_000} {
			for _, tool := range tools {
				b.Run(fmt.Sprintf("%s/%d/%s", load, rate, tool.name), func(b *testing.B) {
					n := testnet.New(b)
					c := startCapturer(b, n, tool.args...)
					mads, beside := mads[:min(len(mads), rate*longest)], [][]byte(nil)
					if load == "bulk" {
						beside = [][]byte{write}
					}
					reached := sendPaced(n, mads, beside, rate)
					time.Sleep(1200 * time.Millisecond) // tcpdump is handed its last packets after a second
					lost := len(mads)*(1+len(beside)) - c.stop(b)
					b.ReportMetric(0, "ns/op")
					b.ReportMetric(reached, "MADs/s")
					b.ReportMetric(float64(lost), "lost")
					b.ReportMetric((c.cmd.ProcessState.UserTime() + c.cmd.ProcessState.SystemTime()).Seconds(), "CPU-s")
				})
			}
		}
	}
}

// sendPaced returns the rate that it reached. Each data packet gets a new PSN.
func sendPaced(n *testnet.Net, mads, data [][]byte, rate int) float64 {
	const batch, psnAt = 100, 14 + 20 + 8 + 8
	start := time.Now()
	for i, mad := range mads {
		if i%batch == 0 {
			time.Sleep(time.Until(start.Add(time.Duration(i) * time.Second / time.Duration(rate))))
		}
		n.Send(testnet.Near, mad)
		for _, frame := range data {
			binary.BigEndian.PutUint32(frame[psnAt:], uint32(i))
			n.Send(testnet.Near, frame)
		}
	}
	return float64(len(mads)) / time.Since(start).Seconds()
}

// BenchmarkChurn follows madcap's memory while each second 200 connections come and go and 20 are
// refused. Ended connections are kept for about 2 minutes, and a refusal waits 5 more for evidence
// of its cause. So it should be level after 7.
func BenchmarkChurn(b *testing.B) {
	const rounds, samples = 10, 10 // a second; in all
	n := testnet.New(b)
	c := startCapturer(b, n, buildMadcap(b, b.TempDir()), "live", "-i", testnet.Far, "--format", "ndjson", "--metrics", "0",
		"-w", filepath.Join(b.TempDir(), "churn.pcapng"), "--rotate-size", "10M", "--rotate-count", "2")
	traffic, start, sent := newChurn(), time.Now(), 0
	var resident []float64
	for round := 1; len(resident) < samples; round++ {
		for range 2 {
			refused := traffic.client.Dial(traffic.server, 4420)
			refused.REQ()
			refused.REJ(decode.RejectInvalidServiceID)
		}
		frames := traffic.connections(20)
		n.Send(testnet.Near, frames...)
		sent += len(frames)
		time.Sleep(time.Until(start.Add(time.Duration(round) * time.Second / rounds)))
		if time.Since(start) >= *churnTime*time.Duration(len(resident)+1)/samples {
			resident = append(resident, residentMiB(b, c.cmd.Process.Pid))
		}
	}
	if captured := c.stop(b); captured != sent {
		b.Errorf("captured %d of %d MADs", captured, sent)
	}
	b.Logf("%d MADs; resident MiB after each tenth of %v: %.1f", sent, *churnTime, resident)
	level, last := slices.Max(resident[:samples/2]), resident[samples-1]
	if last > 1.1*level {
		b.Errorf("memory grew from %.1f MiB in the first half to %.1f MiB", level, last)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(last, "MiB")
	b.ReportMetric((c.cmd.ProcessState.UserTime() + c.cmd.ProcessState.SystemTime()).Seconds(), "CPU-s")
}

func residentMiB(b *testing.B, pid int) float64 {
	statm, err := os.ReadFile(fmt.Sprintf("/proc/%d/statm", pid))
	var size, pages int
	if err == nil {
		_, err = fmt.Sscan(string(statm), &size, &pages)
	}
	if err != nil {
		b.Fatal(err)
	}
	return float64(pages*os.Getpagesize()) / (1 << 20)
}
