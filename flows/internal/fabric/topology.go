package fabric

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/flows/internal/hosts"
	"github.com/madcap/madcap/pcaps"
)

// Topology is the read-only view of a subnet that fact.Topology describes.
type Topology struct {
	s      *Subnet
	sorted []*flow.Port
}

// NewTopology returns the view of a subnet.
func NewTopology(s *Subnet) *Topology { return &Topology{s: s} }

// Watch has the changes of the links told to these.
func (t *Topology) Watch(states StateWatcher, rates RateWatcher) {
	t.s.stateWatcher, t.s.rateWatcher = states, rates
}

// Ports lists every port, by GUID.
func (t *Topology) Ports() []*flow.Port {
	if len(t.sorted) != len(t.s.ports) {
		t.sorted = nil
		for _, p := range t.s.ports {
			t.sorted = append(t.sorted, &p.Port)
		}
		slices.SortFunc(t.sorted, func(a, b *flow.Port) int { return cmp.Compare(a.GUID, b.GUID) })
	}
	return t.sorted
}

// Port returns the port with a GUID, or nil.
func (t *Topology) Port(guid decode.GUID) *flow.Port { return t.s.ports[guid].public() }

// Holder returns the port that has a LID now, or nil.
func (t *Topology) Holder(lid decode.LID) *flow.Port { return t.s.lid(lid).holder.public() }

// Reached returns the port that a LID or a directed route was last seen to lead to, or nil.
func (t *Topology) Reached(id hosts.ID) *flow.Port {
	if r := t.s.knownRoute(id); r != nil {
		return &r.port.Port
	}
	return t.s.portAt(id).public()
}

// Addresses returns the LID and the directed route that lead to a port.
func (t *Topology) Addresses(p *flow.Port) (ids [2]hosts.ID) {
	for i, id := range [2]hosts.ID{hosts.ID(p.LID), t.s.ports[p.GUID].route} {
		if t.Reached(id) == p {
			ids[i] = id
		}
	}
	return ids
}

// Answerer returns the port that sent an answer, or nil. A link trap elsewhere does not change where a route leads
// if the answer still comes back the same way.
func (t *Topology) Answerer(p *fact.Packet) *flow.Port {
	if port, _ := t.s.answerer(p); port != nil {
		return &port.Port
	}
	if r := t.s.knownRoute(p.Src.Host); r != nil && p.Route.Outbound() && r.returnPath == p.Route.ReturnPath && r.agent == uint32(p.MAD.TID>>32) {
		return &r.port.Port
	}
	return nil
}

// LastSeen returns a port's latest packet.
func (t *Topology) LastSeen(p *flow.Port) pcaps.Mark {
	own := t.s.ports[p.GUID]
	last := own.shown
	for i := range own.sockets {
		last = later(last, own.sockets[i].seen)
	}
	for _, id := range t.Addresses(p) {
		if id != 0 {
			last = later(last, t.s.hosts.At(id).Heard)
		}
	}
	return last
}

func later(a, b pcaps.Mark) pcaps.Mark {
	if b.Frame > a.Frame {
		return b
	}
	return a
}

// Endpoint names a party. One that is only a port gets that port's LID.
func (t *Topology) Endpoint(p fact.Party) (e flow.Endpoint) {
	_, here := t.Here()
	switch {
	case p.Port != nil && (p.Host == 0 || p.Host == hosts.LocalOrigin):
		p.Host = hosts.ID(p.Port.LID)
	case p.Host == hosts.LocalOrigin && here != 0:
		p.Host = hosts.ID(here)
	}
	t.s.Name(p, &e)
	e.Here = e.Here || here != 0 && e.LID == here
	return e
}

// Named names a socket. One that is not known stays zero.
func (t *Topology) Named(s fact.Socket) flow.Socket {
	if s.Party == (fact.Party{}) {
		return flow.Socket{}
	}
	return flow.Socket{Endpoint: t.Endpoint(s.Party), Number: s.Number}
}

// Cable returns what is known of the link at a socket.
func (t *Topology) Cable(p *flow.Port, number uint8) fact.Cable {
	return t.s.cable(t.s.ports[p.GUID], number)
}

// Cables returns the link at each socket of a port, from number 1 on.
func (t *Topology) Cables(p *flow.Port) (cables []fact.Cable) {
	own := t.s.ports[p.GUID]
	if p.Type != decode.NodeSwitch {
		return []fact.Cable{t.s.cable(own, 0)}
	}
	for number := 1; number < len(own.sockets); number++ {
		cables = append(cables, t.s.cable(own, uint8(number)))
	}
	return cables
}

// Here returns the socket that the captured link leads into, and the LID at the capture point.
func (t *Topology) Here() (here fact.Socket, lid decode.LID) {
	s := t.s
	if s.firstHop != nil {
		here = s.firstHop.end(s.firstHopNumber)
	}
	if tapped := s.tapped(); tapped != nil {
		return here, tapped.LID
	}
	if s.setBy.route == hosts.LocalOrigin && s.lid(s.smLID).holder == nil {
		lid = s.smLID
	}
	return here, lid
}

// Walk returns the sockets by which a directed route from the capture point leaves the switches.
func (t *Topology) Walk(route string) (exits []fact.Socket) {
	hops, at := strings.Split(route, ","), t.s.firstHop
	for _, hop := range hops[min(2, len(hops)):] {
		number, err := strconv.ParseUint(hop, 10, 8)
		if err != nil || !fact.IsSwitch(at.public()) {
			break
		}
		exits = append(exits, at.end(uint8(number)))
		at = at.peekSocket(uint8(number)).peer
	}
	return exits
}

// TakeVendorSpeed takes a MlnxExtendedPortInfo, which alone tells FDR10 from QDR.
func (t *Topology) TakeVendorSpeed(p *fact.Packet) {
	var info decode.MlnxExtendedPortInfo
	if port, _ := t.s.answerer(p); port != nil && p.MAD.Method == decode.MethodGetResp && p.MAD.Status == 0 && attribute(p, &info) {
		if number, own := portNumber(port, &p.MAD); own != (port.Type == decode.NodeSwitch) {
			if end := t.s.socket(port, number, p.Mark); end != nil {
				end.fdr10 = info.IsFDR10()
			}
		}
	}
}
