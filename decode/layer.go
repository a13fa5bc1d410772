package decode

import (
	"errors"

	"github.com/google/gopacket"
	"github.com/google/gopacket/layers"

	"github.com/madcap/madcap/pcaps"
)

// ErrTruncated reports a layer that ends early. The fields before the cut are valid.
var ErrTruncated = errors.New("layer is cut short")

// RoCE is recognized by these.
const (
	EtherTypeRoCEv1 = 0x8915
	UDPPortRoCEv2   = 4791
)

// Layer is what every header, message and record of this package is.
type Layer interface {
	gopacket.Layer
	gopacket.DecodingLayer
	SerializeTo(gopacket.SerializeBuffer, gopacket.SerializeOptions) error
}

// base holds the bytes of a decoded layer.
type base struct {
	contents, payload []byte
}

// LayerContents returns the bytes of the layer itself.
func (b *base) LayerContents() []byte { return b.contents }

// LayerPayload returns the bytes that the layer carries.
func (b *base) LayerPayload() []byte { return b.payload }

// NextLayerType returns the layer that the payload holds.
func (b *base) NextLayerType() gopacket.LayerType { return gopacket.LayerTypePayload }

// split divides data into a layer of the given size and its payload.
func (b *base) split(data []byte, size int, df gopacket.DecodeFeedback) error {
	if len(data) < size {
		b.contents, b.payload = data, nil
		df.SetTruncated()
		return ErrTruncated
	}
	b.contents, b.payload = data[:size], data[size:]
	return nil
}

// prepend serializes a layout in front of what the buffer holds. It writes over the bytes that the
// layer was decoded from, if any, so reserved bits and fields that are unknown here stay as they were.
func (b *base) prepend(buf gopacket.SerializeBuffer, layout func(wire) int) error {
	var scratch [MADLen]byte
	copy(scratch[:], b.contents)
	size := layout(wire{scratch[:], true})
	out, err := buf.PrependBytes(size)
	copy(out, scratch[:size])
	return err
}

// padTo appends zeros until the buffer holds size bytes.
func padTo(b gopacket.SerializeBuffer, size int) error {
	out, err := b.AppendBytes(max(0, size-len(b.Bytes())))
	clear(out)
	return err
}

// firstLayerType starts this package's range of gopacket layer numbers.
const firstLayerType = 4791_000

var constructors = map[gopacket.LayerType]func() Layer{}

func register(layerType gopacket.LayerType, name string, construct func() Layer) {
	gopacket.RegisterLayerType(int(layerType), gopacket.LayerTypeMetadata{
		Name: name,
		Decoder: gopacket.DecodeFunc(func(data []byte, p gopacket.PacketBuilder) error {
			return build(construct(), data, p)
		}),
	})
	constructors[layerType] = construct
	fixedFields[layerType] = lazyFields(construct)
}

// build adds a layer, and those after it, to a gopacket.Packet.
func build(layer Layer, data []byte, p gopacket.PacketBuilder) error {
	err := layer.DecodeFromBytes(data, p)
	p.AddLayer(layer)
	if err != nil {
		return err
	}
	// Only the MAD header says what follows its class header, so it builds the rest at once.
	if mad, ok := layer.(*MAD); ok {
		body, err := mad.body(p)
		for _, l := range body {
			p.AddLayer(l)
			layer = l
		}
		// Without the bytes that no layer decodes, the packet would not serialize as it was.
		if err == nil && !isZero(layer.LayerPayload()) {
			return p.NextDecoder(gopacket.LayerTypePayload)
		}
		return err
	}
	return p.NextDecoder(layer.NextLayerType())
}

func init() {
	layers.RegisterUDPPortLayerType(UDPPortRoCEv2, LayerTypeBTH)
	layers.EthernetTypeMetadata[EtherTypeRoCEv1] = layers.EnumMetadata{DecodeWith: LayerTypeGRH, Name: "RoCE", LayerType: LayerTypeGRH}
	layers.LinkTypeMetadata[pcaps.LinkERF] = layers.EnumMetadata{DecodeWith: LayerTypeERF, Name: "ERF", LayerType: LayerTypeERF}
	layers.LinkTypeMetadata[pcaps.LinkInfiniBand] = layers.EnumMetadata{DecodeWith: LayerTypeLRH, Name: "InfiniBand", LayerType: LayerTypeLRH}
}
