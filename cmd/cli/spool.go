package cli

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/madcap/madcap/internal/extract"
	"github.com/madcap/madcap/pcaps"
)

// rereadable copies each pipe of the input to a temporary file, so that it can be read again.
func (in *input) rereadable(names nodeNames) (extract.Capture, error) {
	in.paths = slices.Clone(in.paths)
	for i, path := range in.paths {
		pipe, name := os.Stdin, "standard input"
		if path != "-" {
			if info, err := os.Stat(path); err != nil || info.Mode().IsRegular() || info.IsDir() {
				continue // pcaps.Open says what is wrong with it
			}
			file, err := os.Open(path)
			if err != nil {
				return extract.Capture{}, err
			}
			defer file.Close()
			pipe, name = file, path
		}
		in.paths[i] = filepath.Join(os.TempDir(), "madcap-"+rand.Text())
		in.console.aliases = append(in.console.aliases, in.paths[i], name)
		if err := spool(&in.console.scratch, in.paths[i], pipe); err != nil {
			return extract.Capture{}, err
		}
	}
	return extract.Capture{Read: in.read, Names: names}, nil
}

func spool(s *scratch, path string, pipe io.Reader) error {
	// An endless stream that is no capture is refused by its start, before it fills the disk.
	const start = 2 * pcaps.MaxBlockSize
	failed := func(err error) error {
		return fmt.Errorf("cannot keep the piped capture in %s to read it twice: %w", os.TempDir(), cause(err))
	}
	file, err := s.create(path, 0o600)
	if err != nil {
		return failed(err)
	}
	if _, err := io.CopyN(file, pipe, start); err != nil && !errors.Is(err, io.EOF) {
		return failed(err)
	}
	r, err := pcaps.Open(path)
	if err != nil {
		return err
	}
	r.Close()
	if _, err := io.Copy(file, pipe); err != nil {
		return failed(err)
	}
	return nil
}

// cause strips the operation and the path off an error of the file system.
func cause(err error) error {
	if inner := errors.Unwrap(err); inner != nil {
		return inner
	}
	return err
}
