package fields

import (
	"bytes"
	"encoding/hex"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/gopacket"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
)

// Column is one field that is picked from each packet.
type Column struct {
	// Name is "frame", or a layer and a field as in "MAD.TID".
	Name string
	// Type says in a word what the values are, such as "hex" or "text".
	Type string
	// InData says that only data packets have the field.
	InData bool
	layer  gopacket.LayerType
	// append appends nothing, and reports false, if the packet lacks the field.
	append func(b []byte, p *Picker) ([]byte, bool)
}

// Picker gives the columns of one packet after another. It decodes a MAD's body only if a column lies there.
type Picker struct {
	ShowKeys bool
	// JSON has the values written as JSON, and Typed has "time" given as in JSON.
	JSON, Typed bool
	// Zone, if it is set, has "time" given as a clock time there.
	Zone *time.Location

	step *flow.Step
	// body is the layers after the MAD header. words is the same as Body gives it, if some may be cut or hold a key.
	decoded bool
	body    []decode.Layer
	words   []Layer
	// records is those that end in a segment of an SA table. begun holds the starts of others, by their next segment.
	records []decode.Layer
	begun   map[segment][]byte
	// every has a value in JSON given for each record.
	every bool
}

type segment struct {
	to     decode.LID
	toGID  decode.GID
	tid    decode.TID
	number decode.SegmentNumber
}

// Start turns to a packet.
func (p *Picker) Start(step *flow.Step) { p.step, p.decoded = step, false }

// Append appends the value of a column. If the packet lacks it, that is nothing, or null in JSON.
func (p *Picker) Append(b []byte, c *Column) []byte {
	b, ok := c.append(b, p)
	if !ok && p.JSON {
		return append(b, "null"...)
	}
	return b
}

// Repeats reports whether the packet has a column in several records. Call it after Append.
func (p *Picker) Repeats(c *Column) bool {
	return p.decoded && len(p.records) > 1 && p.records[0].LayerType() == c.layer
}

// AppendList appends the values of a column that Repeats, as a list in JSON.
func (p *Picker) AppendList(b []byte, c *Column) []byte {
	p.every = true
	b, _ = c.append(append(b, '['), p)
	p.every = false
	return append(b, ']')
}

// FrameBytes returns the frame, with its keys zeroed unless showKeys is set.
func FrameBytes(step *flow.Step, showKeys bool) []byte {
	if showKeys {
		return step.Raw.Data
	}
	safe, _ := step.Packet.WithoutKeys(step.Raw)
	return safe.Data
}

// otherColumns are those that are no field of a layer of package decode.
var otherColumns = []Column{
	{Name: "frame", Type: "number", append: func(b []byte, p *Picker) ([]byte, bool) {
		return strconv.AppendUint(b, uint64(p.step.Frame), 10), true
	}},
	{Name: "time", Type: "time", append: appendTime},
	{Name: "at_s", Type: "number", append: appendAt},
	{Name: "bytes", Type: "bytes", append: func(b []byte, p *Picker) ([]byte, bool) {
		return p.quote(hex.AppendEncode(p.quote(b), FrameBytes(p.step, p.ShowKeys))), true
	}},
	{Name: "Global.SGID", Type: "text", append: func(b []byte, p *Picker) ([]byte, bool) { return p.appendGlobal(b, p.step.Packet.SGID) }},
	{Name: "Global.DGID", Type: "text", append: func(b []byte, p *Picker) ([]byte, bool) { return p.appendGlobal(b, p.step.Packet.DGID) }},
	{Name: dataName + ".Bytes", Type: "bytes", append: appendData},
}

func appendTime(b []byte, p *Picker) ([]byte, bool) {
	switch stamp := p.step.Raw.Time; {
	case p.Typed:
		return p.quote(stamp.UTC().AppendFormat(p.quote(b), time.RFC3339Nano)), true
	case p.Zone != nil:
		return stamp.In(p.Zone).AppendFormat(b, "2006-01-02T15:04:05.000000000Z07:00"), true
	}
	return appendAt(b, p)
}

func appendAt(b []byte, p *Picker) ([]byte, bool) {
	b = strconv.AppendInt(b, int64(p.step.At/time.Second), 10)
	// The added second keeps the leading zeros, and its digit becomes the point.
	point := len(b)
	b = strconv.AppendInt(b, int64(time.Second+p.step.At%time.Second), 10)
	b[point] = '.'
	return b, true
}

func (p *Picker) appendGlobal(b []byte, gid decode.GID) ([]byte, bool) {
	if packet := p.step.Packet; !packet.Global || packet.Content < decode.ContentData {
		return b, false
	}
	return p.quote(gid.Addr().AppendTo(p.quote(b))), true
}

func appendData(b []byte, p *Picker) ([]byte, bool) {
	if p.step.Packet.Content != decode.ContentMAD {
		return b, false
	}
	frame := *p.step.Raw
	frame.Data = FrameBytes(p.step, p.ShowKeys)
	var safe decode.Packet
	safe.Decode(&frame)
	data := safe.MAD.LayerPayload()
	layers, err := safe.MAD.Body()
	if len(layers) > 0 {
		data = layers[len(layers)-1].LayerPayload()
	}
	if data = bytes.TrimRight(data, "\x00"); err != nil || len(data) == 0 {
		return b, false
	}
	return p.quote(hex.AppendEncode(p.quote(b), data)), true
}

// headers gives each layer that lies outside the body of a MAD, or nil if the packet lacks it.
var headers = map[string]func(*decode.Packet) decode.Layer{
	"LRH":  func(p *decode.Packet) decode.Layer { return layerIf(p.Transport == decode.InfiniBand, &p.LRH) },
	"BTH":  func(p *decode.Packet) decode.Layer { return &p.BTH },
	"DETH": func(p *decode.Packet) decode.Layer { return layerIf(hasDETH(p), &p.DETH) },
	"MAD":  func(p *decode.Packet) decode.Layer { return layerIf(p.Content == decode.ContentMAD, &p.MAD) },
	"AETH": func(p *decode.Packet) decode.Layer { return layerIf(p.BTH.Opcode.HasAETH(), extendedHeader(p)) },
	"RETH": func(p *decode.Packet) decode.Layer { return layerIf(p.BTH.Opcode.HasRETH(), extendedHeader(p)) },
}

func layerIf(present bool, layer decode.Layer) decode.Layer {
	if !present {
		return nil
	}
	return layer
}

// unlisted are the layers that [Layers] never gives.
var unlisted = []string{"ERF", "GRH", "IPoIB", "IPoIBARP", "IPoIBNeighbor"}

// Columns lists the fields whose names start with a prefix, in any case.
func Columns(prefix string) (columns []Column) {
	prefix = strings.ToLower(prefix)
	columns = slices.Clone(otherColumns)
	for _, layerType := range decode.LayerTypes() {
		name := strings.ToLower(layerType.String())
		if slices.Contains(unlisted, layerType.String()) || !strings.HasPrefix(name, prefix) && !strings.HasPrefix(prefix, name+".") {
			continue // finding the places of a layer's fields takes time
		}
		layer := decode.NewLayer(layerType)
		for f := range decode.Fields(layer) {
			columns = append(columns, newColumn(layer, f))
		}
	}
	return slices.DeleteFunc(columns, func(c Column) bool { return !strings.HasPrefix(strings.ToLower(c.Name), prefix) })
}

func newColumn(empty decode.Layer, f decode.Field) Column {
	layerType, name := empty.LayerType(), empty.LayerType().String()
	form, in := formOf(name, f), finder(empty, f)
	c := Column{Name: name + "." + f.Name, Type: form.name, InData: name == "AETH" || name == "RETH", layer: layerType}
	if header := headers[name]; header != nil {
		c.append = func(b []byte, p *Picker) ([]byte, bool) {
			if packet := p.step.Packet; packet.Content >= decode.ContentData {
				if layer := header(packet); layer != nil {
					return form.append(b, p, in(layer)), true
				}
			}
			return b, false
		}
		return c
	}
	c.append = func(b []byte, p *Picker) ([]byte, bool) {
		p.decode()
		if len(p.records) > 0 && p.records[0].LayerType() == layerType {
			b = form.append(b, p, in(p.records[0]))
			if !p.JSON || p.every {
				for _, record := range p.records[1:] {
					b = form.append(append(b, ','), p, in(record))
				}
			}
			return b, true
		}
		i := slices.IndexFunc(p.body, func(l decode.Layer) bool { return l.LayerType() == layerType })
		switch {
		case i < 0 || p.words != nil && p.words[i].Value(f.Name) == "":
			return b, false
		case p.words != nil && p.words[i].Value(f.Name) == Hidden:
			return p.appendText(b, Hidden), true
		}
		return form.append(b, p, in(p.body[i])), true
	}
	return c
}

// finder returns what finds a field in any layer of one type. Field.Value would allocate for each packet.
func finder(empty decode.Layer, f decode.Field) func(decode.Layer) reflect.Value {
	var index []int
	t := reflect.TypeOf(empty).Elem()
	for name := range strings.SplitSeq(f.Name, ".") {
		member, _ := t.FieldByName(name)
		index, t = append(index, member.Index...), member.Type
	}
	return func(layer decode.Layer) reflect.Value { return reflect.ValueOf(layer).Elem().FieldByIndex(index) }
}

func (p *Picker) decode() {
	if p.decoded {
		return
	}
	p.decoded, p.body, p.words, p.records = true, nil, nil, nil
	packet := p.step.Packet
	if packet.Content != decode.ContentMAD {
		return
	}
	p.body, _ = packet.MAD.Body() // a cut layer has the fields before the cut
	if len(packet.Payload) < decode.MADLen || !p.ShowKeys && packet.KeysInDoubt() {
		p.words = Body(p.step, p.ShowKeys)
	} else if packet.MAD.Class == decode.ClassSA && packet.MAD.Method.IsResponse() {
		p.decodeRecords()
	}
}

func (p *Picker) decodeRecords() {
	const mostBegun = 1 << 14
	packet := p.step.Packet
	var h decode.RMPP
	_ = h.DecodeFromBytes(packet.MAD.LayerPayload(), gopacket.NilDecodeFeedback) // the MAD is whole
	key := segment{packet.LRH.DLID, packet.DGID, packet.MAD.TID, h.Segment}
	var rest []byte
	p.records, rest = packet.Records(p.begun[key])
	delete(p.begun, key)
	if rest == nil {
		return
	}
	if p.begun == nil || len(p.begun) == mostBegun {
		p.begun = map[segment][]byte{}
	}
	key.number++
	p.begun[key] = rest
}
