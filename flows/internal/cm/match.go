package cm

import (
	"github.com/google/gopacket"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/pcaps"
)

// messages is the layers that each packet is decoded into.
type messages struct {
	req      decode.REQ
	rep      decode.REP
	rej      decode.REJ
	mra      decode.MRA
	dreq     decode.DREQ // also gives the comm IDs of any message
	lap      decode.LAP
	sidrReq  decode.SIDRREQ
	sidrRep  decode.SIDRREP
	ipHeader decode.IPHeader
	request  flow.Request
}

// read decodes the packet's message, as far as it was captured.
func read(p *fact.Packet, into gopacket.DecodingLayer) {
	_ = into.DecodeFromBytes(p.MAD.LayerPayload(), gopacket.NilDecodeFeedback)
}

// shortestMessage holds the comm IDs, and what a REJ or MRA is about. A message cut before that is passed over.
const shortestMessage = 12

// Handles reports whether a MAD is a CM message.
func Handles(mad *decode.MAD) bool {
	return mad.Class == decode.ClassCM && mad.Method == decode.MethodSend
}

// Add takes a CM message.
func (t *Tracker) Add(p *fact.Packet) {
	message := p.MAD.Attribute
	if message < decode.AttrREQ || message > decode.AttrAPR || len(p.MAD.LayerPayload()) < shortestMessage {
		return
	}
	var c *connection
	var side flow.Side
	switch message {
	case decode.AttrREQ, decode.AttrSIDRREQ:
		c = t.requested(p)
	case decode.AttrSIDRREP:
		c, side = t.lookedUp(p), flow.Responder
	default:
		c, side = t.match(p)
	}
	repeat := t.step(c, side, p)
	c.last = p.Mark
	if p.Stale != nil {
		c.details().Stale = p.Stale
	}
	if t.out.KeepsBodies() && message != decode.AttrMRA {
		t.out.Keep(c.id(), side, &p.MAD)
	}
	t.update(c)
	if p.Traced {
		p.Flows = append(p.Flows, flow.Membership{ID: c.id(), Forward: side == flow.Requester, Repeat: repeat})
	}
}

// match finds the connection of a message that starts with two comm IDs, and the side that sent it.
func (t *Tracker) match(p *fact.Packet) (*connection, flow.Side) {
	read(p, &t.dreq)
	ids, message := t.dreq.CommIDs, p.MAD.Attribute
	// sender is who sends this message, if only one side may.
	sender, sidesKnown, trustLocal := flow.Requester, true, true
	switch message {
	case decode.AttrREP, decode.AttrAPR:
		sender = flow.Responder
	case decode.AttrMRA:
		if read(p, &t.mra); t.mra.Answered != decode.AnsweredREP {
			sender = flow.Responder
		}
	case decode.AttrREJ:
		read(p, &t.rej)
		if t.rej.Answered == decode.AnsweredREQ && ids.RemoteID != 0 {
			sender, trustLocal = flow.Responder, false
		}
		sidesKnown = t.rej.Answered != decode.AnsweredOther
		if !sidesKnown && t.rej.Reason != decode.RejectTimeout && ids.RemoteID != 0 {
			sender = flow.Responder
		}
	case decode.AttrDREQ:
		sidesKnown = false
	case decode.AttrDREP:
		sender, sidesKnown = flow.Responder, false
	}

	if c := t.current(t.byID.Get(idKey(p.Dst.Host, ids.RemoteID, false)), p.At); c != nil {
		side := c.sideOf(p.Dst, ids.RemoteID).Other()
		byRemoteAlone := side == flow.Responder && (message == decode.AttrREP || message == decode.AttrMRA || !trustLocal)
		if byRemoteAlone || !c.knownID[side] || c.ids[side] == ids.LocalID {
			if !c.knownID[side] && trustLocal {
				t.learnID(c, side, ids.LocalID, true)
			}
			return c, side
		}
	}
	if c := t.current(t.byID.Get(idKey(p.Src.Host, ids.LocalID, false)), p.At); c != nil && trustLocal {
		side := c.sideOf(p.Src, ids.LocalID)
		switch {
		case ids.RemoteID == 0 || c.ids[side.Other()] == ids.RemoteID:
			return c, side
		case !c.knownID[side.Other()]:
			t.learnID(c, side.Other(), ids.RemoteID, true)
			return c, side
		}
	}
	// A port keeps its connections when its LID changes.
	if p.Transport == decode.InfiniBand {
		if c := t.current(t.withBothIDs(ids), p.At); c != nil {
			return c, c.sideOf(p.Src, ids.LocalID)
		}
	}

	c := t.open(p, sender, false)
	c.sidesKnown = sidesKnown
	if trustLocal {
		t.learnID(c, sender, ids.LocalID, false)
	}
	if ids.RemoteID != 0 {
		t.learnID(c, sender.Other(), ids.RemoteID, false)
	}
	if message != decode.AttrDREQ && message != decode.AttrLAP && ids.RemoteID != 0 {
		t.missEarlier(c, p, sender.Other())
	}
	return c, sender
}

// sideOf returns the side that has this comm ID. Two hosts may choose the same one.
func (c *connection) sideOf(party fact.Party, id decode.CommID) flow.Side {
	if c.ids[flow.Requester] != id || c.ids[flow.Responder] == id && c.parties[flow.Requester].Host != party.Host {
		return flow.Responder
	}
	return flow.Requester
}

// missEarlier reports the message that a flow's first frame answers.
func (t *Tracker) missEarlier(c *connection, p *fact.Packet, from flow.Side) {
	t.miss(c, p.Mark, from, fact.Missing{MaybeEarlier: p.At < shortestKeep, What: "the CM message that this answers"})
}

func (t *Tracker) miss(c *connection, proof pcaps.Mark, from flow.Side, m fact.Missing) {
	m.Mark, m.From, m.To, m.Flow = proof, c.parties[from].Host, c.parties[from.Other()].Host, c.id()
	t.out.Missing(m)
}
