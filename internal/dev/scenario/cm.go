package scenario

import (
	"cmp"
	"encoding/binary"

	"github.com/google/gopacket"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/pcaps"
)

// Attempt is one connection attempt, with the values that Linux's RDMA-CM would use.
type Attempt struct {
	Client, Server *Host
	TID            decode.TID
	Request        decode.REQ
	// IP is nil for plain CM. Private follows it in the REQ.
	IP      *decode.IPHeader
	Private []byte
	// Reply gets its remote comm ID from Request when it is sent.
	Reply decode.REP
}

// Dial prepares an RDMA-CM connection with fresh comm IDs and QPNs. It sends nothing.
func (h *Host) Dial(server *Host, port uint16) *Attempt {
	c := h.DialService(server, decode.NewServiceID(decode.PortSpaceTCP, port))
	c.IP = h.rdmaCMHeader(server)
	return c
}

// DialService prepares a plain CM connection.
func (h *Host) DialService(server *Host, service decode.ServiceID) *Attempt {
	const mtu1024, rate10 = 3, 3
	n := h.capture.fresh()
	path := decode.Path{
		LocalLID: decode.PermissiveLID, RemoteLID: decode.PermissiveLID, LocalGID: h.GID(), RemoteGID: server.GID(),
		Rate: rate10, HopLimit: 64, AckTimeout: 17,
	}
	if h.Transport == decode.InfiniBand {
		path.LocalLID, path.RemoteLID, path.HopLimit, path.SubnetLocal = h.LID, server.LID, 0, true
	}
	id := decode.CommID(0xa0000000 + n)
	return &Attempt{
		Client: h, Server: server, TID: cmTID(id),
		Request: decode.REQ{
			LocalID: id, ServiceID: service, CAGUID: h.NodeGUID, QPN: decode.QPN(0x100 + 2*n), StartingPSN: 0x1000,
			ResponderResources: 1, InitiatorDepth: 1, RemoteCMTimeout: 20, LocalCMTimeout: 20, RetryCount: 7, RNRRetryCount: 7,
			MaxCMRetries: 15, PKey: defaultPKey, MTU: mtu1024, Primary: path,
		},
		Reply: decode.REP{
			CommIDs: decode.CommIDs{LocalID: decode.CommID(0xb0000000 + n)}, CAGUID: server.NodeGUID, QPN: decode.QPN(0x101 + 2*n),
			StartingPSN: 0x2000, ResponderResources: 1, InitiatorDepth: 1, TargetAckDelay: 15, RNRRetryCount: 7,
		},
	}
}

func (h *Host) rdmaCMHeader(server *Host) *decode.IPHeader {
	header := &decode.IPHeader{IPVersion: 6, SourcePort: uint16(40000 + h.capture.fresh()%20000), Source: h.IP, Destination: server.IP}
	if h.IP.Is4() {
		header.IPVersion = 4
	}
	return header
}

func cmTID(id decode.CommID) decode.TID { return 2<<32 | decode.TID(id) }

func cmHeader(attribute decode.Attribute, tid decode.TID) decode.MAD {
	return decode.MAD{Class: decode.ClassCM, Method: decode.MethodSend, Attribute: attribute, TID: tid}
}

// Peer returns the other end.
func (c *Attempt) Peer(h *Host) *Host {
	if h == c.Client {
		return c.Server
	}
	return c.Client
}

// IDs returns the comm IDs as one end sends them.
func (c *Attempt) IDs(from *Host) decode.CommIDs {
	if from == c.Client {
		return decode.CommIDs{LocalID: c.Request.LocalID, RemoteID: c.Reply.LocalID}
	}
	return decode.CommIDs{LocalID: c.Reply.LocalID, RemoteID: c.Request.LocalID}
}

// QPN returns one end's queue pair.
func (c *Attempt) QPN(of *Host) decode.QPN {
	if of == c.Client {
		return c.Request.QPN
	}
	return c.Reply.QPN
}

// Send sends any CM message from one end, under the attempt's TID.
func (c *Attempt) Send(from *Host, attribute decode.Attribute, body ...Layer) pcaps.FrameNumber {
	return from.Send(c.Peer(from), cmHeader(attribute, c.TID), body...)
}

// REQ sends the request.
func (c *Attempt) REQ() pcaps.FrameNumber {
	if c.IP == nil {
		return c.Send(c.Client, decode.AttrREQ, &c.Request, gopacket.Payload(c.Private))
	}
	return c.Send(c.Client, decode.AttrREQ, &c.Request, c.IP, gopacket.Payload(c.Private))
}

// MRA asks for more time: from the server for the REQ, from the client for the REP.
func (c *Attempt) MRA(from *Host) pcaps.FrameNumber {
	mra := decode.MRA{CommIDs: c.IDs(from), ServiceTimeout: 24}
	if from == c.Client {
		mra.Answered = decode.AnsweredREP
	}
	return c.Send(from, decode.AttrMRA, &mra)
}

// REP sends the reply.
func (c *Attempt) REP() pcaps.FrameNumber {
	rep := c.Reply
	rep.RemoteID = cmp.Or(rep.RemoteID, c.Request.LocalID)
	return c.Send(c.Server, decode.AttrREP, &rep)
}

// RTU confirms the reply.
func (c *Attempt) RTU() pcaps.FrameNumber {
	return c.Send(c.Client, decode.AttrRTU, &decode.RTU{CommIDs: c.IDs(c.Client)})
}

// REJ has the server refuse the REQ. As on Linux, only an application's refusal has a local comm ID.
func (c *Attempt) REJ(reason decode.RejectReason, private ...byte) pcaps.FrameNumber {
	rej := decode.REJ{CommIDs: c.IDs(c.Server), Reason: reason, Private: private}
	if reason != decode.RejectConsumer {
		rej.LocalID = 0
	}
	return c.Send(c.Server, decode.AttrREJ, &rej)
}

// RejectREP has the client refuse the REP.
func (c *Attempt) RejectREP(reason decode.RejectReason, private ...byte) pcaps.FrameNumber {
	return c.Send(c.Client, decode.AttrREJ, &decode.REJ{CommIDs: c.IDs(c.Client), Answered: decode.AnsweredREP, Reason: reason, Private: private})
}

// Withdraw has the client give up before an answer came: a REJ with reason 4.
func (c *Attempt) Withdraw() pcaps.FrameNumber {
	guid := binary.BigEndian.AppendUint64(nil, uint64(c.Request.CAGUID))
	return c.Send(c.Client, decode.AttrREJ, &decode.REJ{
		CommIDs: decode.CommIDs{LocalID: c.Request.LocalID}, Answered: decode.AnsweredOther,
		Reason: decode.RejectTimeout, InfoLength: uint8(len(guid)), Info: guid,
	})
}

// DREQ asks to end the connection.
func (c *Attempt) DREQ(from *Host) pcaps.FrameNumber {
	ids, to := c.IDs(from), c.Peer(from)
	return from.Send(to, cmHeader(decode.AttrDREQ, cmTID(ids.LocalID)), &decode.DREQ{CommIDs: ids, RemoteQPN: c.QPN(to)})
}

// DREP answers the other end's DREQ.
func (c *Attempt) DREP(from *Host) pcaps.FrameNumber {
	ids := c.IDs(from)
	return from.Send(c.Peer(from), cmHeader(decode.AttrDREP, cmTID(ids.RemoteID)), &decode.DREP{CommIDs: ids})
}

// LAP has the client load an alternate path.
func (c *Attempt) LAP(path decode.Path) pcaps.FrameNumber {
	return c.Send(c.Client, decode.AttrLAP, &decode.LAP{CommIDs: c.IDs(c.Client), RemoteQPN: c.Reply.QPN, RemoteCMTimeout: 20, Path: path})
}

// APR answers the LAP.
func (c *Attempt) APR(status decode.APRStatus) pcaps.FrameNumber {
	return c.Send(c.Server, decode.AttrAPR, &decode.APR{CommIDs: c.IDs(c.Server), Status: status})
}

// Establish sends REQ, REP and RTU.
func (c *Attempt) Establish() *Attempt {
	c.REQ()
	c.REP()
	c.RTU()
	return c
}

// Close sends a DREQ from one end and a DREP from the other.
func (c *Attempt) Close(from *Host) {
	c.DREQ(from)
	c.DREP(c.Peer(from))
}
