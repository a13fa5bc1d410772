package cm

import (
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/flows/internal/rc"
	"github.com/madcap/madcap/flows/internal/store"
)

// QP returns the queue pair of one side.
func (t *Tracker) QP(of rc.Owner) rc.QP {
	c := t.connections.At(of.Connection)
	if of.Side == flow.Requester {
		return rc.QP{Host: c.parties[of.Side].Host, QPN: c.request.QPN}
	}
	return rc.QP{Host: c.parties[of.Side].Host, QPN: c.reply.QPN}
}

// BindAll binds the connections that were made before the first data packet.
func (t *Tracker) BindAll() {
	for _, ref := range t.oldestFirst() {
		if c := t.connections.At(ref); c.bound && c.req.Seen() && c.req.Frame < c.rep.Frame {
			t.data.Bind(ref)
		}
	}
}

// InUse takes what the RC tracker wants back when the connection is released.
func (t *Tracker) InUse(connection, qps store.Ref) { t.connections.At(connection).qps = qps }

// FirstData takes the first request on a connection. The requester's shows that it has the REP.
func (t *Tracker) FirstData(to rc.Owner) {
	c := t.connections.At(to.Connection)
	if to.Side == flow.Responder && !c.up && !c.closed() {
		if c.more != nil {
			c.more.Wait = fact.Wait{}
		}
		c.establish()
		t.update(c)
	}
}

// Troubled takes a request that did not go through at once. A connection keeps one: the latest, unless it has a worse.
func (t *Tracker) Troubled(to rc.Owner, trouble *flow.DataTrouble, stall *fact.Stall) {
	c := t.connections.At(to.Connection)
	old := c.peek().data
	// Once one end has disconnected, the other's requests are bound to fail.
	if c.closed() || outweighs(old, trouble) {
		return
	}
	d := c.details()
	d.data, d.Stall = new(*trouble), new(*stall)
	d.DataSilence = t.hosts.Await(c.parties[trouble.By.Other()].Host)
	t.update(c)
}

func outweighs(old, trouble *flow.DataTrouble) bool {
	if !fact.Serious(old) || old.By == trouble.By && old.PSN == trouble.PSN {
		return false
	}
	return !fact.Serious(trouble) || !old.Answered && old.By != trouble.By && !trouble.NAK.IsFatal()
}

// Denied takes a refusal by the protocol above RDMA, or nil if that was overcome.
func (t *Tracker) Denied(to rc.Owner, denial *fact.ULPRefusal) {
	c := t.connections.At(to.Connection)
	c.details().Denial = denial
	t.update(c)
}

// Connection returns a connection that the RC tracker names, in memory that the next call reuses.
func (t *Tracker) Connection(of rc.Owner) *flow.Connection {
	return t.bodyOf(t.connections.At(of.Connection))
}

// ID returns the flow of a connection that the RC tracker names.
func (t *Tracker) ID(connection store.Ref) flow.ID { return t.connections.At(connection).id() }
