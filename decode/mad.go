package decode

import "github.com/google/gopacket"

// The sizes of a management datagram and of its common header.
const (
	MADLen       = 256
	MADHeaderLen = 24
)

// MAD is the header common to all management datagrams.
type MAD struct {
	base
	BaseVersion   uint8
	Class         Class
	ClassVersion  uint8
	Method        Method
	Status        Status `wire:"moves"` // without the direction bit of a directed route
	Returning     bool   `wire:"moves"` // directed route only
	ClassSpecific uint16
	TID           TID
	Attribute     Attribute
	Modifier      uint32
}

func (m *MAD) layout(w wire) int {
	u8(w, 0, &m.BaseVersion)
	u8(w, 1, &m.Class)
	u8(w, 2, &m.ClassVersion)
	u8(w, 3, &m.Method)
	if m.Class == ClassSubnetDirected {
		flag(w, 4, 0x80, &m.Returning)
		masked32(w, 2, 0x7fff, &m.Status)
	} else {
		m.Returning = false
		u16(w, 4, &m.Status)
	}
	u16(w, 6, &m.ClassSpecific)
	u64(w, 8, &m.TID)
	u16(w, 16, &m.Attribute)
	u32(w, 20, &m.Modifier)
	return MADHeaderLen
}

// HopPointer returns how far along its route a directed-route SMP is.
func (m *MAD) HopPointer() uint8 { return uint8(m.ClassSpecific >> 8) }

// HopCount returns the length of a directed route.
func (m *MAD) HopCount() uint8 { return uint8(m.ClassSpecific) }

// Name says what the MAD is, such as "REQ" or "SA GetTable(NodeRecord)".
func (m *MAD) Name() string { return OperationName(m.Class, m.Method, m.Attribute) }

// DecodeFromBytes reads the header. The payload is the rest of the 256 bytes.
func (m *MAD) DecodeFromBytes(data []byte, df gopacket.DecodeFeedback) error {
	return m.split(data[:min(len(data), MADLen)], m.layout(wire{b: data}), df)
}

// NextLayerType returns the class header, or the CM message.
func (m *MAD) NextLayerType() gopacket.LayerType {
	if headers := classes[m.Class].headers; len(headers) > 0 {
		return headers[0]
	}
	return m.Attribute.LayerType(m.Class)
}

// Data returns what was captured of the attribute, which follows the headers of the class. Pass it to
// the DecodeFromBytes of a layer that is reused, where [AttributeOf] would allocate.
func (m *MAD) Data() []byte {
	row := &classes[m.Class]
	data := m.payload[min(max(0, row.dataAt-MADHeaderLen), len(m.payload)):]
	if row.dataLen != 0 {
		return data[:min(len(data), row.dataLen)]
	}
	return data
}

// Body decodes the layers after the header: class headers, then the attribute or message. Of an
// SA table it gives the first record. A cut layer ends the list, with ErrTruncated. To get the same
// bytes again, serialize the header, these layers and the payload of the last.
func (m *MAD) Body() ([]Layer, error) { return m.body(gopacket.NilDecodeFeedback) }

func (m *MAD) body(df gopacket.DecodeFeedback) ([]Layer, error) {
	var body []Layer
	headers, data := classes[m.Class].headers, m.payload
	for layer := NewLayer(m.NextLayerType()); layer != nil; {
		body = append(body, layer)
		if err := layer.DecodeFromBytes(data, df); err != nil {
			return body, err
		}
		data = layer.LayerPayload()
		switch {
		case len(body) < len(headers):
			layer = NewLayer(headers[len(body)])
		case len(body) == len(headers) && m.startsWithAttribute(body[0]):
			layer = m.Attribute.NewLayer(m.Class)
		default:
			layer = NewLayer(layer.NextLayerType())
		}
	}
	return body, nil
}

// startsWithAttribute reports whether an attribute starts right after the class headers.
func (m *MAD) startsWithAttribute(firstHeader Layer) bool {
	r, ok := firstHeader.(*RMPP)
	if !ok || !r.Active {
		return true
	}
	empty := uint32(m.Class.DataOffset() - RMPPPayloadOffset)
	return r.Type == RMPPData && r.Segment == 1 && r.LengthOrWindow != empty
}

// SerializeTo writes the header. With FixLengths it also pads the MAD to 256 bytes.
func (m *MAD) SerializeTo(buf gopacket.SerializeBuffer, opts gopacket.SerializeOptions) error {
	if opts.FixLengths {
		if err := padTo(buf, MADLen-MADHeaderLen); err != nil {
			return err
		}
	}
	return m.prepend(buf, m.layout)
}
