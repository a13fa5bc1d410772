package neighbours

import (
	"net/netip"
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/flows/internal/hosts"
	"github.com/madcap/madcap/pcaps"
)

const (
	// oneQuestion is how close two replies lie when they answer the same question.
	oneQuestion = 500 * time.Millisecond
	// inFlight is how long after an announcement packets may still go to the old MAC.
	inFlight = 100 * time.Millisecond
	// maxStale bounds the senders whose packets to an address's old MAC are remembered.
	maxStale = 1 << 10
)

// address is an IP address, with the port that claimed it last.
type address struct {
	// Claim is that port's first claim, and latest its last.
	fact.Claim
	latest  pcaps.Mark
	segment uint16
	// moved says that the address was announced, or had another port before. Otherwise only the host
	// that it replied to is sure to be on its link.
	moved bool
	// reply is its latest answer to a question, and repliedTo the asker.
	reply     fact.Claim
	repliedTo netip.Addr
	// answered says that one of its own questions was.
	answered bool

	duplicate *fact.DuplicateIP
	stale     map[hosts.ID]*fact.StaleMAC
}

func (a *address) wasAnswered() bool { return a != nil && a.answered }

func (t *Tracker) claimed(m *message) {
	claim := fact.Claim{Mark: m.Packet.Mark, Hardware: m.Sender, Party: m.party}
	a := t.addresses[m.SenderIP]
	switch {
	case a == nil && len(t.addresses) >= maxAddresses:
		t.out.Shed(addressLimit, claim.Mark)
		return
	case a == nil:
		a = &address{Claim: claim, segment: m.segment}
		t.addresses[m.SenderIP] = a
	case a.Hardware != claim.Hardware:
		a.Claim, a.moved = claim, a.segment == m.segment
	}
	if m.announces() {
		a.moved = true
		if a.reply.Hardware != claim.Hardware {
			a.repliedTo = netip.Addr{} // the new owner has taken over, so its replies are not second ones
		}
	} else if m.Kind == decode.NeighborReply {
		if a.repliedTo == m.TargetIP && a.segment == m.segment && a.reply.Hardware != claim.Hardware && claim.At-a.reply.At <= oneQuestion {
			t.answeredTwice(a, m, claim)
		}
		a.reply, a.repliedTo = claim, m.TargetIP
	}
	a.latest, a.segment, a.Party = claim.Mark, m.segment, claim.Party
}

func (t *Tracker) answeredTwice(a *address, m *message, second fact.Claim) {
	if a.duplicate == nil {
		a.duplicate = &fact.DuplicateIP{IP: m.SenderIP, Asker: m.TargetIP, Answers: [2]fact.Claim{a.reply, second}}
	}
	d := a.duplicate
	if d.Count == 0 || second.At-d.Latest.At > oneQuestion {
		d.Count++
	}
	d.Latest = second.Mark
	t.postDuplicate(d)
}

func (t *Tracker) postDuplicate(d *fact.DuplicateIP) {
	d.Stranger = t.anyRDMA && d.Answers[0].Hardware.IPoIB == decode.LinkAddress{} && t.hosts.Find(d.IP) == 0
	t.out.Post(d)
}

// DuplicateIP returns the two answers for an address, or nil.
func (t *Tracker) DuplicateIP(ip netip.Addr) *fact.DuplicateIP {
	if a := t.addresses[ip]; a != nil {
		return a.duplicate
	}
	return nil
}

func (t *Tracker) addressOf(s *station, gid *decode.GID) *address {
	if known := int32(len(t.addresses)); s.address == nil && s.known != known {
		s.address, s.known = t.addresses[gid.Addr()], known
	}
	return s.address
}

// checkMACs compares the MACs of a RoCE packet with those that its addresses have claimed.
func (t *Tracker) checkMACs(p *fact.Packet, from, to *station) {
	// A MAC that still sends under the address has not lost it.
	if a := t.addressOf(from, &p.SGID); a != nil && a.stale != nil {
		if s := a.stale[p.Dst.Host]; s != nil && s.Old == p.Ethernet.Src && s.New == a.Hardware.MAC {
			s.Works = true
		}
	}
	a := t.addressOf(to, &p.DGID)
	if a == nil || a.Hardware.MAC == p.Ethernet.Dst && a.stale == nil {
		return
	}
	s := a.stale[p.Src.Host]
	switch {
	case a.Hardware.MAC == p.Ethernet.Dst:
		if s != nil && !s.Healed.Seen() {
			s.Healed = p.Mark
		}
		return
	case a.segment != p.Ethernet.VLAN || p.At-a.At < inFlight || !a.moved && a.repliedTo != p.SGID.Addr():
		return
	case a.duplicate != nil && a.duplicate.Latest.Frame >= a.Frame || s == nil && len(a.stale) >= maxStale:
		return
	case s == nil || s.Announced != a.Mark:
		s = &fact.StaleMAC{Old: p.Ethernet.Dst, New: a.Hardware.MAC, Announced: a.Mark}
		s.Sent.First = p.Mark
		if a.stale == nil {
			a.stale = map[hosts.ID]*fact.StaleMAC{}
		}
		a.stale[p.Src.Host] = s
	}
	s.Healed = pcaps.Mark{}
	fact.AddRetry(&s.Sent, p.Mark)
}

// StaleMAC returns the packets that one host sent to a MAC that the other's address had left, or nil.
func (t *Tracker) StaleMAC(src, dst hosts.ID) *fact.StaleMAC {
	if a := t.station(dst).address; a != nil {
		return a.stale[src]
	}
	return nil
}
