package decode

import (
	"slices"
	"testing"

	"github.com/google/gopacket"
)

// A gap between the headers of a class and its data would have an attribute read from the wrong bytes.
func TestHeadersEndWhereTheAttributeStarts(t *testing.T) {
	for class, row := range classes {
		end := MADHeaderLen
		for _, header := range row.headers {
			end += NewLayer(header).(laidOut).layout(wire{})
		}
		for id, attribute := range row.attributes {
			if attribute.name == "" {
				t.Errorf("attribute %#x of %v has no name", id, Class(class))
			}
			if attribute.layer != 0 && end != row.dataAt {
				t.Errorf("%s starts at byte %d, but the headers of %v end at %d: add the missing one to its row", attribute.name, row.dataAt, Class(class), end)
			}
		}
	}
}

func TestEveryLayerIsReached(t *testing.T) {
	// These are reached through NextLayerType, or lie outside a MAD.
	reached := []gopacket.LayerType{
		LayerTypeERF, LayerTypeLRH, LayerTypeGRH, LayerTypeBTH, LayerTypeDETH, LayerTypeAETH, LayerTypeRETH, LayerTypeMAD,
		LayerTypeIPHeader, LayerTypeIPoIB, LayerTypeIPoIBARP, LayerTypeIPoIBNeighbor,
	}
	for _, row := range classes {
		reached = append(reached, row.headers...)
		for _, attribute := range row.attributes {
			reached = append(reached, attribute.layer)
		}
	}
	for _, layer := range LayerTypes() {
		if !slices.Contains(reached, layer) {
			t.Errorf("no row of classes.go names %v", layer)
		}
	}
}
