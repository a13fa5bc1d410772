package ulp

import (
	"encoding/binary"

	"github.com/madcap/madcap/decode"
)

// ipoib is IPoIB's connected mode, after Linux's drivers/infiniband/ulp/ipoib/ipoib_cm.c.
var ipoib = protocol{
	name: "IPoIB connected mode", kernel: true,
	listen:    "check that the IPoIB interface is up, and that /sys/class/net/*/mode says connected",
	recognize: func(r Request) bool { _, ok := ipoibQPN(r.Service); return ok },
	request:   func(r Request) []Field { return ipoibFields(r.Data) }, reply: ipoibFields,
}

const qpnMask = 0xffffff

// ipoibQPN returns the datagram queue pair of the interface that a service ID names.
func ipoibQPN(service decode.ServiceID) (decode.QPN, bool) {
	return decode.QPN(service & qpnMask), service&^qpnMask == 0x1000000000000000
}

func ipoibFields(data []byte) []Field {
	if len(data) < 8 || allZero(data) {
		return nil
	}
	qpn := decode.QPN(binary.BigEndian.Uint32(data) & qpnMask)
	return []Field{{"datagram QPN", qpn.String()}, size("receive buffer", binary.BigEndian.Uint32(data[4:]))}
}

// IsIPoIB reports whether a service is that of IPoIB in connected mode.
func IsIPoIB(service decode.ServiceID) bool {
	_, ok := ipoibQPN(service)
	return ok
}
