package fields

import (
	"encoding/hex"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/internal/text"
)

// form is how the values of a field are written for programs: each as it is on the wire, without words for it.
type form struct {
	name   string
	append func(b []byte, p *Picker, value reflect.Value) []byte
}

var (
	textFields  = []string{"NodeDescription.Text", "NodeRecord.Description.Text", "ServiceRecord.Name", "ServiceAssociationRecord.Name"}
	routeFields = []string{"DirectedSMP.InitialPath", "DirectedSMP.ReturnPath"}
	portLists   = []string{"LinearForwardingTable.Ports", "LinearForwardingTableRecord.Table.Ports"}
	// hexTypes have names for people, and are written in hex wherever they have none.
	hexTypes = []reflect.Type{reflect.TypeFor[decode.Class](), reflect.TypeFor[decode.Method](), reflect.TypeFor[decode.Attribute]()}
)

func formOf(layer string, f decode.Field) form {
	switch name := layer + "." + f.Name; {
	case slices.Contains(textFields, name):
		return form{"text", func(b []byte, p *Picker, v reflect.Value) []byte {
			return p.appendText(b, text.Printable(string(v.Bytes())))
		}}
	case slices.Contains(routeFields, name):
		return form{"text", func(b []byte, p *Picker, v reflect.Value) []byte {
			smp := decode.DirectedSMP{InitialPath: v.Bytes()}
			return p.appendText(b, smp.Route(p.step.Packet.MAD.HopCount()).String())
		}}
	case slices.Contains(portLists, name):
		return listForm(typeForm(f.Name, f.Type.Elem(), 8))
	}
	return typeForm(f.Name, f.Type, f.Bits)
}

func typeForm(name string, t reflect.Type, bits int) form {
	zero, isList := reflect.Zero(t), t.Kind() == reflect.Slice || t.Kind() == reflect.Array
	switch {
	case t == reflect.TypeFor[decode.Secret]():
		return form{"key", appendKey}
	case t.Kind() == reflect.Bool:
		return form{"boolean", func(b []byte, _ *Picker, v reflect.Value) []byte { return strconv.AppendBool(b, v.Bool()) }}
	case zero.CanUint() && (slices.Contains(hexTypes, t) || strings.HasPrefix(Words(name, zero.Interface(), false), "0x")):
		if bits == 0 {
			bits = t.Bits()
		}
		return form{"hex", func(b []byte, p *Picker, v reflect.Value) []byte { return p.appendHex(b, v.Uint(), bits) }}
	case zero.CanUint():
		return form{"number", func(b []byte, _ *Picker, v reflect.Value) []byte { return strconv.AppendUint(b, v.Uint(), 10) }}
	case isList && t.Elem().Kind() != reflect.Uint8:
		return listForm(typeForm(name, t.Elem(), 0))
	case isList && (t.Kind() == reflect.Slice || !t.Implements(reflect.TypeFor[fmt.Stringer]())):
		return form{"bytes", appendBytes}
	}
	return form{"text", func(b []byte, p *Picker, v reflect.Value) []byte {
		return p.appendText(b, Words(name, v.Interface(), p.ShowKeys))
	}}
}

func listForm(item form) form {
	return form{"list of " + item.name, func(b []byte, p *Picker, v reflect.Value) []byte {
		if p.JSON {
			b = append(b, '[')
		}
		for i, entry := range v.Seq2() {
			if i.Int() > 0 {
				b = append(b, ',')
			}
			b = item.append(b, p, entry)
		}
		if p.JSON {
			b = append(b, ']')
		}
		return b
	}}
}

func appendKey(b []byte, p *Picker, v reflect.Value) []byte {
	if key := v.Uint(); p.ShowKeys || key == 0 {
		return p.appendHex(b, key, 64)
	}
	return p.appendText(b, Hidden)
}

func appendBytes(b []byte, p *Picker, v reflect.Value) []byte {
	raw := make([]byte, v.Len())
	for i := range raw {
		raw[i] = byte(v.Index(i).Uint())
	}
	return p.quote(hex.AppendEncode(p.quote(b), raw))
}

// appendHex gives as many digits as the field has. JSON has no hex, and its readers round what is past 53 bits.
func (p *Picker) appendHex(b []byte, n uint64, bits int) []byte {
	const digits, exactBits = "0123456789abcdef", 53
	if p.JSON && bits <= exactBits {
		return strconv.AppendUint(b, n, 10)
	}
	b = append(p.quote(b), "0x"...)
	for shift := (bits - 1) &^ 3; shift >= 0; shift -= 4 {
		b = append(b, digits[n>>shift&0xf])
	}
	return p.quote(b)
}

func (p *Picker) appendText(b []byte, s string) []byte {
	if p.JSON {
		quoted, _ := json.Marshal(s) // a string cannot fail
		return append(b, quoted...)
	}
	return append(b, s...)
}

// quote opens or closes a string that needs no escapes.
func (p *Picker) quote(b []byte) []byte {
	if p.JSON {
		return append(b, '"')
	}
	return b
}
