package store

import (
	"math/rand/v2"
	"testing"
)

func TestFinderAgreesWithAMap(t *testing.T) {
	const keys = 3000
	keyOf := func(ref Ref) Key { return Key{A: uint64(ref % keys)} }
	finder := Finder{Has: func(ref Ref, key Key) bool { return keyOf(ref) == key }}
	want, random := map[Key]Ref{}, rand.New(rand.NewPCG(1, 1))
	for range 100_000 {
		ref := Ref(1 + random.IntN(2*keys))
		key := keyOf(ref)
		if got := finder.Get(key); got != want[key] {
			t.Fatalf("%v gives %d, want %d", key, got, want[key])
		}
		if random.IntN(3) == 0 {
			if previous := finder.Put(key, ref); previous != want[key] {
				t.Fatalf("%v had %d, want %d", key, previous, want[key])
			}
			want[key] = ref
			continue
		}
		finder.Delete(key, ref)
		if want[key] == ref {
			delete(want, key)
		}
	}
}
