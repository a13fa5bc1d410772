// Package rc follows the data packets of reliable connections just far enough to see a request
// that is repeated or refused. It follows DC's as it does RC's.
package rc

import (
	"slices"
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/clock"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/flows/internal/hosts"
	"github.com/madcap/madcap/flows/internal/store"
	"github.com/madcap/madcap/pcaps"
)

const (
	keepIdle = 2 * time.Minute
	// Where no MAD shows whether the capture copies packets, a repeat this quick is taken for a copy.
	quickestResend = time.Millisecond
	// reach is how far apart two PSNs of one queue pair can lie and both be in flight.
	reach = 1 << 16
	// maxSuspects bounds the unpaired queue pairs between two hosts that answers are checked against.
	maxSuspects = 16
)

// unknownQPN stands in for a responder that is known only by its NAK. No real QPN has this bit.
const unknownQPN = 1 << 24

// QP is a queue pair.
type QP struct {
	Host hosts.ID
	QPN  decode.QPN
	// initiator is set for DC. Many initiators share a target, so QPN is then the initiator's.
	initiator hosts.ID
}

func (q QP) key() store.Key {
	return store.Key{A: uint64(q.Host)<<32 | uint64(q.QPN), B: uint64(q.initiator)}
}

// Owner is one side of a connection that the CM tracker holds.
type Owner struct {
	Connection store.Ref
	Side       flow.Side
}

// Connections is the CM tracker. Each Owner is the side that was sent the packet.
type Connections interface {
	QP(Owner) QP
	// BindAll calls Bind again for each connection that is not released.
	BindAll()
	// InUse is given what Release needs, when the first data packet comes.
	InUse(connection, qps store.Ref)
	FirstData(Owner)
	Troubled(Owner, *flow.DataTrouble, *fact.Stall)
	// Denied is given nil once the server has accepted a later request.
	Denied(Owner, *fact.ULPRefusal)
	// Connection returns what the two ends agreed on, in memory that the next call reuses.
	Connection(Owner) *flow.Connection
}

// receiver is a queue pair, with the requests that it is sent.
type receiver struct {
	qp      QP
	owner   Owner     // zero if no CM exchange set it up
	peer    store.Ref // the other end, while it has an owner
	opening store.Ref // shared with the peer, while the first answers above RDMA are awaited
	psn     decode.PSN
	request pcaps.Mark // the latest
	stuck   *stuck
	lone    *fact.LoneQP
}

func (r *receiver) owned() bool { return r.owner.Connection != 0 }

// Tracker holds the queue pairs.
type Tracker struct {
	Connections Connections

	hosts     *hosts.Table
	out       *fact.Outbox
	timers    *clock.Timers
	limit     fact.Limit
	receivers store.Slab[receiver]
	index     store.Finder
	// hasData says that a data packet has come. Until then nothing is indexed, as a capture of MADs alone never needs it.
	hasData bool
	expiry  *clock.Lane[store.Ref]
	// suspects lists, by requester and responder, the ownerless queue pairs with a repeated request.
	suspects map[uint64][]store.Ref
	openings store.Slab[opening]
	history  history
	paths
}

// New returns a tracker that holds up to maxOpen queue pairs besides those of known connections.
func New(table *hosts.Table, timers *clock.Timers, out *fact.Outbox, maxOpen int) *Tracker {
	t := &Tracker{
		hosts: table, out: out, timers: timers, suspects: map[uint64][]store.Ref{},
		limit: fact.Limit{Size: maxOpen, Of: "data queue pairs", Cost: "the oldest were forgotten, so their repeated requests may be missed"},
	}
	t.index.Has = t.has
	t.expiry = clock.NewLane(timers, keepIdle, func(ref store.Ref) {
		if timers.Now()-t.receivers.At(ref).request.At < keepIdle {
			t.expiry.Start(ref)
		} else {
			t.timedOut(ref)
		}
	})
	return t
}

func (t *Tracker) free(ref store.Ref) {
	t.index.Delete(t.receivers.At(ref).qp.key(), ref)
	t.receivers.Free(ref)
}

func (t *Tracker) timedOut(ref store.Ref) {
	if lone := t.receivers.At(ref).lone; lone != nil {
		pair := hosts.Pair(lone.Src.Host, lone.Dst.Host)
		if t.suspects[pair] = slices.DeleteFunc(t.suspects[pair], func(r store.Ref) bool { return r == ref }); len(t.suspects[pair]) == 0 {
			delete(t.suspects, pair)
		}
		lone.Final = true
		t.out.Post(lone)
	}
	t.free(ref)
}

// receiverOf returns a queue pair. One that is not known yet has no owner.
func (t *Tracker) receiverOf(qp QP, at pcaps.Mark) store.Ref {
	if ref := t.lookUp(qp); ref != 0 {
		return ref
	}
	if t.expiry.Len() >= t.limit.Size {
		oldest, _ := t.expiry.Pop()
		t.timedOut(oldest)
		t.out.Shed(t.limit, at)
	}
	ref, r := t.receivers.New()
	r.qp = qp
	t.index.Put(qp.key(), ref)
	t.expiry.Start(ref)
	return ref
}

// follows reports whether packets with this opcode are acknowledged and repeated.
func follows(op decode.Opcode) bool { return op.IsRC() || op.IsDC() && op != opDCConnect }

// Add takes a data packet. It returns the side that was sent it, if known, and whether it is a repeat.
func (t *Tracker) Add(p *fact.Packet) (to Owner, repeat bool) {
	op, path := p.BTH.Opcode, t.pathOf(p)
	if !follows(op) {
		path.Unreliable++
		return to, false
	}
	if p.PayloadLength > fact.SmallPayload {
		path.noteSize(p)
	}
	if op.IsResponse() {
		return t.response(p, path), false
	}
	path.Requests++
	qp := QP{Host: p.Dst.Host, QPN: p.BTH.DestQP}
	if op.IsDC() {
		qp.QPN, qp.initiator = p.DETH.SourceQP, p.Src.Host
	}
	ref := t.receiverOf(qp, p.Mark)
	r := t.receivers.At(ref)
	switch {
	case !r.request.Seen() && r.owned():
		t.Connections.FirstData(r.owner)
		t.beginOpening(r)
	case r.request.Seen() && p.BTH.PSN.Sub(r.psn) <= 0:
		if t.startsAfresh(p, r) {
			r.stuck = nil
			break
		}
		repeat = t.rewind(p, ref, r)
		if !repeat && p.BTH.PSN == r.psn {
			return r.owner, false // the next one is timed from the original, or a run of quick resends would never count
		}
	case r.stuck != nil:
		t.goneOn(p, ref, r)
	}
	r.psn, r.request = p.BTH.PSN, p.Mark
	t.history.addRequest(p, qp)
	if r.opening != 0 && !repeat {
		t.readOpening(p, r)
	}
	return r.owner, repeat
}
