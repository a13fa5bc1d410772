package pcaps

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// frameOverhead is more than the blocks around one frame's data can take.
func frameOverhead(f *Frame) int64 {
	if f.Origin != (Origin{}) {
		return 280 + 2*maxNameLen
	}
	return 160
}

// Rotation bounds the disk space of a capture. The zero value writes one file of any size.
type Rotation struct {
	// Size is the most bytes in a file, though each holds at least one frame.
	Size int64
	// Count is how many files are kept: the oldest is deleted to make room. 0 keeps all.
	Count int
}

// FileWriter writes pcapng to a file, or to a series of files. It writes whole blocks only, so what
// was flushed stays readable if the process is killed or the disk fills up.
type FileWriter struct {
	path     string
	rotation Rotation
	numbers  []int // of the files in the series, oldest first

	file     *os.File
	writer   *Writer
	hasFrame bool
	err      error
}

// Create starts a capture at path, and replaces any file there.
//
// With a Rotation, the path "run.pcapng" stands for run-000001.pcapng, run-000002.pcapng and so on.
// A series that exists already is continued, and its files count towards Rotation.Count.
func Create(path string, rotation Rotation) (*FileWriter, error) {
	if rotation.Size < 0 || rotation.Count < 0 {
		return nil, errors.New("the size and count of capture files cannot be negative")
	}
	if rotation.Count > 0 && rotation.Size == 0 {
		return nil, errors.New("a count of capture files needs a size for each")
	}
	w := &FileWriter{path: path, rotation: rotation}
	if rotation.Size > 0 {
		if err := w.findSeries(); err != nil {
			return nil, err
		}
	}
	if err := w.startFile(); err != nil {
		w.Close()
		return nil, err
	}
	return w, nil
}

// Write adds a frame. After the file has failed, every call returns that error.
func (w *FileWriter) Write(f *Frame) error {
	if w.err == nil && w.rotation.Size > 0 && w.hasFrame &&
		w.writer.size()+int64(len(f.Data))+frameOverhead(f) > w.rotation.Size {
		if w.err = w.endFile(); w.err == nil {
			w.err = w.startFile()
		}
	}
	if w.err != nil {
		return w.err
	}
	w.hasFrame = true
	return w.writer.Write(f)
}

// WriteDropped records n packets lost after the last frame, as [Writer.WriteDropped] does.
func (w *FileWriter) WriteDropped(n uint64) error {
	if w.err != nil {
		return w.err
	}
	return w.writer.WriteDropped(n)
}

// Flush hands all that is buffered to the operating system.
func (w *FileWriter) Flush() error {
	if w.err != nil {
		return w.err
	}
	return w.writer.Flush()
}

// Close flushes and closes the current file.
func (w *FileWriter) Close() error {
	err := w.err
	if w.file != nil {
		err = w.endFile()
	}
	w.err = os.ErrClosed
	return err
}

func (w *FileWriter) numbered(n int) string {
	ext := filepath.Ext(w.path)
	return fmt.Sprintf("%s-%06d%s", strings.TrimSuffix(w.path, ext), n, ext)
}

func (w *FileWriter) findSeries() error {
	entries, err := os.ReadDir(filepath.Dir(w.path))
	if err != nil {
		return errCannotWrite(w.path, err)
	}
	for _, entry := range entries {
		stem := strings.TrimSuffix(entry.Name(), filepath.Ext(w.path))
		n, err := strconv.Atoi(stem[strings.LastIndex(stem, "-")+1:])
		if err == nil && entry.Name() == filepath.Base(w.numbered(n)) {
			w.numbers = append(w.numbers, n)
		}
	}
	slices.Sort(w.numbers)
	return nil
}

// nextInSeries makes room for one more file and returns its path.
func (w *FileWriter) nextInSeries() (string, error) {
	next := 1
	if len(w.numbers) > 0 {
		next = w.numbers[len(w.numbers)-1] + 1
	}
	w.numbers = append(w.numbers, next)
	for w.rotation.Count > 0 && len(w.numbers) > w.rotation.Count {
		if err := os.Remove(w.numbered(w.numbers[0])); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", err
		}
		w.numbers = w.numbers[1:]
	}
	return w.numbered(next), nil
}

func (w *FileWriter) startFile() (err error) {
	path := w.path
	if w.rotation.Size > 0 {
		if path, err = w.nextInSeries(); err != nil {
			return err
		}
	}
	if w.file, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o644); err != nil {
		return errCannotWrite(path, err)
	}
	w.writer, w.hasFrame = newWriter(&blockFile{file: w.file}, recorder), false
	// The file is a capture from its first moment, or else it goes.
	if err = w.writer.Flush(); err != nil {
		w.file.Close()
		w.file = nil
		if info, statErr := os.Lstat(path); statErr == nil && info.Mode().IsRegular() {
			os.Remove(path)
		}
	}
	return err
}

func (w *FileWriter) endFile() error {
	err := w.writer.Flush()
	if closeErr := w.file.Close(); err == nil && closeErr != nil {
		err = errCannotWrite(w.file.Name(), closeErr)
	}
	w.file = nil
	return err
}

func errCannotWrite(path string, err error) error {
	return fmt.Errorf("cannot write %s: %w", path, withoutPath(err))
}

// blockFile takes back the part of a block that a failed write leaves behind.
type blockFile struct {
	file *os.File
	size int64
}

func (b *blockFile) Write(blocks []byte) (int, error) {
	n, err := b.file.Write(blocks)
	if err == nil {
		b.size += int64(n)
		return n, nil
	}
	whole := 0
	for whole < n && whole+int(le.Uint32(blocks[whole+4:])) <= n {
		whole += int(le.Uint32(blocks[whole+4:]))
	}
	_ = b.file.Truncate(b.size + int64(whole)) // a pipe or a device cannot
	return whole, errCannotWrite(b.file.Name(), err)
}
