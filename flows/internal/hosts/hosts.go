// Package hosts gives each address a small number, so that the trackers' keys stay compact, and
// remembers when each was last heard.
package hosts

import (
	"encoding/binary"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/store"
	"github.com/madcap/madcap/pcaps"
)

// ID names a LID, a RoCE address, or one end of a directed route. A LID of the first subnet is its own ID.
type ID uint32

// The senders of directed-route SMPs, which have no address.
const (
	LocalOrigin  ID = 1<<16 + iota // at this end of the captured link
	RemoteOrigin                   // some hops away
	firstAssigned
)

// Bits is the width of an ID.
const Bits = 20

// Max is how many RoCE addresses and directed routes are told apart.
const Max = 1 << 19

// LID returns the LID that the ID stands for, or 0.
func (id ID) LID() decode.LID {
	if id >= LocalOrigin {
		return 0
	}
	return decode.LID(id)
}

// Pair packs two IDs into a key.
func Pair(a, b ID) uint64 { return uint64(a)<<Bits | uint64(b) }

// Host is what the trackers share about one address.
type Host struct {
	// Heard is its latest packet, and Answered the latest request of anyone that it has answered.
	Heard, Answered pcaps.Mark
	// FirstTID is that of its first request.
	FirstTID decode.TID
	// Transports has bit 1<<t set for each transport that it sent on.
	Transports uint8
	// FirstPeer is where its first packet on the latest of them went.
	FirstPeer ID
	// GoodICRC is its first MAD with a correct ICRC.
	GoodICRC pcaps.FrameNumber
	// Unseen says that the capture is known to lack some of its packets.
	Unseen  bool
	silence *Silence
}

type address struct {
	gid   decode.GID
	route string
	lid   decode.LID // of a further subnet
}

// Table holds the hosts.
type Table struct {
	hosts              store.Table[Host]
	addresses          []address // from firstAssigned on
	gids, routes, lids store.Index
	// vantage is the point that showed the first directed route.
	vantage uint16
	// recent holds the two GIDs that were looked up last, as most packets continue a conversation.
	recent [2]found
	// recentRoutes does the same for routes, by their last two ports, as a sweep has a few requests under way.
	recentRoutes [64]found
}

type found struct {
	key store.Key
	id  ID
}

// NewTable returns a table that holds every LID.
func NewTable() *Table { return &Table{hosts: store.NewTable[Host](int(firstAssigned) + Max)} }

// At returns a host.
func (t *Table) At(id ID) *Host { return t.hosts.At(uint32(id)) }

// Identify returns the two ends of an RDMA packet, given its route if it has one. It fails once the table is full.
func (t *Table) Identify(p *decode.Packet, route *Route, origin *pcaps.Origin) (src, dst ID, ok bool) {
	switch {
	case p.Transport != decode.InfiniBand:
		src, dst = t.gid(&p.SGID), t.gid(&p.DGID)
		return src, dst, src != 0 && dst != 0
	case p.Content == decode.ContentMAD && p.MAD.Class == decode.ClassSubnetDirected:
		return t.directed(p, route, origin)
	case origin.Subnet != 0:
		src, dst = t.lid(p.LRH.SLID, origin.Subnet), t.lid(p.LRH.DLID, origin.Subnet)
		return src, dst, src != 0 && dst != 0
	}
	return ID(p.LRH.SLID), ID(p.LRH.DLID), true
}

func (t *Table) lid(lid decode.LID, subnet uint8) ID {
	key := store.Key{A: uint64(lid), B: uint64(subnet)}
	if id := t.lids.Get(key); id != 0 {
		return ID(id)
	}
	return t.add(&t.lids, key, address{lid: lid})
}

func (t *Table) gid(gid *decode.GID) ID {
	key := store.Key{A: binary.LittleEndian.Uint64(gid[:]), B: binary.LittleEndian.Uint64(gid[8:])}
	for i := range t.recent {
		if r := &t.recent[i]; r.key == key && r.id != 0 {
			return r.id
		}
	}
	id := ID(t.gids.Get(key))
	if id == 0 {
		id = t.add(&t.gids, key, address{gid: *gid})
	}
	t.recent[1] = t.recent[0]
	t.recent[0].key, t.recent[0].id = key, id
	return id
}

func (t *Table) add(index *store.Index, key store.Key, a address) ID {
	if len(t.addresses) == Max {
		return 0
	}
	id := firstAssigned + ID(len(t.addresses))
	t.addresses = append(t.addresses, a)
	index.Put(key, store.Ref(id))
	return id
}

// Endpoint returns the address behind an ID.
func (t *Table) Endpoint(id ID) flow.Endpoint {
	switch {
	case id < LocalOrigin:
		return flow.Endpoint{LID: decode.LID(id)}
	case id < firstAssigned:
		return flow.Endpoint{LID: decode.PermissiveLID}
	}
	a := &t.addresses[id-firstAssigned]
	if a.route != "" {
		return flow.Endpoint{LID: decode.PermissiveLID, Route: a.route}
	}
	if a.lid != 0 {
		return flow.Endpoint{LID: a.lid}
	}
	return flow.Endpoint{IP: a.gid.Addr()}
}
