package pcaps

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"time"
)

const writeBufferSize = 256 << 10

var le = binary.LittleEndian

// Writer writes pcapng with nanosecond times. It buffers, and each write that it passes on holds
// whole blocks. After a write has failed, every call returns that error.
type Writer struct {
	dst        io.Writer
	buf        []byte
	flushed    int64
	err        error
	interfaces []writtenInterface
	lastID     int // the interface of the last frame
	lastTime   time.Time
}

type writtenInterface struct {
	link    LinkType
	place   place
	dropped uint64
	// ahead is the part of dropped that only a statistics block holds so far. The next packet
	// block repeats it, so that both kinds of block give the same total.
	ahead uint64
}

// NewWriter starts a capture on dst. Call Flush when done.
func NewWriter(dst io.Writer) *Writer { return newWriter(dst, deriver) }

func newWriter(dst io.Writer, application string) *Writer {
	w := &Writer{dst: dst}
	start := w.beginBlock(blockSection)
	w.buf = le.AppendUint32(w.buf, byteOrderMagic)
	w.buf = le.AppendUint16(w.buf, pcapngMajor)
	w.buf = le.AppendUint16(w.buf, 0)
	w.buf = le.AppendUint64(w.buf, math.MaxUint64) // the section's length is not given
	w.appendOption(optionApplication, []byte(application))
	w.appendOption(optionEnd, nil)
	w.endBlock(start)
	return w
}

// Write adds a frame, with comments that Wireshark shows beside it. f.Number is not stored.
func (w *Writer) Write(f *Frame, comments ...string) error {
	if w.err != nil {
		return w.err
	}
	if len(f.Data) > MaxRecordSize {
		return fmt.Errorf("a frame of %d bytes is past the limit of %d", len(f.Data), MaxRecordSize)
	}
	id := w.interfaceID(f.LinkType, f.Origin.place())
	iface := &w.interfaces[id]

	start := w.beginBlock(blockPacket)
	w.appendOrigin(id, f.Time)
	w.buf = le.AppendUint32(w.buf, uint32(len(f.Data)))
	w.buf = le.AppendUint32(w.buf, uint32(max(f.WireLength, len(f.Data))))
	w.appendPadded(f.Data)
	bare := len(w.buf)
	w.appendSender(&f.Origin)
	w.appendNames(&f.Origin)
	for _, comment := range comments {
		comment = strings.ToValidUTF8(comment, "\ufffd")
		if len(comment) > math.MaxUint16 || len(w.buf)-start > MaxBlockSize/2 {
			w.buf = w.buf[:start]
			return errors.New("a frame's comments are too long for pcapng")
		}
		w.appendOption(optionComment, []byte(comment))
	}
	if drops := saturatingAdd(f.Dropped, iface.ahead); drops > 0 {
		w.appendCounter(optionDropCount, drops)
	}
	if len(w.buf) > bare {
		w.appendOption(optionEnd, nil)
	}
	w.endBlock(start)

	iface.dropped, iface.ahead = saturatingAdd(iface.dropped, f.Dropped), 0
	w.lastID, w.lastTime = id, f.Time
	if len(w.buf) >= writeBufferSize {
		return w.Flush()
	}
	return nil
}

// WriteDropped records n packets that were lost after the last frame, and that no later frame's
// Dropped will include. It also stores the total where Wireshark's file properties look for it.
func (w *Writer) WriteDropped(n uint64) error {
	if w.err != nil {
		return w.err
	}
	if len(w.interfaces) == 0 {
		w.interfaceID(LinkEthernet, place{}) // drops must belong to some interface
	}
	iface := &w.interfaces[w.lastID]
	iface.dropped, iface.ahead = saturatingAdd(iface.dropped, n), saturatingAdd(iface.ahead, n)

	start := w.beginBlock(blockStatistics)
	w.appendOrigin(w.lastID, w.lastTime)
	w.appendCounter(optionInterfaceDrops, iface.dropped) // the option that dumpcap uses for them
	w.appendOption(optionEnd, nil)
	w.endBlock(start)
	return nil
}

// Flush passes on all that is buffered.
func (w *Writer) Flush() error {
	if w.err == nil && len(w.buf) > 0 {
		_, w.err = w.dst.Write(w.buf)
		w.flushed += int64(len(w.buf))
		w.buf = w.buf[:0]
	}
	return w.err
}

// size is the length of the capture once it is flushed.
func (w *Writer) size() int64 { return w.flushed + int64(len(w.buf)) }

// interfaceID returns the interface for a link type at a place, and describes it first if it is new.
func (w *Writer) interfaceID(link LinkType, at place) int {
	if id := slices.IndexFunc(w.interfaces, func(i writtenInterface) bool { return i.link == link && i.place == at }); id >= 0 {
		return id
	}
	const nanoseconds = 9
	start := w.beginBlock(blockInterface)
	w.buf = le.AppendUint16(w.buf, uint16(link))
	w.buf = le.AppendUint16(w.buf, 0)
	w.buf = le.AppendUint32(w.buf, MaxRecordSize)
	w.appendOption(optionResolution, []byte{nanoseconds})
	if at != (place{}) {
		w.appendPlace(at)
	}
	w.appendOption(optionEnd, nil)
	w.endBlock(start)
	w.interfaces = append(w.interfaces, writtenInterface{link: link, place: at})
	return len(w.interfaces) - 1
}

func (w *Writer) beginBlock(kind blockType) (start int) {
	start = len(w.buf)
	w.buf = le.AppendUint32(w.buf, uint32(kind))
	w.buf = le.AppendUint32(w.buf, 0)
	return start
}

func (w *Writer) endBlock(start int) {
	size := uint32(len(w.buf) - start + blockTrailerLen)
	le.PutUint32(w.buf[start+4:], size)
	w.buf = le.AppendUint32(w.buf, size)
}

// appendOrigin adds the interface and the time, with which packet and statistics blocks start.
func (w *Writer) appendOrigin(id int, t time.Time) {
	var nanos uint64
	if t.Unix() >= 0 {
		nanos = uint64(t.UnixNano())
	}
	w.buf = le.AppendUint32(w.buf, uint32(id))
	w.buf = le.AppendUint32(w.buf, uint32(nanos>>32))
	w.buf = le.AppendUint32(w.buf, uint32(nanos))
}

func (w *Writer) appendOption(code optionCode, value []byte) {
	w.buf = le.AppendUint16(w.buf, uint16(code))
	w.buf = le.AppendUint16(w.buf, uint16(len(value)))
	w.appendPadded(value)
}

func (w *Writer) appendCounter(code optionCode, n uint64) {
	var value [8]byte
	le.PutUint64(value[:], n)
	w.appendOption(code, value[:])
}

func (w *Writer) appendPadded(b []byte) {
	var zeros [3]byte
	w.buf = append(append(w.buf, b...), zeros[:padded(len(b))-len(b)]...)
}
