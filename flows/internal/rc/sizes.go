package rc

import (
	"cmp"

	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/pcaps"
)

// reviseSizes corrects what the first packet of a size says, as a path can change and a first packet can be
// unlucky. Recent messages may show that the size passes, or that it does not any more.
func (t *Tracker) reviseSizes(s *stuck, carrier *path) {
	if old := carrier.largeStuck; s.relapseOf == nil && old != nil && old.Until.Frame < s.opened && s.Since.At-old.Until.At < failureMemory {
		s.relapseOf, old.relapseOf = old, nil
	}
	if s.Count >= fact.RetriesForFailure {
		carrier.largeStuck = s
		s.Relapse = cmp.Or(s.Relapse, new(pcaps.Mark))
	}
	if m := t.recentlyPassed(s, carrier); m != nil {
		s.AsLarge = fact.Sized{Mark: m.Mark, Payload: s.Payload}
		return
	}
	if s.AsLarge.Frame > s.opened || !t.history.reaches(s.opened) || s.Count < fact.RepeatsForTrouble {
		return
	}
	// This is the first packet of the size on a connection whose handshake has just passed.
	if old := s.relapseOf; old != nil && !old.Answered {
		s.AsLarge, *old.Relapse = fact.Sized{}, s.Since
		*s.Relapse = s.Since
	} else if s.isRead() && s.Unheard >= fact.RetriesForFailure {
		s.AsLarge = fact.Sized{}
	}
}

// recentlyPassed returns a message that needed packets as large as a stuck request does, and got through: one
// before it on its own queue pair, or one that another queue pair has since left behind without a repeat.
func (t *Tracker) recentlyPassed(s *stuck, carrier *path) *message {
	if s.Payload == 0 {
		return nil
	}
	for m := range t.history.latest() {
		switch {
		case m.Frame < s.opened:
			return nil
		case !m.needs(s.Payload, carrier):
		case m.requester == s.requester.Host && m.responder.QPN == s.qpn:
			// The request may only seem to have been reached, if the capture missed a repeat of the one before.
			doubtful := s.before != nil && s.Count < fact.RetriesForFailure
			if m.Frame < s.First.Frame && s.PSN.Sub(m.psn) > 0 && !doubtful {
				return m
			}
		case m.Frame > s.Since.Frame:
			if ref := t.lookUp(m.responder); ref != 0 {
				if r := t.receivers.At(ref); r.stuck == nil && r.request.At-m.At > 2*s.pause {
					return m
				}
			}
		}
	}
	return nil
}

// needs reports whether a request, or the answer to it, takes packets of a size along a path.
func (m *message) needs(payload int, along *path) bool {
	from, to, size := m.requester, m.responder.Host, int(m.payload)
	if m.isRead() && m.length != unknownLength {
		from, to, size = to, from, int(m.length&(1<<31-1))
	}
	return from == along.Src.Host && to == along.Dst.Host && sizeClass(size) >= sizeClass(payload)
}

// reaches reports whether the history holds every message since a frame.
func (h *history) reaches(frame pcaps.FrameNumber) bool {
	return h.count <= historyLen || h.ring[(h.count+1)%historyLen].Frame < frame
}
