// Package store holds the containers of the per-packet path. They replace the allocator and
// Go's map there, which together cost more than the rest of a packet's analysis.
package store

import (
	"iter"
	"math/bits"
)

// Ref names an item of a Slab. Zero names none.
type Ref uint32

// chunkLen makes a chunk of most items whole pages, so that the allocator adds nothing to it.
const chunkLen = 512

// group is how many items share a word of Slab.used.
const group = 64

// Slab holds items at fixed addresses and reuses the room of those that are freed.
type Slab[T any] struct {
	chunks []*[chunkLen]T
	// used has a bit for each Ref, and roomy lists its words that are not full.
	used  []uint64
	roomy []uint32
	count int
}

// New returns a zeroed item.
func (s *Slab[T]) New() (Ref, *T) {
	if len(s.roomy) == 0 {
		s.grow()
	}
	last := len(s.roomy) - 1
	word := &s.used[s.roomy[last]]
	ref := Ref(s.roomy[last]*group) + Ref(bits.TrailingZeros64(^*word))
	*word |= 1 << (ref % group)
	if ^*word == 0 {
		s.roomy = s.roomy[:last]
	}
	s.count++
	return ref, s.At(ref)
}

func (s *Slab[T]) grow() {
	first := len(s.used) * group
	if first%chunkLen == 0 {
		s.chunks = append(s.chunks, new([chunkLen]T))
	}
	s.roomy = append(s.roomy, uint32(len(s.used)))
	s.used = append(s.used, 0)
	s.used[0] |= 1 // Ref 0 is never given out
}

// At returns the item that ref names.
func (s *Slab[T]) At(ref Ref) *T { return &s.chunks[ref/chunkLen][ref%chunkLen] }

// Free gives an item's room back.
func (s *Slab[T]) Free(ref Ref) {
	var zero T
	*s.At(ref) = zero
	word := &s.used[ref/group]
	if ^*word == 0 {
		s.roomy = append(s.roomy, uint32(ref/group))
	}
	*word &^= 1 << (ref % group)
	s.count--
}

// Len counts the items.
func (s *Slab[T]) Len() int { return s.count }

// After yields every item once, starting after ref and wrapping round.
func (s *Slab[T]) After(ref Ref) iter.Seq2[Ref, *T] {
	return func(yield func(Ref, *T) bool) {
		size := len(s.used) * group
		for i := range size {
			next := Ref((int(ref) + 1 + i) % size)
			if next != 0 && s.used[next/group]&(1<<(next%group)) != 0 && !yield(next, s.At(next)) {
				return
			}
		}
	}
}
