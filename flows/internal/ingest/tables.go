package ingest

import (
	"github.com/google/gopacket"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/flows/internal/hosts"
)

// tableStarts holds the SA tables whose numbering was seen to start rightly. Only in those does the
// number of a segment tell where its records, and so its keys, lie.
type tableStarts map[tableKey]bool

type tableKey struct {
	src, dst hosts.ID
	tid      decode.TID
}

// mark takes every segment of the SA class.
func (t tableStarts) mark(p *fact.Packet) {
	const most = 1 << 14
	var h decode.RMPP
	_ = h.DecodeFromBytes(p.MAD.LayerPayload(), gopacket.NilDecodeFeedback) // a MAD cut there has no records
	if h.Type != decode.RMPPData || h.First && h.Last {
		return
	}
	key := tableKey{p.Src.Host, p.Dst.Host, p.MAD.TID}
	if h.First || h.Segment <= 1 {
		if len(t) == most {
			clear(t)
		}
		t[key] = h.First && h.Segment == 1
	}
	if !t[key] {
		p.Suspect = decode.Unplaced
	}
}
