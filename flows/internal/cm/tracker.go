// Package cm follows connections and SIDR lookups. Like Linux, it matches messages by their comm
// IDs and never by TID.
package cm

import (
	"cmp"
	"slices"
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/clock"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/flows/internal/hosts"
	"github.com/madcap/madcap/flows/internal/rc"
	"github.com/madcap/madcap/flows/internal/store"
)

// A refused attempt is over. It is kept only in case its REJ was lost, and the REQ comes again.
var rejectedLimit = fact.Limit{
	Size: 1 << 16, Of: "refused connections within their retry time", Harmless: true,
	Cost: "the oldest were reported early, so a REQ of theirs that was sent again counts as a new attempt",
}

// Subnet is told what CM messages on InfiniBand say about LIDs. Its results are uses of an old one.
type Subnet interface {
	// Await notes in a wait what is known of its peer by now.
	Await(w *fact.Wait, peer fact.Party)
	// Path takes the path in a REQ or LAP.
	Path(p *fact.Packet, path *decode.Path) *fact.StaleLID
	// Accepted takes the REP of the port that a REQ was meant for.
	Accepted(p *fact.Packet, wanted decode.GUID)
	// Misdirected takes a REJ with reason 12, and the GID by which its sender names itself.
	Misdirected(p *fact.Packet, req *fact.Flow, refuser decode.GID) *fact.StaleLID
}

// Tracker holds the open connections.
type Tracker struct {
	hosts  *hosts.Table
	out    *fact.Outbox
	timers *clock.Timers
	data   *rc.Tracker
	subnet Subnet
	limit  fact.Limit
	// wantsOrdinary says that some rule asks about ordinary connections or lookups.
	wantsOrdinary bool

	connections store.Slab[connection]
	private     store.Sparse
	rivalries   store.Slab[rivalry]
	expiry      *clock.Lane[store.Ref]
	shedFrom    store.Ref
	// rejected counts the connections with that outcome.
	rejected int
	// The indexes: by host and comm ID; by both comm IDs; by CA GUID and QPN; the latest attempt by
	// who dials whom; and the refusals with reason 10 by the queue pair whose DREQ they wait for.
	byID, byBothIDs, byQPN, byDial store.Finder
	byStaleQP                      store.Index
	// bothIDsWanted says that byBothIDs is kept, which most captures never need.
	bothIDsWanted bool

	services    []service
	byService   store.Index
	earlyCloses map[store.Ref]*fact.EarlyClose
	rowExpiry   *clock.Lane[store.Ref]

	messages
	view      fact.Flow
	viewBody  flow.Connection
	viewIsOdd bool
}

// New returns a tracker that holds up to maxOpen connections.
func New(table *hosts.Table, timers *clock.Timers, out *fact.Outbox, data *rc.Tracker, subnet Subnet, maxOpen int) *Tracker {
	t := &Tracker{
		hosts: table, out: out, timers: timers, data: data, subnet: subnet,
		limit: fact.Limit{Size: maxOpen, Of: "open connections", Cost: "the oldest were reported early, so their later messages count as new flows"},
	}
	t.wantsOrdinary = out.WantsOrdinary(flow.CM) || out.WantsOrdinary(flow.SIDR)
	t.earlyCloses, t.rowExpiry = map[store.Ref]*fact.EarlyClose{}, clock.NewLane(timers, rowPatience, t.endRow)
	t.expiry = clock.NewLane(timers, 2*time.Minute, t.expire)
	data.Connections = t
	t.tellKeys()
	return t
}

func (t *Tracker) tellKeys() {
	t.byID.Has = func(ref store.Ref, key store.Key) bool {
		c := t.connections.At(ref)
		return key == idKey(c.parties[0].Host, c.ids[0], c.lookup) || key == idKey(c.parties[1].Host, c.ids[1], c.lookup)
	}
	t.byBothIDs.Has = func(ref store.Ref, key store.Key) bool {
		c := t.connections.At(ref)
		return key == bothIDsKey(c.ids[0], c.ids[1])
	}
	t.byQPN.Has = func(ref store.Ref, key store.Key) bool {
		c := t.connections.At(ref)
		return key == qpnKey(c.request.CAGUID, c.request.QPN) || key == qpnKey(c.reply.CAGUID, c.reply.QPN)
	}
	t.byDial.Has = func(ref store.Ref, key store.Key) bool { return key == t.connections.At(ref).dialKey(flow.Requester) }
}

func idKey(host hosts.ID, id decode.CommID, lookup bool) store.Key {
	key := store.Key{A: uint64(host)<<32 | uint64(id)}
	if lookup {
		key.B = 1
	}
	return key
}

func bothIDsKey(a, b decode.CommID) store.Key {
	return store.Key{A: uint64(min(a, b)), B: uint64(max(a, b))}
}

func qpnKey(ca decode.GUID, qpn decode.QPN) store.Key {
	return store.Key{A: uint64(ca), B: uint64(qpn)}
}

// current returns the connection that an index gave, unless it has expired.
func (t *Tracker) current(ref store.Ref, now time.Duration) *connection {
	if ref != 0 {
		if c := t.connections.At(ref); !c.expired(now) {
			return c
		}
	}
	return nil
}

// open starts a flow with a packet that this side sent.
func (t *Tracker) open(p *fact.Packet, sender flow.Side, lookup bool) *connection {
	if t.connections.Len() >= t.limit.Size {
		t.shed()
		t.out.Shed(t.limit, p.Mark)
	}
	if t.rejected >= rejectedLimit.Size {
		t.shedRejected()
		t.out.Shed(rejectedLimit, p.Mark)
	}
	ref, c := t.connections.New()
	c.ref, c.first, c.start, c.transport, c.lookup = ref, p.Mark, p.Time.UnixNano(), p.Transport, lookup
	c.parties[sender], c.parties[sender.Other()] = p.Src, p.Dst
	return c
}

// learnID records a side's comm ID. Only a new attempt takes an ID over from another connection.
func (t *Tracker) learnID(c *connection, side flow.Side, id decode.CommID, newAttempt bool) {
	if c.knownID[side] && c.ids[side] != id {
		t.byID.Delete(idKey(c.parties[side].Host, c.ids[side], c.lookup), c.ref)
		t.byBothIDs.Delete(bothIDsKey(c.ids[0], c.ids[1]), c.ref)
	}
	c.ids[side], c.knownID[side] = id, true
	key := idKey(c.parties[side].Host, id, c.lookup)
	if previous := t.byID.Put(key, c.ref); previous != 0 && !newAttempt && !t.connections.At(previous).expired(c.first.At) {
		t.byID.Put(key, previous)
	}
	if t.bothIDsWanted {
		t.enterBothIDs(c)
	}
}

func (t *Tracker) enterBothIDs(c *connection) {
	if c.transport == decode.InfiniBand && c.knownID[flow.Requester] && c.knownID[flow.Responder] {
		t.byBothIDs.Put(bothIDsKey(c.ids[0], c.ids[1]), c.ref)
	}
}

// withBothIDs finds a connection on InfiniBand whatever its addresses, or returns 0.
func (t *Tracker) withBothIDs(ids decode.CommIDs) store.Ref {
	if !t.bothIDsWanted {
		t.bothIDsWanted = true
		for _, ref := range t.oldestFirst() {
			t.enterBothIDs(t.connections.At(ref))
		}
	}
	return t.byBothIDs.Get(bothIDsKey(ids.LocalID, ids.RemoteID))
}

// update tells the rules of a change, and keeps a timer running for a flow that can expire.
func (t *Tracker) update(c *connection) {
	outcome := c.outcome()
	if outcome != established && !c.timing {
		c.timing = true
		t.expiry.Start(c.ref)
	}
	// An ordinary disconnect is told once, when it is complete.
	reached := outcome != c.reported && outcome != closed || c.drep.Seen()
	c.untold = t.wantsOrdinary
	if !c.ordinary() || reached && t.wantsOrdinary {
		c.untold = false
		t.out.Changed(t.viewOf(c))
	}
	if outcome == c.reported {
		return
	}
	if outcome == rejected {
		t.rejected++
	} else if c.reported == rejected {
		t.rejected--
	}
	c.reported = outcome
	if t.out.Progressed != nil {
		t.out.Progressed(t.viewOf(c))
	}
	if c.rivalry != 0 {
		t.tellRival(c)
	}
}

func (t *Tracker) expire(ref store.Ref) {
	switch c := t.connections.At(ref); {
	case c.outcome() == established:
		c.timing = false
	case c.expired(t.timers.Now()):
		t.end(c)
	default:
		t.expiry.Start(ref)
	}
}

// shed ends one connection, from those with a timer or those without, whichever are more.
func (t *Tracker) shed() {
	if 2*t.expiry.Len() >= t.connections.Len() {
		oldest, _ := t.expiry.Pop()
		t.end(t.connections.At(oldest))
		return
	}
	for ref, c := range t.connections.After(t.shedFrom) {
		if !c.timing {
			t.shedFrom = ref
			t.end(c)
			return
		}
	}
}

// shedRejected ends the oldest connection that was refused. Every one of those has a timer.
func (t *Tracker) shedRejected() {
	for {
		ref, _ := t.expiry.Pop()
		if c := t.connections.At(ref); c.reported == rejected {
			t.end(c)
			return
		}
		t.expire(ref)
	}
}

func (t *Tracker) end(c *connection) {
	if c.outcome() == pending && c.more == nil && c.rivalry == 0 && c.sent[flow.Responder] == 0 {
		t.miss(c, c.first, flow.Responder, fact.Missing{Hint: true, What: "an answer to this REQ, which was not repeated"})
	}
	switch {
	case !c.ordinary() || !c.closed() || c.untold || t.out.Watches(c.id()):
		t.out.Ended(t.viewOf(c))
	case t.out.Ordinary != nil:
		t.out.Ordinary(t.viewOf(c))
		fallthrough
	default:
		t.out.OrdinaryCloses++
	}
	t.out.Forget(c.id())
	for side, known := range c.knownID {
		if known {
			t.byID.Delete(idKey(c.parties[side].Host, c.ids[side], c.lookup), c.ref)
		}
	}
	t.byBothIDs.Delete(bothIDsKey(c.ids[0], c.ids[1]), c.ref)
	t.byDial.Delete(c.dialKey(flow.Requester), c.ref)
	t.unbind(c)
	if d := c.more; d != nil {
		t.byStaleQP.Delete(c.staleQPKey(flow.Requester), c.ref)
		t.byStaleQP.Delete(c.staleQPKey(flow.Responder), c.ref)
	}
	if c.rivalry != 0 {
		t.endRivalry(c)
	}
	if c.reported == rejected {
		t.rejected--
	}
	t.private.Free(&c.request.private)
	t.connections.Free(c.ref)
}

// unbind undoes what a REP set up, once the queue pairs are out of use.
func (t *Tracker) unbind(c *connection) {
	if !c.bound {
		return
	}
	c.bound = false
	t.byQPN.Delete(qpnKey(c.request.CAGUID, c.request.QPN), c.ref)
	t.byQPN.Delete(qpnKey(c.reply.CAGUID, c.reply.QPN), c.ref)
	t.data.Release(c.ref, c.qps)
	c.qps = 0
}

// Close ends every connection.
func (t *Tracker) Close() {
	for _, ref := range t.oldestFirst() {
		t.end(t.connections.At(ref))
	}
}

func (t *Tracker) oldestFirst() []store.Ref {
	open := make([]store.Ref, 0, t.connections.Len())
	for ref := range t.connections.After(0) {
		open = append(open, ref)
	}
	slices.SortFunc(open, func(a, b store.Ref) int {
		return cmp.Compare(t.connections.At(a).first.Frame, t.connections.At(b).first.Frame)
	})
	return open
}
