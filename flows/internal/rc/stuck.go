package rc

import (
	"cmp"
	"math/bits"
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/flows/internal/hosts"
	"github.com/madcap/madcap/flows/internal/store"
	"github.com/madcap/madcap/pcaps"
)

// stuck is a request that did not go through at once.
type stuck struct {
	flow.DataTrouble
	fact.Stall
	requester, responder fact.Party
	// highest is the last PSN that was sent before the requester went back.
	highest decode.PSN
	qpn     decode.QPN
	// latestNAK is of any kind.
	latestNAK pcaps.Mark
	// pause is the longest time between two tries.
	pause time.Duration
	// retries and rnrRetries are the requester's limits, and mtu is in bytes, or 0 if unknown.
	retries, rnrRetries, mtu int
	// opened is the REP of its connection, or 0.
	opened pcaps.FrameNumber
	// before is the earlier request that was stuck until the requester went back to this one.
	before *stuck
	// relapseOf is a large request that failed on the path shortly before this connection was made.
	relapseOf *stuck
	episode
}

func (s *stuck) isRead() bool { return s.Known && s.Opcode.AsRC() == decode.OpReadRequest }

// describe takes what the request is from one of its packets.
func (s *stuck) describe(m *message) {
	op := m.opcode.AsRC()
	s.Known, s.Opcode, s.Bytes, s.Payload = true, m.opcode, int(m.length&(1<<31-1)), int(m.payload)
	s.More = op == decode.OpSendFirst || !startsMessage(op)
	switch {
	case m.length == unknownLength:
		s.Bytes, s.More = 0, true
	case op.HasRETH():
		s.Length = m.length
	}
	if s.isRead() {
		s.Payload = min(s.Bytes, s.mtu) + headerLen(decode.OpReadResponseOnly)
		if s.mtu == 0 {
			s.Payload = 0
		}
	}
}

// fitsTimer reports whether a pause is what an ACK timer gives: 4.096 µs times a power of two, and a little more.
func fitsTimer(pause time.Duration) bool {
	const unit, longestInUse = 4096 * time.Nanosecond, 20 * time.Second
	if pause < quickestResend || pause > longestInUse {
		return false
	}
	timeout := unit << (bits.Len64(uint64((pause+pause/100)/unit)) - 1)
	return pause <= timeout+timeout/7
}

// startsAfresh reports a request that has the PSN of an earlier one, but is for other memory. No repeat is, so the
// queue pair is a new one under the old number.
func (t *Tracker) startsAfresh(p *fact.Packet, r *receiver) bool {
	if r.owned() {
		return false
	}
	var this message
	this.read(p, r.qp)
	if this.memory == 0 {
		return false
	}
	earlier := t.history.request(p.Src.Host, r.qp, this.psn)
	return earlier != nil && earlier.psn == this.psn && earlier.memory != 0 && earlier.memory != this.memory
}

// rewind takes a request that does not lie after the one before, and reports whether the sender has gone back
// to it. Otherwise it is a copy, or was overtaken, as adaptive routing allows.
func (t *Tracker) rewind(p *fact.Packet, ref store.Ref, r *receiver) bool {
	psn := p.BTH.PSN
	if !r.owned() && psn == r.psn && p.At-r.request.At < quickestResend {
		return false
	}
	var this message
	this.read(p, r.qp)
	earlier := t.history.request(p.Src.Host, r.qp, psn)
	s := r.stuck
	// If a capture misses the first packet of a round of repeats, the requester seems to have got past it.
	if s != nil && s.before != nil && s.before.PSN == psn && s.Count > 0 {
		t.retract(s)
		s = s.before
		r.stuck = s
	}
	// After a NAK for a later packet, some requesters go back to the start of the message.
	if s != nil && s.latestNAK.Frame > s.Last.Frame && !s.Answered && inFlight(s.PSN, psn) {
		psn = s.PSN
	}
	same := s != nil && s.PSN == psn
	previous, sentBefore := r.request, true
	switch {
	case same && s.Count > 0:
		previous = s.Last
	case earlier != nil && earlier.psn == psn:
		previous = earlier.Mark
	default:
		sentBefore = psn == r.psn
	}
	pause := p.At - previous.At
	timed := fitsTimer(pause) || fitsTimer(p.At-r.request.At)
	resumed := earlier != nil && this.resumes(earlier)
	called := same && s.Count == 0 && s.sign == fact.ByNAK
	if pause < quickestResend && !resumed && !called && (!sentBefore || !r.owned()) {
		return false
	}
	if !r.owned() && !timed {
		// A program that runs again may reuse its QPN and PSNs, and so may each connect of a DC initiator.
		switch {
		case same && s.Answered && !fact.Serious(&s.DataTrouble):
			t.retract(s)
			r.stuck = nil
		case r.qp.initiator != 0 && !same && !resumed:
			return false
		}
	}
	s = t.stuckAt(ref, psn, p.Src, p.Dst, earlier)
	if s.Count == 0 {
		if !s.Known || earlier == nil || startsMessage(this.opcode) {
			s.describe(&this)
		}
		if !s.isRead() {
			s.Payload = p.PayloadLength
		}
		if p.PayloadLength == 0 {
			s.EmptyPassed = t.history.emptyBefore(&this, s.Since.At-pause)
		}
		s.Transport, s.PKey, s.VLAN, s.qpn = p.Transport, p.BTH.PKey, p.Ethernet.VLAN, p.BTH.DestQP
		s.begin(p.Mark, pause, resumed, inFlight(r.psn, psn) && (r.owned() || timed || called || resumed || earlier != nil))
	}
	t.repeated(p, s, pause)
	t.report(ref, r)
	return true
}

func (t *Tracker) repeated(p *fact.Packet, s *stuck, pause time.Duration) {
	t.retract(s)
	if s.Answer.Frame > s.Last.Frame {
		s.Unheard++
	}
	switch {
	case !p.Checked:
	case p.Intact:
		s.Intact++
	default:
		s.Damaged++
	}
	s.Answered, s.pause = false, max(s.pause, pause)
	s.waited += pause
	s.Since, s.Until = cmp.Or(s.Since, p.Mark), p.Mark
	fact.AddRetry(&s.Retries, p.Mark)
	s.Exhausted = s.NAKs.Count == 0 && s.Count >= s.retries
	t.survey(s, t.pathOf(p))
}

// survey notes how the path stands at a try.
func (t *Tracker) survey(s *stuck, out *path) {
	if out == &t.spare {
		t.out.Shed(pathLimit, s.Until)
	}
	s.Began, s.Loss, s.PeerHeard = out.First, out.loss, t.hosts.At(s.responder.Host).Heard
	s.AckLost = out.ackLost
	carrier := out
	if out.back != nil {
		s.PeerAnswered = out.back.Responded
		if s.Unheard > 0 && !s.isRead() {
			out.back.ackLost = s.Until
		}
	}
	if s.isRead() {
		carrier = out.back
	}
	switch {
	case carrier == nil:
	case s.Payload > fact.SmallPayload || s.isRead() && s.Bytes > fact.SmallPayload:
		carrier.compareSizes(s)
		t.reviseSizes(s, carrier)
	case s.Count >= fact.RetriesForFailure && s.NAKs.Count == 0 && s.Unheard == 0:
		out.smallStuck = s.Until
	}
}

// stuckAt returns the record of the request with that PSN, which replaces any other. request may be nil.
func (t *Tracker) stuckAt(ref store.Ref, psn decode.PSN, requester, responder fact.Party, request *message) *stuck {
	r := t.receivers.At(ref)
	old := r.stuck
	if old != nil && old.PSN == psn {
		return old
	}
	if old != nil && !old.Answered && inFlight(psn, old.PSN) {
		if fact.Serious(&old.DataTrouble) {
			old.shown = pcaps.Mark{} // after so many failures, only an answer shows that it was mere loss
		}
		t.overcome(ref, r)
	}
	s := &stuck{requester: requester, responder: responder, highest: r.psn, retries: fact.MostRetries, rnrRetries: fact.MostRetries}
	s.By, s.PSN = r.owner.Side.Other(), psn
	switch {
	case old == nil:
	case inFlight(psn, old.PSN):
		s.before, old.before = old, nil
	case old.Count > 0 && old.NAKs.Count == 0:
		t.retract(old)
	}
	if r.owned() {
		s.takeLimits(t.Connections.Connection(r.owner))
	}
	s.Allowed = s.retries
	if request != nil {
		s.describe(request)
		s.Midway = request.psn != psn
		if request.isRead() {
			s.ReadsInFlight = t.history.readsInFlight(request)
		}
	}
	switch {
	case request != nil && request.psn == psn:
		s.First = request.Mark
	case r.psn == psn:
		s.First = r.request
	}
	s.Since = s.First
	r.stuck = s
	return s
}

// takeLimits reads the CM's messages. Each end states the RNR retry count that the other is to use.
func (s *stuck) takeLimits(c *flow.Connection) {
	s.opened = c.REP.Frame
	// The counts lie before the MTU in a REQ, and before the GUID in a REP, so these show that they were not cut.
	if c.Request.MTU != 0 {
		s.mtu, s.retries = c.Request.MTU.Bytes(), cmp.Or(int(c.Request.RetryCount), fact.MostRetries)
	}
	switch {
	case s.By == flow.Responder && c.Request.MTU != 0:
		s.rnrRetries = int(c.Request.RNRRetryCount)
	case s.By == flow.Requester && (!c.Reply.Cut || c.Reply.CAGUID != 0):
		s.rnrRetries = int(c.Reply.RNRRetryCount)
	}
}

// goneOn takes a request that lies after the one before. A requester that still sends long after its next try
// was due has had its answer, whether or not the capture shows that.
func (t *Tracker) goneOn(p *fact.Packet, ref store.Ref, r *receiver) {
	const lateness = 3
	s := r.stuck
	if s.Answered || s.NAK.IsFatal() || !inFlight(p.BTH.PSN, s.PSN) {
		return
	}
	if s.pause >= quickestResend && p.At-s.Until.At > lateness*s.pause && fact.Serious(&s.DataTrouble) {
		t.overcome(ref, r)
	}
}

// overcome records that the stuck request went through.
func (t *Tracker) overcome(ref store.Ref, r *receiver) {
	r.stuck.Answered, r.stuck.Exhausted = true, false
	t.countLoss(r.stuck)
	t.report(ref, r)
}

func (t *Tracker) report(ref store.Ref, r *receiver) {
	s := r.stuck
	if r.owned() {
		if s.Count > 0 || s.NAKs.Count > 0 {
			t.Connections.Troubled(r.owner, &s.DataTrouble, &s.Stall)
		}
		return
	}
	if r.lone == nil {
		r.lone = &fact.LoneQP{Src: s.requester, Dst: s.responder}
		if r.qp.QPN < unknownQPN && r.qp.initiator == 0 {
			r.lone.QPN = r.qp.QPN
		}
		pair := hosts.Pair(s.requester.Host, s.responder.Host)
		suspects := t.suspects[pair]
		t.suspects[pair] = append(suspects[max(0, len(suspects)-maxSuspects+1):], ref)
	}
	if fact.Serious(&s.DataTrouble) {
		r.lone.Trouble, r.lone.Stall = s.DataTrouble, s.Stall
		t.out.Post(r.lone)
	}
}

// lastTry is the latest time that the request was sent.
func (s *stuck) lastTry() pcaps.Mark { return cmp.Or(s.Last, s.First) }
