package store

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestIndexAgreesWithAMap(t *testing.T) {
	var index Index
	want, random := map[Key]Ref{}, rand.New(rand.NewPCG(1, 1))
	for range 200000 {
		key, ref := Key{random.Uint64N(40), random.Uint64N(40)}, Ref(1+random.IntN(2))
		if random.IntN(2) == 0 {
			if previous := index.Put(key, ref); previous != want[key] {
				t.Fatalf("Put(%v) replaced %d, want %d", key, previous, want[key])
			}
			want[key] = ref
		} else if index.Delete(key, ref); want[key] == ref {
			delete(want, key)
		}
		if probe := (Key{random.Uint64N(40), random.Uint64N(40)}); index.Get(probe) != want[probe] {
			t.Fatalf("Get(%v) = %d, want %d", probe, index.Get(probe), want[probe])
		}
	}
}

func TestSlabReusesRoomAndKeepsAddresses(t *testing.T) {
	var slab Slab[int]
	first, item := slab.New()
	*item = 7
	for range 3 * chunkLen {
		slab.New()
	}
	if slab.At(first) != item || slab.Len() != 3*chunkLen+1 {
		t.Errorf("the item moved, or Len is %d", slab.Len())
	}
	slab.Free(first)
	var order []Ref
	for ref := range slab.After(3 * chunkLen) {
		order = append(order, ref)
	}
	if len(order) != slab.Len() || order[0] != 3*chunkLen+1 || order[1] != first+1 {
		t.Errorf("After gave %d items, starting with %v", len(order), order[:2])
	}
	if again, item := slab.New(); again != first || *item != 0 {
		t.Errorf("got ref %d holding %d", again, *item)
	}
}

func TestSlabGivesNoRefTwiceAndGrowsOnlyWhenFull(t *testing.T) {
	var slab Slab[int]
	var held []Ref
	most, random := 0, rand.New(rand.NewPCG(1, 1))
	for range 100_000 {
		if len(held) > 0 && random.IntN(1000) < len(held) {
			i := random.IntN(len(held))
			slab.Free(held[i])
			held = slices.Delete(held, i, i+1)
			continue
		}
		ref, _ := slab.New()
		most = max(most, len(held)+1)
		if ref == 0 || slices.Contains(held, ref) || int(ref) >= most+group {
			t.Fatalf("got ref %d, with at most %d items", ref, most)
		}
		held = append(held, ref)
	}
	if slab.Len() != len(held) {
		t.Errorf("Len is %d, want %d", slab.Len(), len(held))
	}
}

func TestCountsAgreeWithAMap(t *testing.T) {
	var counts Counts
	want, random := map[uint64]int{}, rand.New(rand.NewPCG(1, 1))
	for range 10_000 {
		n := random.Uint64N(1 + random.Uint64N(100))
		if counts.Get(n) != want[n] {
			t.Fatalf("%d has %d, want %d", n, counts.Get(n), want[n])
		}
		want[n] = min(want[n]+1, 255)
		if got := counts.Add(n); got != want[n] || counts.Len() != len(want) {
			t.Fatalf("%d has %d among %d numbers, want %d among %d", n, got, counts.Len(), want[n], len(want))
		}
	}
}
