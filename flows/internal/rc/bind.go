package rc

import (
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/store"
)

// idle marks an entry of the index that names an Owner, whose connection has carried no data and has no receivers yet.
const idle store.Ref = 1 << 31

var sides = [...]flow.Side{flow.Requester, flow.Responder}

func (o Owner) entry() store.Ref { return idle | o.Connection<<1 | store.Ref(o.Side) }

func ownerOf(entry store.Ref) Owner { return Owner{entry &^ idle >> 1, flow.Side(entry & 1)} }

func (t *Tracker) has(entry store.Ref, key store.Key) bool {
	if entry&idle != 0 {
		return key == t.Connections.QP(ownerOf(entry)).key()
	}
	return key == t.receivers.At(entry).qp.key()
}

// Bind pairs the queue pairs of a connection. What they carried before is forgotten.
func (t *Tracker) Bind(connection store.Ref) {
	if !t.hasData {
		return
	}
	for _, side := range sides {
		owner := Owner{connection, side}
		t.index.Put(t.Connections.QP(owner).key(), owner.entry())
	}
}

// lookUp returns the receiver of a queue pair, or 0.
func (t *Tracker) lookUp(qp QP) store.Ref {
	if !t.hasData {
		t.hasData = true
		t.Connections.BindAll()
	}
	entry := t.index.Get(qp.key())
	if entry&idle == 0 {
		return entry
	}
	owner := ownerOf(entry)
	return t.use(owner.Connection)[owner.Side]
}

// use gives a connection its receivers.
func (t *Tracker) use(connection store.Ref) (refs [2]store.Ref) {
	for _, side := range sides {
		var r *receiver
		refs[side], r = t.receivers.New()
		r.owner = Owner{connection, side}
		r.qp = t.Connections.QP(r.owner)
		t.index.Replace(r.qp.key(), r.owner.entry(), refs[side])
	}
	t.receivers.At(refs[0]).peer, t.receivers.At(refs[1]).peer = refs[1], refs[0]
	t.Connections.InUse(connection, refs[0])
	return refs
}

// Release undoes Bind, if that was called. qps is what InUse was given, or 0.
func (t *Tracker) Release(connection, qps store.Ref) {
	if qps != 0 {
		r := t.receivers.At(qps)
		t.endOpening(r)
		t.free(r.peer)
		t.free(qps)
		return
	}
	for _, side := range sides {
		owner := Owner{connection, side}
		t.index.Delete(t.Connections.QP(owner).key(), owner.entry())
	}
}
