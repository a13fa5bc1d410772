package decode

import (
	"iter"
	"maps"
	"math/bits"
	"net/netip"
	"reflect"
	"slices"
	"sync"

	"github.com/google/gopacket"
)

// Field describes one exported value of a layer.
type Field struct {
	// Name is that of the struct field, after those that it is nested in, as in "Primary.RemoteLID".
	Name string
	// Type says what the value is. Every key is a [Secret], or an array of them.
	Type reflect.Type
	// Offset and Size are the bytes that hold the value, counted from the start of the layer. Size is 0
	// for a field that this packet lacks, such as a detail of another trap.
	Offset, Size int
	// Bits is the width of the value. It is less than 8 times Size if the bytes hold other fields too.
	Bits int

	index []int
	// moves is the tag `wire:"moves"`: the place of the field depends on the values of others.
	moves bool
}

// Value returns the field of any layer of the type that it came from. So a Field can be looked up
// once, on an empty layer, and then be read from each packet.
func (f Field) Value(layer Layer) any { return f.in(layer).Interface() }

func (f Field) in(layer Layer) reflect.Value {
	return reflect.ValueOf(layer).Elem().FieldByIndex(f.index)
}

// Fields yields the fields of a layer in the order of its struct, with those of nested structs in
// their place. A layer of another package has none.
func Fields(layer Layer) iter.Seq[Field] { return someFields(layer, false) }

// someFields can pass over all but the keys, before the slow search for a field that moves.
func someFields(layer Layer, keysOnly bool) iter.Seq[Field] {
	return func(yield func(Field) bool) {
		own, ok := layer.(laidOut)
		if !ok {
			return
		}
		for _, f := range fixedFields[layer.LayerType()]() {
			if keysOnly && !isKey(f) {
				continue
			}
			if f.moves {
				f.locate(own)
			}
			if !yield(f) {
				return
			}
		}
	}
}

// LayerTypes lists the layers of this package.
func LayerTypes() []gopacket.LayerType { return slices.Sorted(maps.Keys(constructors)) }

// NewLayer returns an empty layer, or nil if the type is not one of [LayerTypes].
func NewLayer(t gopacket.LayerType) Layer {
	if construct := constructors[t]; construct != nil {
		return construct()
	}
	return nil
}

// laidOut is a layer of this package.
type laidOut interface {
	Layer
	layout(wire) int
}

// fixedFields gives the fields of each layer as they lie in an empty one.
var fixedFields = map[gopacket.LayerType]func() []Field{}

func lazyFields(construct func() Layer) func() []Field {
	return sync.OnceValue(func() []Field {
		empty := construct().(laidOut)
		fields := appendFields(nil, reflect.TypeOf(empty).Elem(), Field{})
		for i := range fields {
			fields[i].locate(empty)
		}
		return fields
	})
}

func appendFields(fields []Field, t reflect.Type, outer Field) []Field {
	for member := range t.Fields() {
		f := Field{
			Name: outer.Name + member.Name, Type: member.Type,
			index: slices.Concat(outer.index, member.Index), moves: outer.moves || member.Tag.Get("wire") == "moves",
		}
		switch {
		case !member.IsExported():
		case member.Anonymous:
			f.Name = outer.Name
			fields = appendFields(fields, f.Type, f)
		case f.Type.Kind() == reflect.Struct && f.Type != reflect.TypeFor[netip.Addr]():
			f.Name += "."
			fields = appendFields(fields, f.Type, f)
		default:
			fields = append(fields, f)
		}
	}
	return fields
}

// locate finds the field's place: the bits that differ when the layer is written with the field all
// zeros and all ones. So the layout method stays the one statement of it, and decoding pays nothing.
func (f *Field) locate(layer laidOut) {
	original := reflect.ValueOf(layer).Elem()
	twin := reflect.New(original.Type())
	twin.Elem().Set(original)
	probe := twin.Interface().(laidOut)
	value := f.in(probe)

	var zeros, ones [MADLen]byte
	copy(zeros[:], layer.LayerContents())
	value.SetZero()
	probe.layout(wire{zeros[:], true})
	ones = zeros
	setOnes(value)
	probe.layout(wire{ones[:], true})

	f.Offset, f.Size, f.Bits = 0, 0, 0
	for at := range ones {
		if differing := zeros[at] ^ ones[at]; differing != 0 {
			if f.Bits == 0 {
				f.Offset = at
			}
			f.Size = at + 1 - f.Offset
			f.Bits += bits.OnesCount8(differing)
		}
	}
}

// setOnes sets every bit of a value. A slice becomes as long as a MAD.
func setOnes(v reflect.Value) {
	switch v.Kind() {
	case reflect.Bool:
		v.SetBool(true)
	case reflect.Slice:
		length := MADLen / int(v.Type().Elem().Size())
		v.Set(reflect.MakeSlice(v.Type(), length, length))
		fallthrough
	case reflect.Array:
		for i := range v.Len() {
			setOnes(v.Index(i))
		}
	case reflect.Struct:
		if address, ok := reflect.TypeAssert[*netip.Addr](v.Addr()); ok {
			*address = netip.MustParseAddr("ffff:ffff:ffff:ffff:ffff:ffff:ffff:ffff")
			return
		}
		for _, member := range v.Fields() {
			setOnes(member)
		}
	default:
		v.SetUint(1<<64 - 1)
	}
}
