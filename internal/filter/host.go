package filter

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/pcaps"
)

// Host is what a user typed for a host, in each sense that it can have.
type Host struct {
	name string
	ip   netip.Addr
	lid  decode.LID
	guid decode.GUID
	// found says that the capture shows it.
	found bool
}

// ParseHost reads an IP address, a GID, a LID, a GUID or a node name.
func ParseHost(s string) (Host, error) {
	h := Host{name: strings.TrimSpace(s)}
	if h.name == "" {
		return h, fmt.Errorf("%q is not a host: give an IP address, a LID, a GUID or a node name", s)
	}
	// Lustre writes a peer as 192.0.2.1@o2ib, and most others with its port.
	address, _, _ := strings.Cut(h.name, "@")
	if withPort, err := netip.ParseAddrPort(address); err == nil {
		address = withPort.Addr().String()
	}
	if ip, err := netip.ParseAddr(strings.Trim(address, "[]")); err == nil {
		h.ip = ip.Unmap().WithZone("")
		if ip.Is4() || ip.Is4In6() {
			return h, nil
		}
	}
	digits := withoutLabel(h.name)
	if lid, err := decode.ParseLID(digits); err == nil {
		h.lid = lid
	} else if guid, err := decode.ParseGUID(digits); err == nil {
		h.guid = guid
	}
	return h, nil
}

func (h Host) String() string { return h.name }

// Is reports whether an endpoint has the address or name.
func (h *Host) Is(e *flow.Endpoint) bool {
	return h.ip.IsValid() && h.ip == e.IP || h.lid != 0 && h.lid == e.LID || h.hasGUID(e.GUID) || h.hasGUID(e.NodeGUID) || h.isCalled(e.Name)
}

func (h *Host) hasGUID(guid decode.GUID) bool { return guid != 0 && guid == h.guid }

// isCalled knows "host07.example.org mlx5_0" and "MF0;leaf1:MQM8700/U1" by their short names too.
func (h *Host) isCalled(description string) bool {
	word, _, _ := strings.Cut(description, " ")
	short := word[strings.IndexByte(word, ';')+1:]
	if end := strings.IndexAny(short, ".:"); end > 0 {
		short = short[:end]
	}
	return strings.EqualFold(h.name, description) || strings.EqualFold(h.name, word) || strings.EqualFold(h.name, short)
}

// owns reports whether a port is the host. A LID stands for each port that ever held it.
func (h *Host) owns(p *flow.Port) bool {
	return h.Is(&flow.Endpoint{GUID: p.GUID, NodeGUID: p.NodeGUID, Name: p.Name}) || slices.Contains(p.IPs, h.ip) ||
		slices.ContainsFunc(p.History, func(b flow.Binding) bool { return b.Holds(h.lid) })
}

// identities is the other addresses of the hosts, for the packets that went out before the capture tied them to a port.
type identities struct {
	guids map[decode.GUID]bool
	ips   map[netip.Addr]bool
	// routes gives the port that each directed route led to first.
	routes map[string]decode.GUID
	// lids gives the holders of each LID in order. loose holds the LIDs of ports whose GUID is not known.
	lids  map[decode.LID][]tenure
	loose map[decode.LID]bool
}

type tenure struct {
	from pcaps.FrameNumber
	guid decode.GUID
}

func (k *identities) learn(hosts []Host, f *flow.Flow) {
	var adapters [2]decode.GUID
	if c := f.Connection; c != nil {
		adapters = [...]decode.GUID{c.Request.CAGUID, c.Reply.CAGUID}
	}
	for side, e := range [...]*flow.Endpoint{&f.Src, &f.Dst} {
		if e.Route != "" && k.routes[e.Route] == 0 {
			if k.routes == nil {
				k.routes = map[string]decode.GUID{}
			}
			k.routes[e.Route] = e.GUID
		}
		for i := range hosts {
			if h := &hosts[i]; h.Is(e) || h.hasGUID(adapters[side]) {
				h.found = true
				k.add(e)
			}
		}
	}
}

func (k *identities) add(e *flow.Endpoint) {
	switch {
	case e.GUID != 0:
		mark(&k.guids, e.GUID)
	case e.LID.IsUnicast():
		mark(&k.loose, e.LID)
	case e.IP.IsValid():
		mark(&k.ips, e.IP)
	}
}

func (k *identities) resolve(hosts []Host, subnet flow.Fabric) {
	k.lids = map[decode.LID][]tenure{}
	for i := range subnet.Ports {
		p := &subnet.Ports[i]
		for j := range hosts {
			if h := &hosts[j]; h.owns(p) {
				h.found = true
				mark(&k.guids, p.GUID)
			}
		}
		for _, b := range p.History {
			for lid := b.LID; lid != 0 && b.Holds(lid); lid++ {
				k.lids[lid] = append(k.lids[lid], tenure{b.Frame, p.GUID})
			}
		}
	}
	for _, holders := range k.lids {
		slices.SortFunc(holders, func(a, b tenure) int { return cmp.Compare(a.from, b.from) })
	}
}

// holder returns the port that had a LID last before a frame, or else the first to have it.
func (k *identities) holder(lid decode.LID, at pcaps.FrameNumber) decode.GUID {
	holders := k.lids[lid]
	if len(holders) == 0 {
		return 0
	}
	after, _ := slices.BinarySearchFunc(holders, at+1, func(t tenure, frame pcaps.FrameNumber) int { return cmp.Compare(t.from, frame) })
	return holders[max(0, after-1)].guid
}

func (n *Filter) isHost(e *flow.Endpoint, at pcaps.FrameNumber) bool {
	k, guid := &n.known, e.GUID
	if guid == 0 {
		guid = cmp.Or(k.routes[e.Route], k.holder(e.LID, at))
	}
	if k.guids[guid] || k.ips[e.IP] || guid == 0 && k.loose[e.LID] {
		return true
	}
	for i := range n.Hosts {
		if n.Hosts[i].Is(e) {
			return true
		}
	}
	return false
}
