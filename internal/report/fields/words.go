package fields

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/internal/report"
)

// inHex lists the plain integers that people read in hex.
var inHex = []string{
	"CapabilityMask", "CapabilityMask2", "CounterSelect", "CounterSelect2", "DiagCode", "DeviceID", "VendorID", "Revision", "OUI",
	"ECEVendor", "Address", "RKey", "Key", "Modifier", "ClassSpecific",
}

// codes gives the meaning of the fields that are declared as a plain byte.
var codes = map[string]func(uint8) string{
	"PhysicalState":       as[decode.PhysicalState],
	"SpeedActive":         as[decode.LinkSpeeds],
	"ExtendedSpeedActive": as[decode.ExtendedSpeeds],
	"JoinState":           as[decode.JoinState],
	"MTUSelector":         as[decode.Selector],
	"RateSelector":        as[decode.Selector],
	"LifetimeSelector":    as[decode.Selector],
}

func as[T interface {
	~uint8
	fmt.Stringer
}](code uint8) string {
	return T(code).String()
}

// Words gives the value of the field with that name as people read it.
func Words(name string, value any, showKeys bool) string {
	name = name[strings.LastIndexByte(name, '.')+1:]
	switch x := value.(type) {
	case decode.Secret:
		if showKeys {
			return fmt.Sprintf("0x%016x", uint64(x))
		}
		return x.String()
	case decode.LID:
		if name == "MLID" {
			return fmt.Sprintf("%#x", uint16(x))
		}
		return report.LID(x)
	case []byte:
		return Bytes(x)
	case fmt.Stringer:
		return x.String()
	case uint8:
		if meaning := codes[name]; meaning != nil {
			return meaning(x)
		}
	case uint32:
		if name == "CapabilityMask" && x != 0 {
			return fmt.Sprintf("%#x (%v)", x, decode.Capabilities(x))
		}
	}
	if list := reflect.ValueOf(value); list.Kind() == reflect.Array {
		return entries(list, showKeys)
	}
	if slices.Contains(inHex, name) {
		return fmt.Sprintf("%#x", value)
	}
	return fmt.Sprint(value)
}

// entries gives a list without the zeros at its end.
func entries(list reflect.Value, showKeys bool) string {
	used := list.Len()
	for used > 0 && list.Index(used-1).IsZero() {
		used--
	}
	words := make([]string, used)
	for i := range words {
		words[i] = Words("", list.Index(i).Interface(), showKeys)
	}
	return orNone(words)
}

func orNone(words []string) string {
	if len(words) == 0 {
		return "none"
	}
	return strings.Join(words, " ")
}

// routes gives a block of unicast routes as LID:port, without the LIDs that have none.
func routes(table *decode.LinearForwardingTable, block uint16) (words []string) {
	for i, port := range table.Ports {
		if port != decode.NoRoute {
			words = append(words, fmt.Sprintf("%d:%d", int(block)*len(table.Ports)+i, port))
		}
	}
	return words
}

// groupRoutes gives a block of multicast routes as MLID:port,port.
func groupRoutes(table *decode.MulticastForwardingTable, position uint8, block uint16) (words []string) {
	const portsPerMask = 16
	for i, mask := range table.Masks {
		var ports []string
		for bit := range portsPerMask {
			if mask&(1<<bit) != 0 {
				ports = append(ports, fmt.Sprint(int(position)*portsPerMask+bit))
			}
		}
		if ports != nil {
			words = append(words, fmt.Sprintf("%#x:%s", int(decode.MaxUnicastLID)+1+int(block)*len(table.Masks)+i, strings.Join(ports, ",")))
		}
	}
	return words
}

var noticeTypes = []string{"fatal", "urgent", "security", "subnet management", "informational"}
