// Package store holds the containers of the per-packet path. They replace the allocator and
// Go's map there, which together cost more than the rest of a packet's analysis.
package store

import "iter"

// Ref names an item of a Slab. Zero names none.
type Ref uint32

// chunkLen makes a chunk of most items whole pages, so that the allocator adds nothing to it.
const chunkLen = 256

// Slab holds items at fixed addresses and reuses the room of those that are freed.
type Slab[T any] struct {
	chunks []*[chunkLen]T
	used   []bool // indexed by Ref
	free   []Ref
}

// New returns a zeroed item.
func (s *Slab[T]) New() (Ref, *T) {
	var ref Ref
	if n := len(s.free); n > 0 {
		ref, s.free = s.free[n-1], s.free[:n-1]
	} else {
		if s.used == nil {
			s.used = []bool{false}
		}
		ref, s.used = Ref(len(s.used)), append(s.used, false)
		if int(ref/chunkLen) == len(s.chunks) {
			s.chunks = append(s.chunks, new([chunkLen]T))
		}
	}
	s.used[ref] = true
	return ref, s.At(ref)
}

// At returns the item that ref names.
func (s *Slab[T]) At(ref Ref) *T { return &s.chunks[ref/chunkLen][ref%chunkLen] }

// Free gives an item's room back.
func (s *Slab[T]) Free(ref Ref) {
	var zero T
	*s.At(ref), s.used[ref] = zero, false
	s.free = append(s.free, ref)
}

// Len counts the items.
func (s *Slab[T]) Len() int { return max(0, len(s.used)-1) - len(s.free) }

// After yields every item once, starting after ref and wrapping round.
func (s *Slab[T]) After(ref Ref) iter.Seq2[Ref, *T] {
	return func(yield func(Ref, *T) bool) {
		for i := range len(s.used) {
			next := Ref((int(ref) + 1 + i) % len(s.used))
			if s.used[next] && !yield(next, s.At(next)) {
				return
			}
		}
	}
}
