package pcaps

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
)

// NewReader reads a capture from src, and waits for its file header. Close does not close src.
func NewReader(src io.Reader) (*Reader, error) {
	p := new(piece)
	r := &Reader{pieces: []*piece{p}}
	if err := p.parse(src, &r.bytesRead); err != nil {
		return nil, err
	}
	return r, nil
}

// Open reads the files as consecutive pieces of one capture, in the order of their first
// timestamps. If their names differ only in numbers, those give the order, unless the files are a
// ring of tcpdump -W. The path "-" is standard input.
//
// A file that is missing or no capture gives an error that starts with its name. So does a file that
// is empty or damaged within its header, unless there are other pieces to read.
func Open(paths ...string) (*Reader, error) { return OpenContext(context.Background(), paths...) }

// OpenContext is Open for pipes that may never end. Once ctx is done they do, with a Damage that says so.
func OpenContext(ctx context.Context, paths ...string) (*Reader, error) {
	pieces, err := findPieces(ctx, paths)
	if err != nil {
		return nil, err
	}
	r := &Reader{pieces: pieces, totalBytes: totalSize(pieces)}
	prepare := (*piece).findStart
	if len(pieces) == 1 {
		prepare = (*piece).open // a lone pipe must not be waited on for its first frame
	}
	for _, p := range pieces {
		if err := prepare(p, &r.bytesRead); err != nil {
			r.Close()
			return nil, p.named(err)
		}
	}
	if !slices.ContainsFunc(pieces, func(p *piece) bool { return !errors.Is(p.heldErr, errEmpty) }) {
		return nil, pieces[0].named(errEmpty)
	}
	sortPieces(pieces)
	return r, nil
}

func findPieces(ctx context.Context, paths []string) ([]*piece, error) {
	if len(paths) == 0 {
		return nil, errors.New("no capture file is named")
	}
	// Only files that look alike are compared, as there may be thousands.
	type look struct{ size, modified int64 }
	alike := make(map[look][]*piece)
	var pieces []*piece
	for _, path := range paths {
		p := &piece{path: path, ctx: ctx}
		if err := p.stat(); err != nil {
			return nil, p.named(err)
		}
		var key look
		if p.info.Mode().IsRegular() {
			key = look{p.info.Size(), p.info.ModTime().UnixNano()}
		}
		for _, other := range alike[key] {
			if other.path == path {
				return nil, p.named(errors.New("the file is named twice"))
			}
			if os.SameFile(other.info, p.info) {
				return nil, p.named(fmt.Errorf("the file is named twice, also as %s", other.name()))
			}
		}
		alike[key] = append(alike[key], p)
		pieces = append(pieces, p)
	}
	return pieces, nil
}

func totalSize(pieces []*piece) (total int64) {
	for _, p := range pieces {
		if p.size() == 0 {
			return 0
		}
		total += p.size()
	}
	return total
}
