package mad

import (
	"slices"
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/flows/internal/hosts"
	"github.com/madcap/madcap/flows/internal/store"
	"github.com/madcap/madcap/pcaps"
)

// exchange is kept small, as a sweep holds tens of thousands at once.
type exchange struct {
	key                  store.Key
	first, answer, last  pcaps.Mark
	start                int64         // nanoseconds since 1970
	ports                [2]*flow.Port // the key has their addresses
	more                 *details
	second               *second
	query                store.Ref
	modifier, content    uint32
	attribute            decode.Attribute
	status               decode.Status
	method               decode.Method
	transport            decode.Transport
	table                bool
	requested, activates bool
	reported             uint8 // an index of outcomes
}

// details is what most exchanges do not need.
type details struct {
	fact.Oddities
	retries flow.Retries
	subject string
	// superseded says that it was asked again under another TID.
	superseded bool
}

var outcomes = [...]flow.Outcome{flow.Pending, flow.Answered, flow.ErrorStatus, flow.Unanswered}

func (e *exchange) setReported(o flow.Outcome) { e.reported = uint8(slices.Index(outcomes[:], o)) }

func (e *exchange) details() *details {
	if e.more == nil {
		e.more = new(details)
	}
	return e.more
}

func (d *details) retryCount() int {
	if d == nil {
		return 0
	}
	return d.retries.Count
}

func (e *exchange) id() flow.ID { return flow.ID{Kind: flow.MAD, Frame: e.first.Frame} }

func (e *exchange) party(side flow.Side) fact.Party {
	pair := e.key.B >> 8
	if side == flow.Requester {
		pair >>= hosts.Bits
	}
	return fact.Party{Host: hosts.ID(pair % (1 << hosts.Bits)), Port: e.ports[side]}
}

// explain tells a packet which request it follows.
func (e *exchange) explain(p *fact.Packet) {
	if e.requested {
		p.Request.Mark, p.Request.Method, p.Request.Target = e.first, e.method, e.ports[flow.Responder]
	}
}

func (e *exchange) place(p *fact.Packet, forward, repeat bool) {
	if p.Traced {
		p.Flows = append(p.Flows, flow.Membership{ID: e.id(), Forward: forward, Repeat: repeat})
	}
}

// ordinary reports that nothing unusual has happened to the exchange so far.
func (e *exchange) ordinary() bool {
	return e.status == 0 && (e.more == nil || e.more.retries.Count == 0 && e.more.Stale == nil && !e.more.NewTIDs && !e.more.Wait.GaveUp)
}

func (e *exchange) expired(now time.Duration) bool {
	if e.answer.Seen() {
		return now-e.last.At > keepAnswered
	}
	return now-e.last.At > keepUnanswered
}

func (e *exchange) isRepeatedBy(mad *decode.MAD, content uint32) bool {
	// Some agents send every trap with one TID, so a trap that was repressed is over.
	repressed := e.method == decode.MethodTrap && e.answer.Seen()
	// Busy and Redirect invite the requester to ask again, and are findings of their own.
	invited := e.status&(decode.StatusBusy|decode.StatusRedirect) != 0
	return e.requested && !repressed && !invited &&
		e.method == mad.Method && e.attribute == mad.Attribute && e.modifier == mad.Modifier && e.content == content
}

// overtook reports whether the exchange is only an answer, which the capture shows just before this request.
func (e *exchange) overtook(p *fact.Packet) bool {
	const reordering = time.Millisecond
	return !e.requested && e.last == e.answer && e.attribute == p.MAD.Attribute && p.At-e.answer.At <= reordering
}

func (e *exchange) outcome() flow.Outcome {
	switch {
	case e.answer.Seen() && e.status == 0:
		return flow.Answered
	case e.answer.Seen():
		return flow.ErrorStatus
	case e.more != nil && e.more.Wait.Failed():
		return flow.Unanswered
	}
	return flow.Pending
}

// viewOf shows an exchange as a flow, in memory that the next call reuses.
func (t *Tracker) viewOf(e *exchange) *fact.Flow {
	t.viewBody = flow.Exchange{
		Class: decode.Class(e.key.B), Method: e.method, Attribute: e.attribute, Modifier: e.modifier,
		TID: decode.TID(e.key.A), Answer: e.answer, Status: e.status,
	}
	if e.requested {
		t.viewBody.Request = e.first
	}
	v := &t.view
	*v = fact.Flow{Parties: [2]fact.Party{e.party(flow.Requester), e.party(flow.Responder)}, Ordinary: e.ordinary() && e.answer.Seen()}
	v.ID, v.Outcome, v.Transport, v.Exchange = e.id(), e.outcome(), e.transport, &t.viewBody
	v.Start, v.First, v.Last = time.Unix(0, e.start).UTC(), e.first, e.last
	if d := e.more; d != nil {
		v.Oddities, v.Retransmissions = d.Oddities, d.retries.Count
		t.viewBody.Retries, t.viewBody.Subject = d.retries, d.subject
	}
	v.Table, v.Activates = e.table, e.activates
	return v
}
