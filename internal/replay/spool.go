package replay

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/madcap/madcap/pcaps"
)

// TempFile makes a file that the caller will remove. It stands in for the pipe with that name.
type TempFile func(path, name string) (*os.File, error)

// Spool copies each pipe among the Paths to a temporary file, so that it can be read again.
func (c *Capture) Spool(create TempFile) error {
	c.Paths, c.spooled = slices.Clone(c.Paths), true
	for i, path := range c.Paths {
		pipe, name := os.Stdin, "standard input"
		if path != "-" {
			if info, err := os.Stat(path); err != nil || info.Mode().IsRegular() || info.IsDir() {
				continue // pcaps.Open says what is wrong with it
			}
			file, err := os.Open(path)
			if err != nil {
				return err
			}
			defer file.Close()
			pipe, name = file, path
		}
		c.Paths[i] = filepath.Join(os.TempDir(), "madcap-"+rand.Text())
		if err := c.spool(create, c.Paths[i], name, pcaps.Interruptible(cmp.Or(c.Interrupt, context.Background()), pipe)); err != nil {
			return err
		}
	}
	return nil
}

func (c *Capture) spool(create TempFile, path, name string, pipe io.Reader) error {
	// An endless stream that is no capture is refused by its start, before it fills the disk.
	const start = 2 * pcaps.MaxBlockSize
	failed := func(err error) error {
		return fmt.Errorf("cannot keep the piped capture in %s to read it twice: %w", os.TempDir(), cmp.Or(errors.Unwrap(err), err))
	}
	file, err := create(path, name)
	if err != nil {
		return failed(err)
	}
	size, err := io.CopyN(file, pipe, start)
	if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, pcaps.ErrInterrupted) {
		return failed(err)
	}
	r, err := pcaps.Open(path)
	if err != nil {
		return err
	}
	r.Close()
	rest, err := io.Copy(file, pipe)
	if errors.Is(err, pcaps.ErrInterrupted) {
		c.interrupted = append(c.interrupted, pcaps.Damage{File: path, Offset: size + rest, Cause: err.Error(), Interrupted: true})
	} else if err != nil {
		return failed(err)
	}
	return nil
}
