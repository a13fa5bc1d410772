package prefetch

import (
	"bytes"
	"testing"
)

func TestMemoryIsLeftAsItIs(t *testing.T) {
	want := bytes.Repeat([]byte{0xa5}, 1000)
	got := bytes.Clone(want)
	for size := range 200 {
		Bytes(got[len(got)-size:])
	}
	Value((*[1000]byte)(got))
	if !bytes.Equal(got, want) {
		t.Error("the bytes changed")
	}
}
