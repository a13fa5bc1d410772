package fabric

import (
	"time"

	"github.com/google/gopacket"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/flows/internal/hosts"
	"github.com/madcap/madcap/internal/ulp"
	"github.com/madcap/madcap/pcaps"
)

// reregistration is what a port was last told that makes IPoIB forget its paths.
type reregistration struct {
	// swept is its latest PortInfo, plainSet the latest Set(PortInfo) without ClientReregister, and asked the latest with it.
	swept, plainSet, asked pcaps.Mark
	// answered says that it answered that one, and unable that its PortInfo lacks the capability.
	answered, unable bool
}

func (r *reregistration) takeSet(info *decode.PortInfo, at pcaps.Mark) {
	if info.ClientReregister {
		r.asked, r.answered = at, false
	} else {
		r.plainSet = at
	}
}

func (r *reregistration) takeAnswer(info *decode.PortInfo, p *fact.Packet) {
	r.swept = p.Mark
	r.unable = info.CapabilityMask != 0 && decode.Capabilities(info.CapabilityMask)&decode.CapClientReregister == 0
	r.answered = r.answered || p.Request.Method == decode.MethodSet && p.Request.Frame <= r.asked.Frame
}

// sweepLength is how long before a move the same sweep may have reached another port.
const sweepLength = 30 * time.Second

// since says why a port was not made to ask for its paths again after a move.
func (r *reregistration) since(m *flow.Move) fact.Reregistration {
	from := m.LastAtOld.At
	if m.New.Assigned != 0 {
		from = max(m.New.At-sweepLength, min(m.Old.At+grace, m.New.At-grace))
	}
	recent := func(at pcaps.Mark) bool { return at.Seen() && at.At > from }
	switch {
	case r.unable:
		return fact.Reregistration{Kind: fact.CannotReregister, Mark: r.swept}
	case !m.Old.Seen():
	case recent(r.asked) && r.answered:
		return fact.Reregistration{Kind: fact.Reregistered, Mark: r.asked}
	case recent(r.asked):
		return fact.Reregistration{Kind: fact.SetUnanswered, Mark: r.asked}
	case recent(r.plainSet):
		return fact.Reregistration{Kind: fact.SetWithoutReregister, Mark: r.plainSet}
	case recent(r.swept):
		return fact.Reregistration{Kind: fact.NoSetArrived, Mark: r.swept}
	}
	return fact.Reregistration{}
}

// explainUse notes why a new use's sender kept the old LID, and has it watched for taking up the new one.
func (s *Subnet) explainUse(use *fact.StaleLID, of *port) {
	if sender := s.portAt(use.Sender.Host); sender != nil {
		use.Reregistration = sender.reregistration.since(&use.Move)
	}
	if of.staleSenders == nil {
		of.staleSenders = map[hosts.ID]*fact.StaleLID{}
	}
	of.staleSenders[use.Sender.Host] = use
}

// heal takes a packet to a port's present LID. Another program on the same host proves nothing, nor does an answer.
func (s *Subnet) heal(p *fact.Packet, to *port) {
	if use := to.staleSenders[p.Src.Host]; use != nil && !use.Final && !use.Healed.Seen() && p.Stale == nil && !isReply(p) && trafficOf(p) == use.Traffic {
		use.Healed = p.Mark
		s.out.Post(use)
	}
}

func trafficOf(p *fact.Packet) fact.Traffic {
	if p.Content == decode.ContentData {
		if _, ok := p.IPoIB(); ok {
			return fact.IPoIBTraffic
		}
		return fact.DataTraffic
	}
	if p.MAD.Class != decode.ClassCM {
		return fact.ToolTraffic
	}
	var req decode.REQ
	if p.MAD.Attribute != decode.AttrREQ || req.DecodeFromBytes(p.MAD.LayerPayload(), gopacket.NilDecodeFeedback) != nil {
		return fact.DataTraffic
	}
	if ulp.IsIPoIB(req.ServiceID) {
		return fact.IPoIBTraffic
	}
	return fact.ConnectTraffic
}
