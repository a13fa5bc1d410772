package pcaps

import (
	"context"
	"io"
)

// ErrInterrupted is what a pipe gives once the context of [OpenContext] is done.
var ErrInterrupted error = damaged("the reading was interrupted")

// Interruptible returns a reader that gives ErrInterrupted once ctx is done, though src may be
// waiting for bytes. The buffer of that Read may still be written to.
func Interruptible(ctx context.Context, src io.Reader) io.Reader {
	if ctx.Done() == nil {
		return src
	}
	return &interruptible{ctx, src, make(chan read, 1)}
}

type interruptible struct {
	ctx  context.Context
	src  io.Reader
	done chan read
}

func (r *interruptible) Read(b []byte) (int, error) {
	if r.ctx.Err() != nil {
		return 0, ErrInterrupted
	}
	go func() {
		n, err := r.src.Read(b)
		r.done <- read{data: b[:n], err: err}
	}()
	select {
	case got := <-r.done:
		// Ctrl-C also ends the program that feeds the pipe.
		if got.err != nil && r.ctx.Err() != nil {
			got.err = ErrInterrupted
		}
		return len(got.data), got.err
	case <-r.ctx.Done():
		return 0, ErrInterrupted
	}
}
