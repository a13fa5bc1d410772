package pcaps

import (
	"errors"
	"fmt"
	"io"
	"os"
	"sync/atomic"
	"time"

	"golang.org/x/net/bpf"
)

// AnyInterface names all interfaces at once.
const AnyInterface = "any"

// LiveLatency is about how long the kernel may hold a frame back on a quiet link. A caller that
// runs timers on the wall clock should stay this far behind it.
const LiveLatency = 2 * blockTimeout

const (
	// blockTimeout is when the kernel hands over a block that is not full. The shorter it is, the
	// sooner a slow trickle uses up the blocks while the reader is held up.
	blockTimeout      = 20 * time.Millisecond
	defaultBufferSize = 32 << 20
	// drainTimeout bounds the wait for a frame that the kernel has counted but not handed over.
	drainTimeout = time.Second
)

// The errors of live capture. Test for them with errors.Is.
var (
	ErrUnsupported   = errors.New("live capture needs Linux")
	ErrPermission    = errors.New("no permission to capture")
	ErrNoInterface   = errors.New("no such interface")
	ErrInterfaceDown = errors.New("the interface is down")
	ErrInterfaceGone = errors.New("the interface was removed")
	ErrTimeout       = errors.New("no frame arrived in time")
)

// LiveOptions adjusts a live capture. The zero value captures every frame whole.
type LiveOptions struct {
	// Filter runs in the kernel and returns how many bytes of a packet to keep. It sees the
	// interface's own link header, on AnyInterface too, less any VLAN tag that the kernel took off.
	Filter []bpf.Instruction
	// Promiscuous also takes frames sent to other hosts, as a mirror port delivers them.
	Promiscuous bool
	// BufferSize is the size in bytes of the kernel's ring. 0 means 32 MiB.
	BufferSize int
}

// Live captures both directions of a Linux interface. Ethernet and loopback interfaces give
// LinkEthernet frames; AnyInterface and all others give LinkLinuxSLL2. Only Dropped may be called
// from another goroutine.
type Live struct {
	name    string
	socket  frameSocket
	number  FrameNumber
	dropped atomic.Uint64
	// ending is what Next returns once the frames that the kernel still holds are out.
	ending error
}

// frameSocket is the part of live capture that depends on the system.
type frameSocket interface {
	// next fills in all of f but its number. It may return ErrTimeout or ErrInterfaceDown.
	next(f *Frame, timeout time.Duration) error
	// holdsFrames reports whether the kernel has accepted frames that next has not returned.
	holdsFrames() bool
	// gone reports whether the interface no longer exists.
	gone() bool
	takeDropped() uint64
	stop() error
	close() error
}

// OpenLive starts capturing on the named interface.
func OpenLive(name string, options LiveOptions) (*Live, error) {
	l := &Live{name: name}
	var err error
	if l.socket, err = openSocket(name, options, &l.dropped); err != nil {
		return nil, l.named(err)
	}
	return l, nil
}

func (l *Live) named(err error) error { return fmt.Errorf("%s: %w", l.name, err) }

// Next reads the next frame into f, or returns ErrTimeout if none comes within the timeout. f.Data
// is valid until the next call of Next or Close.
//
// When the interface goes down, Next returns the frames captured until then, and then
// ErrInterfaceDown, once. The caller may go on: capture resumes when the interface is back up.
// ErrInterfaceGone, and io.EOF after Stop, are final.
func (l *Live) Next(f *Frame, timeout time.Duration) error {
	if l.socket == nil {
		return os.ErrClosed
	}
	for {
		if l.ending != nil {
			if !l.socket.holdsFrames() {
				return l.end()
			}
			timeout = drainTimeout
		}
		err := l.socket.next(f, timeout)
		switch {
		case err == nil:
			l.number++
			f.Number, f.Origin = l.number, Origin{}
			return nil
		case errors.Is(err, ErrInterfaceDown):
			if l.ending == nil {
				l.ending = err
			}
		case !errors.Is(err, ErrTimeout):
			return l.named(err)
		case l.ending != nil:
			return l.end()
		case l.socket.gone(): // removing an interface that is down raises no error
			return l.named(ErrInterfaceGone)
		default:
			return ErrTimeout
		}
	}
}

func (l *Live) end() error {
	if errors.Is(l.ending, io.EOF) {
		return io.EOF
	}
	if l.socket.gone() {
		return l.named(ErrInterfaceGone)
	}
	l.ending = nil
	return l.named(ErrInterfaceDown)
}

// Stop takes no more packets. Next returns those that the kernel still holds, and then io.EOF.
func (l *Live) Stop() error {
	if l.socket == nil {
		return os.ErrClosed
	}
	if err := l.socket.stop(); err != nil {
		return l.named(err)
	}
	l.ending = io.EOF
	return nil
}

// Dropped is how many packets have passed the filter and found the ring full.
func (l *Live) Dropped() uint64 { return l.dropped.Load() }

// TakeDropped returns the drops that no Frame.Dropped has carried yet; no later one will. Call it
// when Next gives no frame, to learn of a loss that nothing has followed.
func (l *Live) TakeDropped() uint64 {
	if l.socket == nil {
		return 0
	}
	return l.socket.takeDropped()
}

// Close ends the capture and frees the ring.
func (l *Live) Close() error {
	if l.socket == nil {
		return nil
	}
	err := l.socket.close()
	l.socket = nil
	return err
}
