package store

// Finder is an Index of items that hold their own keys, in less than half the memory. An item's
// key must not change while it is entered.
type Finder struct {
	// Has reports whether an item goes by a key.
	Has   func(Ref, Key) bool
	slots slots // entry is the item's ref
	count int
}

func (f *Finder) find(key Key, hash uint32) *slot {
	mask := uint32(len(f.slots) - 1)
	for i := hash & mask; ; i = (i + 1) & mask {
		if s := &f.slots[i]; s.entry == 0 || s.hash == hash && f.Has(Ref(s.entry), key) {
			return s
		}
	}
}

// Get returns the key's ref, or 0.
func (f *Finder) Get(key Key) Ref {
	if f.count == 0 {
		return 0
	}
	return Ref(f.find(key, uint32(key.Hash())).entry)
}

// Put sets the key's ref, and returns the one that it had.
func (f *Finder) Put(key Key, ref Ref) (previous Ref) {
	if f.count >= f.slots.room() {
		f.slots = f.slots.doubled()
	}
	hash := uint32(key.Hash())
	s := f.find(key, hash)
	if s.entry == 0 {
		f.count++
	}
	previous, *s = Ref(s.entry), slot{hash, uint32(ref)}
	return previous
}

// holding returns the slot in which a key maps to ref.
func (f *Finder) holding(key Key, ref Ref) (i uint32, ok bool) {
	if f.count == 0 {
		return 0, false
	}
	want, mask := slot{uint32(key.Hash()), uint32(ref)}, uint32(len(f.slots)-1)
	for i := want.hash & mask; f.slots[i].entry != 0; i = (i + 1) & mask {
		if f.slots[i] == want {
			return i, true
		}
	}
	return 0, false
}

// Replace gives the key another ref, if it still maps to old.
func (f *Finder) Replace(key Key, old, ref Ref) {
	if i, ok := f.holding(key, old); ok {
		f.slots[i].entry = uint32(ref)
	}
}

// Delete removes the key if it still maps to ref.
func (f *Finder) Delete(key Key, ref Ref) {
	if i, ok := f.holding(key, ref); ok {
		f.slots.vacate(i)
		f.count--
	}
}
