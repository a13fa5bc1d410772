package pcaps

import (
	"io"
	"os"
)

const (
	// firstChunkSize bytes are read with no goroutine, which keeps a look at a file's start cheap.
	firstChunkSize = 16 << 10
	// The chunks together are small enough to stay in the processor's cache.
	chunkSize  = 256 << 10
	chunkCount = 4
	// A pipe or a decompressor fills one chunk in several reads.
	readsAhead = 64
)

// stream hands out a reader's bytes in place. A goroutine reads ahead, unless the stream is direct. It
// never waits for more bytes than it was asked for.
type stream struct {
	buf []byte // buf[pos:] comes next: part of a chunk, or spill
	pos int
	end int64 // the offset in the stream at which buf ends

	spill []byte // joins a record that straddles two reads
	last  read   // the newest read, less what went into buf
	room  []byte // what is still unused of a chunk that is read with no goroutine
	src   io.Reader

	// direct is for a plain file. Reading one is only a copy, and a copy that another core makes must be fetched from its cache.
	direct bool
	chunk  []byte

	reads chan read
	free  chan []byte
	stop  chan struct{}
}

// read is the result of one Read call.
type read struct {
	data []byte
	done []byte // the chunk, if this read used it up
	err  error
}

func newStream(src io.Reader, direct bool) *stream {
	return &stream{src: src, direct: direct, room: make([]byte, firstChunkSize), stop: make(chan struct{})}
}

// offset is the position of the next byte.
func (s *stream) offset() int64 { return s.end - int64(len(s.buf)-s.pos) }

// peek returns at least n bytes, valid until the next peek or discard. If the stream ends sooner it
// returns what is left, and err says why.
func (s *stream) peek(n int) []byte {
	if len(s.buf)-s.pos < n {
		s.gather(n)
	}
	return s.buf[s.pos:]
}

// err is why peek or discard fell short.
func (s *stream) err() error { return s.last.err }

func (s *stream) gather(n int) {
	if s.pos == len(s.buf) {
		if !s.await() {
			return
		}
		s.buf, s.pos, s.last.data = s.last.data, 0, nil
		s.end += int64(len(s.buf))
		if len(s.buf) >= n {
			return
		}
	}
	s.spill = append(s.spill[:0], s.buf[s.pos:]...)
	for len(s.spill) < n && s.await() {
		take := min(n-len(s.spill), len(s.last.data))
		s.spill = append(s.spill, s.last.data[:take]...)
		s.last.data = s.last.data[take:]
		s.end += int64(take)
	}
	s.buf, s.pos = s.spill, 0
}

// discard skips n bytes without keeping them, and reports whether there were that many.
func (s *stream) discard(n int64) bool {
	for n > 0 {
		have := int64(len(s.peek(1)))
		if have == 0 {
			return false
		}
		s.pos += int(min(n, have))
		n -= have
	}
	return true
}

// await waits until last holds data, and reports false at the end of the stream.
func (s *stream) await() bool {
	for len(s.last.data) == 0 {
		switch {
		case s.last.err != nil:
			return false
		case len(s.room) > 0:
			n, err := s.src.Read(s.room)
			s.last, s.room = read{data: s.room[:n], err: err}, s.room[n:]
		case s.direct:
			if s.chunk == nil {
				s.chunk = make([]byte, chunkSize)
			}
			s.room = s.chunk
		default:
			s.receive()
		}
	}
	return true
}

func (s *stream) receive() {
	if s.reads == nil {
		s.reads, s.free = make(chan read, readsAhead), make(chan []byte, chunkCount)
		go readAhead(s.src, s.reads, s.free, s.stop)
	}
	if s.last.done != nil {
		s.free <- s.last.done
	}
	s.last = <-s.reads
}

func readAhead(src io.Reader, reads chan<- read, free <-chan []byte, stop <-chan struct{}) {
	for made := 0; ; made++ {
		var chunk []byte
		if made < chunkCount {
			chunk = make([]byte, chunkSize)
		} else {
			select {
			case chunk = <-free:
			case <-stop:
				return
			}
		}
		for room := chunk; len(room) > 0; {
			n, err := src.Read(room)
			r := read{data: room[:n], err: err}
			if room = room[n:]; len(room) == 0 {
				r.done = chunk
			}
			select {
			case reads <- r:
			case <-stop:
				return
			}
			if err != nil {
				return
			}
		}
	}
}

// close lets the goroutine end. It does not wait, as a read from a pipe may never return.
func (s *stream) close() {
	close(s.stop)
	*s = stream{last: read{err: os.ErrClosed}}
}
