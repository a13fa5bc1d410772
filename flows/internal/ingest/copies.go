package ingest

import (
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/flows/internal/hosts"
	"github.com/madcap/madcap/flows/internal/store"
	"github.com/madcap/madcap/pcaps"
)

// CopyWindow is how long after a packet the capture may show it again.
const CopyWindow = 10 * time.Millisecond

// Copies tells the packets that a capture shows again, as a mirror port or the "any" interface does.
type Copies struct {
	recent recent
	// paths holds the pairs of hosts that have had a MAD copied, and any says that there is one.
	paths store.Index
	any   bool
}

// NewCopies returns a Copies that has seen nothing.
func NewCopies() Copies { return Copies{recent: newRecent()} }

// Original takes an RDMA packet whose hosts are known, and returns the frame that it copies, or 0.
func (c *Copies) Original(p *fact.Packet) pcaps.FrameNumber {
	var content uint64
	switch {
	case p.Origin.Synthetic:
		return 0
	case p.Content == decode.ContentMAD:
		// The ICRC covers the PSN and the content, and nothing that changes between two capture points.
		content = uint64(p.Checksum) ^ uint64(p.MAD.TID)<<32
	case c.any && c.paths.Get(path(p)) != 0:
		// A resent data packet keeps its PSN, so only a path whose MADs are copied too can be told to copy it.
		content = uint64(p.BTH.DestQP)<<32 | uint64(p.BTH.Opcode)<<24 | uint64(p.BTH.PSN)
	default:
		return 0
	}
	// Another point's sighting is no copy.
	packet := store.Key{A: hosts.Pair(p.Src.Host, p.Dst.Host) | uint64(p.BTH.PSN)<<(2*hosts.Bits), B: content + uint64(p.Origin.Point)*0x9e3779b97f4a7c15}
	original := c.recent.original(packet.Hash(), p.Mark)
	if original != 0 {
		c.paths.Put(path(p), 1)
		c.any = true
	}
	return original
}

func path(p *fact.Packet) store.Key {
	return store.Key{A: hosts.Pair(min(p.Src.Host, p.Dst.Host), max(p.Src.Host, p.Dst.Host)), B: uint64(p.Origin.Point)}
}
