// Package nodenames reads the node name map of infiniband-diags and OpenSM, and the saved output of ibnetdiscover.
package nodenames

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"unicode"

	encoding "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/text"
)

// The longest line and the largest file, in bytes.
const (
	maxLine = 4096
	maxFile = 64 << 20
)

// File is a node name map or the output of ibnetdiscover. Only that has a Fabric.
type File struct {
	Names  map[decode.GUID]string
	Fabric flow.Fabric
}

// Open reads either kind of file. An error starts with the file's name.
func Open(path string) (*File, error) {
	r, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, errors.Unwrap(err))
	}
	defer r.Close()
	file, err := Read(r)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return file, nil
}

// Load reads the names of either kind of file.
func Load(path string) (map[decode.GUID]string, error) {
	file, err := Open(path)
	if err != nil {
		return nil, err
	}
	return file.Names, nil
}

// Read reads either kind of file.
func Read(r io.Reader) (*File, error) {
	lines, err := readLines(r)
	switch {
	case err != nil:
		return nil, err
	case isTopology(lines):
		return parseTopology(lines)
	}
	names, err := parseMap(lines)
	return &File{Names: names}, err
}

// ReadFabric reads the output of ibnetdiscover.
func ReadFabric(r io.Reader) (flow.Fabric, error) {
	lines, err := readLines(r)
	if err != nil {
		return flow.Fabric{}, err
	}
	file, err := parseTopology(lines)
	switch {
	case err != nil:
		return flow.Fabric{}, err
	case len(file.Fabric.Links) == 0:
		return flow.Fabric{}, errors.New("it is text that shows no link: give a capture, or the output of ibnetdiscover without --list")
	}
	return file.Fabric, nil
}

// IsText reports whether a file that starts so is text, in UTF-8 or in UTF-16 as PowerShell writes it.
func IsText(start []byte) bool {
	return bytes.HasPrefix(start, []byte("\xff\xfe")) || bytes.HasPrefix(start, []byte("\xfe\xff")) ||
		len(start) > 0 && !slices.ContainsFunc(start, func(c byte) bool { return c < '\a' })
}

func readLines(r io.Reader) (lines []string, err error) {
	scanner := bufio.NewScanner(transform.NewReader(r, encoding.BOMOverride(transform.Nop)))
	scanner.Buffer(nil, maxLine)
	scanner.Split(scanLines)
	for size := 0; scanner.Scan(); {
		// Each line counts for the room that it takes here too.
		if size += len(scanner.Bytes()) + 16; size > maxFile {
			return nil, fmt.Errorf("it is larger than %d MB, so this is no node name map", maxFile>>20)
		}
		// Files that were joined have a BOM in the middle.
		line := strings.TrimPrefix(scanner.Text(), "\ufeff")
		lines = append(lines, strings.TrimSpace(straightQuotes.Replace(line)))
	}
	switch err := scanner.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return nil, fmt.Errorf("line %d is longer than %d bytes, so this is no node name map", len(lines)+1, maxLine)
	case err != nil:
		if cause, ok := errors.AsType[*os.PathError](err); ok {
			err = cause.Err
		}
		return nil, err
	}
	return lines, nil
}

// parseMap reads lines of a GUID and a name, which may be in quotes. # starts a comment. If a GUID
// is listed twice, its first name counts, as in infiniband-diags.
func parseMap(lines []string) (map[decode.GUID]string, error) {
	names := make(map[decode.GUID]string)
	for i, line := range lines {
		if line == "" || line[0] == '#' {
			continue
		}
		guid, name, err := parseLine(line)
		if err != nil {
			return nil, fmt.Errorf(`line %d: %w; a line looks like 0x0002c90300100011 "name", or like those of ibnetdiscover`, i+1, err)
		}
		if names[guid] == "" {
			names[guid] = text.Printable(name)
		}
	}
	return names, nil
}

var straightQuotes = strings.NewReplacer("“", `"`, "”", `"`, "\u00a0", " ")

// scanLines also ends a line at a carriage return that stands alone.
func scanLines(data []byte, atEOF bool) (advance int, line []byte, err error) {
	if end := bytes.IndexAny(data, "\r\n"); end >= 0 && end+1 < len(data) && data[end] == '\r' && data[end+1] != '\n' {
		return end + 1, data[:end], nil
	}
	return bufio.ScanLines(data, atEOF)
}

func parseLine(line string) (decode.GUID, string, error) {
	const mostQuoted = 40
	if strings.ContainsRune(line, 0) {
		return 0, "", errors.New("it holds zero bytes, so the file is binary or UTF-16 with no BOM: save it as UTF-8")
	}
	end := strings.IndexFunc(line+" ", func(r rune) bool { return unicode.IsSpace(r) || r == '"' })
	guid, err := decode.ParseGUID(line[:end])
	if err != nil {
		word := strings.Fields(line)[0]
		return 0, "", fmt.Errorf("%q is not a GUID", word[:min(len(word), mostQuoted)])
	}
	name := strings.TrimSpace(line[end:])
	if quoted, ok := strings.CutPrefix(name, `"`); ok {
		name, _, _ = strings.Cut(quoted, `"`)
	} else {
		name, _, _ = strings.Cut(name, "#")
	}
	if name = strings.TrimSpace(name); name == "" {
		return 0, "", fmt.Errorf("%v has no name", guid)
	}
	return guid, name, nil
}
