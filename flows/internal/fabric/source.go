package fabric

import (
	"slices"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/pcaps"
)

// takeSource learns from the SLID of a packet.
func (s *Subnet) takeSource(p *fact.Packet, ip *decode.IPoIBInfo) {
	gid := ip.Sender.GID
	if p.Global {
		// A packet from another subnet has a router's SLID. A gateway's ARP may name another GID than its own.
		if p.DGID.IsMulticast() && s.prefix != 0 && !s.local(p.SGID) || !p.DGID.IsMulticast() && !s.sameSubnet(p.SGID, p.DGID) {
			s.heardAt(p.LRH.SLID, p.Mark)
			return
		}
		gid = p.SGID
	}
	if gid.GUID() == 0 {
		s.heardAt(p.LRH.SLID, p.Mark)
		return
	}
	sender := s.sentBy(p, gid.GUID())
	if sender == nil || ip.Sender.GID.GUID() != sender.GUID {
		return
	}
	sender.ipoibQPN = ip.Sender.QPN
	if ip.SenderIP.IsValid() {
		s.claimIP(sender, ip)
	}
	const maxIPs = 16
	if ip.SenderIP.IsValid() && !ip.SenderIP.IsUnspecified() && len(sender.IPs) < maxIPs && !slices.Contains(sender.IPs, ip.SenderIP) {
		sender.IPs = append(sender.IPs, ip.SenderIP)
	}
}

// sentBy takes a packet that names its sender, and returns that port.
func (s *Subnet) sentBy(p *fact.Packet, guid decode.GUID) *port {
	sender := s.lid(p.LRH.SLID).holder
	if sender != nil && sender.GUID == guid && sender.shown.Seen() {
		s.confirm(sender, p.Mark)
		return sender
	}
	if sender = s.port(guid, p.Mark); sender != nil {
		s.learn(sender, evidence{Binding: flow.Binding{Mark: p.Mark, LID: p.LRH.SLID, Source: flow.FromPacket}})
		p.Src.Port = &sender.Port
	}
	return sender
}

// heardAt takes the SLID of a packet that does not name its sender. Just after a move, that is the port that left.
func (s *Subnet) heardAt(lid decode.LID, at pcaps.Mark) {
	if left := s.lid(lid).left; left != nil && at.At-left.new.At > grace {
		s.claim(lid, at)
	}
}

// claim takes a sign that some port has a LID. It is not needed where the port is known.
func (s *Subnet) claim(lid decode.LID, at pcaps.Mark) {
	entry := s.lid(lid)
	if left := entry.left; left != nil && entry.holder == nil && !left.claimed {
		left.claimed = true
		s.acquit(left, at, true)
	}
}
