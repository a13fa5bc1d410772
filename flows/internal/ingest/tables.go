package ingest

import (
	"hash/crc32"

	"github.com/google/gopacket"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/flows/internal/hosts"
)

// tables follows the numbering of SA tables. The number of a segment tells where its records, and so
// its keys, lie only as far as the sender was seen to count rightly.
type tables struct {
	byKey    map[tableKey]*numbering
	segments int
}

type tableKey struct {
	src, dst hosts.ID
	tid      decode.TID
}

type numbering struct {
	// sums holds a checksum for each segment that came in turn.
	sums []uint32
	// broken stays set if a gap is filled, or a segment would be zeroed once and kept once, which reads as a conflict.
	broken bool
}

// mark takes every segment of the SA class.
func (t *tables) mark(p *fact.Packet) {
	const mostTables, mostSegments = 1 << 14, 1 << 21
	var h decode.RMPP
	_ = h.DecodeFromBytes(p.MAD.LayerPayload(), gopacket.NilDecodeFeedback) // a MAD cut there has no records
	if h.Type != decode.RMPPData || h.First && h.Last {
		return
	}
	if t.byKey == nil || h.First && len(t.byKey) == mostTables || t.segments == mostSegments {
		*t = tables{byKey: map[tableKey]*numbering{}}
	}
	key := tableKey{p.Src.Host, p.Dst.Host, p.MAD.TID}
	if h.First {
		t.byKey[key] = new(numbering)
	}
	if table := t.byKey[key]; table == nil || !table.places(h.Segment, p.MAD.Data()) {
		p.Suspect = decode.Unplaced
	}
	t.segments++
}

// places reports whether a segment is the next one, or the same as was sent under its number before.
func (t *numbering) places(number decode.SegmentNumber, data []byte) bool {
	switch i, sum := int(number)-1, crc32.ChecksumIEEE(data); {
	case i == len(t.sums) && !t.broken:
		t.sums = append(t.sums, sum)
	case i < 0 || i >= len(t.sums) || t.sums[i] != sum:
		t.broken = true
		return false
	}
	return true
}
