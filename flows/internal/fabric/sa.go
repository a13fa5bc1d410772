package fabric

import (
	"iter"
	"time"

	"github.com/google/gopacket"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/flows/internal/hosts"
	"github.com/madcap/madcap/pcaps"
)

// fewRecords is the size up to which an answer is taken to be about ports that its requester deals with.
const fewRecords = 16

// Answer is a successful answer of the SA.
type Answer struct {
	SA, Requester fact.Party
	Attribute     decode.Attribute
	// Asked is the request, if it was captured.
	Asked   pcaps.Mark
	Count   int
	Records iter.Seq2[pcaps.Mark, []byte]
}

// SA takes a MAD of the SA class that is not part of a transfer.
func (s *Subnet) SA(p *fact.Packet) {
	data := p.Payload[min(len(p.Payload), decode.ClassSA.DataOffset()):]
	switch method := p.MAD.Method; {
	case method == decode.MethodReport:
		var notice decode.Notice
		if p.MAD.Attribute == decode.AttrNotice && notice.DecodeFromBytes(data, gopacket.NilDecodeFeedback) == nil {
			s.takeNotice(&notice, p.Mark)
		}
	case !method.IsResponse():
		s.takeQuestion(p, data)
	case method != decode.MethodGetResp || p.MAD.Status != 0 || p.Cut:
	case p.MAD.Attribute == decode.AttrPathRecord && s.path.DecodeFromBytes(data, gopacket.NilDecodeFeedback) == nil:
		// A job's start is millions of these, and Records allocates.
		s.answers++
		s.takePathRecord(&Answer{p.Src, p.Dst, p.MAD.Attribute, p.Request.Mark, 1, nil}, &s.path, p.Mark)
	default:
		mark := p.Mark
		s.Records(Answer{p.Src, p.Dst, p.MAD.Attribute, p.Request.Mark, 1, func(yield func(pcaps.Mark, []byte) bool) { yield(mark, data) }})
	}
}

// takeQuestion notes the LID that a request to the SA asks about.
func (s *Subnet) takeQuestion(p *fact.Packet, data []byte) {
	var header decode.SA
	if p.Cut || header.DecodeFromBytes(p.Payload[decode.RMPPPayloadOffset:], gopacket.NilDecodeFeedback) != nil {
		return
	}
	switch mask := header.ComponentMask; {
	case p.MAD.Attribute == decode.AttrPathRecord && mask.Has(decode.PathDLID) && !mask.Has(decode.PathDGID):
		var path decode.PathRecord
		_ = path.DecodeFromBytes(data, gopacket.NilDecodeFeedback) // the MAD is whole
		s.believe(p, path.DLID)
	case (p.MAD.Attribute == decode.AttrNodeRecord || p.MAD.Attribute == decode.AttrPortInfoRecord) && mask.Has(decode.NodeRecordLID):
		var record decode.PortInfoRecord // both records start with the LID
		_ = record.DecodeFromBytes(data, gopacket.NilDecodeFeedback)
		s.believe(p, record.LID)
	}
}

// Records takes the records of an answer.
func (s *Subnet) Records(a Answer) {
	s.answers++
	var record gopacket.DecodingLayer
	var take func(pcaps.Mark)
	switch a.Attribute {
	case decode.AttrNodeRecord:
		r, table := new(decode.NodeRecord), nodeTable{map[decode.LID]decode.GUID{}, map[decode.GUID]decode.LID{}}
		record, take = r, func(at pcaps.Mark) { s.takeNodeRecord(&a, r, table, at) }
	case decode.AttrPathRecord:
		r := new(decode.PathRecord)
		record, take = r, func(at pcaps.Mark) { s.takePathRecord(&a, r, at) }
	case decode.AttrPortInfoRecord:
		r := new(decode.PortInfoRecord)
		record, take = r, func(at pcaps.Mark) { s.takePortInfoRecord(r, at) }
	case decode.AttrLinkRecord:
		r := new(decode.LinkRecord)
		record, take = r, func(at pcaps.Mark) { s.takeLinkRecord(r, at) }
	case decode.AttrSMInfoRecord:
		r := new(decode.SMInfoRecord)
		record, take = r, func(at pcaps.Mark) { s.takeSMInfoRecord(&a, r, at) }
	default:
		return
	}
	for at, data := range a.Records {
		if record.DecodeFromBytes(data, gopacket.NilDecodeFeedback) != nil {
			s.reject(a.Attribute.Name(decode.ClassSA), at, "has only %d bytes, by the table's AttributeOffset", len(data))
			return
		}
		take(at)
	}
}

// nodeTable is what the earlier records of one table said.
type nodeTable struct {
	guids map[decode.LID]decode.GUID
	lids  map[decode.GUID]decode.LID
}

func (s *Subnet) takeNodeRecord(a *Answer, r *decode.NodeRecord, table nodeTable, at pcaps.Mark) {
	const name = "NodeRecord"
	guid := r.Info.PortGUID
	if other, listed := table.guids[r.LID]; listed && other != guid && r.LID != 0 {
		s.reject(name, at, "gives LID %d to port %v, which its table has given to %v", r.LID, guid, other)
		return
	}
	if other, listed := table.lids[guid]; listed && other != r.LID {
		s.reject(name, at, "gives port %v LID %d, after its table gave it LID %d", guid, r.LID, other)
		return
	}
	if r.LID > decode.MaxUnicastLID {
		s.reject(name, at, "gives port %v LID %#x, which is not unicast", guid, uint16(r.LID))
		return
	}
	if p := s.identify(&r.Info, name, at); p != nil {
		table.guids[r.LID], table.lids[guid] = guid, r.LID
		s.describe(p, r.Description.Text)
		s.takeRecord(a, p, evidence{Binding: flow.Binding{Mark: at, LID: r.LID, Source: flow.FromSA}, base: true})
	}
}

func (s *Subnet) takePathRecord(a *Answer, r *decode.PathRecord, at pcaps.Mark) {
	take := func(gid decode.GID, lid decode.LID) {
		if gid.GUID() == 0 || !lid.IsUnicast() {
			s.reject("PathRecord", at, "pairs GID %v with LID %#x", gid, uint16(lid))
			return
		}
		p := s.knownAt(lid, gid.GUID())
		if p == nil {
			p = s.port(gid.GUID(), at)
		}
		if p != nil {
			s.takeRecord(a, p, evidence{Binding: flow.Binding{Mark: at, LID: lid, Source: flow.FromSA}})
		}
	}
	own := r.SLID == a.Requester.Host.LID()
	if own && s.prefix == 0 {
		s.prefix = r.SGID.Prefix()
	}
	// A host asks the SA from its first LID.
	if p := s.knownAt(r.SLID, r.SGID.GUID()); own && (p == nil || p.Type != decode.NodeSwitch && (p.LID == 0 || p.LID == r.SLID)) {
		s.lmc.startsAt(r.SLID)
	}
	// In a path between two subnets one LID is a router's.
	// A path to a multicast group echoes the SLID of the request, which is usually 0.
	if own || r.DGID.IsMulticast() && r.SLID != 0 || !r.DGID.IsMulticast() && s.sameSubnet(r.SGID, r.DGID) {
		take(r.SGID, r.SLID)
	}
	if !r.DGID.IsMulticast() && s.sameSubnet(r.SGID, r.DGID) {
		take(r.DGID, r.DLID)
	}
}

// sameSubnet reports whether no router lies between two GIDs.
func (s *Subnet) sameSubnet(a, b decode.GID) bool {
	return a.Prefix() == b.Prefix() || s.local(a) && s.local(b)
}

func (s *Subnet) local(gid decode.GID) bool {
	return gid.Prefix() == s.prefix || gid.Prefix() == decode.DefaultPrefix
}

// takeRecord weighs the SA's word on a port's LID against what the port itself has shown.
func (s *Subnet) takeRecord(a *Answer, p *port, e evidence) {
	if !e.LID.IsUnicast() {
		return
	}
	fresh := func(q *port) bool { return q != nil && q.stated.Seen() && e.At-q.stated.At <= grace }
	old, had := p.had(e.LID)
	holder := s.lid(e.LID).holder
	switch {
	case p.bound.Holds(e.LID):
	case had && a.Asked.Frame < max(p.bound.Frame, p.shown.Frame):
		return // asked before the change, or nobody knows when
	case had && p.LID != 0 && p.shown.Seen() && s.stillThere(p, e.Mark):
		s.useStale(staleUse{form: fact.StaleAnswer, sender: a.SA, lid: e.LID, port: p, old: old, at: e.Mark, what: a.Attribute.Name(decode.ClassSA)})
		return
	case fresh(p) && p.stated.Frame > a.Asked.Frame:
		return
	case fresh(p):
		s.reject(a.Attribute.Name(decode.ClassSA), e.Mark, "gives port %v LID %d, just after it reported LID %d itself (#%d)", p.GUID, e.LID, p.LID, p.stated.Frame)
		return
	case p.LID == 0 && holder != p && fresh(holder) && a.Attribute == decode.AttrNodeRecord:
		s.reject("NodeRecord", e.Mark, "gives LID %d to port %v, just after %v reported it (#%d)", e.LID, p.GUID, holder.GUID, holder.stated.Frame)
		return
	}
	e.second, p.listedIn = p.listedIn == s.answers, s.answers
	s.learn(p, e)
	if a.Count <= fewRecords || s.lid(e.LID).left != nil {
		s.told(a, p, e.LID, e.Mark)
	}
}

// stillThere reports whether a port cannot have moved back unseen: the capture shows its Sets, or
// it was heard at its LID a short while ago.
func (s *Subnet) stillThere(p *port, now pcaps.Mark) bool {
	return p.bound.Assigned != 0 || now.At-max(p.shown.At, s.Heard(fact.Party{Host: hosts.ID(p.LID), Port: &p.Port}).At) <= 5*time.Minute
}

func (s *Subnet) takePortInfoRecord(r *decode.PortInfoRecord, at pcaps.Mark) {
	s.lmc.hint(r.Info.LMC)
	p := s.lid(r.LID).holder
	if p == nil || p.Type == 0 && r.Info.LID == 0 {
		return
	}
	isSwitch := p.Type == decode.NodeSwitch
	if isSwitch == (r.Port == 0) && (flow.Binding{LID: r.Info.LID, LMC: r.Info.LMC}).Holds(p.LID) {
		s.takeRange(p, &r.Info)
	}
	// The SA's copy may be older than what the port said, so it only fills in.
	if socket := s.socket(p, r.Port, at); socket != nil && socket.width == 0 && p.Type != 0 && r.Port != 0 {
		socket.width, socket.speed, socket.listed = r.Info.WidthActive, r.Info.Speed(), r.Info.State
	}
}
