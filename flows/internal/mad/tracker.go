// Package mad pairs requests with their answers, in every class but CM.
package mad

import (
	"cmp"
	"encoding/binary"
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/clock"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/flows/internal/hosts"
	"github.com/madcap/madcap/flows/internal/store"
	"github.com/madcap/madcap/pcaps"
)

// How long a repeat still belongs to an idle exchange.
const (
	keepAnswered   = 10 * time.Second
	keepUnanswered = 60 * time.Second
)

// Tracker holds the open exchanges.
type Tracker struct {
	hosts  *hosts.Table
	out    *fact.Outbox
	timers *clock.Timers
	limit  fact.Limit
	subnet fact.Subnet
	// wantsOrdinary says that some rule asks about ordinary exchanges.
	wantsOrdinary bool

	exchanges store.Slab[exchange]
	index     index
	queries   store.Slab[query]
	expiry    *clock.Lane[store.Ref]
	load      loads
	groups    map[decode.GID]*decode.MCMemberRecord
	agents    map[hosts.ID]*agent
	recent    *agent
	// retried holds the last two answers that each port gave only after a retry, the later first.
	retried  map[fact.Party][2]pcaps.Mark
	refusals map[refusalKind]bool
	// unanswered finds the latest request to the SA with some question, and portSet is the latest Set(PortInfo).
	unanswered store.Index
	portSet    pcaps.Mark

	view     fact.Flow
	viewBody flow.Exchange
}

// New returns a tracker that holds up to maxOpen exchanges.
func New(table *hosts.Table, timers *clock.Timers, out *fact.Outbox, subnet fact.Subnet, maxOpen int) *Tracker {
	t := &Tracker{
		hosts: table, out: out, timers: timers, subnet: subnet, groups: map[decode.GID]*decode.MCMemberRecord{},
		limit: fact.Limit{Size: maxOpen, Of: "open requests", Cost: "the oldest were reported early, so their late retries and answers count as new flows"},
	}
	// With the extra second, one timer is enough for an exchange that is answered promptly.
	t.expiry = clock.NewLane(timers, keepAnswered+time.Second, t.expire)
	t.wantsOrdinary = out.WantsOrdinary(flow.MAD)
	t.agents, t.refusals = map[hosts.ID]*agent{}, map[refusalKind]bool{}
	t.retried = map[fact.Party][2]pcaps.Mark{}
	t.index.front = make([]store.Ref, 1<<8)
	t.index.rest.Has = func(ref store.Ref, key store.Key) bool { return t.exchanges.At(ref).key == key }
	t.load = newLoads(timers, out)
	return t
}

// find returns the open exchange of a key, or nil.
func (t *Tracker) find(key store.Key, now time.Duration) *exchange {
	if ref := t.lookUp(key); ref != 0 {
		if e := t.exchanges.At(ref); !e.expired(now) {
			return e
		}
	}
	return nil
}

func (t *Tracker) open(p *fact.Packet, key store.Key, requester, responder fact.Party) *exchange {
	if t.exchanges.Len() >= t.limit.Size {
		oldest, _ := t.expiry.Pop()
		t.end(oldest)
		t.out.Shed(t.limit, p.Mark)
	}
	ref, e := t.exchanges.New()
	e.key, e.first, e.start, e.transport = key, p.Mark, p.Time.UnixNano(), p.Transport
	e.ports[flow.Requester], e.ports[flow.Responder] = requester.Port, responder.Port
	e.method, e.attribute, e.modifier = p.MAD.Method, p.MAD.Attribute, p.MAD.Modifier
	t.enter(key, ref)
	t.expiry.Start(ref)
	return e
}

// Add takes a MAD that is a whole request or answer, or a DATA segment of one. For an answer it
// fills in the packet's Request.
func (t *Tracker) Add(p *fact.Packet, segment bool) {
	switch {
	case p.MAD.Method.IsResponse() || isBaseboardAnswer(&p.MAD):
		t.answer(p, segment)
	case p.MAD.Method != decode.MethodSend || p.MAD.Class == decode.ClassBaseboard:
		t.request(p, segment)
	}
}

func isBaseboardAnswer(mad *decode.MAD) bool {
	return mad.Class == decode.ClassBaseboard && mad.Method == decode.MethodSend && mad.Modifier&1 != 0
}

// Control takes an ACK, STOP or ABORT, which keeps the exchange of its transfer open.
func (t *Tracker) Control(p *fact.Packet) {
	e, forward := t.find(key(p.Src.Host, p.Dst.Host, &p.MAD), p.At), true
	if e == nil {
		e, forward = t.find(key(p.Dst.Host, p.Src.Host, &p.MAD), p.At), false
	}
	if e != nil {
		e.last = p.Mark
		e.explain(p)
		e.place(p, forward, false)
	}
}

func (t *Tracker) request(p *fact.Packet, segment bool) {
	key := key(p.Src.Host, p.Dst.Host, &p.MAD)
	e, content := t.find(key, p.At), uint32(0)
	if !segment {
		content = fingerprint(p)
	}
	repeat := false
	switch {
	case e != nil && e.overtook(p):
		e.method = p.MAD.Method
	case e == nil || !e.isRepeatedBy(&p.MAD, content):
		e = t.open(p, key, p.Src, p.Dst)
		e.requested, e.content = true, content
		if sender := t.hosts.At(p.Src.Host); sender.FirstTID == 0 {
			sender.FirstTID = p.MAD.TID
		}
		if p.MAD.Class == decode.ClassSA || p.MAD.Attribute == decode.AttrNotice {
			t.describe(e, p)
		} else if p.MAD.Method == decode.MethodSet && p.MAD.Attribute == decode.AttrPortInfo && p.MAD.Class.IsSMP() {
			t.setsPort(e, p)
		}
	case !segment:
		repeat = true
		t.retry(e, p)
	}
	e.last = p.Mark
	if t.out.KeepsBodies() {
		t.out.Keep(e.id(), flow.Requester, &p.MAD)
	}
	if p.Stale != nil {
		e.details().Stale = p.Stale
	}
	if changed := repeat || p.Stale != nil; changed || t.out.Progressed != nil {
		t.report(e, changed)
	}
	e.explain(p)
	p.Request.Fresh = e.first.Frame == p.Frame
	e.place(p, true, repeat)
}

// fingerprint tells a retry from another request with the same TID. The return path is part of it,
// as two subnet managers can use one TID on one route.
func fingerprint(p *fact.Packet) uint32 {
	body := p.MAD.LayerPayload()
	if len(body) < decode.MADLen-decode.MADHeaderLen {
		return 0
	}
	var sum uint64
	for _, at := range [...]int{40, 48, 56, 168} {
		sum = (sum ^ binary.BigEndian.Uint64(body[at:])) * 0x9e3779b97f4a7c15
		sum ^= sum >> 32
	}
	return uint32(sum)
}

func (t *Tracker) retry(e *exchange, p *fact.Packet) {
	d := e.details()
	if d.retries.Count == 0 && e.second != nil {
		e.second.retried(p.Frame)
	}
	d.retries.First = e.first
	fact.AddRetry(&d.retries, p.Mark)
	if !e.answer.Seen() {
		t.wait(d, cmp.Or(d.Wait.First, e.first), p)
		if p.MAD.Class == decode.ClassSA && e.method != decode.MethodReport {
			t.askedSA(e, p)
		}
	}
}

// wait takes one more try of a request that was first sent at first.
func (t *Tracker) wait(d *details, first pcaps.Mark, p *fact.Packet) {
	d.Wait.First = first
	t.subnet.Await(&d.Wait, p.Dst)
	fact.AddRetry(&d.Wait.Retries, p.Mark)
	if retried := t.retried[p.Dst.Identity()]; retried[1].Seen() && p.At-retried[1].At < keepUnanswered {
		d.Wait.Lossy, d.Wait.LossyBefore = retried[0], retried[1]
	}
}

func (t *Tracker) answer(p *fact.Packet, segment bool) {
	key := key(p.Dst.Host, p.Src.Host, &p.MAD)
	e := t.find(key, p.At)
	if e == nil {
		e = t.open(p, key, p.Dst, p.Src)
		t.missRequest(p, e)
	}
	first := !e.answer.Seen()
	changed := first || e.status != p.MAD.Status
	e.last, e.status = p.Mark, p.MAD.Status
	if first {
		e.answer = p.Mark
		if e.more != nil {
			t.answered(e, p)
		}
		if host := t.hosts.At(p.Src.Host); e.first.Frame > host.Answered.Frame {
			host.Answered = e.first
		}
		if e.status != 0 {
			t.refused(e, p)
		}
		if e.query != 0 {
			t.closeQuery(e)
		}
		if e.second != nil {
			e.second.answered(p.At - e.first.At)
		}
		if p.MAD.Class == decode.ClassSA && p.MAD.Method != decode.MethodReportResp || e.attribute == decode.AttrSMInfo && p.MAD.Class.IsSMP() {
			t.answeredBy(e, p)
		}
	}
	e.table = segment
	if t.out.KeepsBodies() {
		t.out.Keep(e.id(), flow.Responder, &p.MAD)
	}
	changed = changed && (t.wantsOrdinary || !e.ordinary())
	if changed || t.out.Progressed != nil {
		t.report(e, changed)
	}
	e.explain(p)
	p.Request.Fresh = first
	e.place(p, false, !first && !segment)
}

func (t *Tracker) missRequest(p *fact.Packet, e *exchange) {
	// An agent counts its TIDs up, so a higher one than its first was sent while the capture ran.
	firstTID := t.hosts.At(p.Dst.Host).FirstTID
	later := firstTID != 0 && firstTID>>32 == p.MAD.TID>>32 && firstTID < p.MAD.TID
	t.out.Missing(fact.Missing{
		Mark: p.Mark, From: p.Dst.Host, To: p.Src.Host, MaybeEarlier: !later && p.At < keepUnanswered,
		What: "the request that this answers", Flow: e.id(),
	})
}

func (t *Tracker) report(e *exchange, toRules bool) {
	if toRules {
		t.out.Changed(t.viewOf(e))
	}
	if t.out.Progressed != nil {
		if outcome := e.outcome(); outcome != outcomes[e.reported] {
			e.setReported(outcome)
			t.out.Progressed(t.viewOf(e))
		}
	}
}

func (t *Tracker) expire(ref store.Ref) {
	if t.exchanges.At(ref).expired(t.timers.Now()) {
		t.end(ref)
	} else {
		t.expiry.Start(ref)
	}
}

func (t *Tracker) end(ref store.Ref) {
	e := t.exchanges.At(ref)
	if !e.answer.Seen() && e.more.retryCount() == 0 && (e.more == nil || !e.more.superseded && !e.more.Wait.Failed()) {
		t.out.Missing(fact.Missing{
			Mark: e.first, From: e.party(flow.Responder).Host, To: e.party(flow.Requester).Host, Hint: true,
			What: "an answer to this request, which was not repeated", Flow: e.id(),
		})
	}
	switch {
	case !e.ordinary() || !e.answer.Seen() || t.out.Watches(e.id()):
		t.out.Ended(t.viewOf(e))
	case t.out.Ordinary != nil:
		t.out.Ordinary(t.viewOf(e))
		fallthrough
	default:
		t.out.OrdinaryAnswers++
	}
	t.out.Forget(e.id())
	if e.query != 0 {
		t.closeQuery(e)
	}
	t.index.remove(e.key, ref)
	t.exchanges.Free(ref)
}

// Close ends every exchange.
func (t *Tracker) Close() {
	for ref, ok := t.expiry.Pop(); ok; ref, ok = t.expiry.Pop() {
		t.end(ref)
	}
	t.load.close()
}
