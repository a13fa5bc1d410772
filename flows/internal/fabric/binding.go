package fabric

import (
	"iter"
	"math/bits"
	"slices"
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/flows/internal/hosts"
	"github.com/madcap/madcap/pcaps"
)

// outranked is how long a port's own report of a new LID outweighs packets that carry its old one.
const outranked = 10 * time.Second

// evidence is a sign that a port has a LID.
type evidence struct {
	flow.Binding
	// base says that LID is the first of the port's range.
	base bool
	// second says that the same answer has given the port a LID already.
	second bool
}

// learn takes evidence other than a PortInfo, which says nothing of the LMC.
func (s *Subnet) learn(p *port, e evidence) {
	if !e.LID.IsUnicast() {
		return
	}
	if p.Type != decode.NodeSwitch && (p.Type != 0 || e.Source == flow.FromPacket) {
		if s.lmc.within(e.LID); e.base {
			s.lmc.startsAt(e.LID)
		}
	}
	switch {
	case p.bound.Holds(e.LID) && (!e.base || !p.exact || e.LID == p.LID):
		if e.Source > p.trust && p.trust == flow.FromREQ {
			e.LID, e.LMC = p.LID, p.LMC
			s.refine(p, e.Binding)
		}
		p.trust, p.exact = max(p.trust, e.Source), p.exact || e.base && e.LID == p.LID
		p.show(e.Binding)
		if e.Source != flow.FromREQ {
			s.confirm(p, e.Mark)
		}
		if entry := s.lid(e.LID); entry.holder != p && e.Source != flow.FromSA {
			entry.hold(p)
		}
		return
	case p.LID != 0 && s.widen(p, e):
		return
	case e.Source != flow.FromSA && p.inFlight(e.Binding):
		return
	}
	if p.lmcKnown {
		e.LMC, e.LID = p.LMC, e.LID>>p.LMC<<p.LMC
	}
	s.move(p, e.Binding)
	p.exact = e.base || p.lmcKnown
}

func (p *port) show(b flow.Binding) {
	if !p.shown.Seen() && b.Source != flow.FromSA && b.Source != flow.FromREQ {
		p.shown = b.Mark
	}
}

// inFlight reports whether a packet with another source LID may have been sent before the port got its present one.
func (p *port) inFlight(b flow.Binding) bool {
	age := b.At - p.bound.At
	if _, had := p.had(b.LID); !had {
		return p.bound.Assigned != 0 && age <= grace
	}
	return age <= grace || age <= outranked && b.Source < flow.FromSA && p.trust > flow.FromPacket
}

// had returns the recent binding under which the port held a LID that it holds no more.
func (p *port) had(lid decode.LID) (flow.Binding, bool) {
	if !p.bound.Holds(lid) {
		for _, b := range slices.Backward(p.History[max(0, len(p.History)-keptPastLimit):]) {
			if b.Holds(lid) {
				return b, true
			}
		}
	}
	return flow.Binding{}, false
}

// widen takes a second LID as part of the port's range, if an LMC that is not known could explain it.
func (s *Subnet) widen(p *port, e evidence) bool {
	lmc := bits.Len16(uint16(p.LID^e.LID) | (1<<p.LMC - 1))
	base := p.LID >> lmc << lmc
	if p.lmcKnown || p.Type == decode.NodeSwitch || lmc > s.lmc.largest() && !e.second || lmc > maxLMC ||
		base == 0 || p.exact && base != p.LID || e.base && base != e.LID {
		return false
	}
	for i := range decode.LID(1) << lmc {
		if holder := s.lid(base + i).holder; holder != nil && holder != p {
			return false
		}
	}
	wider := p.bound
	wider.LID, wider.LMC = base, uint8(lmc)
	s.refine(p, wider)
	p.exact = p.exact || e.base
	return true
}

// report takes a PortInfo in which a port states its LID. A Get reveals it; a Set may be half of a swap.
func (s *Subnet) report(p *port, b flow.Binding, byGet bool) {
	if p.Type != decode.NodeSwitch {
		s.lmc.state(b.LMC)
	}
	known := p.stated.Seen() && p.stated.LID == b.LID && p.stated.LMC == b.LMC
	switch {
	case p.LID == b.LID && p.LMC == b.LMC:
		if !known {
			s.occupy(p)
		}
	case p.LID == b.LID || !p.exact && b.Holds(p.LID):
		refined := p.bound
		refined.LID, refined.LMC = b.LID, b.LMC
		s.refine(p, refined)
	default:
		s.move(p, b)
	}
	p.stated, p.trust, p.exact, p.lmcKnown, p.gone = b, flow.FromPortInfo, true, true, false
	p.show(b)
	s.confirm(p, b.Mark)
	s.checkClash(p, known, byGet)
}

// refine corrects the current binding, without a move.
func (s *Subnet) refine(p *port, b flow.Binding) {
	s.vacate(p, nil)
	p.bound, p.LID, p.LMC, p.History[len(p.History)-1] = b, b.LID, b.LMC, b
	s.occupy(p)
}

// move binds a port to another LID, or with LID 0 to none.
func (s *Subnet) move(p *port, b flow.Binding) {
	old, lastAtOld := p.bound, p.confirmed
	if p.stated.Seen() {
		s.leaveClash(p, flow.Move{Port: &p.Port, Old: old, New: b})
	}
	if old.LID != 0 {
		s.vacate(p, &departure{from: p, old: old, new: b, lastAtOld: lastAtOld})
	}
	p.bound, p.LID, p.LMC, p.trust, p.stated = b, b.LID, b.LMC, b.Source, flow.Binding{}
	p.shown, p.confirmed = pcaps.Mark{}, b.Mark
	if b.Source == flow.FromREQ {
		p.confirmed = pcaps.Mark{}
	}
	p.show(b)
	p.Forgotten += remember(s, &p.History, b, b.Mark)
	s.occupy(p)
	if old.LID != 0 && b.LID != 0 {
		s.out.Post(&flow.LIDChange{Move: flow.Move{Port: &p.Port, Old: old, New: b, LastAtOld: lastAtOld}, Burst: s.moves.add(b.Mark)})
		s.checkAlternation(p)
	}
	s.settleMisaddressed(p)
}

// checkAlternation looks for a GUID that keeps sending from two LIDs in turn, with no Set between. No one port does that.
func (s *Subnet) checkAlternation(p *port) {
	const turns, within = 4, 2 * time.Minute
	if len(p.History) < turns {
		return
	}
	last := p.History[len(p.History)-turns:]
	shared := fact.SharedGUID{GUID: p.GUID, Hosts: [2]fact.Party{{Host: hosts.ID(last[0].LID)}, {Host: hosts.ID(last[1].LID)}}, At: p.bound.Mark}
	for i, b := range last {
		if b.LID != last[i%2].LID || i > 0 && (b.Assigned != 0 || b.Source == flow.FromSA || p.bound.At-b.At > within) {
			return
		}
		shared.Frames = append(shared.Frames, b.Frame)
	}
	s.out.Post(&shared)
}

// entries yields the entries of the port's range.
func (s *Subnet) entries(p *port) iter.Seq[*lidEntry] {
	return func(yield func(*lidEntry) bool) {
		for lid := p.LID; lid.IsUnicast() && int(lid-p.LID) < 1<<p.LMC; lid++ {
			if !yield(s.lid(lid)) {
				return
			}
		}
	}
}

func (s *Subnet) vacate(p *port, left *departure) {
	for entry := range s.entries(p) {
		if entry.holder == p {
			entry.holder, entry.rival = entry.rival, nil
		} else if entry.rival == p {
			entry.rival = nil
		}
		if entry.lastSender = 0; left != nil {
			if entry.left != nil {
				s.closeUses(entry.left.uses)
			}
			entry.left = left
		}
	}
}

func (s *Subnet) occupy(p *port) {
	for entry := range s.entries(p) {
		// Unless a Set shows when the LID got its holder, the packets just before may have been right.
		if entry.left != nil && entry.holder == nil && p.bound.Assigned == 0 {
			s.acquit(entry.left, p.bound.Mark, entry.left.from == p)
		}
		entry.hold(p)
	}
}

func (e *lidEntry) hold(p *port) {
	if e.holder != p {
		e.holder, e.rival, e.lastSender, e.ipoibQPNs = p, e.holder, 0, [2]decode.QPN{}
	}
}
