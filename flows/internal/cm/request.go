package cm

import (
	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fact"
)

// requested returns the flow of a REQ or SIDR_REQ: the old one for a retransmission, else a new one.
func (t *Tracker) requested(p *fact.Packet) *connection {
	lookup := p.MAD.Attribute == decode.AttrSIDRREQ
	id, request := t.readRequest(p, lookup)
	if !lookup && p.Transport == decode.InfiniBand {
		if stale := t.subnet.Path(p, &t.req.Primary); stale != nil {
			p.Stale = stale
		}
	}
	c := t.current(t.byID.Get(idKey(p.Src.Host, id, lookup)), p.At)
	if c != nil && c.ids[flow.Requester] == id && c.parties[flow.Responder].Host == p.Dst.Host {
		if c.isRepeatedBy(request, p.MAD.TID) {
			return c
		}
		if !c.req.Seen() && c.sidesKnown && !c.closed() {
			c.tid = uint32(p.MAD.TID)
			t.keepRequest(c, request)
			return c
		}
	}
	c = t.open(p, flow.Requester, lookup)
	c.tid, c.sidesKnown = uint32(p.MAD.TID), true
	t.keepRequest(c, request)
	t.learnID(c, flow.Requester, id, true)
	if !lookup {
		if p.Transport == decode.InfiniBand {
			c.wanted = t.req.Primary.RemoteGID.GUID()
			if p.Global && p.SGID.Prefix() != p.DGID.Prefix() && !t.req.Primary.RemoteLID.IsUnicast() {
				c.details().Routed = p.DGID
			}
		}
		var before *connection
		if ref := t.byDial.Put(c.dialKey(flow.Requester), c.ref); ref != 0 {
			before = t.connections.At(ref)
		}
		t.joinRow(c, before, request)
		t.findRival(c, p)
	}
	return c
}

// isRepeatedBy tells a retransmission from a new request that reuses the comm ID. The TID counts only once
// the requester has moved on.
func (c *connection) isRepeatedBy(r *flow.Request, tid decode.TID) bool {
	return c.req.Seen() && c.request.QPN == r.QPN && c.request.ServiceID == r.ServiceID && c.request.StartingPSN == r.StartingPSN &&
		(c.tid == uint32(tid) || !c.up && !c.closed())
}

// readRequest decodes a request into memory that the next call reuses.
func (t *Tracker) readRequest(p *fact.Packet, lookup bool) (decode.CommID, *flow.Request) {
	if lookup {
		m := &t.sidrReq
		read(p, m)
		t.request = flow.Request{ServiceID: m.ServiceID, PKey: m.PKey, Cut: p.Cut, HasIPHeader: !p.Cut && m.NextLayerType() == decode.LayerTypeIPHeader}
		copy(t.request.Private[:], m.LayerPayload())
		return m.RequestID, &t.request
	}
	m := &t.req
	read(p, m)
	t.request = flow.Request{
		ServiceID: m.ServiceID, CAGUID: m.CAGUID, QPN: m.QPN, StartingPSN: m.StartingPSN, PKey: m.PKey, TransportService: m.TransportService,
		MTU: m.MTU, ResponderResources: m.ResponderResources, InitiatorDepth: m.InitiatorDepth, RetryCount: m.RetryCount,
		RNRRetryCount: m.RNRRetryCount, MaxCMRetries: m.MaxCMRetries, RemoteCMTimeout: m.RemoteCMTimeout,
		LocalCMTimeout: m.LocalCMTimeout, AckTimeout: m.Primary.AckTimeout,
		Cut: p.Cut, HasIPHeader: !p.Cut && m.NextLayerType() == decode.LayerTypeIPHeader,
	}
	copy(t.request.Private[:], m.LayerPayload())
	return m.LocalID, &t.request
}

// lookedUp returns the flow of a SIDR_REP.
func (t *Tracker) lookedUp(p *fact.Packet) *connection {
	read(p, &t.sidrRep)
	c := t.current(t.byID.Get(idKey(p.Dst.Host, t.sidrRep.RequestID, true)), p.At)
	if c == nil {
		c = t.open(p, flow.Responder, true)
		c.request.ServiceID, c.sidesKnown = t.sidrRep.ServiceID, true
		t.learnID(c, flow.Requester, t.sidrRep.RequestID, true)
		t.missEarlier(c, p, flow.Requester)
	}
	return c
}
