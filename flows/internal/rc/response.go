package rc

import (
	"cmp"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/flows/internal/hosts"
	"github.com/madcap/madcap/flows/internal/store"
)

// response takes an ACK, NAK or read response.
func (t *Tracker) response(p *fact.Packet, back *path) (to Owner) {
	if !t.hosts.At(p.Dst.Host).Heard.Seen() {
		t.out.Missing(fact.Missing{Mark: p.Mark, From: p.Dst.Host, To: p.Src.Host, MaybeEarlier: true, What: "the data that this acknowledges"})
	}
	var syndrome decode.Syndrome
	op := p.BTH.Opcode.AsRC()
	if op.HasAETH() {
		if len(p.Payload) == 0 {
			return to
		}
		syndrome = decode.Syndrome(p.Payload[0])
	}
	negative := syndrome.IsRNR() || syndrome.IsNAK()
	back.Responded = p.Mark
	if negative {
		back.NAKs++
	} else {
		back.Answers++
	}
	if op == decode.OpReadResponseLast || op == decode.OpReadResponseOnly {
		t.history.addAnswer(p)
	}
	var responder store.Ref
	if p.BTH.Opcode.IsDC() {
		responder = t.lookUp(QP{p.Src.Host, p.BTH.DestQP, p.Dst.Host})
	} else if ref := t.lookUp(QP{Host: p.Dst.Host, QPN: p.BTH.DestQP}); ref != 0 {
		requester := t.receivers.At(ref)
		to, responder = requester.owner, requester.peer
		if requester.opening != 0 && op == decode.OpReadResponseOnly {
			t.readOpening(p, requester)
		}
	}
	if responder == 0 && (negative || len(t.suspects) > 0) {
		responder = t.suspect(p, syndrome)
	}
	switch {
	case responder == 0:
	case negative:
		t.refused(p, responder, syndrome)
	case t.receivers.At(responder).stuck != nil:
		t.answered(p, responder)
	}
	return to
}

func (t *Tracker) refused(p *fact.Packet, ref store.Ref, syndrome decode.Syndrome) {
	r := t.receivers.At(ref)
	s := t.stuckAt(ref, p.BTH.PSN, p.Dst, p.Src, t.history.request(p.Dst.Host, r.qp, p.BTH.PSN))
	s.Transport, s.latestNAK = p.Transport, p.Mark
	switch {
	case !syndrome.IsRNR() && !syndrome.IsFatal():
		s.Overtaken = p.Mark
		if !s.shown.Seen() {
			s.shown, s.sign, s.from = p.Mark, fact.ByNAK, cmp.Or(s.First, p.Mark).At
		}
	case !r.owned() && s.NAKs.Count > 0 && p.At-s.NAKs.Last.At < quickestResend && s.Count < s.NAKs.Count:
		return
	default:
		t.retract(s)
		s.NAK, s.Answered, s.Allowed = syndrome, false, s.rnrRetries
		s.Since, s.Until = cmp.Or(s.Since, p.Mark), p.Mark
		fact.AddRetry(&s.NAKs, p.Mark)
		s.Exhausted = syndrome.IsRNR() && s.rnrRetries < fact.MostRetries && s.NAKs.Count == s.rnrRetries+1 && s.Count <= s.rnrRetries
	}
	t.report(ref, r)
}

// answered takes a positive response on a queue pair that has had a stuck request.
func (t *Tracker) answered(p *fact.Packet, ref store.Ref) {
	r := t.receivers.At(ref)
	s := r.stuck
	past := p.BTH.PSN.Sub(s.PSN)
	switch {
	case s.Answered || past < 0 || s.NAK.IsFatal() || s.Answer.Frame > s.lastTry().Frame:
		return
	case s.isRead() && (past > 0 || p.BTH.Opcode.AsRC() >= decode.OpAcknowledge):
		// Only its data answers a read.
		if !s.Overtaken.Seen() {
			s.Overtaken = p.Mark
			t.report(ref, r)
		}
		return
	case s.isRead():
		s.Payload = p.PayloadLength
	case !r.owned() && s.isRunAgain(p.BTH.PSN):
		t.retract(s)
		r.stuck = nil
		return
	}
	s.Answer = p.Mark
	// Where answer after answer has been lost, one more proves nothing.
	if s.Unheard < fact.RetriesForFailure {
		t.overcome(ref, r)
	} else {
		t.report(ref, r)
	}
}

// isRunAgain takes the PSN of an acknowledgement. A responder answers a duplicate with the latest PSN that it has
// carried out, so one that starts from the beginning each time is a new queue pair under the old number.
func (s *stuck) isRunAgain(acknowledged decode.PSN) bool {
	return s.Unheard > 0 && s.NAKs.Count == 0 && !s.Overtaken.Seen() && acknowledged.Sub(s.highest) < 0
}

// suspect pairs a response with its request by the PSN. A refusal of no known request gets a record of its own.
func (t *Tracker) suspect(p *fact.Packet, syndrome decode.Syndrome) store.Ref {
	psn, negative := p.BTH.PSN, syndrome.IsRNR() || syndrome.IsNAK()
	for _, ref := range t.suspects[hosts.Pair(p.Dst.Host, p.Src.Host)] {
		r := t.receivers.At(ref)
		if s := r.stuck; s != nil && r.qp.QPN < unknownQPN && (psn == s.PSN || !negative && !s.Answered && inFlight(psn, s.PSN) && s.mayHaveSent(psn, r.psn)) {
			return ref
		}
	}
	if !negative {
		return 0
	}
	if request := t.history.nearest(p.Dst.Host, p.Src.Host, psn); request != nil {
		if ref := t.lookUp(request.responder); ref != 0 && !t.receivers.At(ref).owned() {
			return ref
		}
	}
	return t.receiverOf(QP{Host: p.Src.Host, QPN: p.BTH.DestQP | unknownQPN}, p.Mark)
}

// mayHaveSent reports whether the requester has got as far as a PSN. A read takes one for each packet of its answer.
func (s *stuck) mayHaveSent(psn, latest decode.PSN) bool {
	const smallestMTU = 256
	return psn.Sub(s.highest) <= 0 || psn.Sub(latest) <= 0 || s.isRead() && psn.Sub(s.PSN) <= s.Bytes/smallestMTU
}

// Disconnected takes a DREP. For the lone queue pairs that are stuck between its hosts, it shows that MADs still pass.
func (t *Tracker) Disconnected(p *fact.Packet) {
	if len(t.suspects) == 0 {
		return
	}
	for _, pair := range [...]uint64{hosts.Pair(p.Src.Host, p.Dst.Host), hosts.Pair(p.Dst.Host, p.Src.Host)} {
		for _, ref := range t.suspects[pair] {
			if r := t.receivers.At(ref); r.stuck != nil && !r.stuck.Answered && r.stuck.DREP.Frame < r.stuck.Until.Frame {
				r.stuck.DREP = p.Mark
				t.report(ref, r)
			}
		}
	}
}
