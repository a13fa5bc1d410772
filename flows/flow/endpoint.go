package flow

import (
	"net/netip"
	"strconv"

	"github.com/madcap/madcap/decode"
)

// Endpoint is one end of a flow. What the capture does not tell is zero.
type Endpoint struct {
	// LID is the address on InfiniBand. Both ends of a directed route have decode.PermissiveLID.
	LID decode.LID
	// Route is the directed route that leads here, such as "0,1,5".
	Route string
	// IP is the address on RoCE, or the one that RDMA-CM names on InfiniBand.
	IP netip.Addr
	// Port is the RDMA-CM port.
	Port uint16
	// QPN is the queue pair that a connection or lookup is for.
	QPN decode.QPN
	// GUID is the port GUID, and NodeGUID that of its adapter or switch.
	GUID, NodeGUID decode.GUID
	// Name is the node's name. It is text from the wire, with unprintable characters escaped.
	Name string
	// Here says that it is known to be at the capture point.
	Here bool
}

// Address returns where the packets went: "192.0.2.1", "LID 14" or "route 0,1,5". The sender of a
// directed-route SMP has no address and is "route origin".
func (e Endpoint) Address() string { return string(e.AppendAddress(nil)) }

// AppendAddress appends what Address returns.
func (e Endpoint) AppendAddress(b []byte) []byte {
	switch {
	case e.Route != "":
		return append(append(b, "route "...), e.Route...)
	case e.LID == decode.PermissiveLID:
		return append(b, "route origin"...)
	case e.LID == 0 && e.IP.IsValid():
		return e.IP.AppendTo(b)
	}
	return strconv.AppendUint(append(b, "LID "...), uint64(e.LID), 10)
}

// String returns the address, after the name or IP address where one is known: "host07, LID 14".
// The sender of a directed route is its name, "this host" or "a remote sender".
func (e Endpoint) String() string {
	switch {
	case e.isOrigin():
		return e.Label()
	case e.LID > decode.MaxUnicastLID && e.LID != decode.PermissiveLID:
		return "MLID 0x" + strconv.FormatUint(uint64(e.LID), 16)
	case e.Name != "":
		return e.Name + ", " + e.Address()
	case e.LID != 0 && e.IP.IsValid():
		return e.IP.String() + ", " + e.Address()
	}
	return e.Address()
}

func (e Endpoint) isOrigin() bool { return e.LID == decode.PermissiveLID && e.Route == "" }

// Label returns the shortest text that says who an endpoint is: its name, or else its GUID or its address.
func (e Endpoint) Label() string {
	switch {
	case e.Name != "":
		return e.Name
	case e.Here:
		return "this host"
	case e.GUID != 0:
		return e.GUID.String()
	case e.isOrigin():
		return "a remote sender"
	}
	return e.Address()
}
