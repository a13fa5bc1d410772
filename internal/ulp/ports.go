package ulp

import "github.com/madcap/madcap/decode"

// wellKnownPorts names the services whose private data is not opened up.
var wellKnownPorts = map[uint16]string{
	445:  "SMB Direct",
	5445: "SMB Direct",
	5640: "9P",
}

func tcpPort(service decode.ServiceID) (port uint16, ok bool) {
	if space, port, _ := service.Port(); space == decode.PortSpaceTCP {
		return port, port != 0
	}
	return 0, false
}
