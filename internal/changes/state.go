package changes

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
)

// state is the ports that are in a subnet, and its links that are up.
type state struct {
	ports  []*port
	byGUID map[decode.GUID]*port
	// absent holds the ports that a capture saw leave, and cutOff those of them that went with a switch.
	absent, cutOff map[decode.GUID]bool
}

type port struct {
	flow.Port
	links []link
	// twin is the same port in the other state, or the one in its place.
	twin *port
}

type end struct {
	port   *port
	number uint8
}

type link struct {
	near, far end
	rate      flow.LinkRate
}

func newState(f flow.Fabric, names map[decode.GUID]string) *state {
	s := &state{byGUID: map[decode.GUID]*port{}, absent: map[decode.GUID]bool{}, cutOff: map[decode.GUID]bool{}}
	for _, p := range f.Ports {
		if p.Absence != "" {
			s.absent[p.GUID], s.cutOff[p.GUID] = true, p.Absence == flow.CutOff
			continue
		}
		p.Name = names[p.GUID]
		s.byGUID[p.GUID] = &port{Port: p}
		s.ports = append(s.ports, s.byGUID[p.GUID])
	}
	slices.SortFunc(s.ports, func(a, b *port) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.GUID, b.GUID)) })
	for _, l := range f.Links {
		a, b := end{s.byGUID[l.A.GUID], l.A.Number}, end{s.byGUID[l.B.GUID], l.B.Number}
		if a.port != nil && b.port != nil && l.State != decode.PortDown {
			a.port.links = append(a.port.links, link{a, b, l.Rate()})
			b.port.links = append(b.port.links, link{b, a, l.Rate()})
		}
	}
	for _, p := range s.ports {
		slices.SortFunc(p.links, func(a, b link) int { return cmp.Compare(a.near.number, b.near.number) })
	}
	return s
}

// trunks lists each link once that joins two switches which the other state has too.
func (s *state) trunks() (trunks []link) {
	listed := map[end]bool{}
	for _, p := range s.ports {
		for _, l := range p.links {
			if l.isTrunk() && !listed[l.near] {
				listed[l.far] = true
				trunks = append(trunks, l)
			}
		}
	}
	return trunks
}

func (p *port) isSwitch() bool { return p.Type == decode.NodeSwitch }

// link returns the link at a socket, or zero. Only a switch heeds the number.
func (p *port) link(number uint8) link {
	if i := slices.IndexFunc(p.links, func(l link) bool { return l.near.number == number || !p.isSwitch() }); i >= 0 {
		return p.links[i]
	}
	return link{}
}

func (p *port) endpoint() flow.Endpoint {
	return flow.Endpoint{Name: p.Name, GUID: p.GUID, NodeGUID: p.NodeGUID, LID: p.LID}
}

// place says where a host is plugged in, and which LID a port has.
func (p *port) place() (place string) {
	if l := p.link(0); !p.isSwitch() && l.far.port != nil {
		place = l.far.socket().String()
	}
	if p.LID != 0 {
		place = join(place, fmt.Sprint("LID ", p.LID))
	}
	return place
}

func (e end) twin() end           { return end{e.port.twin, e.number} }
func (e end) link() link          { return e.port.link(e.number) }
func (e end) socket() flow.Socket { return flow.Socket{Endpoint: e.port.endpoint(), Number: e.number} }

func (l link) reversed() link { return link{l.far, l.near, l.rate} }

func (l link) isTrunk() bool {
	return l.far.port != nil && l.near.port.isSwitch() && l.far.port.isSwitch() && l.near.port.twin != nil && l.far.port.twin != nil
}

// isCut reports whether the other state shows the far socket empty, or with another cable.
func (l link) isCut() bool {
	there := l.far.twin()
	if there.port == nil {
		return false
	}
	other := there.link().far
	return other.port != nil && other != l.near.twin() || slices.Contains(there.port.Down, there.number)
}

// mayLast reports whether the other state has the far port, and does not show what is in that socket.
func (l link) mayLast() bool { return l.far.port.twin != nil && !l.isCut() }

// differsInRate compares in Gb/s, as not every source tells FDR10 from QDR.
func (l link) differsInRate(other link) bool {
	return l.rate.Gbps() != 0 && other.rate.Gbps() != 0 && (l.rate.Gbps() != other.rate.Gbps() || l.rate.Width != other.rate.Width)
}
