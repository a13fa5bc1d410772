// Package fields puts a packet into words: in one line, or field by field.
package fields

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/google/gopacket"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/report"
	"github.com/madcap/madcap/internal/text"
)

// Layer is a header, message or record with its fields.
type Layer struct {
	Name string `json:"name"`
	// Cut says that the layer ends early. Fields then lacks what was not captured.
	Cut    bool           `json:"cut"`
	Fields []report.Field `json:"fields"`
}

// Value returns the value of a field, or "".
func (l *Layer) Value(name string) string {
	if i := slices.IndexFunc(l.Fields, func(f report.Field) bool { return f.Name == name }); i >= 0 {
		return l.Fields[i].Value
	}
	return ""
}

// Layers lists every field of a MAD or data packet. Keys are hidden unless showKeys is set.
func Layers(step *flow.Step, showKeys bool) []Layer {
	p := step.Packet
	if p.Content != decode.ContentMAD && p.Content != decode.ContentData {
		return nil
	}
	var layers []Layer
	if p.Transport == decode.InfiniBand {
		layers = append(layers, Of(&p.LRH, showKeys))
	}
	if p.Global {
		layers = append(layers, Layer{Name: "Global", Fields: []report.Field{{Name: "SGID", Value: p.SGID.String()}, {Name: "DGID", Value: p.DGID.String()}}})
	}
	layers = append(layers, Of(&p.BTH, showKeys))
	if hasDETH(p) {
		layers = append(layers, Of(&p.DETH, showKeys))
	}
	if p.Content == decode.ContentMAD {
		layers = append(append(layers, Of(&p.MAD, showKeys)), Body(step, showKeys)...)
	} else if extension := extendedHeader(p); extension != nil {
		layers = append(layers, Of(extension, showKeys))
	}
	return layers
}

func hasDETH(p *decode.Packet) bool {
	op := p.BTH.Opcode
	return op.IsUD() || op.IsDC() && !op.IsResponse()
}

// Body lists the fields after the common header of a MAD, and last the data that no layer decodes.
func Body(step *flow.Step, showKeys bool) []Layer {
	p := step.Packet
	layers := body(p, showKeys)
	if len(p.MAD.LayerPayload()) < decode.MADLen-decode.MADHeaderLen {
		dropUncaptured(&p.MAD, layers, showKeys)
	}
	if showKeys {
		return layers
	}
	// The later segments of an SA table have keys among their data, and a damaged MAD anywhere.
	frame, changed := p.WithoutKeys(step.Raw)
	if changed {
		var safe decode.Packet
		safe.Decode(&frame)
		hide(layers, body(&safe, false), p.KeysInDoubt())
	}
	return layers
}

func body(p *decode.Packet, showKeys bool) (layers []Layer) {
	decoded, err := p.MAD.Body()
	data := p.MAD.LayerPayload()
	for _, layer := range decoded {
		layers, data = append(layers, inMAD(&p.MAD, layer, showKeys)), layer.LayerPayload()
	}
	if err == nil && len(bytes.TrimRight(data, "\x00")) > 0 {
		layers = append(layers, Data(data))
		layers[len(decoded)].Cut = p.Cut
	}
	return layers
}

// Hidden stands for a value that is a key, or may be part of one.
const Hidden = "hidden"

// hide hides each value that differs in the layers of the same MAD without its keys. If their places are
// certain, the data around them is given.
func hide(layers, safe []Layer, inDoubt bool) {
	for i, layer := range layers {
		for j, f := range layer.Fields {
			var other string
			if i < len(safe) && safe[i].Name == layer.Name {
				other = safe[i].Value(f.Name)
			}
			switch {
			case other == f.Value:
			case layer.Name == dataName && other != "" && !inDoubt:
				layer.Fields[j].Value = other
			case inDoubt || layer.Name == dataName:
				layer.Fields[j].Value = Hidden
			}
		}
	}
}

// inMAD is Of with what only the MAD header can tell: how much of a path counts, and which LIDs a block of routes is for.
func inMAD(mad *decode.MAD, layer decode.Layer, showKeys bool) Layer {
	l := Of(layer, showKeys)
	switch layer := layer.(type) {
	case *decode.DirectedSMP:
		back := decode.DirectedSMP{InitialPath: layer.ReturnPath}
		l.set("InitialPath", layer.Route(mad.HopCount()).String())
		l.set("ReturnPath", back.Route(mad.HopCount()).String())
	case *decode.LinearForwardingTable:
		if mad.Method != decode.MethodGet {
			l.set("Ports", orNone(routes(layer, uint16(mad.Modifier))))
		}
	case *decode.MulticastForwardingTable:
		position, block := decode.MulticastBlock(mad.Modifier)
		l.set("Masks", orNone(groupRoutes(layer, position, block)))
	}
	return l
}

const dataName = "Data"

// Data gives bytes that no layer decodes.
func Data(b []byte) Layer {
	return Layer{Name: dataName, Fields: []report.Field{{Name: "Bytes", Value: Bytes(b)}}}
}

// set replaces the value of a field, unless it is part of a struct that is all zero.
func (l *Layer) set(name, value string) {
	if i := slices.IndexFunc(l.Fields, func(f report.Field) bool { return f.Name == name }); i >= 0 {
		l.Fields[i].Value = value
	}
}

// dropUncaptured drops the fields that lie past the cut, where they read as zero. They are those
// that change when the missing bytes are filled with ones.
func dropUncaptured(mad *decode.MAD, layers []Layer, showKeys bool) {
	filled := bytes.Repeat([]byte{0xff}, decode.MADLen)
	copy(filled[copy(filled, mad.LayerContents()):], mad.LayerPayload())
	var whole decode.MAD
	_ = whole.DecodeFromBytes(filled, gopacket.NilDecodeFeedback) // it has every byte
	decoded, _ := whole.Body()
	for i := range min(len(layers), len(decoded)) {
		if layers[i].Name == dataName {
			return
		}
		l, other := &layers[i], inMAD(mad, decoded[i], showKeys)
		before := len(l.Fields)
		l.Fields = slices.DeleteFunc(l.Fields, func(f report.Field) bool { return other.Value(f.Name) != f.Value })
		l.Cut = len(l.Fields) < before
	}
}

func extendedHeader(p *decode.Packet) (layer decode.Layer) {
	switch op := p.BTH.Opcode; {
	case op.HasAETH():
		layer = new(decode.AETH)
	case op.HasRETH():
		layer = new(decode.RETH)
	default:
		return nil
	}
	if layer.DecodeFromBytes(p.Payload, gopacket.NilDecodeFeedback) != nil {
		return nil
	}
	return layer
}

// Of lists the exported fields of a layer, so a new layer needs no code here.
func Of(layer decode.Layer, showKeys bool) Layer {
	l := Layer{Name: layer.LayerType().String(), Fields: list(layer, showKeys)}
	switch layer := layer.(type) {
	case *decode.MAD:
		l.set("Class", fmt.Sprintf("0x%02x (%v)", uint8(layer.Class), layer.Class))
		l.set("Attribute", fmt.Sprintf("0x%04x (%s)", uint16(layer.Attribute), layer.Attribute.Name(layer.Class)))
		l.set("Status", fmt.Sprintf("%v (%s)", layer.Status, layer.Status.Describe(layer.Class)))
	case *decode.REJ:
		l.set("Reason", fmt.Sprintf("%d (%v)", uint16(layer.Reason), layer.Reason))
	case *decode.NodeDescription:
		l.set("Text", text.Printable(string(layer.Text)))
	case *decode.NodeRecord:
		l.set("Description.Text", text.Printable(string(layer.Description.Text)))
	case *decode.ServiceRecord:
		l.set("Name", text.Printable(string(layer.Name)))
	case *decode.Notice:
		if int(layer.Type) < len(noticeTypes) {
			l.set("Type", noticeTypes[layer.Type])
		}
	case *decode.LinearForwardingTableRecord:
		l.set("Table.Ports", orNone(routes(&layer.Table, layer.Block)))
	case *decode.MulticastForwardingTableRecord:
		l.set("Table.Masks", orNone(groupRoutes(&layer.Table, layer.Position, layer.Block)))
	}
	return l
}

// list gives a nested struct that is all zero, such as an alternate path, as one field.
func list(layer decode.Layer, showKeys bool) (fields []report.Field) {
	used := map[string]bool{}
	for f := range decode.Fields(layer) {
		if outer, _, nested := strings.Cut(f.Name, "."); nested && !used[outer] {
			used[outer] = !reflect.ValueOf(f.Value(layer)).IsZero()
		}
	}
	for f := range decode.Fields(layer) {
		outer, _, nested := strings.Cut(f.Name, ".")
		switch {
		case !nested || used[outer]:
			fields = append(fields, report.Field{Name: f.Name, Value: Words(f.Name, f.Value(layer), showKeys)})
		case len(fields) == 0 || fields[len(fields)-1].Name != outer:
			fields = append(fields, report.Field{Name: outer, Value: "none"})
		}
	}
	return fields
}

// Bytes gives bytes without their trailing zeros: as quoted text if they are that, or else in hex.
func Bytes(b []byte) string {
	b = bytes.TrimRight(b, "\x00")
	const leastText = 4
	switch {
	case len(b) == 0:
		return "all zero"
	case len(b) >= leastText && !slices.ContainsFunc(b, func(c byte) bool { return c < ' ' || c > '~' }):
		return strconv.Quote(string(b))
	}
	var words []string
	for word := range slices.Chunk(b, 4) {
		words = append(words, hex.EncodeToString(word))
	}
	return strings.Join(words, " ")
}
