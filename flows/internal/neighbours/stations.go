package neighbours

import (
	"net/netip"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/flows/internal/hosts"
	"github.com/madcap/madcap/pcaps"
)

// station is a host's part in the RDMA traffic, which tells where the capture was taken.
type station struct {
	// address is what the host has claimed, as of the time when there were known addresses.
	address *address
	known   int32
	// peer is the first host that was seen to send to it, and peers counts them up to 2.
	peer  hosts.ID
	peers uint8
	sends bool
}

func (s *station) hears(from hosts.ID) {
	switch {
	case s.peers == 0:
		s.peer, s.peers = from, 1
	case s.peer != from:
		s.peers = 2
	}
}

const pageLen = 256

// stations holds one for each host, in pages, as the IDs are sparse.
type stations struct {
	pages []*[pageLen]station
	// byMAC gives the one RoCE host that sends from a MAC, or 0 for a router's.
	byMAC   map[decode.MAC]hosts.ID
	anyRDMA bool
}

func (ss *stations) station(id hosts.ID) *station {
	page := int(id / pageLen)
	if page >= len(ss.pages) {
		ss.pages = append(ss.pages, make([]*[pageLen]station, page+1-len(ss.pages))...)
	}
	if ss.pages[page] == nil {
		ss.pages[page] = new([pageLen]station)
	}
	return &ss.pages[page][id%pageLen]
}

func (ss *stations) firstSent(s *station, p *fact.Packet) {
	s.sends, ss.anyRDMA = true, true
	if _, shared := ss.byMAC[p.Ethernet.Src]; shared {
		ss.byMAC[p.Ethernet.Src] = 0
	} else if len(ss.byMAC) < maxAddresses {
		ss.byMAC[p.Ethernet.Src] = p.Src.Host
	}
}

// hostOf returns the RDMA host that has an address, or 0.
func (t *Tracker) hostOf(ip netip.Addr) hosts.ID {
	if a := t.addresses[ip]; a != nil && a.Party.Host != 0 {
		return a.Party.Host
	}
	return t.hosts.Find(ip)
}

// vantage works out whether the capture would show a reply to the asker. A link shows every broadcast, but
// only the unicast of its own host.
func (t *Tracker) vantage(q *question) fact.Vantage {
	switch {
	case !t.anyRDMA && q.direction == pcaps.Inbound:
		return fact.Elsewhere
	case !t.anyRDMA && (q.direction == pcaps.Outbound || !t.severalAskers || t.addresses[q.Asker].wasAnswered()):
		return fact.WouldShow
	case !t.anyRDMA:
		return fact.Unsure
	case q.host == 0:
		return fact.Elsewhere
	}
	asker, target := t.station(q.host), t.hostOf(q.Target)
	switch {
	case q.direction == pcaps.Outbound, asker.peers > 1, asker.peers == 1 && asker.peer == target:
		return fact.WouldShow
	case asker.peers == 0 && asker.sends && t.hosts.At(q.host).FirstPeer == target:
		return fact.WouldShow
	case asker.peers == 0 && !asker.sends, asker.peers == 1 && t.station(asker.peer).peers > 1:
		return fact.Elsewhere
	}
	return fact.Unsure
}
