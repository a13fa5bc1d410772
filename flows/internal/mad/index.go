package mad

import (
	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/internal/hosts"
	"github.com/madcap/madcap/flows/internal/store"
)

// index finds exchanges by key. An agent counts its TIDs up, so its exchanges lie side by side in
// front and cost no cache miss each. Only those whose place there is taken go into rest.
type index struct {
	front []store.Ref
	rest  store.Finder
}

func key(requester, responder hosts.ID, mad *decode.MAD) store.Key {
	return store.Key{A: uint64(mad.TID), B: hosts.Pair(requester, responder)<<8 | uint64(mad.Class)}
}

func (x *index) place(key store.Key) *store.Ref {
	agent := key.A>>32 ^ key.B>>(hosts.Bits+8)<<32
	return &x.front[(agent*0x9e3779b97f4a7c15>>40+key.A)&uint64(len(x.front)-1)]
}

func (t *Tracker) lookUp(key store.Key) store.Ref {
	if ref := *t.index.place(key); ref != 0 && t.exchanges.At(ref).key == key {
		return ref
	}
	return t.index.rest.Get(key)
}

// enter makes an exchange the one that its key finds.
func (t *Tracker) enter(key store.Key, ref store.Ref) {
	// A sparse front has fewer collisions, but a huge one must spare memory.
	if open := t.exchanges.Len(); max(2*open, min(8*open, 1<<17)) > len(t.index.front) {
		t.growFront()
	}
	if place := t.index.place(key); *place == 0 || t.exchanges.At(*place).key == key {
		*place = ref
	} else {
		t.index.rest.Put(key, ref)
	}
}

// growFront cannot make two exchanges collide, as each keeps the low bits of its place.
func (t *Tracker) growFront() {
	old := t.index.front
	t.index.front = make([]store.Ref, 2*len(old))
	for _, ref := range old {
		if ref != 0 {
			*t.index.place(t.exchanges.At(ref).key) = ref
		}
	}
}

func (x *index) remove(key store.Key, ref store.Ref) {
	if place := x.place(key); *place == ref {
		*place = 0
	} else {
		x.rest.Delete(key, ref)
	}
}
