package store

import (
	"bytes"
	"testing"

	"pgregory.net/rapid"
)

func TestSparseGivesBackWhatItTook(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var sparse Sparse
		var packed [3]Packed
		var want [3][92]byte
		for range 10 {
			i := rapid.IntRange(0, 2).Draw(t, "which")
			want[i] = [92]byte{}
			for _, at := range rapid.SliceOfN(rapid.IntRange(0, 91), 0, 100).Draw(t, "bytes") {
				want[i][at] = byte(1 + at)
			}
			sparse.Pack(&packed[i], want[i][:])
			for i := range packed {
				got := bytes.Repeat([]byte{0xff}, 92)
				if sparse.Unpack(got, &packed[i]); !bytes.Equal(got, want[i][:]) {
					t.Fatalf("got %x, want %x", got, want[i])
				}
			}
		}
		for i := range packed {
			sparse.Free(&packed[i])
		}
		if n := sparse.cells.Len(); n != 0 {
			t.Fatalf("%d cells are left", n)
		}
	})
}
