package load

import (
	"fmt"

	"github.com/google/gopacket"
	"github.com/google/gopacket/layers"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/internal/dev/scenario"
	"github.com/madcap/madcap/pcaps"
)

// editor writes changed layers back over the bytes that they were decoded from.
type editor struct{ buf gopacket.SerializeBuffer }

func newEditor() editor { return editor{gopacket.NewSerializeBuffer()} }

func (e editor) store(layer decode.Layer) {
	must(e.buf.Clear())
	must(layer.SerializeTo(e.buf, gopacket.SerializeOptions{}))
	copy(layer.LayerContents(), e.buf.Bytes())
}

// frame is a RoCE v2 frame whose layers point into its data, so that it can be changed in place.
type frame struct {
	pcaps.Frame
	editor
	layers gopacket.Packet
	packet decode.Packet
}

func parse(recorded pcaps.Frame) *frame {
	f := &frame{Frame: recorded, editor: newEditor(), layers: gopacket.NewPacket(recorded.Data, layers.LayerTypeEthernet, gopacket.NoCopy)}
	f.packet.Decode(&f.Frame)
	return f
}

func parseAll(recorded []pcaps.Frame) (frames []*frame) {
	for _, f := range recorded {
		frames = append(frames, parse(f))
	}
	return frames
}

// find returns the first frame that has a layer of type L, and that layer.
func find[L gopacket.Layer](frames []*frame) (*frame, L) {
	for _, f := range frames {
		for _, layer := range f.layers.Layers() {
			if found, ok := layer.(L); ok {
				return f, found
			}
		}
	}
	panic(fmt.Sprintf("the sample has no %T", *new(L)))
}

// renewIDs makes a CM message that of another connection. It leaves other frames alone.
func (f *frame) renewIDs() {
	const step = 4099
	for _, layer := range f.layers.Layers() {
		var ids *decode.CommIDs
		switch l := layer.(type) {
		case *decode.MAD:
			l.TID = l.TID>>32<<32 | decode.TID(uint32(l.TID)+step)
		case *decode.REQ:
			l.LocalID += step
		case *decode.REP:
			ids = &l.CommIDs
		case *decode.RTU:
			ids = &l.CommIDs
		case *decode.DREQ:
			ids = &l.CommIDs
		case *decode.DREP:
			ids = &l.CommIDs
		default:
			continue
		}
		if ids != nil {
			ids.LocalID += step
			ids.RemoteID += step
		}
		f.store(layer.(decode.Layer))
	}
}

func (f *frame) setPSN(psn decode.PSN) {
	bth := f.layers.Layer(decode.LayerTypeBTH).(*decode.BTH)
	bth.PSN = psn
	f.store(bth)
}

// carrying returns a data packet that goes the same way as the frame.
func (f *frame) carrying(opcode decode.Opcode, to decode.QPN, body ...scenario.Layer) *frame {
	const defaultPKey = 0xffff
	var stack []scenario.Layer
	for _, header := range []gopacket.Layer{f.layers.LinkLayer(), f.layers.NetworkLayer(), f.layers.TransportLayer()} {
		stack = append(stack, header.(scenario.Layer))
	}
	stack = append(stack, &decode.BTH{Opcode: opcode, PKey: defaultPKey, DestQP: to})
	return parse(pcaps.Frame{LinkType: f.LinkType, Data: scenario.Bytes(append(stack, body...)...)})
}

// sealed returns the data, with a correct ICRC.
func (f *frame) sealed() []byte {
	f.packet.Seal()
	return f.Data
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}
