package decode

import (
	"encoding/binary"
	"hash/crc32"
	"slices"
)

// ICRC returns the invariant CRC that a MAD or data packet carries, if the capture holds it.
func (p *Packet) ICRC() (crc uint32, captured bool) {
	if p.Content < ContentData || len(p.covered) < p.icrcAt+icrcLen {
		return 0, false
	}
	return binary.LittleEndian.Uint32(p.covered[p.icrcAt:]), true
}

// ComputeICRC returns the invariant CRC of what was captured of a MAD or data packet. Fields that
// change on the way do not count, so it is the same wherever the packet is captured.
func (p *Packet) ComputeICRC() uint32 {
	if p.Content < ContentData || p.covered == nil {
		return 0
	}
	packet := p.covered[:min(len(p.covered), p.icrcAt)]
	absentLRH := lrhLen
	if p.Transport == InfiniBand {
		absentLRH = 0
	}
	// crc32 is several times faster on a multiple of 16 bytes. Leading zeros leave a zero state as
	// it is, and inverting the first four bytes does what the usual start value would.
	padding := 16 - (absentLRH+len(packet))&15
	size := padding + absentLRH + len(packet)
	if len(p.scratch) < size {
		p.scratch = slices.Grow(p.scratch[:0], size)[:size]
	}
	input := p.scratch[:size]
	*(*[16]byte)(input) = [16]byte{}
	p.copiedAt = padding + absentLRH
	masked := input[p.copiedAt:]
	copy(masked, packet)
	masked[p.bthAt+4] = 0xff
	switch {
	case !p.Global:
		masked[0] |= 0xf0
	case p.Transport == RoCEv2:
		maskIP(masked)
		masked[p.bthAt-2], masked[p.bthAt-1] = 0xff, 0xff
	default:
		maskIPv6(masked[p.bthAt-grhLen:])
	}
	start := input[padding:]
	if p.Global {
		binary.LittleEndian.PutUint64(start, 1<<64-1)
	}
	binary.LittleEndian.PutUint32(start, ^binary.LittleEndian.Uint32(start))
	return crc32.Update(1<<32-1, crc32.IEEETable, input)
}

func maskIP(header []byte) {
	if header[0]>>4 == 6 {
		maskIPv6(header)
		return
	}
	header[1], header[8], header[10], header[11] = 0xff, 0xff, 0xff, 0xff
}

// maskIPv6 hides the traffic class, flow label and hop limit, of a GRH too.
func maskIPv6(header []byte) {
	header[0] |= 0x0f
	header[1], header[2], header[3], header[7] = 0xff, 0xff, 0xff, 0xff
}

// Seal writes the ICRC, and on InfiniBand the VCRC, into the frame that was decoded, as far as
// the frame holds them.
func (p *Packet) Seal() { p.sealWith(crcFaults{}) }

// SealLike is Seal for an edited copy of a packet. Each CRC that is wrong in the original is wrong in
// the copy too, in a way that tells nothing of the original's bytes.
func (p *Packet) SealLike(original *Packet) {
	faults := original.crcFaults()
	if carried, _ := original.ICRC(); carried == 0 && faults.icrc != 0 {
		faults.icrc = p.ComputeICRC() // none was computed, and so it stays
	} else {
		faults.icrc = min(faults.icrc, 1)
	}
	faults.vcrc = min(faults.vcrc, 1)
	p.sealWith(faults)
}

// crcFaults is the bits by which the CRCs of a packet are wrong.
type crcFaults struct {
	icrc uint32
	vcrc uint16
}

func (p *Packet) crcFaults() (faults crcFaults) {
	carried, captured := p.ICRC()
	if !captured {
		return faults
	}
	faults.icrc = carried ^ p.ComputeICRC()
	if at, ok := p.vcrcAt(); ok {
		faults.vcrc = binary.LittleEndian.Uint16(p.covered[at:]) ^ vcrc(p.covered[:at])
	}
	return faults
}

func (p *Packet) sealWith(faults crcFaults) {
	if _, captured := p.ICRC(); !captured {
		return
	}
	binary.LittleEndian.PutUint32(p.covered[p.icrcAt:], p.ComputeICRC()^faults.icrc)
	if at, ok := p.vcrcAt(); ok {
		binary.LittleEndian.PutUint16(p.covered[at:], vcrc(p.covered[:at])^faults.vcrc)
	}
}

func (p *Packet) vcrcAt() (at int, captured bool) {
	at = p.icrcAt + icrcLen
	return at, p.Transport == InfiniBand && len(p.covered) >= at+vcrcLen
}

func vcrc(packet []byte) uint16 {
	crc := uint16(0xffff)
	for _, b := range packet {
		crc = crc>>8 ^ vcrcTable[byte(crc)^b]
	}
	return ^crc
}

var vcrcTable = func() (table [256]uint16) {
	const reflectedPolynomial = 0xd008
	for i := range table {
		crc := uint16(i)
		for range 8 {
			crc = crc>>1 ^ reflectedPolynomial&-(crc&1)
		}
		table[i] = crc
	}
	return table
}()
