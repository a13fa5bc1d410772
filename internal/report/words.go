package report

import (
	"fmt"
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/pcaps"
)

// Seconds gives a place in a capture, to the millisecond.
func Seconds(at time.Duration) string { return fmt.Sprintf("%.3f", at.Seconds()) }

// FrameSpan gives "#3" or "#3-66", and "" for no frame.
func FrameSpan(first, last pcaps.FrameNumber) string {
	switch {
	case first == 0:
		return ""
	case last <= first:
		return fmt.Sprint("#", first)
	}
	return fmt.Sprint("#", first, "-", last)
}

// LID gives a multicast LID in hex, as the tools and logs of InfiniBand do, and any other in decimal.
func LID(lid decode.LID) string {
	if lid > decode.MaxUnicastLID && lid != decode.PermissiveLID {
		return fmt.Sprintf("%#x", uint16(lid))
	}
	return fmt.Sprint(uint16(lid))
}

// LIDRange gives "14", "16-19" under an LMC, or "none".
func LIDRange(lid decode.LID, lmc uint8) string {
	switch {
	case lid == 0:
		return "none"
	case lmc == 0:
		return fmt.Sprint(lid)
	}
	return fmt.Sprint(lid, "-", lid|(1<<lmc-1))
}

// PortName gives a port's name, or its GUID where it has none.
func PortName(p *flow.Port) string {
	if p.Name != "" {
		return p.Name
	}
	return p.GUID.String()
}

// PortsByGUID indexes the ports of a subnet.
func PortsByGUID(f flow.Fabric) map[decode.GUID]*flow.Port {
	ports := make(map[decode.GUID]*flow.Port, len(f.Ports))
	for i := range f.Ports {
		ports[f.Ports[i].GUID] = &f.Ports[i]
	}
	return ports
}
