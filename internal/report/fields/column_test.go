package fields

import (
	"reflect"
	"testing"

	"github.com/google/gopacket"

	"github.com/madcap/madcap/decode"
)

func TestAColumnFindsItsField(t *testing.T) {
	data := make([]byte, decode.MADLen)
	for i := range data {
		data[i] = byte(37*i + 11)
	}
	for _, layerType := range decode.LayerTypes() {
		layer := decode.NewLayer(layerType)
		_ = layer.DecodeFromBytes(data, gopacket.NilDecodeFeedback) // any values will do
		for f := range decode.Fields(layer) {
			if got := finder(layer, f)(layer).Interface(); !reflect.DeepEqual(got, f.Value(layer)) {
				t.Errorf("%v.%s is %v, not %v", layerType, f.Name, f.Value(layer), got)
			}
		}
	}
}
