// Package spill holds lists of any length in a fixed amount of memory. What does not fit goes to
// temporary files, which a short list never needs.
package spill

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"unsafe"
)

// Store owns the files of some arrays and sorters.
type Store struct {
	// Budget is the bytes of memory that each array or sorter takes at most.
	Budget int
	// InMemory keeps the overflow in memory too, and makes no file.
	InMemory bool

	open map[*overflow]bool
}

// failure unwinds to Run, so that the users of an array need not test each access.
type failure struct{ error }

// Run calls work, and then frees all that it stored. A file that fails ends work, and gives the error.
func (s *Store) Run(work func() error) (err error) {
	s.open = map[*overflow]bool{}
	defer func() {
		for o := range s.open {
			o.free()
		}
		switch cause := recover().(type) {
		case nil:
		case failure:
			err = cause.error
		default:
			panic(cause)
		}
	}()
	return work()
}

func check(err error) {
	if err != nil {
		panic(failure{fmt.Errorf("cannot keep a temporary file in %s (TMPDIR names another folder): %w", os.TempDir(), cmp.Or(errors.Unwrap(err), err))})
	}
}

// overflow is bytes without end, which are zero until they are written.
type overflow struct {
	store  *Store
	memory []byte
	file   *os.File
	// listed says that the file still has a name.
	listed bool
}

func (o *overflow) write(b []byte, offset int64) {
	if o.store.InMemory {
		o.memory = append(o.memory, make([]byte, max(0, int(offset)+len(b)-len(o.memory)))...)
		copy(o.memory[offset:], b)
		return
	}
	if o.file == nil {
		o.create()
	}
	_, err := o.file.WriteAt(b, offset)
	check(err)
}

func (o *overflow) create() {
	file, err := os.CreateTemp("", "madcap-")
	check(err)
	o.file, o.store.open[o] = file, true
	// Without a name, it does not outlive even a killed process. Windows refuses that.
	o.listed = os.Remove(file.Name()) != nil
}

func (o *overflow) read(b []byte, offset int64) {
	n := 0
	if o.file != nil {
		var err error
		if n, err = o.file.ReadAt(b, offset); !errors.Is(err, io.EOF) {
			check(err)
		}
	} else if offset < int64(len(o.memory)) {
		n = copy(b, o.memory[offset:])
	}
	clear(b[n:])
}

func (o *overflow) free() {
	if o.file != nil {
		o.file.Close()
	}
	if o.listed {
		os.Remove(o.file.Name())
	}
	delete(o.store.open, o)
	*o = overflow{store: o.store}
}

func sizeOf[T any]() int {
	var record T
	return int(unsafe.Sizeof(record))
}

// bytesOf returns the memory of records that hold no pointer.
func bytesOf[T any](records []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(records))), len(records)*sizeOf[T]())
}
