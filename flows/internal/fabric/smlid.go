package fabric

import (
	"slices"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/flows/internal/hosts"
	"github.com/madcap/madcap/pcaps"
)

// smAddress is where the master and its SA are.
type smAddress struct {
	// smLID is where they are now, smLIDSeen the frame that first showed it, and formerSM where they were before.
	smLID     decode.LID
	smLIDSeen pcaps.Mark
	formerSM  flow.Binding
	formerUse staleUses
	// answeringSA stands in for smLID until that is known.
	answeringSA flow.Binding
	// setBy is who last set the SM LID of a port, and flips when that named another master.
	setBy setter
	flips []pcaps.Mark
}

// setter tells apart the senders of directed-route SMPs.
type setter struct {
	route      hosts.ID
	returnPath uint64
}

// SMLID returns the LID of the master subnet manager, or 0.
func (s *Subnet) SMLID() decode.LID { return s.smLID }

// takeSMLID takes the SM's LID from a PortInfo answer. A new one means a new master, unless the same
// master has been renumbered.
func (s *Subnet) takeSMLID(p *fact.Packet, reporter *port, lid decode.LID, set bool) {
	if !lid.IsUnicast() {
		return
	}
	// What a port says unasked may be left over from long ago, unless it has changed.
	news := set || s.smLID == 0
	if reporter != nil {
		news = news || reporter.smLID != 0 && reporter.smLID != lid
		reporter.smLID = lid
	}
	before := s.setBy
	if set {
		s.setBy = setter{route: p.Dst.Host}
		if p.Dst.Host == hosts.RemoteOrigin {
			s.setBy = setter{p.Src.Host, p.Route.ReturnPath}
		}
	}
	if lid == s.smLID || !news {
		if m := s.master; lid == s.smLID && set && m != nil && m.reigning() {
			if m.seen = p.Mark; s.setBy.route == hosts.LocalOrigin && (s.lid(lid).holder == nil || s.lid(lid).holder == s.self) {
				m.localSets++
			}
		}
		return
	}
	if s.master != nil && s.smLID != 0 && s.renumbered(lid, before, set) {
		if port := s.ports[s.master.GUID]; port != nil && !port.bound.Holds(lid) {
			s.move(port, flow.Binding{Mark: p.Mark, LID: lid, Source: flow.FromPortInfo})
		}
		s.master.LID = lid
		s.setSMLID(lid, p.Mark)
		return
	}
	var guid decode.GUID
	if set && s.setBy.route == hosts.LocalOrigin && s.self != nil && s.self.bound.Holds(lid) {
		guid = s.self.GUID
	}
	if m := s.manager(guid, lid, p.Mark); m != nil {
		s.countFlip(m, p.Mark)
		s.crown(m, p.Mark, false)
	}
	s.setSMLID(lid, p.Mark)
}

// renumbered reports whether a new SM LID is that of the same master.
func (s *Subnet) renumbered(lid decode.LID, before setter, set bool) bool {
	s.refresh(s.master)
	was, is := s.ports[s.master.GUID], s.lid(lid).holder
	switch {
	case was != nil && was == is:
		return true
	case !set:
		return false
	case s.setBy.route == hosts.LocalOrigin && s.self != nil && was != nil:
		return s.self == was
	case before == setter{}:
		// The port at the capture point never answers on its own link, so an SM there has no known holder.
		return s.setBy.route == hosts.LocalOrigin && (was == nil || !was.stated.Seen())
	}
	return before == s.setBy && (was == nil || is == nil || !was.stated.Seen())
}

// countFlip looks for two masters that keep setting the SM LID to their own.
func (s *Subnet) countFlip(m *manager, at pcaps.Mark) {
	if s.master == nil || s.master == m {
		return
	}
	s.flips = append(slices.DeleteFunc(s.flips, func(flip pcaps.Mark) bool { return at.At-flip.At > atOnce }), at)
	if len(s.flips) >= flipsForConflict {
		s.conflict(s.master, m, false, s.flips...)
		s.flips = nil
	}
}

func (s *Subnet) setSMLID(lid decode.LID, at pcaps.Mark) {
	if lid == s.smLID {
		return
	}
	s.closeUses(s.formerUse)
	s.formerSM, s.formerUse = flow.Binding{Mark: s.smLIDSeen, LID: s.smLID}, nil
	if s.smLID == 0 && s.answeringSA.LID != lid {
		s.formerSM = s.answeringSA
	}
	s.smLID, s.smLIDSeen = lid, at
}

// checkSMLID takes a packet of the SA class, which should not involve the old master's LID.
func (s *Subnet) checkSMLID(p *fact.Packet) {
	old, method := s.formerSM.LID, p.MAD.Method
	fromSA := method.IsResponse() && method != decode.MethodReportResp
	if fromSA && s.smLID == 0 {
		s.answeringSA = flow.Binding{Mark: p.Mark, LID: p.LRH.SLID}
	}
	if old == 0 || p.At-s.smLIDSeen.At <= grace || s.inConflict(p.Mark) {
		return
	}
	switch {
	case p.LRH.SLID == old && fromSA && p.LRH.DLID != s.smLID:
		// An SA answers there, so the requests that have just gone to it were right.
		for _, use := range s.formerUse {
			if p.At-use.Uses.First.At <= benefitOfDoubt {
				use.Withdrawn = true
			}
		}
		s.closeUses(s.formerUse)
		s.formerSM, s.formerUse = flow.Binding{}, nil
	case p.LRH.DLID == s.smLID && !method.IsResponse():
		if use := s.formerUse[useKey{sender: p.Src.Host, form: fact.StaleSM}]; use != nil && !use.Healed.Seen() {
			use.Healed = p.Mark
			s.out.Post(use)
		}
	case p.LRH.DLID == old && p.LRH.SLID != s.smLID && !method.IsResponse() && method != decode.MethodReport:
		key := useKey{sender: p.Src.Host, form: fact.StaleSM}
		use := s.formerUse[key]
		if use == nil {
			use = &fact.StaleLID{Form: fact.StaleSM, Sender: p.Src, LID: old, What: p.MAD.Name()}
			use.Old, use.New = s.formerSM, flow.Binding{Mark: s.smLIDSeen, LID: s.smLID}
			if !s.openUse(&s.formerUse, key, use, p.Mark) {
				return
			}
		}
		s.countUse(use, p.Mark)
		p.Stale = use
	}
}

// tapped returns the port at the capture point, or nil. It lies on no directed route of its own.
func (s *Subnet) tapped() *port {
	if s.self != nil {
		return s.self
	}
	if p := s.lid(s.smLID).holder; p != nil && s.setBy.route == hosts.LocalOrigin && p.Type != decode.NodeSwitch && !p.stated.Seen() {
		return p
	}
	return nil
}
