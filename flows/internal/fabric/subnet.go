// Package fabric rebuilds an InfiniBand subnet: which port holds which LID over time, the subnet
// managers and the links.
package fabric

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/clock"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/flows/internal/hosts"
	"github.com/madcap/madcap/flows/internal/store"
	"github.com/madcap/madcap/internal/text"
	"github.com/madcap/madcap/pcaps"
)

// grace is how long after a change packets may still carry the old LID.
const grace = time.Second

var (
	portLimit    = fact.Limit{Size: 1 << 17, Of: "ports", Cost: "further ports are not in the subnet model"}
	historyLimit = fact.Limit{Size: 1 << 18, Of: "entries of LID and SM history", Cost: "older entries were forgotten"}
)

// keptPastLimit is how many entries a history keeps once all of them together are at their limit.
const keptPastLimit = 8

// portSerial counts the ports from 1, in the order in which they became known.
type portSerial uint32

type port struct {
	flow.Port
	serial portSerial
	// bound is the last entry of History, with a LID of 0 if there is none.
	bound flow.Binding
	// stated is the port's own latest report of that binding, if it made one.
	stated flow.Binding
	// shown is the first packet by which the port itself showed that binding, and confirmed the latest sign of it.
	shown, confirmed pcaps.Mark
	reregistration   reregistration
	// misaddressed is who names it at a LID that it is not known to have had, and staleSenders each sender's latest use of any old LID.
	misaddressed    staleUses
	unconfirmedUses bool
	staleSenders    map[hosts.ID]*fact.StaleLID
	// trust is the best evidence for the binding so far, and exact says that it gave the base LID.
	trust flow.LIDSource
	exact bool
	// lmcKnown says that a PortInfo gave the LMC.
	lmcKnown bool
	// wished is the latest Set that names a LID for it.
	wished decode.LID
	smLID  decode.LID
	// listedIn is the latest answer of the SA that gave its LID, counted from 1.
	listedIn uint64
	// route is the directed route by which it was last identified.
	route    hosts.ID
	gone     bool
	ipoibQPN decode.QPN
	clash    *clash
	sockets  []socket
	linkedAt pcaps.Mark // its latest link change
}

// lidEntry is who has, and who had, one LID.
type lidEntry struct {
	// holder is the port that was last bound to it. rival is one that was bound before and has not moved.
	holder, rival *port
	left          *departure
	// lastSender spares a look at the beliefs for each packet of a run.
	lastSender decode.LID
	// ipoibQPNs holds the last two queue pairs that IPoIB has sent from at this LID.
	ipoibQPNs [2]decode.QPN
}

// departure is the latest move away from a LID.
type departure struct {
	from      *port
	old, new  flow.Binding
	lastAtOld pcaps.Mark
	// claimed says that a port whose GUID is not known has the LID now.
	claimed bool
	uses    staleUses
}

// Subnet is the tracker.
type Subnet struct {
	hosts  *hosts.Table
	out    *fact.Outbox
	timers *clock.Timers
	names  map[decode.GUID]string

	ports     map[decode.GUID]*port
	bySerial  []*port
	nodes     map[decode.GUID][]*port // only those with several ports
	lids      store.Table[lidEntry]
	claimants map[netip.Addr]claimant
	managers  []*manager
	history   int
	// prefix is the subnet's own, or 0 while that is not known.
	prefix decode.SubnetPrefix
	lmc    hostLMC
	// missed is the latest sign that the capture lacks a LID assignment.
	missed      pcaps.Mark
	moves, dups burst
	lastSet     pcaps.Mark
	clashes     *clock.Lane[*clash]
	badRecords  uint64
	staleUses   int
	answers     uint64
	path        decode.PathRecord

	routing
	expectations
	mastership
	smAddress
	cabling
}

// New returns an empty subnet. The names, by node or port GUID, override those on the wire.
func New(table *hosts.Table, timers *clock.Timers, out *fact.Outbox, names map[decode.GUID]string) *Subnet {
	s := &Subnet{
		hosts: table, out: out, timers: timers, names: names, ports: map[decode.GUID]*port{}, lids: store.NewTable[lidEntry](1 << 16),
		lmc: hostLMC{stated: -1, bound: maxLMC},
	}
	s.nodes = map[decode.GUID][]*port{}
	s.initExpectations()
	s.trapsAlone, s.linksByLID = map[decode.LID]*fact.LinkChange{}, map[lidSocket]lidSocket{}
	s.routedSets, s.claimants = map[decode.LID]routedSet{}, map[netip.Addr]claimant{}
	s.clashes = clock.NewLane(timers, settling, s.settle)
	return s
}

func (s *Subnet) lid(lid decode.LID) *lidEntry { return s.lids.At(uint32(lid)) }

// port returns the port with a GUID, which it adds if need be. It returns nil at the limit.
func (s *Subnet) port(guid decode.GUID, at pcaps.Mark) *port {
	p := s.ports[guid]
	if p == nil {
		if len(s.ports) >= portLimit.Size {
			s.out.Shed(portLimit, at)
			return nil
		}
		p = &port{Port: flow.Port{GUID: guid, Name: text.Printable(s.names[guid])}}
		s.ports[guid] = p
		s.bySerial = append(s.bySerial, p)
		p.serial = portSerial(len(s.bySerial))
	}
	return p
}

// knownAt returns the port with a GUID, or nil. It is quick if that port has the LID.
func (s *Subnet) knownAt(lid decode.LID, guid decode.GUID) *port {
	if p := s.lid(lid).holder; p != nil && p.GUID == guid {
		return p
	}
	return s.ports[guid]
}

// public returns the part of a port that facts refer to.
func (p *port) public() *flow.Port {
	if p == nil {
		return nil
	}
	return &p.Port
}

// identify takes a NodeInfo, and returns the port that it is about.
func (s *Subnet) identify(info *decode.NodeInfo, record string, at pcaps.Mark) *port {
	if info.PortGUID == 0 || info.Type < decode.NodeHost || info.Type > decode.NodeRouter {
		s.reject(record, at, "has port GUID %v and node type %d", info.PortGUID, uint8(info.Type))
		return nil
	}
	p := s.port(info.PortGUID, at)
	if p == nil {
		return nil
	}
	p.NodeGUID, p.Type = info.NodeGUID, info.Type
	if p.Type != decode.NodeSwitch {
		p.Number = info.LocalPort
	}
	if name, ok := s.names[p.NodeGUID]; ok && s.names[p.GUID] == "" {
		p.Name = text.Printable(name)
	}
	if p.Type != decode.NodeSwitch && info.Ports > 1 {
		s.joinNode(p)
	}
	return p
}

// joinNode takes a port of an adapter that has several. A sweep asks for the node's name through only one of them.
func (s *Subnet) joinNode(p *port) {
	const mostPorts = 8
	ports := s.nodes[p.NodeGUID]
	if len(ports) < mostPorts && len(s.nodes) < portLimit.Size && !slices.Contains(ports, p) {
		s.nodes[p.NodeGUID] = append(ports, p)
	}
	for _, other := range ports {
		s.shareName(other, p)
	}
}

func (s *Subnet) shareName(from, to *port) {
	if to.Name == "" && s.names[from.GUID] == "" {
		to.Name = from.Name
	}
}

func (s *Subnet) describe(p *port, description []byte) {
	if p.Name != string(description) && s.names[p.GUID] == "" && s.names[p.NodeGUID] == "" {
		p.Name = text.Printable(strings.TrimSpace(string(description)))
		for _, other := range s.nodes[p.NodeGUID] {
			s.shareName(p, other)
		}
	}
}

func (s *Subnet) reject(record string, at pcaps.Mark, format string, args ...any) {
	s.badRecords++
	s.out.Post(&fact.BadRecord{Status: fact.Status{Final: true}, Mark: at, Record: record, Why: fmt.Sprintf(format, args...), Index: s.badRecords})
}

// Missed takes a sign that the capture has lost management packets.
func (s *Subnet) Missed(at pcaps.Mark) { s.missed = at }

// mayHaveMissed reports whether the capture was losing packets around or after a time.
func (s *Subnet) mayHaveMissed(since pcaps.Mark) bool {
	return s.missed.Seen() && s.missed.At > since.At-time.Minute
}

// Resolve fills in the ports at the two ends of a packet, as far as they are known.
func (s *Subnet) Resolve(p *fact.Packet) {
	p.Src.Port, p.Dst.Port = s.portAt(p.Src.Host).public(), s.portAt(p.Dst.Host).public()
}

// Party returns an address with the port that has it now.
func (s *Subnet) Party(id hosts.ID) fact.Party {
	return fact.Party{Host: id, Port: s.portAt(id).public()}
}

// Holder returns the port that has a LID now, or nil.
func (s *Subnet) Holder(lid decode.LID) *flow.Port { return s.lid(lid).holder.public() }

// Departure returns the latest move away from a LID. Its Port is nil if there was none.
func (s *Subnet) Departure(lid decode.LID) flow.Move {
	left := s.lid(lid).left
	if left == nil {
		return flow.Move{}
	}
	return flow.Move{Port: &left.from.Port, Old: left.old, New: left.new, LastAtOld: left.lastAtOld}
}

func (s *Subnet) portAt(id hosts.ID) *port {
	if id < hosts.LocalOrigin {
		return s.lid(id.LID()).holder
	}
	if r := s.knownRoute(id); r != nil && r.traps == s.traps {
		return r.port
	}
	return nil
}

// addresses returns where else a party's port is reached: at its LID, or along a directed route.
func (s *Subnet) addresses(party fact.Party) [2]hosts.ID {
	ids := [2]hosts.ID{party.Host, party.Host}
	if party.Port != nil {
		p := s.ports[party.Port.GUID]
		for i, id := range [...]hosts.ID{hosts.ID(p.LID), p.route} {
			if s.portAt(id) == p {
				ids[i] = id
			}
		}
	}
	return ids
}

// Heard returns the latest packet from a party's port.
func (s *Subnet) Heard(party fact.Party) pcaps.Mark {
	heard := s.hosts.At(party.Host).Heard
	for _, id := range s.addresses(party) {
		if other := s.hosts.At(id).Heard; other.Frame > heard.Frame {
			heard = other
		}
	}
	return heard
}

// Await notes in a wait what is known of its peer by now.
func (s *Subnet) Await(w *fact.Wait, peer fact.Party) {
	others := s.addresses(peer)
	w.PeerHeard, w.PeerAnswered, w.Silence = s.Heard(peer), s.hosts.At(peer.Host).Answered, s.hosts.Await(peer.Host, others[:]...)
}

// Name fills in the address of a party, and its name if one is known by now.
func (s *Subnet) Name(party fact.Party, e *flow.Endpoint) {
	address := s.hosts.Endpoint(party.Host)
	e.LID, e.Route, e.Here = address.LID, address.Route, party.Host == hosts.LocalOrigin
	if !e.IP.IsValid() {
		e.IP = address.IP
	}
	p := party.Port
	switch r := s.knownRoute(party.Host); {
	case p != nil:
	case party.Host < hosts.LocalOrigin && s.lid(party.Host.LID()).left == nil:
		p = s.lid(party.Host.LID()).holder.public()
	case party.Host == hosts.LocalOrigin:
		p = s.tapped().public()
	case r != nil:
		p = r.port.public()
	}
	if p != nil {
		e.GUID, e.NodeGUID, e.Name = p.GUID, p.NodeGUID, p.Name
		if !e.IP.IsValid() && len(p.IPs) > 0 {
			e.IP = p.IPs[0]
		}
	}
}

// Fabric returns the subnet as it is now.
func (s *Subnet) Fabric() flow.Fabric {
	var f flow.Fabric
	for _, p := range s.ports {
		shown := p.Port
		shown.History, shown.IPs = slices.Clone(p.History), slices.Clone(p.IPs)
		f.Ports = append(f.Ports, shown)
	}
	slices.SortFunc(f.Ports, func(a, b flow.Port) int { return cmp.Or(cmp.Compare(a.LID-1, b.LID-1), cmp.Compare(a.GUID, b.GUID)) })
	f.Managers, f.Links = s.listManagers(), s.listLinks()
	return f
}

// Close decides what was still open.
func (s *Subnet) Close() {
	for c, ok := s.clashes.Pop(); ok; c, ok = s.clashes.Pop() {
		if !c.BySet {
			s.decide(c)
		}
	}
	s.dropBeliefs()
}

// burst groups events that follow each other closely.
type burst struct {
	first pcaps.FrameNumber
	last  pcaps.Mark
}

// add returns the first frame of the burst that an event belongs to.
func (b *burst) add(at pcaps.Mark) pcaps.FrameNumber {
	if b.first == 0 || at.At-b.last.At > 5*time.Minute {
		b.first = at.Frame
	}
	b.last = at
	return b.first
}

// remember appends to a history, within the limit on all of them. It returns how many entries it dropped.
func remember[T any](s *Subnet, history *[]T, entry T, at pcaps.Mark) (forgotten int) {
	if s.history >= historyLimit.Size && len(*history) > keptPastLimit {
		forgotten = len(*history) / 2
		*history = slices.Clone((*history)[forgotten:])
		s.out.Shed(historyLimit, at)
	}
	s.history += 1 - forgotten
	*history = append(*history, entry)
	return forgotten
}
