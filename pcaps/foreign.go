package pcaps

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
)

// foreignLen bytes are enough to tell what a file is.
const foreignLen = 512

const (
	unpackFirst = "unpack it first (gzip and zstd are read directly)"
	extractIt   = "extract the capture from it first"
	convertIt   = "convert it with editcap -F pcapng"
)

// foreignFormats are the files that get mistaken for a capture.
var foreignFormats = []struct {
	offset            int
	magic, is, advice string
}{
	{0, "\xfd7zXZ\x00", "xz data", unpackFirst},
	{0, "BZh", "bzip2 data", unpackFirst},
	{0, "\x04\x22\x4d\x18", "lz4 data", unpackFirst},
	{0, "\x1f\x8b", "compressed twice", "unpack it once"},
	{0, "\x28\xb5\x2f\xfd", "compressed twice", "unpack it once"},
	{0, "PK\x03\x04", "a zip archive", extractIt},
	{0, "7z\xbc\xaf\x27\x1c", "a 7-Zip archive", extractIt},
	{0, "Rar!\x1a\x07", "a RAR archive", extractIt},
	{257, "ustar", "a tar archive", extractIt},
	{0, "snoop\x00\x00\x00", "a snoop capture", convertIt},
	{0, "GMBU", "a Network Monitor capture", convertIt},
	{0, "RTSS", "a Network Monitor capture", convertIt},
	{0, "XCP\x00", "a NetXRay capture", convertIt},
	{0, "TRSNIFF data", "a Sniffer capture", convertIt},
	{0, "\x34\xcd\xb2\xa1", "a modified pcap", convertIt},
	{0, "\xa1\xb2\xcd\x34", "a modified pcap", convertIt},
}

var errEmpty = errors.New("the file is empty")

// otherFormat is the error of a file that may well hold a capture.
type otherFormat string

func (e otherFormat) Error() string { return string(e) }

// describeForeign says what a file is that starts with b and is neither pcap nor pcapng.
func describeForeign(b []byte) error {
	b = b[:min(len(b), foreignLen)]
	for _, f := range foreignFormats {
		if len(b) > f.offset && bytes.HasPrefix(b[f.offset:], []byte(f.magic)) {
			return otherFormat(fmt.Sprintf("the file is %s; %s", f.is, f.advice))
		}
	}
	switch {
	case len(b) == 0:
		return errEmpty
	case len(b) < magicLen:
		return errors.New("the file is too short to be a capture")
	case len(bytes.TrimLeft(b, "\x00")) == 0:
		return errors.New("the file starts with zeros, not with a pcap or pcapng header")
	case isText(b):
		return errors.New("the file is text, not a capture; save the packets as pcap or pcapng (tcpdump -w, or Save As in Wireshark)")
	}
	return errors.New("the file is not a pcap or pcapng capture; if Wireshark opens it, " + convertIt)
}

func isText(b []byte) bool {
	// In UTF-16, as PowerShell redirects it, every other byte is zero.
	if bytes.HasPrefix(b, []byte("\xff\xfe")) || bytes.HasPrefix(b, []byte("\xfe\xff")) {
		return true
	}
	return !slices.ContainsFunc(b, func(c byte) bool { return c < '\t' || c > '\r' && c < ' ' && c != '\x1b' })
}
