package pcaps

import (
	"strconv"
	"time"
)

// FrameNumber counts the frames of a capture from 1, as Wireshark does.
type FrameNumber uint64

// LinkType says which header a frame starts with. The values are those of the pcap formats.
type LinkType uint16

// The link types that captures of RDMA traffic use.
const (
	LinkNull        LinkType = 0
	LinkEthernet    LinkType = 1
	LinkRaw         LinkType = 101
	LinkLoop        LinkType = 108
	LinkLinuxSLL    LinkType = 113
	LinkERF         LinkType = 197
	LinkIPv4        LinkType = 228
	LinkIPv6        LinkType = 229
	LinkIPoIB       LinkType = 242
	LinkInfiniBand  LinkType = 247
	LinkExportedPDU LinkType = 252 // holds an Event
	LinkLinuxSLL2   LinkType = 276
)

var linkNames = map[LinkType]string{
	LinkNull:        "BSD loopback",
	LinkEthernet:    "Ethernet",
	LinkRaw:         "raw IP",
	LinkLoop:        "OpenBSD loopback",
	LinkLinuxSLL:    "Linux cooked v1",
	LinkERF:         "ERF",
	LinkIPv4:        "raw IPv4",
	LinkIPv6:        "raw IPv6",
	LinkIPoIB:       "IPoIB",
	LinkInfiniBand:  "InfiniBand",
	LinkExportedPDU: "Wireshark exported PDU",
	LinkLinuxSLL2:   "Linux cooked v2",
}

// String returns a name such as "Ethernet", or "link type 105" for one that has no constant here.
func (l LinkType) String() string {
	if name, ok := linkNames[l]; ok {
		return name
	}
	return "link type " + strconv.Itoa(int(l))
}

// Frame is one captured packet.
type Frame struct {
	Number FrameNumber
	// Time is in UTC and lies between 1970 and 2262, so UnixNano is always defined.
	Time     time.Time
	LinkType LinkType
	// Data is the captured bytes. A reader reuses them on its next call.
	Data []byte
	// WireLength is the length before the snap length cut the frame.
	WireLength int
	// Dropped is how many packets the capture tool reports losing since the frame before.
	Dropped uint64
	Origin  Origin
}
