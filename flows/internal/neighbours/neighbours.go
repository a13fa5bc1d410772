// Package neighbours follows ARP and IPv6 neighbour discovery, on Ethernet and on IPoIB: the questions that
// get no answer, the addresses that get two, and the packets that go to a MAC that an address has left.
package neighbours

import (
	"net/netip"
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/internal/clock"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/flows/internal/hosts"
)

// maxAddresses bounds the addresses, the open questions and the MACs that are remembered, each.
const maxAddresses = 1 << 16

var addressLimit = fact.Limit{Size: maxAddresses, Of: "addresses in ARP and neighbour discovery", Cost: "further ones were not checked for moves and duplicates"}

// Tracker holds the addresses and the open questions.
type Tracker struct {
	hosts  *hosts.Table
	out    *fact.Outbox
	timers *clock.Timers

	addresses map[netip.Addr]*address
	// lastPair is the hosts of the packet before, as most packets continue a conversation.
	lastPair uint64
	stations
	questions
}

// New returns a tracker that has seen nothing.
func New(table *hosts.Table, timers *clock.Timers, out *fact.Outbox) *Tracker {
	t := &Tracker{hosts: table, out: out, timers: timers, addresses: map[netip.Addr]*address{}}
	t.byMAC = map[decode.MAC]hosts.ID{}
	t.open, t.failed = map[[2]netip.Addr]*question{}, map[failure]*question{}
	t.expiry = clock.NewLane(timers, 10*time.Second, t.expire)
	return t
}

// Packet takes an RDMA packet.
func (t *Tracker) Packet(p *fact.Packet) {
	pair := hosts.Pair(p.Src.Host, p.Dst.Host)
	known := pair == t.lastPair
	t.lastPair = pair
	switch {
	case p.Transport == decode.InfiniBand:
		t.native(p, known)
	case !known || len(t.addresses) > 0:
		t.roce(p)
	}
}

func (t *Tracker) roce(p *fact.Packet) {
	from, to := t.station(p.Src.Host), t.station(p.Dst.Host)
	if !from.sends {
		t.firstSent(from, p)
	}
	to.hears(p.Src.Host)
	if len(t.addresses) > 0 && p.Ethernet.Dst != (decode.MAC{}) {
		t.checkMACs(p, from, to)
	}
}

func (t *Tracker) native(p *fact.Packet, known bool) {
	if !known && p.LRH.DLID.IsUnicast() && p.LRH.SLID.IsUnicast() {
		t.anyRDMA = true
		t.station(p.Src.Host).sends = true
		t.station(p.Dst.Host).hears(p.Src.Host)
	}
	if p.Content == decode.ContentData && p.BTH.Opcode == decode.OpUDSend {
		t.Other(p)
	}
}

// Other takes a frame that is not RDMA.
func (t *Tracker) Other(p *fact.Packet) {
	n, ok := p.Neighbor()
	if !ok || !n.SenderIP.IsValid() || n.SenderIP.IsUnspecified() {
		return // a probe for duplicates claims nothing, and hopes for no answer
	}
	m := message{Neighbor: n, Packet: p, segment: p.Ethernet.VLAN}
	if p.Content == decode.ContentData {
		m.party, m.segment = p.Src, uint16(p.BTH.PKey.Partition())
	}
	if m.Sender == (decode.HardwareAddress{}) {
		m.Sender.MAC = p.Ethernet.Src
	}
	// A port's interfaces differ only in their QPN.
	m.Sender.IPoIB = decode.LinkAddress{GID: m.Sender.IPoIB.GID}
	if m.Kind == decode.NeighborReply {
		t.replied(&m)
	} else if !m.announces() && !m.isUnicast() {
		t.asked(&m)
	}
	if m.Sender != (decode.HardwareAddress{}) {
		t.claimed(&m)
	}
}

// message is one ARP or neighbour message.
type message struct {
	decode.Neighbor
	Packet *fact.Packet
	// party is the sender on InfiniBand, and segment its partition or VLAN.
	party   fact.Party
	segment uint16
}

// announces reports a message that nobody asked for.
func (m *message) announces() bool {
	return m.SenderIP == m.TargetIP || m.Kind == decode.NeighborReply && (m.TargetIP.IsMulticast() || m.Packet.Ethernet.Dst.IsMulticast())
}

// isUnicast reports a message to one port. Such a question only probes an address that is known already.
func (m *message) isUnicast() bool {
	if p := m.Packet; p.Content == decode.ContentData {
		return p.BTH.DestQP != decode.MulticastQP
	}
	to := m.Packet.Ethernet.Dst
	return to != (decode.MAC{}) && !to.IsMulticast()
}

// Close judges each question and duplicate again, now that it is known who takes part in RDMA.
func (t *Tracker) Close() {
	for q, ok := t.expiry.Pop(); ok; q, ok = t.expiry.Pop() {
		if q.posted {
			t.post(q)
		}
	}
	for _, a := range t.addresses {
		if a.duplicate != nil {
			t.postDuplicate(a.duplicate)
		}
	}
}
