package decode_test

import (
	"bytes"
	"errors"
	"math/bits"
	"reflect"
	"slices"
	"testing"

	"github.com/google/gopacket"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/internal/dev/scenario"
	"github.com/madcap/madcap/pcaps"
)

// A field whose place depends on another fails here until it is tagged `wire:"moves"`.
func TestFieldsKnowTheirPlaces(t *testing.T) {
	r := seeded()
	for _, f := range formats {
		found := map[string]decode.Field{}
		for field := range decode.Fields(decoded(t, f.layer, f.random(r))) {
			found[field.Name] = field
		}
		for _, e := range f.entries() {
			offset, size, width := slices.Min(e.offsets), 0, 0
			for i, at := range e.offsets {
				if e.byteMask(i) == 0 && width == 0 {
					offset++
				} else if e.byteMask(i) != 0 {
					size = max(size, at+1-offset)
					width += bits.OnesCount8(e.byteMask(i))
				}
			}
			if got := found[e.name]; e.name != "_" && e.name != "Extensions" && (got.Offset != offset || got.Size != size || got.Bits != width) {
				t.Errorf("%v.%s has %d bits in %d bytes at %d, want %d in %d at %d", f.layer, e.name, got.Bits, got.Size, got.Offset, width, size, offset)
			}
		}
	}
	for f := range decode.Fields(&decode.Notice{Generic: true, Trap: decode.TrapLinkChange}) {
		if f.Name == "MKey" && f.Size != 0 {
			t.Errorf("a link trap has an M_Key at %d", f.Offset)
		}
	}
	for f := range decode.Fields(new(gopacket.Payload)) {
		t.Errorf("a payload has the field %s", f.Name)
	}
}

// eachRandomMAD gives MADs of every class and of every attribute that has a layer, with random bytes in the rest.
func eachRandomMAD(visit func(mad []byte)) {
	r := seeded()
	ids := []int{0xff90}
	for id := range 0x100 {
		ids = append(ids, id)
	}
	for class := range 256 {
		for _, id := range ids {
			layered := decode.Attribute(id).NewLayer(decode.Class(class)) != nil
			for try := 0; try < 20 && layered || try == 0 && id == 0; try++ {
				mad := make([]byte, decode.MADLen)
				for i := range mad {
					mad[i] = byte(r.Uint32()) * byte(min(1, r.IntN(4)))
				}
				mad[1], mad[16], mad[17] = byte(class), byte(id>>8), byte(id)
				visit(mad)
			}
		}
	}
}

func checkRoundTrip(t *testing.T, mad []byte) {
	t.Helper()
	buf := gopacket.NewSerializeBuffer()
	p := gopacket.NewPacket(mad, decode.LayerTypeMAD, gopacket.Default)
	if err := gopacket.SerializePacket(buf, gopacket.SerializeOptions{FixLengths: true}, p); err != nil || !bytes.Equal(buf.Bytes(), mad) {
		t.Fatalf("%v: error %v, serialized as\n%x, want\n%x", p.Layers()[0].(*decode.MAD).Name(), err, buf.Bytes(), mad)
	}
}

func TestAnyMADSerializesAsItWas(t *testing.T) {
	eachRandomMAD(func(mad []byte) { checkRoundTrip(t, mad) })
	eachSampleFrame(t, func(_ string, _ *pcaps.Frame, p *decode.Packet) {
		if p.Content == decode.ContentMAD && len(p.Payload) == decode.MADLen {
			checkRoundTrip(t, p.Payload)
		}
	})
}

func TestAttributeOfAgreesWithData(t *testing.T) {
	eachRandomMAD(func(mad []byte) {
		header := decoded(t, decode.LayerTypeMAD, mad).(*decode.MAD)
		want := header.Attribute.NewLayer(header.Class)
		got, err := decode.AttributeOf(mad)
		switch inTransfer := header.Class.UsesRMPP() && mad[26]&1 != 0; {
		case want == nil || inTransfer && got == nil:
			if !errors.Is(err, decode.ErrNoAttribute) {
				t.Fatalf("%s gives %v, %v", header.Name(), got, err)
			}
		case err != nil || want.DecodeFromBytes(header.Data(), gopacket.NilDecodeFeedback) != nil || !reflect.DeepEqual(got, want):
			t.Fatalf("%s gives %v, %v, want %v", header.Name(), got, err, want)
		default:
			if _, err := decode.AttributeOf(mad[:decode.MADHeaderLen+1]); !errors.Is(err, decode.ErrTruncated) {
				t.Fatalf("%s, cut, gives %v", header.Name(), err)
			}
		}
	})
}

// withGUIDs builds one run whose GUIDs all have the same last byte.
func withGUIDs(last decode.GUID) *scenario.Capture {
	s := scenario.New()
	sm, host := s.Port(1, 0x11), s.Port(2, 0x21)
	info := decode.NodeInfo{SystemGUID: 0x100 | last, NodeGUID: 0x200 | last, PortGUID: 0x300 | last, DeviceID: 7}
	sm.SMP(host, decode.Route{1}, decode.MethodSet, decode.AttrNodeInfo, &info).Do()
	record := &decode.NodeRecord{LID: 2, Info: info, Description: decode.NodeDescription{Text: []byte("host")}}
	table := host.AskSA(sm, decode.MethodGetTable, decode.AttrNodeRecord, 0).Table(slices.Repeat([]scenario.Layer{record}, 25)...)
	table.Burst(1, table.Segments())
	return s
}

func TestRewriteEditsByTypeAndKeepsTheCRCsAsWrongAsTheyWere(t *testing.T) {
	for _, fault := range []byte{0, 0x10} {
		got, want := withGUIDs(1), withGUIDs(2)
		for i, f := range got.Frames {
			vcrcAt := len(f.Data) - 1
			f.Data[vcrcAt] ^= fault
			want.Frames[i].Data[vcrcAt] ^= fault
			seen := make([]bool, decode.MADLen)
			decode.Rewrite(packet(f.LinkType, f.Data), func(s decode.Span) {
				copy(seen[s.At:], slices.Repeat([]bool{true}, len(s.Bytes)))
				if s.Type == reflect.TypeFor[decode.GUID]() {
					s.Bytes[7] = 2
				}
			})
			if !bytes.Equal(f.Data, want.Frames[i].Data) || slices.Contains(seen, false) {
				t.Errorf("frame %d, first byte in no span %d:\n%x, want\n%x", f.Number, slices.Index(seen, false), f.Data, want.Frames[i].Data)
			}
		}
	}
	f := withGUIDs(1).Frames[0]
	p := packet(f.LinkType, f.Data)
	f.Data[len(f.Data)-3] ^= 1
	decode.Rewrite(p, func(s decode.Span) { clear(s.Bytes) })
	if carried, _ := p.ICRC(); carried^p.ComputeICRC() != 1<<24 {
		t.Errorf("the ICRC is now wrong by %#x", carried^p.ComputeICRC())
	}
}
