package fabric

import (
	"github.com/google/gopacket"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/flows/internal/hosts"
	"github.com/madcap/madcap/pcaps"
)

// route is where a directed route was last seen to lead.
type route struct {
	port       *port
	identified pcaps.FrameNumber
	returnPath uint64
	agent      uint32
	// traps is the count of link traps at the time. After another, the route may lead elsewhere.
	traps     uint32
	contested bool
}

// routedSet is a LID-routed Set that moves a port. An answer from the new LID pairs with no request by its address.
type routedSet struct {
	fact.Request
	tid decode.TID
}

type routing struct {
	routes []route // indexed by hosts.ID, from hosts.LocalOrigin on
	traps  uint32
	// self is the port at the capture point, if a remote SM asked for its NodeInfo.
	self *port
	// routedSets is indexed by the new LID.
	routedSets map[decode.LID]routedSet

	nodeInfo    decode.NodeInfo
	description decode.NodeDescription
	portInfo    decode.PortInfo
}

func (r *routing) knownRoute(id hosts.ID) *route {
	if i := int(id) - int(hosts.LocalOrigin); i >= 0 && i < len(r.routes) && r.routes[i].port != nil {
		return &r.routes[i]
	}
	return nil
}

// attribute decodes the attribute of an SMP, and reports whether it is whole.
func attribute(p *fact.Packet, into gopacket.DecodingLayer) bool {
	const start, end = 64, 128
	return len(p.Payload) >= start && into.DecodeFromBytes(p.Payload[start:min(len(p.Payload), end)], gopacket.NilDecodeFeedback) == nil
}

// SMP takes a subnet management packet.
func (s *Subnet) SMP(p *fact.Packet) {
	if p.MAD.Class == decode.ClassSubnetDirected && p.Route.Cut {
		return
	}
	answer := p.MAD.Method == decode.MethodGetResp && p.MAD.Status == 0
	if p.MAD.Method == decode.MethodGet {
		return
	}
	switch p.MAD.Attribute {
	case decode.AttrNodeInfo:
		if answer && attribute(p, &s.nodeInfo) {
			s.takeNodeInfo(p)
		}
	case decode.AttrNodeDescription:
		if port, _ := s.answerer(p); answer && port != nil && attribute(p, &s.description) {
			s.describe(port, s.description.Text)
		}
	case decode.AttrSwitchInfo:
		if port, _ := s.answerer(p); answer && port != nil && port.Type == 0 {
			port.Type = decode.NodeSwitch
		}
	case decode.AttrPortInfo:
		if answer && attribute(p, &s.portInfo) {
			s.takePortInfo(p)
		} else if p.MAD.Method == decode.MethodSet {
			s.takeWish(p)
		}
	case decode.AttrSMInfo:
		var info decode.SMInfo
		if (answer || p.MAD.Method == decode.MethodSet) && attribute(p, &info) {
			s.takeSMInfo(p, &info)
		}
	case decode.AttrNotice:
		var notice decode.Notice
		if p.MAD.Method == decode.MethodTrap && attribute(p, &notice) {
			s.takeNotice(&notice, p.Mark)
		}
	}
}

func (s *Subnet) takeNodeInfo(p *fact.Packet) {
	port := s.identify(&s.nodeInfo, "NodeInfo", p.Mark)
	if port == nil {
		return
	}
	port.gone = false
	if p.MAD.Class == decode.ClassSubnet {
		s.learn(port, evidence{Binding: flow.Binding{Mark: p.Mark, LID: p.LRH.SLID, Source: flow.FromNodeInfo}})
		return
	}
	i := int(p.Src.Host - hosts.LocalOrigin)
	if i >= len(s.routes) {
		s.routes = append(s.routes, make([]route, i+1-len(s.routes))...)
	}
	way := &p.Route
	r := &s.routes[i]
	port.route = p.Src.Host
	if was := r.port; was != nil && was != port && was.route == p.Src.Host && way.Outbound() && (way.Hops > 1 || r.agent == uint32(p.MAD.TID>>32)) {
		was.gone = true // another port is plugged in there now
	}
	contested := r.contested || r.port != nil && r.port != port && r.traps == s.traps
	*r = route{port, p.Frame, way.ReturnPath, uint32(p.MAD.TID >> 32), s.traps, contested}
	if way.Outbound() {
		s.takeHop(way, port, s.nodeInfo.LocalPort, p.Mark)
	} else if way.HopPointer == way.Hops && !way.Away || way.Home {
		s.self = port
	}
}

// answerer returns the port that sent an answer, and the NodeInfo that identified its route.
func (s *Subnet) answerer(p *fact.Packet) (*port, pcaps.FrameNumber) {
	if p.MAD.Class == decode.ClassSubnet {
		// The port may have a new LID by the time that it answers a Set.
		if target := p.Request.Target; target != nil {
			return s.ports[target.GUID], 0
		}
		return s.lid(p.LRH.SLID).holder, 0
	}
	r := s.knownRoute(p.Src.Host)
	if r == nil || r.traps != s.traps {
		return nil, 0
	}
	way := &p.Route
	switch {
	case way.Hops <= 1 && (r.contested || r.port.Type != decode.NodeSwitch) && r.agent != uint32(p.MAD.TID>>32):
		return nil, 0 // one hop looks the same from both ends of the link
	case way.Outbound() && r.returnPath != way.ReturnPath:
		return nil, 0
	}
	return r.port, r.identified
}

// portNumber returns which port a PortInfo is about, and whether that is the one with the LID.
func portNumber(p *port, header *decode.MAD) (number uint8, own bool) {
	number = uint8(header.Modifier)
	return number, number == 0 || p.Type != decode.NodeSwitch && number == p.Number
}

func (s *Subnet) takeWish(p *fact.Packet) {
	if port := s.portAt(p.Dst.Host); port != nil {
		if _, own := portNumber(port, &p.MAD); own && attribute(p, &s.portInfo) && s.portInfo.LID != 0 {
			port.reregistration.takeSet(&s.portInfo, p.Mark)
			if port.wished = s.portInfo.LID; port.wished != port.LID {
				s.lastSet = p.Mark
				if p.MAD.Class == decode.ClassSubnet {
					s.routedSets[port.wished] = routedSet{fact.Request{Mark: p.Mark, Method: decode.MethodSet, Target: &port.Port}, p.MAD.TID}
				}
			}
		}
	}
}

func (s *Subnet) takePortInfo(p *fact.Packet) {
	if !p.Request.Seen() && p.MAD.Class == decode.ClassSubnet {
		if sent := s.routedSets[p.LRH.SLID]; sent.tid == p.MAD.TID {
			p.Request = sent.Request
		}
	}
	info, set := &s.portInfo, p.Request.Method == decode.MethodSet
	s.lmc.hint(info.LMC)
	port, identified := s.answerer(p)
	if port == nil {
		if info.LID.IsUnicast() {
			if set {
				s.claim(info.LID, p.Mark)
				s.Missed(p.Mark)
			} else {
				s.heardAt(info.LID, p.Mark)
			}
			s.takeSMLID(p, nil, info.MasterSMLID, set)
		}
		return
	}
	number, own := portNumber(port, &p.MAD)
	if own != (port.Type == decode.NodeSwitch) {
		s.takeLinkState(port, number, info, p.Mark, identified)
	}
	switch {
	case !own && (info.LID == 0 || port.Type == decode.NodeSwitch):
		return
	case info.LID == 0 || info.LID == decode.PermissiveLID: // what a port holds after a reset
		port.gone = port.gone || own && p.MAD.Class == decode.ClassSubnetDirected
		return
	case !info.LID.IsUnicast() || info.LID&(1<<info.LMC-1) != 0 && port.Type != decode.NodeSwitch:
		s.reject("PortInfo", p.Mark, "gives a port LID %#x with LMC %d", uint16(info.LID), info.LMC)
		return
	case !own:
		s.claim(info.LID, p.Mark)
		return
	case !set && p.Request.Seen() && p.Request.Frame < port.bound.Assigned:
		return // the Set has overtaken this answer
	}
	b := flow.Binding{Mark: p.Mark, LID: info.LID, LMC: info.LMC, Source: flow.FromPortInfo, Identified: identified}
	if b.LID&(1<<b.LMC-1) != 0 {
		b.LMC = 0
	}
	if set {
		b.Assigned = p.Request.Frame
	}
	if info.Prefix != 0 {
		s.prefix = info.Prefix
	}
	port.reregistration.takeAnswer(info, p)
	// A port that is given the SM's old LID must not be taken for the SM, so the SM moves first.
	if set && b.Holds(s.smLID) && !port.bound.Holds(s.smLID) {
		s.takeSMLID(p, port, info.MasterSMLID, set)
	}
	switch {
	case p.MAD.Class == decode.ClassSubnetDirected || set:
		s.report(port, b, p.Request.Method == decode.MethodGet)
	case b.Holds(port.LID):
		// Whoever has the LID answers a LID-routed Get, so it confirms the range but not the holder.
		s.takeRange(port, info)
	}
	s.takeSMLID(p, port, info.MasterSMLID, set)
}

// takeRange takes the LMC from a PortInfo that does not prove whose it is.
func (s *Subnet) takeRange(p *port, info *decode.PortInfo) {
	if p.lmcKnown || info.LID&(1<<info.LMC-1) != 0 {
		return
	}
	if p.Type == decode.NodeHost {
		s.lmc.state(info.LMC)
	}
	refined := p.bound
	refined.LID, refined.LMC = info.LID, info.LMC
	s.refine(p, refined)
	p.exact, p.lmcKnown = true, true
}
