package fabric

import (
	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/flows/internal/store"
	"github.com/madcap/madcap/pcaps"
)

var beliefLimit = fact.Limit{Size: 1 << 19, Of: "pairs of a sender and a block of LIDs that it uses", Cost: "all were forgotten, so lid-reused may miss a case"}

// beliefBlock is how many neighbouring LIDs are kept together, as a job's hosts mostly are neighbours.
const beliefBlock = 8

type expectations struct {
	// beliefs is whom each sender last took a LID for, and pathsGiven when the SA told it of a port's new LID.
	beliefs    store.Slab[beliefs]
	believers  store.Finder
	pathsGiven map[beliefKey]pcaps.Mark
	reuses     burst
	// forgot is when the beliefs last reached their limit.
	forgot pcaps.Mark
}

type beliefKey struct {
	sender fact.Party
	lid    decode.LID
}

// beliefs is those of one sender about one block.
type beliefs struct {
	key   store.Key
	about [beliefBlock]belief
}

// belief is small and holds no pointer, as a job's start makes one for each pair of hosts.
type belief struct {
	// since is when the sender first dealt with the owner, and last the low half of the frame in which it last did.
	since pcaps.Mark
	last  uint32
	owner portSerial
}

func (e *expectations) initExpectations() {
	e.pathsGiven = map[beliefKey]pcaps.Mark{}
	e.believers.Has = func(ref store.Ref, key store.Key) bool { return e.beliefs.At(ref).key == key }
}

func (e *expectations) dropBeliefs() {
	e.beliefs, e.believers = store.Slab[beliefs]{}, store.Finder{Has: e.believers.Has}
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
	entry := s.lid(lid)
	owner, key := entry.holder, beliefKey{p.Src.Identity(), lid}
	if owner == nil {
		return false
	}
	b := s.belief(key, p.Mark)
	if b.owner != 0 && b.owner != owner.serial && p.Stale == nil {
		if p.At-owner.bound.At <= grace {
			return false
		}
		s.reused(p.Src, lid, *b, owner, p.Mark, packetName(p))
	}
	b.set(owner, p.Mark)
	return true
}

func (s *Subnet) reused(sender fact.Party, lid decode.LID, before belief, owner *port, at pcaps.Mark, what string) {
	earlier := s.bySerial[before.owner-1]
	if sender.Port == &earlier.Port {
		return // it knows that it has left the LID itself
	}
	former, had := earlier.had(lid)
	if !had {
		// Many GIDs lie behind a gateway's LID, but only one port has it in a NodeRecord or PortInfo.
		// An alias GUID shares its base port's LID, so the base port only takes back what it had first.
		former = earlier.bound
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
		Status: fact.Status{Final: true}, Sender: sender, LID: lid, Former: &earlier.Port, Owner: &owner.Port,
		Known: before.since, Used: at, What: what, Burst: s.reuses.add(at), Evidence: evidence,
	})
}

// belief returns whom a sender takes a LID for. It has no owner if that is not known.
func (s *Subnet) belief(of beliefKey, at pcaps.Mark) *belief {
	key := store.Key{A: uint64(of.sender.Host)<<16 | uint64(of.lid/beliefBlock)}
	if of.sender.Port != nil {
		key.B = uint64(of.sender.Port.GUID)
	}
	ref := s.believers.Get(key)
	if ref == 0 {
		if s.beliefs.Len() >= beliefLimit.Size {
			s.dropBeliefs()
			s.forgot = at
			clear(s.pathsGiven)
		}
		var block *beliefs
		ref, block = s.beliefs.New()
		block.key = key
		s.believers.Put(key, ref)
	}
	b := &s.beliefs.At(ref).about[of.lid%beliefBlock]
	// To have forgotten is a loss only for a LID that has changed hands.
	if entry := s.lid(of.lid); b.owner == 0 && s.forgot.Seen() && (entry.left != nil || entry.rival != nil) {
		s.out.Shed(beliefLimit, s.forgot)
	}
	return b
}

func (b *belief) set(owner *port, at pcaps.Mark) {
	if b.owner != owner.serial {
		b.owner, b.since = owner.serial, at
	}
	b.last = uint32(at.Frame)
}

// told notes that the SA gave a requester a port's present LID.
func (s *Subnet) told(a *Answer, p *port, lid decode.LID, at pcaps.Mark) {
	requester := s.Party(a.Requester.Host) // this very record may have named it
	if requester.Port == &p.Port && len(p.History) < 2 && s.lid(lid).left == nil && s.lid(lid).rival == nil {
		return // its own LID, which is in each path that it asks for, and was never another's
	}
	key := beliefKey{requester.Identity(), lid}
	// At an ordinary host, the answer to a question about the LID may be the first sign of its new owner.
	b := s.belief(key, at)
	if b.owner != 0 && b.owner != p.serial && b.last == uint32(a.Asked.Frame) && b.since != a.Asked {
		s.reused(requester, lid, *b, p, a.Asked, "a question to the SA")
	}
	b.set(p, at)
	if len(p.History) < 2 {
		return
	}
	s.pathsGiven[beliefKey{requester.Identity(), p.LID}] = at
	if left := s.lid(p.History[len(p.History)-2].LID).left; left != nil {
		for _, form := range []fact.StaleForm{fact.StaleDestination, fact.StalePath} {
			if use := left.uses[useKey{sender: requester.Host, port: p, form: form}]; use != nil && !use.Asked.Seen() {
				use.Asked = at
				s.out.Post(use)
			}
		}
	}
}
