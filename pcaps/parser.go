package pcaps

import (
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"math"
	"math/bits"
	"time"
)

const magicLen = 4

// parser turns the bytes of one file into frames. It follows files that were joined with cat.
type parser struct {
	*stream
	order  byteOrder
	pcapng bool

	link LinkType      // pcap: of every frame
	tick time.Duration // pcap: the unit of a timestamp's fraction

	interfaces  []captureInterface // pcapng: of this section
	application string             // pcapng: what wrote this section

	number      FrameNumber // of the last record
	sec, nsec   int64       // the time of the last frame
	dropped     uint64      // in all
	undelivered uint64      // drops that no frame has carried yet
}

// newParser reads the file header.
func newParser(src io.Reader, regularFile bool) (*parser, error) {
	src, err := decompress(src)
	if err != nil {
		return nil, err
	}
	_, packed := src.(unpacker)
	p := &parser{stream: newStream(src, regularFile && !packed)}
	if err := p.fileHeader(); err != nil {
		p.close()
		return nil, err
	}
	return p, nil
}

func (p *parser) fileHeader() error {
	b := p.peek(magicLen)
	switch {
	case len(b) < magicLen:
		if !errors.Is(p.err(), io.EOF) {
			return p.err()
		}
	case isPcap(b):
		return p.pcapHeader()
	case isPcapng(b):
		return p.sectionHeader()
	}
	return describeForeign(p.peek(foreignLen))
}

// errNoFrame says that a record was read and held no packet.
var errNoFrame = errors.New("no frame")

// next reads one frame. After an error the stream stands at the start of the bad record.
func (p *parser) next(f *Frame) error {
	for {
		var err error
		if p.pcapng {
			err = p.block(f)
		} else {
			err = p.pcapRecord(f)
		}
		if err == nil || !errors.Is(err, errNoFrame) {
			return err
		}
	}
}

// noFrame is the result of a record that holds no packet.
func noFrame(err error) error {
	if err != nil {
		return err
	}
	return errNoFrame
}

// deliver fills f with a packet whose time is in p.sec and p.nsec.
func (p *parser) deliver(f *Frame, link LinkType, data []byte, wireLength uint32) {
	if link == LinkERF && p.nsec == 0 {
		p.preferERFTime(data)
	}
	p.number++
	f.Number = p.number
	f.Time = time.Unix(p.sec, p.nsec).UTC()
	f.LinkType = link
	f.Data = data
	f.WireLength = max(int(min(wireLength, math.MaxInt32)), len(data))
	f.Dropped, p.undelivered = p.undelivered, 0
	f.Origin = Origin{}
}

func (p *parser) time() time.Time { return time.Unix(p.sec, p.nsec) }

// short is the error for a peek that fell short inside the thing named.
func (p *parser) short(inside string) error {
	if errors.Is(p.err(), io.EOF) {
		return damaged("the file ends in the middle of " + inside)
	}
	return p.err()
}

// shortHeader is the error for a peek that gave only b of a record's header.
func (p *parser) shortHeader(b []byte, inside string) error {
	if len(b) == 0 {
		return p.err()
	}
	return p.short(inside)
}

// withoutPath drops the operation and the path from a file error, for messages that name the file.
func withoutPath(err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		return e.Err
	}
	return err
}

func saturatingAdd(a, b uint64) uint64 { return a + min(b, math.MaxUint64-a) }

// byteOrder is binary.ByteOrder without the cost of calls through an interface.
type byteOrder struct{ big bool }

func (o byteOrder) uint16(b []byte) uint16 {
	if o.big {
		return binary.BigEndian.Uint16(b)
	}
	return binary.LittleEndian.Uint16(b)
}

func (o byteOrder) uint32(b []byte) uint32 {
	v := binary.LittleEndian.Uint32(b)
	if o.big {
		return bits.ReverseBytes32(v)
	}
	return v
}

func (o byteOrder) uint64(b []byte) uint64 {
	if o.big {
		return binary.BigEndian.Uint64(b)
	}
	return binary.LittleEndian.Uint64(b)
}
