package decode_test

import (
	"bytes"
	"cmp"
	"errors"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/google/gopacket"

	"github.com/madcap/madcap/decode"
)

func seeded() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }

func decoded(t testing.TB, layerType gopacket.LayerType, data []byte) decode.Layer {
	t.Helper()
	layer := decode.NewLayer(layerType)
	if err := layer.DecodeFromBytes(data, gopacket.NilDecodeFeedback); err != nil {
		t.Fatalf("%v: %v", layerType, err)
	}
	return layer
}

// serialized writes into a used buffer, so that a byte which the layer leaves alone shows.
func serialized(t testing.TB, layer decode.Layer) []byte {
	t.Helper()
	buf := gopacket.NewSerializeBuffer()
	for _, grow := range []func(int) ([]byte, error){buf.PrependBytes, buf.AppendBytes} {
		dirt, _ := grow(decode.MADLen)
		copy(dirt, bytes.Repeat([]byte{0xff}, len(dirt)))
	}
	if err := gopacket.SerializeLayers(buf, gopacket.SerializeOptions{}, layer); err != nil {
		t.Fatal(err)
	}
	return buf.Bytes()
}

func checkFields(t *testing.T, f format, layer decode.Layer, data []byte) {
	t.Helper()
	for _, e := range f.entries() {
		if e.name == "_" {
			continue
		}
		v := e.in(layer)
		if got, want := canonical(v), e.expected(v.Type(), data); got != want {
			t.Fatalf("%v.%s of %x is %s, want %s", f.layer, e.name, data, got, want)
		}
	}
}

// withFieldsOf gives a layer the exported fields of another.
func withFieldsOf(from, into decode.Layer) decode.Layer {
	for f := range decode.Fields(from) {
		field{name: f.Name}.in(into).Set(reflect.ValueOf(f.Value(from)))
	}
	return into
}

func TestLayersMatchTheirFormats(t *testing.T) {
	r := seeded()
	for _, f := range formats {
		for alignment := range 16 {
			data := append(make([]byte, alignment, alignment+f.size), f.random(r)...)[alignment:]
			layer := decoded(t, f.layer, data)
			checkFields(t, f, layer, data)

			want := make([]byte, f.size)
			for _, e := range f.entries() {
				for i, at := range e.offsets {
					want[at] |= data[at] & e.byteMask(i)
				}
			}
			got := serialized(t, layer)
			copy(got[len(layer.LayerContents()):], layer.LayerPayload()) // a DirectedSMP has it in its midst
			if !bytes.Equal(got, data) {
				t.Fatalf("decoded, %v serializes as\n%x, want\n%x", f.layer, got, data)
			}
			if got := serialized(t, withFieldsOf(layer, decode.NewLayer(f.layer))); !bytes.Equal(got, want) {
				t.Fatalf("%v serializes as\n%x, want\n%x", f.layer, got, want)
			}
			other := decoded(t, f.layer, f.random(r))
			checkFields(t, f, decoded(t, f.layer, serialized(t, withFieldsOf(layer, other))), data)
			checkFields(t, f, decoded(t, f.layer, want), data)
		}
	}
}

type feedback struct{ truncated bool }

func (f *feedback) SetTruncated() { f.truncated = true }

func TestCutLayersKeepWhatSurvives(t *testing.T) {
	r := seeded()
	for _, f := range formats {
		data := f.random(r)
		for n := range data {
			layer := decoded(t, f.layer, f.random(r)) // what it held before must not show through
			var df feedback
			err := layer.DecodeFromBytes(data[:n:n], &df)
			if n < cmp.Or(f.least, f.size) && (!errors.Is(err, decode.ErrTruncated) || !df.truncated) {
				t.Fatalf("%v cut at %d: error %v, truncated %v", f.layer, n, err, df.truncated)
			}
			checkFields(t, f, layer, data[:n])
		}
	}
}

func TestEveryFieldHasAFormat(t *testing.T) {
	stated := map[string]bool{}
	for _, f := range formats {
		for _, e := range f.entries() {
			stated[f.layer.String()+"."+e.name] = true
		}
	}
	for _, layerType := range decode.LayerTypes() {
		layer := decode.NewLayer(layerType)
		if layer.LayerType() != layerType || !layer.CanDecode().Contains(layerType) {
			t.Errorf("%v calls itself %v", layerType, layer.LayerType())
		}
		for f := range decode.Fields(layer) {
			if name := layerType.String() + "." + f.Name; !stated[name] {
				t.Errorf("formats_test.go lacks %s", name)
			}
		}
	}
}

// FuzzLayers feeds every layer, chosen by the first argument.
func FuzzLayers(f *testing.F) {
	types, r := decode.LayerTypes(), seeded()
	for _, format := range formats {
		f.Add(uint8(slices.Index(types, format.layer)), format.random(r))
	}
	f.Fuzz(func(t *testing.T, choice uint8, data []byte) {
		layerType := types[int(choice)%len(types)]
		gopacket.NewPacket(data, layerType, gopacket.DecodeOptions{SkipDecodeRecovery: !reachesIP[layerType]})
		layer := decode.NewLayer(layerType)
		if err := layer.DecodeFromBytes(data, gopacket.NilDecodeFeedback); err != nil || len(layer.LayerContents()) > decode.MADLen {
			return
		}
		first := serialized(t, layer)
		if second := serialized(t, decoded(t, layerType, first)); !bytes.Equal(first, second) {
			t.Errorf("%v does not survive a round trip:\n%x\n%x", layerType, first, second)
		}
	})
}

// reachesIP lists the layers that can lead to gopacket's own decoders, which rely on its recovery from panics.
var reachesIP = map[gopacket.LayerType]bool{
	decode.LayerTypeERF: true, decode.LayerTypeLRH: true, decode.LayerTypeGRH: true, decode.LayerTypeBTH: true,
	decode.LayerTypeDETH: true, decode.LayerTypeIPoIB: true,
}
