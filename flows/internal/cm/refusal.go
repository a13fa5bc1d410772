package cm

import (
	"bytes"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/flows/internal/store"
)

func (t *Tracker) refused(c *connection, side flow.Side, p *fact.Packet) {
	if c.closed() || c.refusal != nil {
		return
	}
	m := &t.rej
	c.refusal = &refusal{Refusal: flow.Refusal{
		Mark: p.Mark, By: side, Answered: m.Answered, Reason: m.Reason, Cut: p.Cut,
		Info:    bytes.Clone(m.Info[:min(len(m.Info), int(m.InfoLength))]),
		Private: bytes.Clone(bytes.TrimRight(m.Private, "\x00")),
	}}
	if side == flow.Responder {
		t.answered(c, p)
		c.refusal.outage = t.serviceOf(c).refuse(fact.NewDial(&c.parties, &t.bodyOf(c).Request), p.Mark)
	} else if c.req.Seen() && c.sent[flow.Responder] == 0 {
		t.wait(c, side, decode.AttrREQ, p) // it gives up
	}
	switch m.Reason {
	case decode.RejectStaleConnection:
		if side == flow.Responder && c.req.Seen() {
			t.noteOlder(c, t.byQPN.Get(qpnKey(c.request.CAGUID, c.request.QPN)), c.request.CAGUID, c.request.QPN)
		}
		c.details() // for the cleanup
		t.byStaleQP.Put(c.staleQPKey(side.Other()), c.ref)
	case decode.RejectInvalidGID:
		if c.wanted != 0 && len(m.Info) >= len(decode.GID{}) {
			if stale := t.subnet.Misdirected(p, t.viewOf(c), decode.GID(m.Info)); stale != nil {
				c.details().Stale = stale
			}
		}
	}
}

// noteOlder records that another connection, which is not over, has one of c's queue pairs.
func (t *Tracker) noteOlder(c *connection, ref store.Ref, ca decode.GUID, qpn decode.QPN) {
	if ref == 0 || ref == c.ref {
		return
	}
	if older := t.connections.At(ref); !older.drep.Seen() && older.refusal == nil {
		holder := flow.Responder
		if older.request.CAGUID == ca && older.request.QPN == qpn {
			holder = flow.Requester
		}
		c.details().Older = fact.Older{ID: older.id(), REQ: older.first, Holder: older.parties[holder], CommID: older.ids[holder]}
	}
}

// staleQPKey names the queue pair of one side, as the DREQ that cleans it up would.
func (c *connection) staleQPKey(side flow.Side) store.Key {
	qpn := c.request.QPN
	if side == flow.Responder {
		qpn = c.reply.QPN
	}
	return store.Key{A: uint64(c.parties[side.Other()].Host), B: uint64(qpn)}
}

// noteCleanup takes a DREQ, which may be the one that follows a REJ with reason 10. It goes by the
// sender and not the receiver, whose address may have changed since the old connection was made.
func (t *Tracker) noteCleanup(p *fact.Packet) {
	key := store.Key{A: uint64(p.Src.Host), B: uint64(t.dreq.RemoteQPN)}
	if refused := t.current(t.byStaleQP.Get(key), p.At); refused != nil && refused.more != nil {
		if older := &refused.more.Older; !older.Cleanup.Seen() {
			older.Cleanup = p.Mark
			t.update(refused)
		}
	}
}

// noteCleanupAnswer takes a DREP, which may answer that DREQ.
func (t *Tracker) noteCleanupAnswer(c *connection, from flow.Side, p *fact.Packet) {
	if refused := t.current(t.byStaleQP.Get(c.staleQPKey(from)), p.At); refused != nil && refused.peek().Older.ID == c.id() {
		refused.more.Older.Heard = p.Mark
		t.update(refused)
	}
}
