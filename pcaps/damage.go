package pcaps

import (
	"errors"
	"fmt"
	"time"
)

// Damage says where and why a file could not be read to its end.
type Damage struct {
	// File is the path as given to Open, "standard input", or empty for NewReader.
	File string
	// After is the number of the last frame before the damage, or 0 if there is none.
	After FrameNumber
	// Offset is where the bad record starts. In a compressed file it counts decompressed bytes.
	Offset int64
	// Cause is a clause in plain words, such as "the file ends in the middle of a packet".
	Cause string
	// Interrupted says that nothing is wrong with the file: the reader was told to stop.
	Interrupted bool
}

// Overlap says that a file starts before the one ahead of it ends, so the two are probably not
// consecutive pieces of one capture.
type Overlap struct {
	Earlier, Later string
	// First is the number of the later file's first frame.
	First FrameNumber
	// By is how far time steps back at that frame.
	By time.Duration
}

// damaged is the error of a capture that is cut or corrupt, as opposed to a file that is none.
type damaged string

func (d damaged) Error() string { return string(d) }

func damagedf(format string, args ...any) error { return damaged(fmt.Sprintf(format, args...)) }

func isDamage(err error) bool {
	_, ok := errors.AsType[damaged](err)
	return ok
}

const errZeros = damaged("zeros stand where a record should start, as after a crash or a corrupt length")

func errRecordSize(size uint32) error {
	return damagedf("a record claims %d bytes, past the limit of %d", size, MaxRecordSize)
}
