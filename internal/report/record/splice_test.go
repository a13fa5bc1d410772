package record

import (
	"bytes"
	"slices"
	"testing"
)

func TestSplicedListsAreAsTheEncoderWritesThem(t *testing.T) {
	type document struct {
		None  []queuePair `json:"none"`
		Inner struct {
			Some []queuePair `json:"some"`
		} `json:"inner"`
	}
	items := []queuePair{{Src: "<a>", Sizes: []sizeCount{{}, {}}}, {Sizes: []sizeCount{}}}
	same := func(q queuePair) queuePair { return q }
	for _, indented := range []bool{false, true} {
		encode := func(some []queuePair) []byte {
			var b bytes.Buffer
			d := document{None: []queuePair{}}
			d.Inner.Some = some
			if indented {
				_ = WriteJSON(&b, d)
			} else {
				_ = WriteLines(&b, "test", d)
			}
			return b.Bytes()
		}
		var got bytes.Buffer
		err := splice(&got, encode([]queuePair{}), indented, listOf("none", slices.Values(items[:0]), same), listOf("some", slices.Values(items), same))
		if want := encode(items); err != nil || !bytes.Equal(got.Bytes(), want) {
			t.Errorf("got %v and\n%s\nwant\n%s", err, &got, want)
		}
	}
}
