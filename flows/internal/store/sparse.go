package store

import (
	"encoding/binary"
	"math/bits"
)

const wordLen = 4

// Sparse keeps up to 128 bytes that are mostly zero, as private data is, in the room of the words that are not.
type Sparse struct{ cells Slab[cell] }

// Packed is bytes that a Sparse keeps. The zero Packed is all zeros.
type Packed struct {
	// present has a bit for each word that is not zero.
	present uint32
	cell
}

type cell struct {
	words [3]uint32
	next  Ref
}

// Pack replaces the bytes of p with b, whose length is a multiple of 4.
func (s *Sparse) Pack(p *Packed, b []byte) {
	s.Free(p)
	c, used := &p.cell, 0
	for i := 0; len(b) >= wordLen; i, b = i+1, b[wordLen:] {
		word := binary.LittleEndian.Uint32(b)
		if word == 0 {
			continue
		}
		if used == len(c.words) {
			full := c
			full.next, c = s.cells.New()
			used = 0
		}
		p.present |= 1 << i
		c.words[used] = word
		used++
	}
}

// Unpack writes the bytes into b, which is as long as what was packed.
func (s *Sparse) Unpack(b []byte, p *Packed) {
	clear(b)
	c, used := &p.cell, 0
	for left := p.present; left != 0; left &= left - 1 {
		if used == len(c.words) {
			c, used = s.cells.At(c.next), 0
		}
		binary.LittleEndian.PutUint32(b[wordLen*bits.TrailingZeros32(left):], c.words[used])
		used++
	}
}

// Free gives the room back, and leaves p zero.
func (s *Sparse) Free(p *Packed) {
	for ref := p.next; ref != 0; {
		next := s.cells.At(ref).next
		s.cells.Free(ref)
		ref = next
	}
	*p = Packed{}
}
