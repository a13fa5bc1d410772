package testnet

import (
	"bytes"
	"errors"
	"io"
	"net"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/madcap/madcap/internal/dev/testenv"
	"github.com/madcap/madcap/pcaps"
)

// The two ends of the pair. A frame sent from one arrives at the other.
const (
	Near = "near0"
	Far  = "far0"
)

const threadNamespace = "/proc/thread-self/ns/net"

// Net is a network namespace in which Near, Far and lo are up, and silent until the test sends.
type Net struct {
	t         testing.TB
	ip        string
	namespace *os.File
	senders   map[string]int
}

// New makes a namespace that lasts as long as the test. It needs root and iproute2. With -short the
// test is skipped, as it must be under qemu-user, which cannot pass on packet rings.
func New(t testing.TB) *Net {
	t.Helper()
	if testing.Short() {
		t.Skip("uses a network namespace")
	}
	testenv.Root(t)
	n := &Net{t: t, ip: testenv.Program(t, "ip"), senders: make(map[string]int)}
	var err error
	n.onOwnThread(func() {
		if err = unix.Unshare(unix.CLONE_NEWNET); err == nil {
			n.namespace, err = os.Open(threadNamespace)
		}
	})
	if err != nil {
		testenv.Missing(t, "needs a network namespace: "+err.Error())
	}
	t.Cleanup(func() {
		for _, fd := range n.senders {
			unix.Close(fd)
		}
		n.namespace.Close()
	})

	n.IP("link add name " + Near + " mtu 9000 type veth peer name " + Far + " mtu 9000")
	n.setUp(Near)
	n.setUp(Far)
	n.IP("link set dev lo up")
	n.AwaitCarrier()
	return n
}

func (n *Net) setUp(name string) {
	n.t.Helper()
	// With no IPv6 address the kernel sends nothing of its own. Without IPv6 this fails, harmlessly.
	_, _ = n.runIP("link set dev " + name + " addrgenmode none")
	n.IP("link set dev " + name + " up")
}

// onOwnThread lets f change the thread's namespace, and changes it back.
func (n *Net) onOwnThread(f func()) {
	n.t.Helper()
	runtime.LockOSThread()
	home, err := os.Open(threadNamespace)
	n.check(err)
	defer home.Close()
	defer func() {
		// A thread that cannot go back stays locked, and so ends with its goroutine.
		if unix.Setns(int(home.Fd()), unix.CLONE_NEWNET) == nil {
			runtime.UnlockOSThread()
		}
	}()
	f()
}

// Do runs f inside the namespace. The sockets that f opens and the processes that it starts stay
// there. The goroutines that it starts do not.
func (n *Net) Do(f func()) {
	n.t.Helper()
	n.onOwnThread(func() {
		n.check(unix.Setns(int(n.namespace.Fd()), unix.CLONE_NEWNET))
		f()
	})
}

// Start starts a process inside the namespace. It is killed at the end of the test if it still runs.
func (n *Net) Start(cmd *exec.Cmd) {
	n.t.Helper()
	n.Do(func() { n.check(cmd.Start()) })
	n.t.Cleanup(func() { _ = cmd.Process.Kill() })
}

// IP runs ip(8) inside the namespace, as in IP("link set dev near0 down"), and returns its output.
func (n *Net) IP(args string) string {
	n.t.Helper()
	out, err := n.runIP(args)
	if err != nil {
		n.t.Fatalf("ip %s: %v: %s", args, err, out)
	}
	return string(out)
}

func (n *Net) runIP(args string) (out []byte, err error) {
	n.Do(func() { out, err = exec.Command(n.ip, strings.Fields(args)...).CombinedOutput() })
	return out, err
}

// AwaitCarrier waits until the pair passes frames, which is a moment after both ends are set up.
func (n *Net) AwaitCarrier() {
	n.t.Helper()
	for deadline := time.Now().Add(30 * time.Second); strings.Count(n.IP("link show type veth"), "state UP") < 2; {
		if time.Now().After(deadline) {
			n.t.Fatal("the veth pair has no carrier")
		}
		time.Sleep(10 * time.Millisecond)
	}
}

// Tunnel adds an interface with no link header. An IP packet written to the file arrives there.
func (n *Net) Tunnel(name string) (tunnel *os.File) {
	n.t.Helper()
	n.Do(func() {
		fd, err := unix.Open("/dev/net/tun", unix.O_RDWR|unix.O_CLOEXEC, 0)
		if err != nil {
			testenv.Missing(n.t, "needs /dev/net/tun: "+err.Error())
		}
		tunnel = os.NewFile(uintptr(fd), name)
		n.t.Cleanup(func() { tunnel.Close() })
		request, err := unix.NewIfreq(name)
		n.check(err)
		request.SetUint16(unix.IFF_TUN | unix.IFF_NO_PI)
		n.check(unix.IoctlIfreq(fd, unix.TUNSETIFF, request))
	})
	n.setUp(name)
	return tunnel
}

// Capture opens a live capture inside the namespace, until the end of the test.
func (n *Net) Capture(name string, options pcaps.LiveOptions) (live *pcaps.Live) {
	n.t.Helper()
	var err error
	n.Do(func() { live, err = pcaps.OpenLive(name, options) })
	n.check(err)
	n.t.Cleanup(func() { live.Close() })
	return live
}

// Send transmits Ethernet frames from an interface.
func (n *Net) Send(from string, frames ...[]byte) {
	fd := n.sender(from)
	for _, frame := range frames {
		_, err := unix.Write(fd, frame)
		if errors.Is(err, unix.ENETDOWN) { // left over from when the interface was last down
			_, err = unix.Write(fd, frame)
		}
		if err != nil {
			n.t.Fatalf("sending from %s: %v", from, err)
		}
	}
}

func (n *Net) sender(name string) int {
	if _, ok := n.senders[name]; !ok {
		n.Do(func() {
			link, err := net.InterfaceByName(name)
			n.check(err)
			fd, err := unix.Socket(unix.AF_PACKET, unix.SOCK_RAW|unix.SOCK_CLOEXEC, 0)
			n.check(err)
			n.senders[name] = fd
			n.check(unix.Bind(fd, &unix.SockaddrLinklayer{Ifindex: link.Index}))
		})
	}
	return n.senders[name]
}

// Replay sends an Ethernet capture without its pauses, and returns the frames. Those of the first
// sender leave Near and the rest leave Far, so a capture on either end sees both directions.
func (n *Net) Replay(path string) [][]byte {
	n.t.Helper()
	const source, sourceEnd = 6, 12
	frames := Frames(n.t, path)
	for _, frame := range frames {
		if bytes.Equal(frame[source:sourceEnd], frames[0][source:sourceEnd]) {
			n.Send(Near, frame)
		} else {
			n.Send(Far, frame)
		}
	}
	return frames
}

// Frames returns the frames of an Ethernet capture.
func Frames(t testing.TB, path string) (frames [][]byte) {
	t.Helper()
	r, err := pcaps.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	for {
		var f pcaps.Frame
		err := r.Next(&f)
		if errors.Is(err, io.EOF) {
			return frames
		}
		if err != nil || f.LinkType != pcaps.LinkEthernet {
			t.Fatalf("%s: want Ethernet, got %v, %v", path, f.LinkType, err)
		}
		frames = append(frames, bytes.Clone(f.Data))
	}
}

func (n *Net) check(err error) {
	n.t.Helper()
	if err != nil {
		n.t.Fatal(err)
	}
}
