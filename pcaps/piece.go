package pcaps

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"sync/atomic"
	"time"
)

const stdinPath = "-"

// piece is one file of a capture.
type piece struct {
	path string
	info fs.FileInfo     // nil for NewReader
	ctx  context.Context // ends a pipe

	file   *os.File // nil unless it is ours to close
	parser *parser  // nil unless it is open
	start  time.Time

	// A pipe cannot be read twice, so it keeps what the look at its first frame gave.
	held    *Frame
	heldErr error
}

func (p *piece) name() string {
	if p.path == stdinPath {
		return "standard input"
	}
	return p.path
}

func (p *piece) named(err error) error { return fmt.Errorf("%s: %w", p.name(), withoutPath(err)) }

func (p *piece) stat() (err error) {
	if p.path == stdinPath {
		p.info, err = os.Stdin.Stat()
	} else {
		p.info, err = os.Stat(p.path)
	}
	if err == nil && p.info.IsDir() {
		return errors.New("this is a folder; name the capture files in it")
	}
	return err
}

// size is the length as stored, or 0 if that is unknown.
func (p *piece) size() int64 {
	if p.info == nil || !p.info.Mode().IsRegular() {
		return 0
	}
	return p.info.Size()
}

func (p *piece) canReopen() bool {
	return p.info != nil && p.path != stdinPath && p.info.Mode().IsRegular()
}

// open reads the file header, and adds every byte that it reads from now on to total.
func (p *piece) open(total *atomic.Int64) (err error) {
	if p.path == stdinPath {
		return p.parse(Interruptible(p.ctx, os.Stdin), total)
	}
	if p.file, err = os.Open(p.path); err != nil {
		return err
	}
	if p.canReopen() {
		// On macOS, opening /dev/fd/N again does not rewind it.
		return p.parse(io.NewSectionReader(p.file, 0, math.MaxInt64), total)
	}
	return p.parse(Interruptible(p.ctx, p.file), total)
}

func (p *piece) parse(src io.Reader, total *atomic.Int64) (err error) {
	if p.parser, err = newParser(countingReader{src, total}, p.canReopen()); err != nil {
		p.close()
	}
	return err
}

// findStart learns the time of the first frame. It leaves only a pipe open.
func (p *piece) findStart(total *atomic.Int64) error {
	if p.canReopen() {
		total = new(atomic.Int64)
		defer p.close()
	}
	if err := p.open(total); err != nil {
		if !isDamage(err) && !errors.Is(err, errEmpty) {
			return err
		}
		p.heldErr = err
		return nil
	}
	first := new(Frame)
	err := p.parser.next(first)
	p.start = first.Time
	if !p.canReopen() {
		p.held, p.heldErr = first, err
	}
	return nil
}

func (p *piece) close() {
	if p.parser != nil {
		p.parser.close()
	}
	if p.file != nil {
		p.file.Close()
	}
	p.parser, p.file, p.held = nil, nil, nil
}

type countingReader struct {
	src   io.Reader
	total *atomic.Int64
}

func (c countingReader) Read(b []byte) (int, error) {
	n, err := c.src.Read(b)
	c.total.Add(int64(n))
	return n, err
}
