package cm

import (
	"bytes"
	"slices"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/pcaps"
)

// step applies a message to its connection, and reports whether it is a retransmission.
func (t *Tracker) step(c *connection, side flow.Side, p *fact.Packet) (repeat bool) {
	message := p.MAD.Attribute
	if message == decode.AttrREP {
		read(p, &t.rep)
	}
	if why := t.illegality(c, side, p); why != "" {
		c.noteIllegal(side, p, why)
		return false
	}
	if message == decode.AttrMRA && t.mra.Answered == decode.AnsweredOther {
		return false // each LAP may draw one
	}
	if message == decode.AttrLAP || message == decode.AttrAPR {
		return t.alternatePath(c, side, p)
	}
	// A repeated REQ is judged afresh, so one that was refused may yet be accepted.
	refused := c.refusal
	if message == decode.AttrREP && refused != nil && refused.Answered == decode.AnsweredREQ && refused.By == flow.Responder {
		c.details().Refusals, c.refusal = refused.outage, nil
	}
	if c.hasSent(side, message) {
		t.repeated(c, side, p)
		return true
	}
	c.sent[side] |= bit(message)
	// Giving up is no progress, and nor is the second of two crossed DREQs.
	givesUp := c.more != nil && message == decode.AttrREJ && c.more.Wait.By == side
	if c.more != nil && !givesUp && (message != decode.AttrDREQ || !c.dreq.Seen()) {
		c.more.Wait = fact.Wait{}
	}
	switch message {
	case decode.AttrREQ, decode.AttrSIDRREQ:
		c.req = p.Mark
	case decode.AttrMRA:
		if d := c.details(); !d.mra.Seen() {
			d.mra, d.serviceTimeout = p.Mark, t.mra.ServiceTimeout
		}
	case decode.AttrREP:
		t.accepted(c, p)
	case decode.AttrRTU:
		t.requireREP(c, p)
		c.rtu = p.Mark
		c.establish()
	case decode.AttrREJ:
		t.refused(c, side, p)
	case decode.AttrDREQ:
		t.requireREP(c, p)
		t.checkQPN(c, side, p)
		if !c.closed() {
			c.endedBy = side
			t.leaveRow(c, side, p.Mark)
		}
		if !c.dreq.Seen() {
			c.dreq = p.Mark
		}
		t.noteCleanup(p)
	case decode.AttrDREP:
		t.disconnected(c, side, p)
		t.data.Disconnected(p)
	case decode.AttrSIDRREP:
		t.resolved(c, p)
	}
	return false
}

func (t *Tracker) repeated(c *connection, side flow.Side, p *fact.Packet) {
	d, message := c.details(), p.MAD.Attribute
	first := c.firstOf(message)
	i := slices.IndexFunc(d.repeats, func(r flow.Repeat) bool { return r.Message == message && r.By == side })
	if i < 0 {
		i, d.repeats = len(d.repeats), append(d.repeats, flow.Repeat{Message: message, By: side, Retries: flow.Retries{First: first}})
	}
	fact.AddRetry(&d.repeats[i].Retries, p.Mark)
	// Linux answers every repeated REQ with an MRA again, which is no progress.
	if message == c.awaited() {
		t.wait(c, side, message, p)
		fact.AddRetry(&d.Wait.Retries, p.Mark)
	}
}

// wait takes a packet that shows one side still waiting for the answer to a message.
func (t *Tracker) wait(c *connection, side flow.Side, message decode.Attribute, p *fact.Packet) {
	d := c.details()
	d.Wait.Message, d.Wait.By, d.Wait.First = message, side, c.firstOf(message)
	t.subnet.Await(&d.Wait, p.Dst)
	if c.hasSent(side.Other(), decode.AttrMRA) && message != decode.AttrDREQ {
		d.Wait.Acknowledged = d.mra
	}
}

func (c *connection) firstOf(message decode.Attribute) pcaps.Mark {
	switch d := c.peek(); message {
	case decode.AttrREQ, decode.AttrSIDRREQ:
		return c.req
	case decode.AttrREP, decode.AttrSIDRREP:
		return c.rep
	case decode.AttrRTU:
		return c.rtu
	case decode.AttrDREQ:
		return c.dreq
	case decode.AttrDREP:
		return c.drep
	case decode.AttrMRA:
		return d.mra
	case decode.AttrLAP:
		return d.lap
	case decode.AttrREJ:
		if c.refusal != nil {
			return c.refusal.Mark
		}
	}
	return pcaps.Mark{}
}

// awaited returns the message whose answer the connection waits for, or 0.
func (c *connection) awaited() decode.Attribute {
	switch {
	case c.drep.Seen() || c.refusal != nil:
		return 0
	case c.dreq.Seen():
		return decode.AttrDREQ
	case c.up || c.lookup && c.rep.Seen():
		return 0
	case c.lookup:
		return decode.AttrSIDRREQ
	case c.rep.Seen():
		return decode.AttrREP
	}
	return decode.AttrREQ
}

func (t *Tracker) accepted(c *connection, p *fact.Packet) {
	m := &t.rep
	t.answered(c, p)
	t.serviceOf(c).accept(p.Mark)
	if id := c.ids[flow.Responder]; id != m.LocalID {
		// A REQ that is judged afresh gets another ID than its MRA gave.
		t.learnID(c, flow.Responder, m.LocalID, true)
	}
	c.rep, c.bound = p.Mark, true
	c.reply = flow.Reply{CAGUID: m.CAGUID, QPN: m.QPN, ResponderResources: m.ResponderResources, InitiatorDepth: m.InitiatorDepth, RNRRetryCount: m.RNRRetryCount, Cut: p.Cut}
	if m.QPN == 0 {
		c.reply.QPN = decode.QPN(m.EECN) // XRC
	}
	if c.wanted != 0 {
		t.subnet.Accepted(p, c.wanted)
	}
	if older := t.byQPN.Put(qpnKey(m.CAGUID, c.reply.QPN), c.ref); older != 0 {
		t.noteOlder(c, older, m.CAGUID, c.reply.QPN)
	}
	if c.req.Seen() {
		t.byQPN.Put(qpnKey(c.request.CAGUID, c.request.QPN), c.ref)
		t.data.Bind(c.ref)
	}
}

// answered records the latest request that a host has answered. Those from before it are being passed over.
func (t *Tracker) answered(c *connection, p *fact.Packet) {
	if host := t.hosts.At(p.Src.Host); c.first.Frame > host.Answered.Frame {
		host.Answered = c.first
	}
}

// requireREP takes a message that can only follow a REP.
func (t *Tracker) requireREP(c *connection, p *fact.Packet) {
	if c.req.Seen() && !c.rep.Seen() && !c.up && !c.closed() {
		t.miss(c, p.Mark, flow.Responder, fact.Missing{What: "the REP that this follows"})
	}
}

func (c *connection) establish() { c.up = c.up || c.refusal == nil }

func (t *Tracker) disconnected(c *connection, side flow.Side, p *fact.Packet) {
	if !c.closed() {
		c.endedBy = side.Other()
		if c.first != p.Mark {
			t.miss(c, p.Mark, side.Other(), fact.Missing{What: "the DREQ that this answers"})
		}
	}
	if !c.drep.Seen() {
		c.drep = p.Mark
		t.noteCleanupAnswer(c, side, p)
		t.unbind(c)
	}
}

func (t *Tracker) resolved(c *connection, p *fact.Packet) {
	m := &t.sidrRep
	t.answered(c, p)
	c.rep, c.reply = p.Mark, flow.Reply{QPN: m.QPN, Cut: p.Cut}
	if m.Status == 0 {
		return
	}
	c.refusal = &refusal{Refusal: flow.Refusal{Mark: p.Mark, By: flow.Responder, SIDRStatus: m.Status, Cut: p.Cut, Private: bytes.Clone(m.Private)}}
}

func (t *Tracker) alternatePath(c *connection, side flow.Side, p *fact.Packet) (repeat bool) {
	d := c.details()
	c.establish()
	if p.MAD.Attribute == decode.AttrAPR {
		d.lap = pcaps.Mark{}
		return false
	}
	read(p, &t.lap)
	if p.Transport == decode.InfiniBand {
		if stale := t.subnet.Path(p, &t.lap.Path); stale != nil {
			p.Stale = stale
		}
	}
	if d.lap.Seen() && d.alternate == t.lap.Path {
		t.repeated(c, side, p)
		return true
	}
	d.lap, d.alternate = p.Mark, t.lap.Path
	return false
}
