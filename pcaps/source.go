package pcaps

import (
	"errors"
	"io"
)

// Source gives the frames of one capture in order. A [Reader] is one.
type Source interface {
	// Next sets every field of f to the next frame, or returns io.EOF. f.Data is valid until the next call.
	Next(f *Frame) error
	// Damage lists the parts so far that could not be read to their end.
	Damage() []Damage
	// Dropped is how many packets were lost so far, whether or not a Frame.Dropped has carried them.
	Dropped() uint64
}

// Each calls use with each frame of a source, in reused memory, until use returns false or the
// source ends. It returns the drops that no frame has carried.
func Each(source Source, use func(*Frame) bool) (uncarried uint64, err error) {
	var f Frame
	var carried uint64
	for err = source.Next(&f); err == nil; err = source.Next(&f) {
		carried = saturatingAdd(carried, f.Dropped)
		if !use(&f) {
			break
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	total := source.Dropped()
	return total - min(carried, total), err
}
