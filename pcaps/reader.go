package pcaps

import (
	"errors"
	"io"
	"os"
	"sync/atomic"
	"time"
)

// maxReordering is how far time may step back at the seam of two pieces of one capture: a host
// with several receive queues does not deliver packets in the order of their timestamps.
const maxReordering = 10 * time.Millisecond

// Reader reads the frames of a capture: pcap or pcapng; plain, gzip or zstd. The content decides,
// not the name. Only Progress may be called from another goroutine.
type Reader struct {
	parser *parser  // of pieces[0], once its first frame is out
	pieces []*piece // those not yet finished
	closed bool

	// What the finished pieces left.
	number      FrameNumber
	dropped     uint64
	undelivered uint64
	latest      span // of the piece that reaches furthest in time
	damage      []Damage
	overlaps    []Overlap

	totalBytes int64
	bytesRead  atomic.Int64
}

// span is the time that a piece covers.
type span struct {
	name       string
	start, end time.Time
}

// Next reads the next frame into f, or returns io.EOF. f.Data is valid until the next call.
//
// A file that is cut or corrupt is no error: Next notes it for Damage and goes on with the next
// piece. On a pipe, Next returns as soon as the frame's last byte has arrived.
func (r *Reader) Next(f *Frame) error {
	if r.parser != nil {
		err := r.parser.next(f)
		if err == nil {
			return nil
		}
		r.finishPiece(err)
	}
	for len(r.pieces) > 0 {
		err := r.startPiece(f)
		if err == nil {
			return nil
		}
		r.finishPiece(err)
	}
	if r.closed {
		return os.ErrClosed
	}
	r.bytesRead.Store(max(r.bytesRead.Load(), r.totalBytes)) // damage leaves bytes unread
	return io.EOF
}

// startPiece reads the first frame of the next piece.
func (r *Reader) startPiece(f *Frame) error {
	p := r.pieces[0]
	if p.parser == nil && p.heldErr == nil {
		p.heldErr = p.open(&r.bytesRead)
	}
	if p.parser == nil {
		return p.heldErr
	}
	err := p.heldErr
	if p.held != nil {
		*f = *p.held
	} else {
		err = p.parser.next(f)
	}
	r.parser = p.parser
	r.parser.number += r.number
	if err != nil {
		return err
	}
	f.Number = r.parser.number
	f.Dropped, r.undelivered = saturatingAdd(f.Dropped, r.undelivered), 0
	p.start = f.Time

	before := r.latest
	if by := before.end.Sub(p.start); by > min(maxReordering, before.end.Sub(before.start).Abs()/2) {
		r.overlaps = append(r.overlaps, Overlap{Earlier: before.name, Later: p.name(), First: f.Number, By: by})
	}
	return nil
}

func (r *Reader) finishPiece(why error) {
	p := r.pieces[0]
	var offset int64
	if r.parser != nil {
		offset, r.number = r.parser.offset(), r.parser.number
		r.dropped = saturatingAdd(r.dropped, r.parser.dropped)
		r.undelivered = saturatingAdd(r.undelivered, r.parser.undelivered)
		if end := r.parser.time(); !p.start.IsZero() && end.After(r.latest.end) {
			r.latest = span{p.name(), p.start, end}
		}
	}
	if !errors.Is(why, io.EOF) {
		r.damage = append(r.damage, Damage{
			File: p.name(), After: r.number, Offset: offset, Cause: withoutPath(why).Error(), Interrupted: errors.Is(why, ErrInterrupted),
		})
	}
	p.close()
	r.parser, r.pieces = nil, r.pieces[1:]
}

// Damage lists the files so far that could not be read to their end.
func (r *Reader) Damage() []Damage { return r.damage }

// Overlaps lists the files so far that start before an earlier one ends.
func (r *Reader) Overlaps() []Overlap { return r.overlaps }

// Dropped is how many packets the capture tool reports losing so far. After io.EOF it includes
// those reported behind the last frame, which no Frame.Dropped carries. Only pcapng records drops.
func (r *Reader) Dropped() uint64 {
	if r.parser == nil {
		return r.dropped
	}
	return saturatingAdd(r.dropped, r.parser.dropped)
}

// Progress returns how many bytes of the files, as stored, have been read and how many there are.
// The total is 0 if it is unknown.
func (r *Reader) Progress() (done, total int64) {
	done = r.bytesRead.Load()
	if r.totalBytes > 0 {
		done = min(done, r.totalBytes) // a file may still be growing
	}
	return done, r.totalBytes
}

// Close releases the files that Open opened. Damage, Overlaps and Dropped keep their values.
func (r *Reader) Close() error {
	r.dropped = r.Dropped()
	for _, p := range r.pieces {
		p.close()
	}
	r.parser, r.pieces, r.closed = nil, nil, true
	return nil
}
