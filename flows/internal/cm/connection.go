package cm

import (
	"time"

	"github.com/google/gopacket"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/flows/internal/hosts"
	"github.com/madcap/madcap/flows/internal/store"
	"github.com/madcap/madcap/pcaps"
)

// A flow is kept for its retry budget, within these bounds. The least is a little under what RDMA-CM needs.
const (
	shortestKeep = 100 * time.Second
	longestKeep  = 30 * time.Minute
)

// connection is one attempt or lookup. It is kept small, as a million may be open at once.
type connection struct {
	first, last               pcaps.Mark
	start                     int64 // nanoseconds since 1970
	req, rep, rtu, dreq, drep pcaps.Mark
	parties                   [2]fact.Party
	more                      *details
	refusal                   *refusal
	wanted                    decode.GUID
	reply                     flow.Reply

	ref     store.Ref
	qps     store.Ref // in the RC tracker, once they have carried data
	rivalry store.Ref
	ids     [2]decode.CommID
	tid     uint32 // the low half of the REQ's
	// row is the first of the row of connections that this is part of, and inRow its place there from 0.
	row   store.Ref
	inRow uint16
	// sent has a bit for each message that a side was seen to send.
	sent [2]uint16

	transport decode.Transport
	endedBy   flow.Side
	reported  uint8 // an index of outcomes
	knownID   [2]bool
	// bound says that its queue pairs are indexed, and timing that its timer runs.
	lookup, sidesKnown, up, bound, timing bool
	// untold says that it has changed since the rules last saw it.
	untold bool

	request terms
}

// details is what most connections do not need.
type details struct {
	fact.Oddities
	mra            pcaps.Mark
	serviceTimeout decode.Timeout
	repeats        []flow.Repeat
	data           *flow.DataTrouble
	// alternate is the path of a LAP that waits for its APR.
	alternate decode.Path
	lap       pcaps.Mark
}

// refusal is apart from the details, as it is often all that is unusual.
type refusal struct {
	flow.Refusal
	outage *fact.Refusals
}

var noDetails details

// peek returns the details for reading.
func (c *connection) peek() *details {
	if c.more == nil {
		return &noDetails
	}
	return c.more
}

func (c *connection) details() *details {
	if c.more == nil {
		c.more = new(details)
	}
	return c.more
}

func (c *connection) id() flow.ID {
	if c.lookup {
		return flow.ID{Kind: flow.SIDR, Frame: c.first.Frame}
	}
	return flow.ID{Kind: flow.CM, Frame: c.first.Frame}
}

// dialKey names the attempts that one side makes to the other.
func (c *connection) dialKey(from flow.Side) store.Key {
	return store.Key{A: hosts.Pair(c.parties[from].Host, c.parties[from.Other()].Host)}
}

func bit(message decode.Attribute) uint16 { return 1 << (message - decode.AttrREQ) }

func (c *connection) hasSent(side flow.Side, message decode.Attribute) bool {
	return c.sent[side]&bit(message) != 0
}

func (c *connection) closed() bool { return c.dreq.Seen() || c.drep.Seen() }

// ordinary reports that nothing unusual has happened to the connection so far.
func (c *connection) ordinary() bool {
	return c.more == nil && c.refusal == nil && c.rivalry == 0 && (c.req.Seen() || c.closed())
}

var outcomes = [...]flow.Outcome{flow.Pending, flow.Established, flow.Closed, flow.Rejected, flow.Abandoned, flow.Resolved, flow.Unanswered}

const (
	pending uint8 = iota
	established
	closed
	rejected
	abandoned
	resolved
	unanswered
)

func (c *connection) outcome() uint8 {
	d := c.peek()
	switch r := c.refusal; {
	case r != nil && r.By == flow.Requester && (r.Reason == decode.RejectTimeout || r.Answered != decode.AnsweredREP && !c.rep.Seen()):
		return abandoned
	case r != nil:
		return rejected
	case c.lookup && c.rep.Seen():
		return resolved
	case c.closed():
		return closed
	case c.up:
		return established
	case d.Wait.Failed():
		return unanswered
	}
	return pending
}

// expired reports whether the retry budget has run out since the last message. A connection that is up never expires.
func (c *connection) expired(now time.Duration) bool {
	idle := now - c.last.At
	if idle <= shortestKeep || c.outcome() == established {
		return false
	}
	r := &c.request
	interval := max(r.RemoteCMTimeout, r.LocalCMTimeout, c.peek().serviceTimeout).Duration() + r.AckTimeout.Duration()
	return idle > min(time.Duration(r.MaxCMRetries+1)*interval, longestKeep)
}

// bodyOf shows a connection, in memory that the next call reuses.
func (t *Tracker) bodyOf(c *connection) *flow.Connection {
	d, body := c.peek(), &t.viewBody
	body.REQ, body.MRA, body.REP, body.RTU, body.DREQ, body.DREP = c.req, d.mra, c.rep, c.rtu, c.dreq, c.drep
	body.CommIDs, body.Reply, body.EndedBy = c.ids, c.reply, c.endedBy
	t.showRequest(&body.Request, c)
	body.Refusal, body.Repeats, body.Data = nil, d.repeats, d.data
	if c.refusal != nil {
		body.Refusal = &c.refusal.Refusal
	}
	return body
}

// viewOf shows a connection as a flow, in memory that the next call reuses.
func (t *Tracker) viewOf(c *connection) *fact.Flow {
	d, body, v := c.peek(), t.bodyOf(c), &t.view
	v.Flow, v.Parties, v.Ordinary = flow.Flow{}, c.parties, c.ordinary()
	v.ID, v.Outcome, v.Transport, v.Connection = c.id(), outcomes[c.outcome()], c.transport, body
	v.Start, v.First, v.Last = time.Unix(0, c.start).UTC(), c.first, c.last
	// The oddities are large, and mostly zero already.
	if c.more != nil || t.viewIsOdd {
		v.Oddities, t.viewIsOdd = d.Oddities, c.more != nil
	}
	v.Wanted, v.Refusals, v.Rival = c.wanted, d.Refusals, fact.Rival{}
	if c.rivalry != 0 {
		v.Rival = t.rivalryOf(c).Rival
	}
	if c.refusal != nil {
		v.Refusals = c.refusal.outage
	}
	for _, repeat := range d.repeats {
		v.Retransmissions += repeat.Count
	}
	v.Src.QPN, v.Dst.QPN = c.request.QPN, c.reply.QPN
	_, v.Dst.Port, _ = c.request.ServiceID.Port()
	if c.request.HasIPHeader && t.ipHeader.DecodeFromBytes(body.Request.Private[:], gopacket.NilDecodeFeedback) == nil {
		v.Src.IP, v.Src.Port, v.Dst.IP = t.ipHeader.Source, t.ipHeader.SourcePort, t.ipHeader.Destination
	}
	return v
}
