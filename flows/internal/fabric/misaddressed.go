package fabric

import (
	"math/bits"
	"slices"
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/flows/internal/hosts"
	"github.com/madcap/madcap/pcaps"
)

// This file finds a stale LID whose move the capture does not show: a packet names a port, and goes to
// another LID than the one that the port is known at.

// justHeard is how long before such a packet a sign of the port at its own LID shows that it had not moved on.
const justHeard = 2 * time.Second

// naming says how sure it is which port a packet is for.
type naming uint8

const (
	// byIP is by the address and the queue pair, both of which a gateway's packets can have too.
	byIP naming = iota
	byGID
)

// claimant is the port that last stated an IP address.
type claimant struct {
	*port
	// moved says that the address was announced or had another port before, so peers may still take it for that one's.
	moved bool
}

// claimIP takes an ARP or neighbour message in which a port states its address.
func (s *Subnet) claimIP(p *port, ip *decode.IPoIBInfo) {
	before, known := s.claimants[ip.SenderIP]
	if known || len(s.claimants) < portLimit.Size {
		s.claimants[ip.SenderIP] = claimant{p, before.moved || known && before.port != p || ip.SenderIP == ip.DestinationIP}
	}
}

// addressee returns the port that a packet names, if that is not the one at its DLID.
func (s *Subnet) addressee(p *fact.Packet, ip *decode.IPoIBInfo, holder *port) (*port, naming) {
	var gid decode.GID
	switch {
	case p.Global && s.sameSubnet(p.SGID, p.DGID):
		gid = p.DGID
	case p.Global:
	case ip.SenderIP.IsValid():
		if n, _ := p.Neighbor(); n.Kind == decode.NeighborReply {
			gid = n.Target.IPoIB.GID
		}
	}
	if guid := gid.GUID(); guid != 0 {
		if holder != nil && holder.GUID == guid {
			return nil, byGID
		}
		return s.ports[guid], byGID
	}
	if !p.Global && ip.DestinationIP.IsValid() && p.BTH.Opcode == decode.OpUDSend && (holder == nil || !slices.Contains(holder.IPs, ip.DestinationIP)) {
		if c := s.claimants[ip.DestinationIP]; c.port != nil && !c.moved && c.ipoibQPN == p.BTH.DestQP {
			return c.port, byIP
		}
	}
	return nil, byIP
}

// misaddressed takes a packet that names a port, and returns its use of a LID that the port is not known to have had.
func (s *Subnet) misaddressed(p *fact.Packet, named *port, lid decode.LID, how naming) *fact.StaleLID {
	if named.LID == 0 || named.trust == flow.FromREQ || named.bound.Holds(lid) || !lid.IsUnicast() || s.mayShareRange(named, lid) {
		return nil
	}
	if _, had := named.had(lid); had || named.bound.Assigned != 0 && p.At-named.bound.At <= grace {
		return nil
	}
	key := useKey{sender: p.Src.Host, form: fact.StaleDestination, lid: lid}
	use := named.misaddressed[key]
	if how == byIP && (use == nil || !use.Named) && s.mayBeGateway(lid, p.BTH.DestQP) {
		s.withdraw(named.misaddressed, key)
		return nil
	}
	if use == nil {
		use = &fact.StaleLID{
			Move: flow.Move{Port: &named.Port, Old: flow.Binding{LID: lid}, New: named.bound}, Sender: p.Src, LID: lid,
			Holder: s.lid(lid).holder.public(), What: packetName(p), Doubtful: true,
		}
		if !s.openUse(&named.misaddressed, key, use, p.Mark) {
			return nil
		}
		s.explainUse(use, named)
		named.unconfirmedUses = true
		if sign := named.confirmed; p.At-sign.At <= justHeard {
			use.Confirmed = sign
		}
	}
	if how == byGID {
		use.Named, use.Doubtful = true, false
	}
	use.Traffic = max(use.Traffic, trafficOf(p))
	s.countUse(use, p.Mark)
	return use
}

// mayBeGateway reports whether what is heard at a LID may have the queue pair that IP packets go to.
func (s *Subnet) mayBeGateway(lid decode.LID, qpn decode.QPN) bool {
	qpns := s.lid(lid).ipoibQPNs
	return s.hosts.At(hosts.ID(lid)).Heard.Seen() && (qpns[0] == 0 || qpns[1] != 0 || qpns[0] == qpn)
}

// sendsIPoIB takes the source of an IPoIB datagram.
func (e *lidEntry) sendsIPoIB(qpn decode.QPN) {
	if e.ipoibQPNs[0] != qpn {
		e.ipoibQPNs = [2]decode.QPN{qpn, e.ipoibQPNs[0]}
	}
}

// mayShareRange reports whether an LMC that is not known could give a port that LID too.
func (s *Subnet) mayShareRange(p *port, lid decode.LID) bool {
	lmc := bits.Len16(uint16(p.LID ^ lid))
	holder := s.lid(lid).holder
	return !p.lmcKnown && p.Type != decode.NodeSwitch && lmc <= s.lmc.largest() && p.LID>>lmc != 0 && (holder == nil || !holder.exact)
}

// confirm takes a sign that a port is still at its LID. So its senders have not merely learnt of a move before the capture did.
func (s *Subnet) confirm(p *port, at pcaps.Mark) {
	p.confirmed = at
	if !p.unconfirmedUses {
		return
	}
	p.unconfirmedUses = false
	for _, use := range p.misaddressed {
		if !use.Confirmed.Seen() {
			use.Confirmed = at
			s.out.Post(use)
		}
	}
}

// settleMisaddressed takes a port's move. Those who sent to its new LID may have known of it first.
func (s *Subnet) settleMisaddressed(p *port) {
	for key, use := range p.misaddressed {
		if p.bound.Holds(use.LID) && (p.bound.Assigned == 0 || !use.Confirmed.Seen()) && use.Confirmed.Frame < use.Uses.First.Frame {
			s.withdraw(p.misaddressed, key)
		}
	}
	s.closeUses(p.misaddressed)
}
