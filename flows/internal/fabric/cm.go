package fabric

import (
	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fact"
)

// Path takes the path in a REQ or LAP, and returns its use of an old LID, if any.
func (s *Subnet) Path(p *fact.Packet, path *decode.Path) *fact.StaleLID {
	if p.Cut || !path.LocalLID.IsUnicast() || !path.RemoteLID.IsUnicast() || !s.sameSubnet(path.LocalGID, path.RemoteGID) ||
		path.LocalGID.GUID() == 0 || path.RemoteGID.GUID() == 0 {
		return nil
	}
	if path.LocalLID == p.LRH.SLID {
		s.sentBy(p, path.LocalGID.GUID())
	}
	if remote := s.port(path.RemoteGID.GUID(), p.Mark); remote != nil && remote.History == nil && s.lid(path.RemoteLID).holder == nil && s.lid(path.RemoteLID).left == nil {
		s.learn(remote, evidence{Binding: flow.Binding{Mark: p.Mark, LID: path.RemoteLID, Source: flow.FromREQ}})
		p.Dst.Port = s.portAt(p.Dst.Host).public()
	}
	// The sender's own LID in the path does no harm if it is old: Linux answers at the packet's SLID.
	return s.checkPathEnd(p, path.RemoteGID, path.RemoteLID)
}

func (s *Subnet) checkPathEnd(p *fact.Packet, gid decode.GID, lid decode.LID) *fact.StaleLID {
	port := s.ports[gid.GUID()]
	if port == nil {
		return nil
	}
	old, had := port.had(lid)
	if !had {
		return s.misaddressed(p, port, lid, byGID)
	}
	if p.At-port.bound.At <= grace {
		return nil
	}
	return s.useStale(staleUse{form: fact.StalePath, sender: p.Src, lid: lid, port: port, old: old, at: p.Mark, what: p.MAD.Name(), traffic: trafficOf(p), named: true})
}

// Accepted takes the REP of the port that a REQ was meant for.
func (s *Subnet) Accepted(p *fact.Packet, wanted decode.GUID) {
	// Path has made the port unless a router lies between, whose SLID this would be.
	if s.ports[wanted] != nil && (!p.Global || s.sameSubnet(p.SGID, p.DGID)) {
		s.sentBy(p, wanted)
	}
}

// Misdirected takes a REJ with reason 12. If another port than the wanted one sends it, the REQ's LID was stale.
func (s *Subnet) Misdirected(p *fact.Packet, req *fact.Flow, refuser decode.GID) *fact.StaleLID {
	wanted, lid := s.ports[req.Wanted], p.LRH.SLID
	if wanted == nil || refuser.GUID() == req.Wanted || refuser.GUID() == 0 {
		return nil
	}
	use := req.Stale
	if wanted.bound.Holds(lid) && wanted.trust > flow.FromREQ {
		s.move(wanted, flow.Binding{Mark: p.Mark, Source: flow.FromPacket})
	}
	s.sentBy(p, refuser.GUID())
	// The refusal proves that this packet did harm, so it gets no grace.
	if old, had := wanted.had(lid); had && use == nil {
		use = s.useStale(staleUse{form: fact.StalePath, sender: req.Parties[flow.Requester], lid: lid, port: wanted, old: old, at: req.First, what: "REQ", traffic: fact.ConnectTraffic, named: true})
	}
	if use != nil && !use.Refused.Seen() {
		use.Refused, use.Holder, use.Withdrawn = p.Mark, s.lid(lid).holder.public(), false
		s.out.Post(use)
	}
	return use
}
