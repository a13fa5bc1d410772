package hosts

import (
	"encoding/binary"
	"net/netip"

	"github.com/madcap/madcap/flows/internal/store"
)

// Find returns the RoCE host with an address, or 0 if no packet has named it.
func (t *Table) Find(ip netip.Addr) ID {
	gid := ip.As16()
	return ID(t.gids.Get(store.Key{A: binary.LittleEndian.Uint64(gid[:]), B: binary.LittleEndian.Uint64(gid[8:])}))
}
