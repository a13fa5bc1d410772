package fabric

import (
	"slices"
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/flows/internal/hosts"
	"github.com/madcap/madcap/pcaps"
)

var staleLimit = fact.Limit{Size: 1 << 16, Of: "senders with a stale LID", Cost: "further ones are not listed"}

// benefitOfDoubt is how soon after the first use of an old LID a sign of life there clears the sender.
const benefitOfDoubt = 5 * time.Second

// staleUses is who uses one old LID, and how.
type staleUses map[useKey]*fact.StaleLID

type useKey struct {
	sender hosts.ID
	port   *port
	form   fact.StaleForm
	lid    decode.LID // where the map is a port's
}

type staleUse struct {
	form    fact.StaleForm
	sender  fact.Party
	lid     decode.LID
	port    *port
	old     flow.Binding
	at      pcaps.Mark
	what    string
	traffic fact.Traffic
	named   bool
}

// Packet takes a LID-routed packet, for what its SLID shows and for whether its DLID is an old one.
func (s *Subnet) Packet(p *fact.Packet) {
	var ip decode.IPoIBInfo
	if p.Content == decode.ContentData {
		ip, _ = p.IPoIB()
	}
	s.takeSource(p, &ip)
	if ip.DestinationIP.IsValid() && p.BTH.Opcode == decode.OpUDSend {
		s.lid(p.LRH.SLID).sendsIPoIB(p.DETH.SourceQP)
	}
	if p.Content == decode.ContentMAD && p.MAD.Class == decode.ClassSA {
		s.checkSMLID(p)
	}
	lid := p.LRH.DLID
	entry := s.lid(lid)
	var named *port
	var how naming
	if lid.IsUnicast() && (p.Global || ip.DestinationIP.IsValid()) {
		named, how = s.addressee(p, &ip, entry.holder)
	}
	if left := entry.left; left != nil && p.Stale == nil && p.At-left.new.At > grace && !left.from.bound.Holds(lid) {
		// A GRH that names another port of this subnet shows that its sender knows of a new owner.
		unowned := entry.holder == nil && !left.claimed && lid != s.smLID && (!p.Global || p.DGID.GUID() == 0 || !s.sameSubnet(p.SGID, p.DGID))
		if unowned || named == left.from && how == byGID || meantFor(p, &ip, left.from, entry.holder) {
			p.Stale = s.useStale(staleUse{form: fact.StaleDestination, sender: p.Src, lid: lid, port: left.from, old: left.old, at: p.Mark, what: packetName(p), traffic: trafficOf(p), named: named == left.from && how == byGID})
			return
		}
	}
	if named != nil && p.Stale == nil {
		p.Stale = s.misaddressed(p, named, lid, how)
	}
	if entry.holder != nil && entry.holder.staleSenders != nil {
		s.heal(p, entry.holder)
	}
	// An answer goes to wherever its request came from.
	if entry.lastSender != p.LRH.SLID && entry.holder != nil && !isReply(p) && s.believe(p, lid) {
		entry.lastSender = p.LRH.SLID
	}
}

// StaleUse is part of fact.Subnet.
func (s *Subnet) StaleUse(sender fact.Party, lid decode.LID) *fact.StaleLID {
	left := s.lid(lid).left
	if left == nil {
		return nil
	}
	return left.uses[useKey{sender: sender.Host, port: left.from, form: fact.StaleDestination}]
}

func packetName(p *fact.Packet) string {
	if p.Content == decode.ContentMAD {
		return p.MAD.Name()
	}
	if _, ok := p.IPoIB(); ok {
		return "IPoIB packet"
	}
	return p.BTH.Opcode.String()
}

// meantFor reports whether a packet names the port that has left its DLID, and not the one that holds it.
func meantFor(p *fact.Packet, ip *decode.IPoIBInfo, left, holder *port) bool {
	if p.Global {
		return p.DGID.GUID() == left.GUID
	}
	return slices.Contains(left.IPs, ip.DestinationIP) && (holder == nil || !slices.Contains(holder.IPs, ip.DestinationIP)) &&
		(p.BTH.Opcode != decode.OpUDSend || p.BTH.DestQP == left.ipoibQPN)
}

// acquit withdraws the uses of a LID that may have had a holder all along. If that may be the port
// itself, back at its old LID, the SA's answers may have been right too.
func (s *Subnet) acquit(left *departure, at pcaps.Mark, maybeBack bool) {
	for key, use := range left.uses {
		soon := at.At-use.Uses.First.At <= benefitOfDoubt
		if key.form == fact.StaleDestination && (soon || use.Doubtful) && use.Holder == nil && !use.Named || maybeBack && key.form == fact.StaleAnswer ||
			left.from.LID == use.LID && soon {
			s.withdraw(left.uses, key)
		}
	}
}

func (s *Subnet) withdraw(uses staleUses, key useKey) {
	if use := uses[key]; use != nil {
		use.Withdrawn = true
		s.out.Post(use)
		delete(uses, key)
		s.staleUses--
	}
}

// closeUses ends the uses that belong to an earlier move.
func (s *Subnet) closeUses(uses staleUses) {
	for _, use := range uses {
		use.Final = true
		s.out.Post(use)
	}
	s.staleUses -= len(uses)
	clear(uses)
}

// useStale records one use of an old LID.
func (s *Subnet) useStale(u staleUse) *fact.StaleLID {
	entry := s.lid(u.lid)
	left := entry.left
	if left == nil {
		return nil
	}
	key := useKey{sender: u.sender.Host, port: u.port, form: u.form}
	if u.form == fact.StalePath && left.uses[useKey{sender: u.sender.Host, port: u.port, form: fact.StaleDestination}] != nil {
		key.form = fact.StaleDestination
	}
	use := left.uses[key]
	if use == nil {
		use = &fact.StaleLID{
			Move: flow.Move{Port: &u.port.Port, Old: u.old, New: u.port.bound, LastAtOld: left.lastAtOld}, Form: u.form, Sender: u.sender, LID: u.lid,
			Holder: entry.holder.public(), What: u.what, Asked: s.pathsGiven[beliefKey{u.sender.Identity(), u.port.LID}],
			Doubtful: u.form == fact.StaleDestination && entry.holder == nil && s.mayHaveMissed(u.port.bound.Mark),
		}
		if !s.openUse(&left.uses, key, use, u.at) {
			return nil
		}
		if u.form != fact.StaleAnswer {
			s.explainUse(use, u.port)
		}
	}
	if u.named {
		use.Named, use.Doubtful = true, false
	}
	use.Traffic = max(use.Traffic, u.traffic)
	s.countUse(use, u.at)
	return use
}

func (s *Subnet) openUse(uses *staleUses, key useKey, use *fact.StaleLID, at pcaps.Mark) bool {
	if s.staleUses >= staleLimit.Size {
		s.out.Shed(staleLimit, at)
		return false
	}
	if *uses == nil {
		*uses = staleUses{}
	}
	s.staleUses++
	(*uses)[key], use.Uses.First = use, at
	return true
}

func (s *Subnet) countUse(use *fact.StaleLID, at pcaps.Mark) {
	if use.Uses.Last != at || use.Form == fact.StaleAnswer {
		fact.AddRetry(&use.Uses, at)
	}
	use.Healed = pcaps.Mark{}
	s.out.Post(use)
}
