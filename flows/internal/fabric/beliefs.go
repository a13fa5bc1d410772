package fabric

import (
	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/pcaps"
)

var beliefLimit = fact.Limit{Size: 1 << 19, Of: "pairs of a sender and a LID that it uses", Cost: "all were forgotten, so lid-reused may miss a case"}

type expectations struct {
	// beliefs is whom each sender last took a LID for, and pathsGiven when the SA told it of a port's new LID.
	beliefs    map[beliefKey]belief
	pathsGiven map[beliefKey]pcaps.Mark
	reuses     burst
}

type beliefKey struct {
	sender fact.Party
	lid    decode.LID
}

type belief struct {
	owner *port
	// since is when the sender first dealt with that owner, and last when it last did.
	since, last pcaps.Mark
}

func isReply(p *fact.Packet) bool {
	if p.Content != decode.ContentMAD {
		return p.BTH.Opcode.IsResponse()
	}
	return p.MAD.Method.IsResponse() || p.MAD.Class == decode.ClassCM && p.MAD.Attribute != decode.AttrREQ
}

// believe notes that a packet's sender takes a LID for its present holder. It does nothing, and
// returns false, while packets from before a change may be in flight.
func (s *Subnet) believe(p *fact.Packet, lid decode.LID) bool {
	entry := &s.lids[lid]
	owner, key := entry.holder, beliefKey{p.Src.Identity(), lid}
	if owner == nil {
		return false
	}
	if before := s.beliefs[key]; before.owner != nil && before.owner != owner && p.Stale == nil {
		if p.At-owner.bound.At <= grace {
			return false
		}
		s.reused(p.Src, lid, before, owner, p.Mark, packetName(p))
	}
	s.setBelief(key, owner, p.Mark)
	return true
}

func (s *Subnet) reused(sender fact.Party, lid decode.LID, before belief, owner *port, at pcaps.Mark, what string) {
	if sender.Port == &before.owner.Port {
		return // it knows that it has left the LID itself
	}
	former, had := before.owner.had(lid)
	if !had {
		// Many GIDs lie behind a gateway's LID, but only one port has it in a NodeRecord or PortInfo.
		// An alias GUID shares its base port's LID, so the base port only takes back what it had first.
		former = before.owner.bound
		if !owner.exact && owner.trust < flow.FromNodeInfo || owner.bound.Frame < former.Frame {
			return
		}
	}
	evidence := []pcaps.FrameNumber{former.Frame, former.Identified, owner.bound.Frame, owner.bound.Identified}
	// If the sender has moved too, only its own bindings show that both packets are from one port.
	if p := sender.Port; p != nil && len(p.History) > 1 && p.History[len(p.History)-1].Frame > before.since.Frame {
		for _, b := range p.History[len(p.History)-2:] {
			evidence = append(evidence, b.Frame, b.Identified)
		}
	}
	s.out.Post(&fact.ReusedLID{
		Status: fact.Status{Final: true}, Sender: sender, LID: lid, Former: &before.owner.Port, Owner: &owner.Port,
		Known: before.since, Used: at, What: what, Burst: s.reuses.add(at), Evidence: evidence,
	})
}

func (s *Subnet) setBelief(key beliefKey, owner *port, at pcaps.Mark) {
	if len(s.beliefs) >= beliefLimit.Size {
		clear(s.beliefs)
		clear(s.pathsGiven)
		s.out.Shed(beliefLimit, at)
	}
	b := s.beliefs[key]
	if b.owner != owner {
		b.owner, b.since = owner, at
	}
	b.last = at
	s.beliefs[key] = b
}

// told notes that the SA gave a requester a port's present LID.
func (s *Subnet) told(a *Answer, p *port, lid decode.LID, at pcaps.Mark) {
	requester := s.Party(a.Requester.Host) // this very record may have named it
	key := beliefKey{requester.Identity(), lid}
	// At an ordinary host, the answer to a question about the LID may be the first sign of its new owner.
	if before := s.beliefs[key]; before.owner != nil && before.owner != p && before.last == a.Asked && before.since != a.Asked {
		s.reused(requester, lid, before, p, a.Asked, "a question to the SA")
	}
	s.setBelief(key, p, at)
	if len(p.History) < 2 {
		return
	}
	s.pathsGiven[beliefKey{requester.Identity(), p.LID}] = at
	if left := s.lids[p.History[len(p.History)-2].LID].left; left != nil {
		for _, form := range []fact.StaleForm{fact.StaleDestination, fact.StalePath} {
			if use := left.uses[useKey{sender: requester.Host, port: p, form: form}]; use != nil && !use.Asked.Seen() {
				use.Asked = at
				s.out.Post(use)
			}
		}
	}
}
