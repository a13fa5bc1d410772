package pcaps

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

const compressedReadSize = 64 << 10

var errZstdWindow = fmt.Errorf("the zstd window is past the limit of %d MiB; unpack the file with zstd -d --long=31", MaxZstdWindow>>20)

// decompress returns the bytes of src, unpacked if they start as gzip or zstd does.
func decompress(src io.Reader) (io.Reader, error) {
	var start [magicLen]byte
	n, err := io.ReadFull(src, start[:])
	magic := start[:n]
	switch {
	case err == nil:
		src = io.MultiReader(bytes.NewReader(magic), src)
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		src = bytes.NewReader(magic)
	default:
		return nil, err
	}

	switch {
	case isGzip(magic):
		z, err := gzip.NewReader(bufio.NewReaderSize(src, compressedReadSize))
		return unpacker{"gzip", z}, unpackError("gzip", err)
	case isZstd(magic):
		// With a concurrency of 1 the decoder starts no goroutine and needs no Close.
		z, err := zstd.NewReader(bufio.NewReaderSize(src, compressedReadSize),
			zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(MaxZstdWindow))
		return unpacker{"zstd", z}, err
	}
	return src, nil
}

func isGzip(b []byte) bool { return bytes.HasPrefix(b, []byte("\x1f\x8b")) }

// isZstd also accepts a skippable frame, which pzstd writes first.
func isZstd(b []byte) bool {
	return bytes.HasPrefix(b, []byte("\x28\xb5\x2f\xfd")) ||
		len(b) >= magicLen && b[0]&0xf0 == 0x50 && string(b[1:4]) == "\x2a\x4d\x18"
}

// unpacker puts a decompressor's errors in plain words.
type unpacker struct {
	format string
	src    io.Reader
}

func (u unpacker) Read(p []byte) (int, error) {
	n, err := u.src.Read(p)
	return n, unpackError(u.format, err)
}

func unpackError(format string, err error) error {
	if err == nil {
		return nil
	}
	_, fromFile := errors.AsType[*fs.PathError](err)
	switch {
	case fromFile, errors.Is(err, io.EOF), errors.Is(err, ErrInterrupted):
		return err
	case errors.Is(err, io.ErrUnexpectedEOF):
		return damagedf("the %s data is cut short", format)
	case errors.Is(err, zstd.ErrWindowSizeExceeded), errors.Is(err, zstd.ErrDecoderSizeExceeded):
		return errZstdWindow
	case errors.Is(err, gzip.ErrChecksum), errors.Is(err, zstd.ErrCRCMismatch):
		return damagedf("the %s checksum is wrong, so earlier frames may be corrupt too", format)
	}
	return damagedf("the %s data is corrupt", format)
}
