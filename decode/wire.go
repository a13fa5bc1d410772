package decode

import (
	"bytes"
	"encoding/binary"
	"math/bits"
)

// wire lets one layout method both decode and serialize, so each offset is stated once.
// The accessors are small enough to be inlined.
type wire struct {
	b     []byte
	write bool
}

// from returns the wire of a structure nested at an offset.
func (w wire) from(at int) wire {
	return wire{w.b[min(at, len(w.b)):], w.write}
}

func u8[T ~uint8](w wire, at int, v *T) {
	switch {
	case at >= len(w.b):
		*v = 0
	case w.write:
		w.b[at] = uint8(*v)
	default:
		*v = T(w.b[at])
	}
}

func u16[T ~uint16](w wire, at int, v *T) {
	switch {
	case at+2 > len(w.b):
		*v = 0
	case w.write:
		binary.BigEndian.PutUint16(w.b[at:], uint16(*v))
	default:
		*v = T(binary.BigEndian.Uint16(w.b[at:]))
	}
}

// u24 spans the byte before the field too, which no layout has at offset 0.
func u24[T ~uint32](w wire, at int, v *T) {
	switch {
	case at+3 > len(w.b):
		*v = 0
	case w.write:
		binary.BigEndian.PutUint32(w.b[at-1:], uint32(w.b[at-1])<<24|uint32(*v)&0xffffff)
	default:
		*v = T(binary.BigEndian.Uint32(w.b[at-1:]) & 0xffffff)
	}
}

func u32[T ~uint32](w wire, at int, v *T) {
	switch {
	case at+4 > len(w.b):
		*v = 0
	case w.write:
		binary.BigEndian.PutUint32(w.b[at:], uint32(*v))
	default:
		*v = T(binary.BigEndian.Uint32(w.b[at:]))
	}
}

func u64[T ~uint64](w wire, at int, v *T) {
	switch {
	case at+8 > len(w.b):
		*v = 0
	case w.write:
		binary.BigEndian.PutUint64(w.b[at:], uint64(*v))
	default:
		*v = T(binary.BigEndian.Uint64(w.b[at:]))
	}
}

// masked is the bits of one byte under a mask, shifted down.
func masked[T ~uint8](w wire, at int, mask uint8, v *T) {
	switch {
	case at >= len(w.b):
		*v = 0
	case w.write:
		w.b[at] = w.b[at]&^mask | uint8(*v)<<bits.TrailingZeros8(mask)&mask
	default:
		*v = T(w.b[at] & mask >> bits.TrailingZeros8(mask))
	}
}

// masked32 is the bits of a 32-bit word under a mask, shifted down.
func masked32[T ~uint8 | ~uint16 | ~uint32](w wire, at int, mask uint32, v *T) {
	if at+4 > len(w.b) {
		*v = 0
		return
	}
	word, shift := binary.BigEndian.Uint32(w.b[at:]), bits.TrailingZeros32(mask)
	if w.write {
		binary.BigEndian.PutUint32(w.b[at:], word&^mask|uint32(*v)<<shift&mask)
	} else {
		*v = T(word & mask >> shift)
	}
}

func flag(w wire, at int, mask uint8, v *bool) {
	switch {
	case !w.write:
		*v = at < len(w.b) && w.b[at]&mask != 0
	case *v:
		w.b[at] |= mask
	default:
		w.b[at] &^= mask
	}
}

// scattered24 is a 24-bit value whose bytes lie apart, the highest first.
func scattered24(w wire, high, middle, low int, v *uint32) {
	switch {
	case low >= len(w.b):
		*v = 0
	case w.write:
		w.b[high], w.b[middle], w.b[low] = byte(*v>>16), byte(*v>>8), byte(*v)
	default:
		*v = uint32(w.b[high])<<16 | uint32(w.b[middle])<<8 | uint32(w.b[low])
	}
}

func gid(w wire, at int, v *GID) {
	switch {
	case at+len(v) > len(w.b):
		*v = GID{}
	case w.write:
		copy(w.b[at:], v[:])
	default:
		*v = GID(w.b[at:])
	}
}

// blob is a run of bytes. Decoding gives as much of it as was captured.
func blob(w wire, at, size int, v *[]byte) {
	field := w.b[min(at, len(w.b)):min(at+size, len(w.b))]
	if w.write {
		clear(field[copy(field, *v):])
	} else {
		*v = field
	}
}

// cString is text that ends at its first zero byte. What follows that byte stays while the text does.
func cString(w wire, at, size int, v *[]byte) {
	var field []byte
	blob(wire{b: w.b}, at, size, &field)
	field, _, _ = bytes.Cut(field, []byte{0})
	if !w.write {
		*v = field
	} else if !bytes.Equal(field, *v) {
		blob(w, at, size, v)
	}
}

// list8, list16 and list64 are rows of values. Those past a cut are zero.
func list8(w wire, at int, v []uint8) {
	if field := w.from(at).b; w.write {
		copy(field, v)
	} else {
		clear(v[copy(v, field):])
	}
}

func list16[T ~uint16](w wire, at int, v []T) {
	for i := range v {
		u16(w, at+2*i, &v[i])
	}
}

func list64[T ~uint64](w wire, at int, v []T) {
	for i := range v {
		u64(w, at+8*i, &v[i])
	}
}
