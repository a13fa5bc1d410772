package live

import (
	"cmp"
	"io"
	"time"

	"github.com/madcap/madcap/pcaps"
)

// framesAhead is how far a stream is read ahead of the analysis.
const framesAhead = 128

// Stream is the Source of a capture that another program is still writing. Its timestamps may come
// from any clock.
type Stream struct {
	arrivals chan arrival
	stop     chan struct{}
	// ending is written before arrivals is closed, and read after.
	ending ending

	last      arrival
	ended     ending
	stopped   bool
	leftToGet int // once stopped
}

type arrival struct {
	frame pcaps.Frame
	at    time.Time
}

type ending struct {
	err     error
	damage  []pcaps.Damage
	dropped uint64
}

// Follow reads the capture that open gives. It returns at once, though open may wait for ever.
func Follow(open func() (*pcaps.Reader, error)) *Stream {
	s := &Stream{arrivals: make(chan arrival, framesAhead), stop: make(chan struct{})}
	go func() {
		defer close(s.arrivals)
		s.ending = s.read(open)
	}()
	return s
}

func (s *Stream) read(open func() (*pcaps.Reader, error)) ending {
	r, err := open()
	if err != nil {
		return ending{err: err}
	}
	defer r.Close()
	// Beside those that wait, one buffer is being filled and one is being analyzed.
	var buffers [framesAhead + 2][]byte
	i := 0
	dropped, err := pcaps.Each(r, func(f *pcaps.Frame) bool {
		i = (i + 1) % len(buffers)
		buffers[i] = append(buffers[i][:0], f.Data...)
		next := arrival{*f, time.Now()}
		next.frame.Data = buffers[i]
		select {
		case s.arrivals <- next:
			return true
		case <-s.stop:
			return false
		}
	})
	return ending{cmp.Or(err, io.EOF), r.Damage(), dropped}
}

// Next gives the next frame, or pcaps.ErrTimeout.
func (s *Stream) Next(f *pcaps.Frame, timeout time.Duration) error {
	if s.stopped {
		if s.leftToGet == 0 {
			return io.EOF
		}
		s.leftToGet--
	}
	var next arrival
	var open bool
	select {
	case next, open = <-s.arrivals:
	default:
		select {
		case next, open = <-s.arrivals:
		case <-time.After(timeout):
			return pcaps.ErrTimeout
		}
	}
	if !open {
		s.ended = s.ending
		return s.ended.err
	}
	s.last, *f = next, next.frame
	return nil
}

// Stop ends the stream after the frames that have been read already.
func (s *Stream) Stop() error {
	if !s.stopped {
		s.stopped, s.leftToGet = true, len(s.arrivals)
		close(s.stop)
	}
	return nil
}

// TakeDropped returns the drops that the capture reports after its last frame.
func (s *Stream) TakeDropped() (n uint64) {
	n, s.ended.dropped = s.ended.dropped, 0
	return n
}

// Clock is the last frame's timestamp plus the time since that frame arrived.
func (s *Stream) Clock(quiet time.Time) time.Time {
	if s.last.at.IsZero() {
		return quiet
	}
	return s.last.frame.Time.Add(quiet.Sub(s.last.at))
}

// Damage says why the capture could not be read to its end.
func (s *Stream) Damage() []pcaps.Damage { return s.ended.damage }
