package pcaps_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"

	"github.com/madcap/madcap/internal/dev/testenv"
	"github.com/madcap/madcap/internal/dev/testnet"
	"github.com/madcap/madcap/pcaps"
)

// patience is how long a test waits for what must happen.
const patience = 30 * time.Second

const macs = "\x02\x00\x00\x00\x00\x01\x02\x00\x00\x00\x00\x02"

// numbered is an Ethernet frame of the local experimental type, with n at its end.
func numbered(tags string, n uint32) []byte {
	return big.fields([]byte(macs+tags+"\x88\xb5"), [304]byte{}, n)
}

func numberOf(f pcaps.Frame) uint32 { return binary.BigEndian.Uint32(f.Data[len(f.Data)-4:]) }

// readUntil returns the frames before the error that it expects.
func readUntil(t *testing.T, live *pcaps.Live, timeout time.Duration, want error) (frames []pcaps.Frame) {
	t.Helper()
	for {
		var f pcaps.Frame
		if err := live.Next(&f, timeout); err != nil {
			if !errors.Is(err, want) {
				t.Fatalf("got %v, want %v", err, want)
			}
			return frames
		}
		f.Data = bytes.Clone(f.Data)
		frames = append(frames, f)
	}
}

func stop(t *testing.T, live *pcaps.Live) []pcaps.Frame {
	t.Helper()
	check(t, live.Stop())
	return readUntil(t, live, 0, io.EOF)
}

func dataOf(frames []pcaps.Frame) (data [][]byte) {
	for _, f := range frames {
		data = append(data, f.Data)
	}
	return data
}

func TestLiveSeesBothDirections(t *testing.T) {
	n := testnet.New(t)
	live := n.Capture(testnet.Near, pcaps.LiveOptions{})
	start := time.Now()
	sent := n.Replay(testenv.Sample(t, "cm-rping-vlan.pcap"))
	end := time.Now()
	frames := stop(t, live)
	equal(t, dataOf(frames), sent)
	for i, f := range frames {
		if int(f.Number) != i+1 || f.LinkType != pcaps.LinkEthernet || f.WireLength != len(f.Data) ||
			f.Time.Before(start) || f.Time.After(end) {
			t.Fatalf("frame %d, sent from %v to %v, is %+v", i+1, start, end, f)
		}
	}
}

var taggings = []string{"", "\x81\x00\x60\x64", "\x81\x00\x00\x00", "\x88\xa8\x00\x07\x81\x00\x00\x64"}

func TestLiveRestoresTagsOfCutFrames(t *testing.T) {
	n := testnet.New(t)
	live := n.Capture(testnet.Near, pcaps.LiveOptions{Filter: []bpf.Instruction{bpf.RetConstant{Val: 40}}})
	for _, tags := range taggings {
		sent := numbered(tags, 1)
		n.Send(testnet.Far, sent)
		var f pcaps.Frame
		check(t, live.Next(&f, patience))
		equal(t, f.Data, sent[:40+min(len(tags), 4)])
		equal(t, f.WireLength, len(sent))
	}
}

func TestLiveOnAny(t *testing.T) {
	n := testnet.New(t)
	cooked := func(name string, hardware uint16, direction byte, frame []byte) []byte {
		var index int
		n.Do(func() { index = must(net.InterfaceByName(name)).Index })
		return big.fields(frame[12:14], uint16(0), uint32(index), hardware, direction, byte(6), frame[6:12], uint16(0), frame[14:])
	}
	live := n.Capture(pcaps.AnyInterface, pcaps.LiveOptions{})
	var want [][]byte
	for _, tags := range taggings {
		sent := numbered(tags, 1)
		n.Send(testnet.Far, sent)
		n.Send("lo", sent)
		want = append(want,
			cooked(testnet.Far, unix.ARPHRD_ETHER, unix.PACKET_OUTGOING, sent),
			cooked(testnet.Near, unix.ARPHRD_ETHER, unix.PACKET_OTHERHOST, sent),
			cooked("lo", unix.ARPHRD_LOOPBACK, unix.PACKET_OTHERHOST, sent))
	}
	frames := stop(t, live)
	equal(t, dataOf(frames), want)
	equal(t, frames[0].LinkType, pcaps.LinkLinuxSLL2)
	equal(t, frames[0].WireLength, len(want[0]))
}

func TestLiveWithoutLinkHeader(t *testing.T) {
	n := testnet.New(t)
	tunnel := n.Tunnel("tun0")
	live := n.Capture("tun0", pcaps.LiveOptions{})
	packet := testnet.Frames(t, testenv.Sample(t, "cm-no-listener.pcap"))[0][14:]
	must(tunnel.Write(packet))
	var f pcaps.Frame
	check(t, live.Next(&f, patience))
	equal(t, f.LinkType, pcaps.LinkLinuxSLL2)
	equal(t, slices.Concat(f.Data[:2], f.Data[8:]), big.fields(uint16(unix.ETH_P_IP), uint16(unix.ARPHRD_NONE), [10]byte{}, packet))
}

func TestLiveDropsStandWhereTheyHappened(t *testing.T) {
	const burst = 3000 // several times what the ring holds
	n := testnet.New(t)
	live := n.Capture(testnet.Near, pcaps.LiveOptions{BufferSize: 1})
	var sent uint32
	send := func(count int) {
		for range count {
			n.Send(testnet.Far, numbered("", sent))
			sent++
		}
	}
	send(burst)
	frames := readUntil(t, live, 10*pcaps.LiveLatency, pcaps.ErrTimeout)
	send(burst)
	frames = append(frames, stop(t, live)...)

	var next uint32
	for _, f := range frames {
		if next += uint32(f.Dropped); numberOf(f) != next {
			t.Fatalf("frame %d, after %d drops, is packet %d and not %d", f.Number, f.Dropped, numberOf(f), next)
		}
		next++
	}
	if next <= burst || next == sent {
		t.Fatalf("the last frame is packet %d: not every burst overflowed", next-1)
	}
	equal(t, live.TakeDropped(), uint64(sent-next))
	equal(t, live.TakeDropped(), 0)
	equal(t, live.Dropped(), uint64(int(sent)-len(frames)))
}

func TestLiveFiltersFromTheFirstPacket(t *testing.T) {
	n := testnet.New(t)
	n.Send(testnet.Far, numbered("", 0))
	done, ended := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(ended)
		for noise := numbered("", 0); ; n.Send(testnet.Far, noise) {
			select {
			case <-done:
				return
			default:
			}
		}
	}()
	defer func() { close(done); <-ended }()
	for range 5 {
		live := n.Capture(testnet.Near, pcaps.LiveOptions{Filter: []bpf.Instruction{bpf.RetConstant{Val: 0}}, BufferSize: 1})
		equal(t, len(stop(t, live)), 0)
	}
}

func TestLiveInterfaceDownAndGone(t *testing.T) {
	n := testnet.New(t)
	live := n.Capture(testnet.Near, pcaps.LiveOptions{})
	n.Send(testnet.Far, numbered("", 1))
	n.IP("link set dev " + testnet.Near + " down")
	equal(t, len(readUntil(t, live, patience, pcaps.ErrInterfaceDown)), 1)
	equal(t, len(readUntil(t, live, time.Millisecond, pcaps.ErrTimeout)), 0)

	n.IP("link set dev " + testnet.Near + " up")
	n.AwaitCarrier()
	n.Send(testnet.Far, numbered("", 2))
	check(t, live.Next(new(pcaps.Frame), patience))

	// The reader is already waiting when the removal starts by taking the interface down.
	result := make(chan error)
	go func() { result <- live.Next(new(pcaps.Frame), patience) }()
	n.IP("link delete dev " + testnet.Near)
	if err := <-result; !errors.Is(err, pcaps.ErrInterfaceGone) {
		t.Fatal(err)
	}
	readUntil(t, live, 0, pcaps.ErrInterfaceGone)
}

func TestLivePromiscuous(t *testing.T) {
	n := testnet.New(t)
	promiscuous := func() bool { return strings.Contains(n.IP("-d link show dev "+testnet.Near), "promiscuity 1") }
	n.Capture(testnet.Near, pcaps.LiveOptions{})
	equal(t, promiscuous(), false)
	live := n.Capture(testnet.Near, pcaps.LiveOptions{Promiscuous: true})
	equal(t, promiscuous(), true)
	check(t, live.Close())
	equal(t, promiscuous(), false)
	readUntil(t, live, 0, os.ErrClosed)
}

func TestOpenLiveErrors(t *testing.T) {
	n := testnet.New(t)
	n.IP("link set dev " + testnet.Far + " down")
	n.Do(func() {
		for name, want := range map[string]error{
			"absent0": pcaps.ErrNoInterface, strings.Repeat("x", 40): pcaps.ErrNoInterface, testnet.Far: pcaps.ErrInterfaceDown,
		} {
			_, err := pcaps.OpenLive(name, pcaps.LiveOptions{})
			equal(t, errors.Is(err, want), true)
			wantError(t, err, name+": ")
		}
		_, err := pcaps.OpenLive(pcaps.AnyInterface, pcaps.LiveOptions{Promiscuous: true})
		wantError(t, err, "one named interface")
		_, err = pcaps.OpenLive(testnet.Near, pcaps.LiveOptions{Filter: []bpf.Instruction{bpf.TAX{}}})
		wantError(t, err, "refuses the capture filter")
	})
}

func TestOpenLiveWithoutPermission(t *testing.T) {
	testnet.New(t).Do(func() {
		runtime.LockOSThread() // for good: the thread loses its capabilities
		var none [2]unix.CapUserData
		check(t, unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0]))
		_, err := pcaps.OpenLive(testnet.Near, pcaps.LiveOptions{})
		equal(t, errors.Is(err, pcaps.ErrPermission), true)
	})
}

// BenchmarkLive captures MAD-sized frames as fast as one thread can send them.
func BenchmarkLive(b *testing.B) {
	n := testnet.New(b)
	live := n.Capture(testnet.Near, pcaps.LiveOptions{})
	frame := numbered("", 0)
	n.Send(testnet.Far, frame)
	b.ResetTimer()
	go func() {
		for range b.N {
			n.Send(testnet.Far, frame)
		}
	}()
	for f := new(pcaps.Frame); uint64(f.Number)+live.Dropped() <= uint64(b.N); {
		if err := live.Next(f, pcaps.LiveLatency); err != nil && !errors.Is(err, pcaps.ErrTimeout) {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "frames/s")
	b.ReportMetric(float64(live.Dropped()), "drops")
}
