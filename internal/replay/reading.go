package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"slices"

	"github.com/madcap/madcap/internal/text"
	"github.com/madcap/madcap/pcaps"
)

// contents sums up the frames of a reading.
type contents struct {
	last pcaps.FrameNumber
	sum  uint32
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func (c *contents) add(f *pcaps.Frame) {
	const headersAndMAD = 512
	c.last = f.Number
	c.sum = crc32.Update(c.sum+uint32(f.Time.UnixNano()), castagnoli, f.Data[:min(len(f.Data), headersAndMAD)])
}

// Reading is one pass over a capture. After Spool each gives the frames that the first did: it leaves
// out what a file has gained since, and ends in an error if a file was replaced.
type Reading struct {
	*pcaps.Reader
	capture *Capture
	seen    contents
	// until is the frame to stop after.
	until pcaps.FrameNumber
}

// Open starts a reading.
func (c *Capture) Open() (*Reading, error) {
	r, err := pcaps.OpenContext(cmp.Or(c.Interrupt, context.Background()), c.Paths...)
	if err != nil {
		return nil, err
	}
	return &Reading{Reader: r, capture: c, until: math.MaxUint64}, nil
}

// Next reads the next frame.
func (r *Reading) Next(f *pcaps.Frame) error {
	if r.seen.last >= r.until {
		return io.EOF
	}
	c := r.capture
	err := r.Reader.Next(f)
	switch {
	case err == nil && !c.spooled:
		r.seen.last = f.Number
		return nil
	case err == nil && (c.first == nil || f.Number <= c.first.last):
		r.seen.add(f)
		return nil
	case err != nil && !errors.Is(err, io.EOF), !c.spooled:
		return err
	case c.first == nil:
		c.first = new(r.seen)
	case r.seen != *c.first:
		const mostNamed = 3
		names := "a file of the capture"
		if len(c.Paths) <= mostNamed {
			names = text.List(c.Paths)
		}
		return fmt.Errorf("%s changed between two readings: if a capture tool is still at work there, take a copy and give that", names)
	}
	return io.EOF
}

// Damage includes the end of a pipe whose copy was interrupted.
func (r *Reading) Damage() []pcaps.Damage {
	list := r.Reader.Damage()
	for _, cut := range r.capture.interrupted {
		cut.After = r.seen.last
		list = slices.DeleteFunc(slices.Clone(list), func(d pcaps.Damage) bool { return d.File == cut.File })
		list = append(list, cut)
	}
	return list
}
