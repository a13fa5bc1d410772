package decode_test

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math/bits"
	"math/rand/v2"
	"net/netip"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/google/gopacket"

	"github.com/madcap/madcap/decode"
)

// format is one variant of a layer on the wire.
type format struct {
	layer gopacket.LayerType
	// least is the shortest input that is not reported as cut, if that is less than size.
	size, least    int
	tshark, fields string
}

// field is one parsed entry of a format.
type field struct {
	name, tshark string
	offsets      []int // of its bytes, the highest first
	mask         uint64
	pinned       bool
	pin          uint64
}

func parse(digits string, base int) uint64 {
	n, err := strconv.ParseUint(digits, base, 64)
	if err != nil {
		panic(err)
	}
	return n
}

func unhex(digits string) []byte {
	b, err := hex.DecodeString(strings.Join(strings.Fields(digits), ""))
	if err != nil {
		panic(err)
	}
	return b
}

func (f format) entries() (fields []field) {
	for entry := range strings.SplitSeq(strings.TrimSuffix(f.fields, ","), ",") {
		words := strings.Fields(entry)
		e := field{name: words[0], mask: 1<<64 - 1}
		if len(words) > 2 {
			e.tshark = strings.TrimSuffix("infiniband."+f.tshark+words[2], ".")
		}
		place, pin, pinned := strings.Cut(words[1], "=")
		if e.pinned = pinned; pinned {
			e.pin = parse(pin, 16)
		}
		place, mask, masked := strings.Cut(place, "&")
		if masked {
			e.mask = parse(mask, 16)
		}
		place, length, long := strings.Cut(place, ":")
		for at := range strings.SplitSeq(place, "+") {
			e.offsets = append(e.offsets, int(parse(at, 10)))
		}
		for long && len(e.offsets) < int(parse(length, 10)) {
			e.offsets = append(e.offsets, e.offsets[0]+len(e.offsets))
		}
		fields = append(fields, e)
	}
	return fields
}

// byteMask returns the field's bits in its i-th byte.
func (e field) byteMask(i int) byte {
	return byte(e.mask >> (8 * min(7, len(e.offsets)-1-i)))
}

func (e field) number(data []byte) (n uint64) {
	for _, at := range e.offsets {
		n = n<<8 | uint64(data[at])
	}
	return n & e.mask >> bits.TrailingZeros64(e.mask)
}

// expected returns what a field of some type must hold, given the bytes that were captured.
func (e field) expected(t reflect.Type, data []byte) string {
	whole := slices.Max(e.offsets) < len(data)
	run := data[min(e.offsets[0], len(data)):min(e.offsets[0]+len(e.offsets), len(data))]
	switch kind := t.Kind(); {
	case kind == reflect.Array && t != reflect.TypeFor[decode.GID]():
		// A list keeps the entries that are whole.
		list := make([]byte, t.Size())
		copy(list, run[:len(run)-len(run)%int(t.Elem().Size())])
		return hex.EncodeToString(list)
	case kind == reflect.Slice, whole && (kind == reflect.Array || kind == reflect.Struct):
		return hex.EncodeToString(run)
	case !whole:
		return canonical(reflect.Zero(t))
	}
	return fmt.Sprint(e.number(data))
}

func (e field) in(layer any) reflect.Value {
	v := reflect.ValueOf(layer).Elem()
	for name := range strings.SplitSeq(e.name, ".") {
		v = v.FieldByName(name)
	}
	return v
}

// canonical gives numbers and flags in decimal, and all else in hex.
func canonical(v reflect.Value) string {
	switch x := v.Interface().(type) {
	case bool:
		return map[bool]string{false: "0", true: "1"}[x]
	case []byte:
		return hex.EncodeToString(x)
	case netip.Addr:
		return hex.EncodeToString(x.AsSlice())
	}
	if v.Kind() == reflect.Array {
		b, _ := binary.Append(nil, binary.BigEndian, v.Interface())
		return hex.EncodeToString(b)
	}
	return fmt.Sprint(v.Uint())
}

// random returns an instance of the format. Its text holds no zero byte.
func (f format) random(r *rand.Rand) []byte {
	data := make([]byte, f.size)
	for i := range data {
		data[i] = byte(1 + r.IntN(255))
	}
	for _, e := range f.entries() {
		for i, at := range e.offsets {
			if e.pinned {
				pin := e.pin << bits.TrailingZeros64(e.mask) >> (8 * (len(e.offsets) - 1 - i))
				data[at] = data[at]&^e.byteMask(i) | byte(pin)
			}
		}
	}
	return data
}

// describes reports whether a decoded layer is of this variant.
func (f format) describes(layer gopacket.Layer) bool {
	return layer.LayerType() == f.layer && !slices.ContainsFunc(f.entries(), func(e field) bool {
		return e.pinned && e.name != "_" && canonical(e.in(layer)) != fmt.Sprint(e.pin)
	})
}
