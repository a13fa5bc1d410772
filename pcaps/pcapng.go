package pcaps

import (
	"encoding/binary"
	"fmt"
	"iter"
	"math"
)

type blockType uint32

// The pcapng format, from draft-ietf-opsawg-pcapng.
const (
	blockSection        blockType = 0x0a0d0d0a
	blockInterface      blockType = 1
	blockObsoletePacket blockType = 2
	blockSimplePacket   blockType = 3
	blockStatistics     blockType = 5
	blockPacket         blockType = 6
	blockJournal        blockType = 9
	blockCustom         blockType = 0x00000bad
	blockCustomNoCopy   blockType = 0x40000bad

	byteOrderMagic = 0x1a2b3c4d
	pcapngMajor    = 1

	blockHeaderLen  = 8 // type and length
	blockTrailerLen = 4 // the length again
	minBlockLen     = blockHeaderLen + blockTrailerLen

	// The fixed fields of each kind of block.
	sectionLen      = 16
	interfaceLen    = 8
	packetLen       = 20
	simplePacketLen = 4
	statisticsLen   = 12
)

type optionCode uint16

// An option's code means something only within its kind of block.
const (
	optionEnd            optionCode = 0
	optionComment        optionCode = 1
	optionDropCount      optionCode = 4  // epb_dropcount
	optionInterfaceDrops optionCode = 5  // isb_ifdrop
	optionSystemDrops    optionCode = 7  // isb_osdrop
	optionResolution     optionCode = 9  // if_tsresol
	optionTimeOffset     optionCode = 14 // if_tsoffset

	optionHeaderLen = 4
)

const errLengthsDiffer = damaged("a block's two length fields disagree")

func isPcapng(b []byte) bool { return blockType(binary.LittleEndian.Uint32(b)) == blockSection }

func padded(n int) int { return (n + 3) &^ 3 }

func (p *parser) sectionHeader() error {
	b := p.peek(minBlockLen)
	if len(b) < minBlockLen {
		return p.short("its header")
	}
	p.order = byteOrder{big: binary.BigEndian.Uint32(b[blockHeaderLen:]) == byteOrderMagic}
	if p.order.uint32(b[blockHeaderLen:]) != byteOrderMagic {
		return damaged("a pcapng section header is corrupt")
	}
	size := p.order.uint32(b[4:])
	body, err := p.blockBody(size, sectionLen, "its header")
	if err != nil {
		return err
	}
	if major := p.order.uint16(body[4:]); major != pcapngMajor {
		return fmt.Errorf("pcapng version %d.%d is unknown", major, p.order.uint16(body[6:]))
	}
	p.pcapng, p.interfaces, p.application = true, p.interfaces[:0], ""
	for code, value := range p.options(body[sectionLen:]) {
		if code == optionApplication {
			p.application = string(value)
		}
	}
	p.pos += int(size)
	return nil
}

func (p *parser) block(f *Frame) error {
	b := p.peek(blockHeaderLen)
	if len(b) < blockHeaderLen {
		return p.shortHeader(b, "a block")
	}
	kind, size := blockType(p.order.uint32(b)), p.order.uint32(b[4:])
	switch kind {
	case blockPacket, blockObsoletePacket:
		return p.packetBlock(f, kind, size)
	case blockSimplePacket:
		return p.simplePacketBlock(f, size)
	case blockInterface:
		return noFrame(p.interfaceBlock(size))
	case blockStatistics:
		return noFrame(p.statisticsBlock(size))
	}
	switch {
	case isPcapng(b), isPcap(b):
		return noFrame(p.fileHeader())
	case kind == 0 && size == 0:
		return errZeros
	}
	return noFrame(p.skipBlock(kind, size))
}

func errBlockLength(size uint32) error {
	return damagedf("a block has the impossible length %d", size)
}

// blockBody returns what lies between a block's two length fields, without consuming it.
func (p *parser) blockBody(size, fixedLen uint32, what string) ([]byte, error) {
	if size > MaxBlockSize {
		return nil, damagedf("a block claims %d bytes, past the limit of %d", size, MaxBlockSize)
	}
	if size < minBlockLen+fixedLen || size%4 != 0 {
		return nil, errBlockLength(size)
	}
	b := p.peek(int(size))
	if len(b) < int(size) {
		return nil, p.short(what)
	}
	if p.order.uint32(b[size-blockTrailerLen:]) != size {
		return nil, errLengthsDiffer
	}
	return b[blockHeaderLen : size-blockTrailerLen], nil
}

func (p *parser) skipBlock(kind blockType, size uint32) error {
	if size < minBlockLen || size%4 != 0 {
		return errBlockLength(size)
	}
	start := p.offset()
	var err error
	switch {
	case !p.discard(int64(size) - blockTrailerLen), len(p.peek(blockTrailerLen)) < blockTrailerLen:
		err = p.short("a block")
	case p.order.uint32(p.peek(blockTrailerLen)) != size:
		err = errLengthsDiffer
	}
	if err != nil {
		p.end -= p.offset() - start // the damage starts where the block does
		return err
	}
	p.pos += blockTrailerLen
	if kind == blockCustom || kind == blockCustomNoCopy || kind == blockJournal {
		p.number++ // Wireshark gives these a frame number
	}
	return nil
}

// packetBlock reads an enhanced packet block or its forerunner, which differs in the first word.
func (p *parser) packetBlock(f *Frame, kind blockType, size uint32) error {
	body, err := p.blockBody(size, packetLen, "a packet")
	if err != nil {
		return err
	}
	id, drops := p.order.uint32(body), uint64(0)
	if kind == blockObsoletePacket {
		id = uint32(p.order.uint16(body))
		if n := p.order.uint16(body[2:]); n != math.MaxUint16 {
			drops = uint64(n)
		}
	}
	if id >= uint32(len(p.interfaces)) {
		return errNoSuchInterfaceBlock(id)
	}
	iface := &p.interfaces[id]
	captured, rest := p.order.uint32(body[12:]), body[packetLen:]
	if err := checkCaptured(captured, rest); err != nil {
		return err
	}
	options := rest[padded(int(captured)):]
	if len(options) > 0 && kind == blockPacket {
		drops = p.counter(options, optionDropCount)
	}
	if drops > 0 {
		iface.packetDrops = saturatingAdd(iface.packetDrops, drops)
		p.countDrops(iface, iface.packetDrops)
	}
	p.pos += int(size)
	p.sec, p.nsec = iface.time(uint64(p.order.uint32(body[4:]))<<32 | uint64(p.order.uint32(body[8:])))
	p.deliver(f, iface.link, rest[:captured:captured], p.order.uint32(body[16:]))
	if iface.origin != nil {
		p.readOrigin(f, iface.origin, options)
	}
	if len(options) > 0 {
		p.readNames(f, options)
	}
	return nil
}

// simplePacketBlock reads a packet with no timestamp. It takes that of the frame before.
func (p *parser) simplePacketBlock(f *Frame, size uint32) error {
	body, err := p.blockBody(size, simplePacketLen, "a packet")
	if err != nil {
		return err
	}
	if len(p.interfaces) == 0 {
		return errNoSuchInterfaceBlock(0)
	}
	iface := &p.interfaces[0]
	wire, rest := p.order.uint32(body), body[simplePacketLen:]
	captured := wire
	if iface.snapLength != 0 {
		captured = min(wire, iface.snapLength)
	}
	if err := checkCaptured(captured, rest); err != nil {
		return err
	}
	p.pos += int(size)
	p.deliver(f, iface.link, rest[:captured:captured], wire)
	return nil
}

func checkCaptured(captured uint32, room []byte) error {
	if captured > MaxRecordSize {
		return errRecordSize(captured)
	}
	if int(captured) > len(room) {
		return damaged("a packet is longer than its block")
	}
	return nil
}

// options yields the options in b, up to the first that does not fit.
func (p *parser) options(b []byte) iter.Seq2[optionCode, []byte] {
	return func(yield func(optionCode, []byte) bool) {
		for len(b) >= optionHeaderLen {
			code, n := optionCode(p.order.uint16(b)), int(p.order.uint16(b[2:]))
			b = b[optionHeaderLen:]
			if code == optionEnd || padded(n) > len(b) || !yield(code, b[:n]) {
				return
			}
			b = b[padded(n):]
		}
	}
}

// counter returns a 64-bit option, or 0 if it is absent. Some writers use all ones for "unknown".
func (p *parser) counter(options []byte, want optionCode) uint64 {
	for code, value := range p.options(options) {
		if code == want && len(value) == 8 && p.order.uint64(value) != math.MaxUint64 {
			return p.order.uint64(value)
		}
	}
	return 0
}
