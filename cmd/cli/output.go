package cli

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/pflag"

	"github.com/madcap/madcap/pcaps"
)

const forceName = "force"

// forceFlag declares --force, which checkOutput obeys.
func forceFlag(flags *pflag.FlagSet) {
	flags.Bool(forceName, false, "replace a file even if it is read-only, or a capture that madcap did not make from others")
}

// checkOutput refuses a path that would destroy the input or another capture, or flood a terminal.
func (c *console) checkOutput(path string, inputs []string) error {
	if err := c.checkNotInput(path, inputs); err != nil {
		return err
	}
	switch info, err := os.Stat(path); {
	case c.force || path == "-" || err != nil || !info.Mode().IsRegular():
	case pcaps.Irreplaceable(path):
		return fmt.Errorf("%s holds a capture that could not be made again: name another file to write, or replace it with --force", path)
	case info.Mode().Perm()&0o222 == 0:
		return fmt.Errorf("%s is read-only: name another file to write, or replace it with --force", path)
	}
	return nil
}

// checkNotInput refuses a path that would destroy the input or flood a terminal.
func (c *console) checkNotInput(path string, inputs []string) error {
	if path == "-" {
		if c.watched {
			return errors.New("standard output is a terminal: pipe it, or name a file")
		}
		return nil
	}
	target, err := os.Stat(path)
	if err != nil {
		return nil // it is new, or writing will say what is wrong
	}
	if target.IsDir() {
		return fmt.Errorf("%s is a folder: name a file to write", path)
	}
	for _, input := range inputs {
		info, err := os.Stat(input)
		if input == "-" {
			info, err = os.Stdin.Stat()
		}
		if err == nil && os.SameFile(info, target) {
			return fmt.Errorf("%s is the capture being read: name another file to write", path)
		}
	}
	return nil
}

// writeFile makes a file whole or not at all. The path "-" is standard output.
func (c *console) writeFile(path string, write func(io.Writer) error) error {
	if path == "-" {
		return write(c.out)
	}
	if err := c.replace(path, write); err != nil {
		return fmt.Errorf("cannot write %s: %w", path, cause(err))
	}
	return nil
}

func (c *console) replace(path string, write func(io.Writer) error) error {
	perm := os.FileMode(0o666)
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		// A device or a pipe must not be renamed over.
		device, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		return cmp.Or(write(device), device.Close())
	} else if err == nil {
		perm = info.Mode().Perm()
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	file, err := c.scratch.create(filepath.Join(filepath.Dir(path), ".madcap-"+rand.Text()), perm)
	if err != nil {
		return err
	}
	if err := cmp.Or(write(file), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

// cause strips the operation and the path off an error of the file system.
func cause(err error) error { return cmp.Or(errors.Unwrap(err), err) }
