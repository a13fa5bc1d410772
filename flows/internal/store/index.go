package store

import (
	"math/bits"
	"math/rand/v2"
)

// Key is what an Index is searched by.
type Key struct{ A, B uint64 }

// The seeds keep crafted keys from colliding. Nothing that is reported depends on them.
var seedA, seedB = rand.Uint64(), rand.Uint64()

// Hash mixes the key into 64 bits.
func (k Key) Hash() uint64 {
	high, low := bits.Mul64(k.A^seedA, k.B^seedB)
	high, low = bits.Mul64(high^low, 0x9e3779b97f4a7c15)
	return high ^ low
}

// slot is kept to 8 bytes, so that the part of an Index that is probed at random stays in cache.
type slot struct {
	hash  uint32
	entry uint32 // 0 if the slot is free
}

type slots []slot

// room is how many keys fit. A sparse table is quicker, but a huge one must spare memory.
func (s slots) room() int {
	if len(s) < 1<<18 {
		return len(s) / 4
	}
	return len(s) / 2
}

// vacate frees a slot. Later ones of its run move up, so that no search meets a hole before its key.
func (s slots) vacate(hole uint32) {
	mask := uint32(len(s) - 1)
	for i := (hole + 1) & mask; s[i].entry != 0; i = (i + 1) & mask {
		if (i-s[i].hash)&mask >= (i-hole)&mask {
			s[hole], hole = s[i], i
		}
	}
	s[hole].entry = 0
}

func (s slots) doubled() slots {
	grown := make(slots, max(64, 2*len(s)))
	mask := uint32(len(grown) - 1)
	for _, old := range s {
		if old.entry == 0 {
			continue
		}
		i := old.hash & mask
		for grown[i].entry != 0 {
			i = (i + 1) & mask
		}
		grown[i] = old
	}
	return grown
}

type entry struct {
	key Key
	ref Ref // in a free entry, the next free one
}

// Index maps keys to refs by open addressing. The zero Index is empty.
type Index struct {
	slots   slots
	entries []entry
	free    uint32
	count   int
}

// find returns the slot that holds the key, or the free one where it belongs.
func (x *Index) find(key Key, hash uint32) uint32 {
	mask := uint32(len(x.slots) - 1)
	for i := hash & mask; ; i = (i + 1) & mask {
		if s := x.slots[i]; s.entry == 0 || s.hash == hash && x.entries[s.entry].key == key {
			return i
		}
	}
}

// Get returns the key's ref, or 0.
func (x *Index) Get(key Key) Ref {
	if x.count == 0 {
		return 0
	}
	return x.entries[x.slots[x.find(key, uint32(key.Hash()))].entry].ref
}

// Put sets the key's ref, and returns the one that it had.
func (x *Index) Put(key Key, ref Ref) (previous Ref) {
	if x.count+1 >= cap(x.entries) {
		x.grow()
	}
	hash := uint32(key.Hash())
	s := &x.slots[x.find(key, hash)]
	if s.entry != 0 {
		previous, x.entries[s.entry].ref = x.entries[s.entry].ref, ref
		return previous
	}
	x.count++
	if x.free == 0 {
		*s, x.entries = slot{hash, uint32(len(x.entries))}, append(x.entries, entry{key, ref})
		return 0
	}
	e := &x.entries[x.free]
	*s, x.free = slot{hash, x.free}, uint32(e.ref)
	e.key, e.ref = key, ref
	return 0
}

// Delete removes the key if it still maps to ref.
func (x *Index) Delete(key Key, ref Ref) {
	if x.count == 0 {
		return
	}
	hole := x.find(key, uint32(key.Hash()))
	e := x.slots[hole].entry
	if e == 0 || x.entries[e].ref != ref {
		return
	}
	x.entries[e].ref, x.free = Ref(x.free), e
	x.count--
	x.slots.vacate(hole)
}

func (x *Index) grow() {
	entries := x.entries
	x.slots = x.slots.doubled()
	// Entry 0 holds the ref 0 of every absent key. Growing by append would leave far more garbage.
	x.entries = make([]entry, max(1, len(entries)), x.slots.room())
	copy(x.entries, entries)
}
