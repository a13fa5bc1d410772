package scenario

import (
	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/pcaps"
)

// Lookup is one search for a datagram service.
type Lookup struct {
	Client, Server *Host
	Request        decode.SIDRREQ
	IP             decode.IPHeader
	// Reply gets its request ID, service ID and status when it is sent.
	Reply decode.SIDRREP
}

// Lookup prepares a lookup of a port in the UDP port space. It sends nothing.
func (h *Host) Lookup(server *Host, port uint16) *Lookup {
	n := h.capture.fresh()
	return &Lookup{
		Client: h, Server: server, IP: *h.rdmaCMHeader(server),
		Request: decode.SIDRREQ{RequestID: decode.CommID(0xc0000000 + n), PKey: defaultPKey, ServiceID: decode.NewServiceID(decode.PortSpaceUDP, port)},
		Reply:   decode.SIDRREP{QPN: decode.QPN(0x101 + 2*n), QKey: 0x01234567},
	}
}

// REQ sends the SIDR_REQ.
func (l *Lookup) REQ() pcaps.FrameNumber {
	return l.Client.Send(l.Server, cmHeader(decode.AttrSIDRREQ, cmTID(l.Request.RequestID)), &l.Request, &l.IP)
}

// REP sends the SIDR_REP. Status 0 is success.
func (l *Lookup) REP(status decode.SIDRStatus) pcaps.FrameNumber {
	rep := l.Reply
	rep.RequestID, rep.ServiceID, rep.Status = l.Request.RequestID, l.Request.ServiceID, status
	return l.Server.Send(l.Client, cmHeader(decode.AttrSIDRREP, cmTID(rep.RequestID)), &rep)
}
