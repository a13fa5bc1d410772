package decode

import (
	"net/netip"

	"github.com/google/gopacket"
)

const ipHeaderLen = 36

// IPHeader is what RDMA-CM puts at the start of the private data of a REQ or SIDR_REQ.
type IPHeader struct {
	base
	Version     uint8
	IPVersion   uint8
	SourcePort  uint16
	Source      netip.Addr `wire:"moves"`
	Destination netip.Addr `wire:"moves"`
}

func (i *IPHeader) layout(w wire) int {
	u8(w, 0, &i.Version)
	masked(w, 1, 0xf0, &i.IPVersion)
	u16(w, 2, &i.SourcePort)
	if i.IPVersion == 4 {
		ipAddress(w, 16, 4, &i.Source)
		ipAddress(w, 32, 4, &i.Destination)
	} else {
		ipAddress(w, 4, 16, &i.Source)
		ipAddress(w, 20, 16, &i.Destination)
	}
	return ipHeaderLen
}

func ipAddress(w wire, at, size int, v *netip.Addr) {
	switch {
	case at+size > len(w.b):
		*v = netip.Addr{}
	case w.write:
		clear(w.b[at : at+size])
		copy(w.b[at:at+size], v.AsSlice())
	default:
		*v, _ = netip.AddrFromSlice(w.b[at : at+size])
	}
}

// privateLayerType tells RDMA-CM's private data from that of plain CM and of AF_IB.
func privateLayerType(service ServiceID, private []byte) gopacket.LayerType {
	if _, _, ok := service.Port(); ok && len(private) >= 2 && private[0] == 0 && (private[1]>>4 == 4 || private[1]>>4 == 6) {
		return LayerTypeIPHeader
	}
	return gopacket.LayerTypePayload
}
