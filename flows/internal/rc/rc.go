// Package rc follows the data packets of reliable connections just far enough to see a request
// that is repeated or refused.
package rc

import (
	"slices"
	"time"

	"github.com/google/gopacket"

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
	// answerReach is how far past a request an answer's PSN may lie, where only the PSN pairs them.
	answerReach = 1 << 12
	// maxSuspects bounds the unpaired queue pairs between two hosts that answers are checked against.
	maxSuspects = 16
)

// QP is a queue pair.
type QP struct {
	Host hosts.ID
	QPN  decode.QPN
}

func (q QP) key() store.Key { return store.Key{A: uint64(q.Host)<<32 | uint64(q.QPN)} }

// Owner is one side of a connection that the CM tracker holds.
type Owner struct {
	Connection store.Ref
	Side       flow.Side
}

// receiver is a queue pair, with the requests that it is sent.
type receiver struct {
	qp      QP
	owner   Owner     // zero if no CM exchange set it up
	peer    store.Ref // the other end, while it has an owner
	psn     decode.PSN
	request pcaps.Mark // the latest
	trouble *flow.DataTrouble
	lone    *fact.LoneQP
}

// Tracker holds the queue pairs.
type Tracker struct {
	// FirstData and Troubled tell the CM tracker what the owner's side was sent.
	FirstData func(Owner)
	Troubled  func(Owner, *flow.DataTrouble)

	hosts     *hosts.Table
	out       *fact.Outbox
	timers    *clock.Timers
	limit     fact.Limit
	receivers store.Slab[receiver]
	index     store.Index
	expiry    *clock.Lane[store.Ref]
	// suspects lists, by requester and responder, the ownerless queue pairs with a repeated request.
	suspects map[uint64][]store.Ref
}

// New returns a tracker that holds up to maxOpen queue pairs besides those of known connections.
func New(table *hosts.Table, timers *clock.Timers, out *fact.Outbox, maxOpen int) *Tracker {
	t := &Tracker{
		hosts: table, out: out, timers: timers, suspects: map[uint64][]store.Ref{},
		limit: fact.Limit{Size: maxOpen, Of: "data queue pairs", Cost: "the oldest were forgotten, so their repeated requests may be missed"},
	}
	t.expiry = clock.NewLane(timers, keepIdle, func(ref store.Ref) {
		if timers.Now()-t.receivers.At(ref).request.At < keepIdle {
			t.expiry.Start(ref)
		} else {
			t.timedOut(ref)
		}
	})
	return t
}

// Bind pairs the queue pairs of a connection, indexed by side. What they carried before is forgotten.
func (t *Tracker) Bind(connection store.Ref, qps [2]QP) (refs [2]store.Ref) {
	for side, qp := range qps {
		var r *receiver
		refs[side], r = t.receivers.New()
		r.qp, r.owner = qp, Owner{connection, flow.Side(side)}
		t.index.Put(qp.key(), refs[side])
	}
	t.receivers.At(refs[0]).peer, t.receivers.At(refs[1]).peer = refs[1], refs[0]
	return refs
}

// Release forgets what Bind returned.
func (t *Tracker) Release(refs [2]store.Ref) {
	for _, ref := range refs {
		t.free(ref)
	}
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

func (t *Tracker) ownerless(qp QP, at pcaps.Mark) store.Ref {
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

// Add takes an RC packet. It returns the side that was sent it, if known, and whether it is a repeat.
func (t *Tracker) Add(p *fact.Packet) (to Owner, repeat bool) {
	qp := QP{p.Dst.Host, p.BTH.DestQP}
	ref := t.index.Get(qp.key())
	if p.BTH.Opcode.IsResponse() {
		return t.response(p, ref), false
	}
	if ref == 0 {
		ref = t.ownerless(qp, p.Mark)
	}
	r := t.receivers.At(ref)
	switch {
	case !r.request.Seen() && r.owner.Connection != 0:
		t.FirstData(r.owner)
	case r.request.Seen() && p.BTH.PSN.Sub(r.psn) <= 0:
		if repeat = t.rewind(p, ref, r); !repeat && p.BTH.PSN == r.psn {
			return r.owner, false // the next one is timed from the original, or a run of quick resends would never count
		}
	}
	r.psn, r.request = p.BTH.PSN, p.Mark
	return r.owner, repeat
}

// rewind takes a request that does not lie after the one before: the sender has gone back to it.
func (t *Tracker) rewind(p *fact.Packet, ref store.Ref, r *receiver) bool {
	lone := r.owner.Connection == 0
	if lone && p.At-r.request.At < quickestResend {
		return false
	}
	// A program that runs again may reuse its QPN and PSNs, so without CM an answer ends the count.
	if lone && r.trouble != nil && r.trouble.Answered && !fact.Serious(r.trouble) {
		r.trouble = nil
	}
	trouble := r.troubleAt(p.BTH.PSN)
	if trouble.Count == 0 {
		trouble.Opcode = p.BTH.Opcode
		var reth decode.RETH
		if p.BTH.Opcode.HasRETH() && reth.DecodeFromBytes(p.Payload, gopacket.NilDecodeFeedback) == nil {
			trouble.Length = reth.Length
		}
	}
	trouble.Answered = false
	fact.AddRetry(&trouble.Retries, p.Mark)
	t.report(ref, r, p.Src, p.Dst)
	return true
}

// troubleAt returns the record of the request with that PSN, which replaces any other.
func (r *receiver) troubleAt(psn decode.PSN) *flow.DataTrouble {
	if r.trouble == nil || r.trouble.PSN != psn {
		r.trouble = &flow.DataTrouble{By: r.owner.Side.Other(), PSN: psn}
		if r.psn == psn {
			r.trouble.First = r.request
		}
	}
	return r.trouble
}

func (t *Tracker) report(ref store.Ref, r *receiver, requester, responder fact.Party) {
	if r.owner.Connection != 0 {
		t.Troubled(r.owner, r.trouble)
		return
	}
	if r.lone == nil {
		r.lone = &fact.LoneQP{Src: requester, Dst: responder}
		if r.qp.QPN < unknownQPN {
			r.lone.QPN = r.qp.QPN
		}
		pair := hosts.Pair(requester.Host, responder.Host)
		suspects := t.suspects[pair]
		t.suspects[pair] = append(suspects[max(0, len(suspects)-maxSuspects+1):], ref)
	}
	if fact.Serious(r.trouble) {
		r.lone.Trouble = *r.trouble
		t.out.Post(r.lone)
	}
}
