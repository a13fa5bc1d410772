package anonymize

import (
	"bytes"
	"cmp"
	"hash/maphash"
	"slices"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/pcaps"
)

// mostSegments bounds what is remembered of transfers. Past it, more is zeroed.
const mostSegments = 1 << 20

// pieces holds the parts of the identifiers that cross the border between two RMPP segments, since a
// stand-in goes by the whole. A TID may be used again, so each border has its pieces in the order of their frames.
type pieces map[border][]piece

// border is one side of the start of a segment.
type border struct {
	tid      decode.TID
	receiver decode.LID
	segment  decode.SegmentNumber
	after    bool
}

type piece struct {
	frame pcaps.FrameNumber
	bytes []byte
}

func borderOf(p *decode.Packet, s decode.Span) border {
	h, _ := segmentOf(p)
	if s.Skipped == 0 {
		h.Segment++
	}
	return border{p.MAD.TID, p.LRH.DLID, h.Segment, s.Skipped > 0}
}

func (all pieces) add(step *flow.Step, s decode.Span) {
	const mostOfOne = 1 << 10
	at := borderOf(step.Packet, s)
	if len(all) < mostSegments && len(all[at]) < mostOfOne {
		all[at] = append(all[at], piece{step.Frame, bytes.Clone(s.Bytes)})
	}
}

// whole returns a copy of the whole field that a span is part of, or zeros if the capture lacks some of it.
func (all pieces) whole(step *flow.Step, s decode.Span) []byte {
	whole := make([]byte, s.Size)
	if len(s.Bytes) == s.Size || isName(s) && s.Skipped == 0 && bytes.IndexByte(s.Bytes, 0) >= 0 {
		copy(whole, s.Bytes)
		return whole
	}
	other := borderOf(step.Packet, s)
	other.after = !other.after
	if len(all[other]) == 0 {
		return whole
	}
	distance := func(p piece) pcaps.FrameNumber { return max(p.frame, step.Frame) - min(p.frame, step.Frame) }
	nearest := slices.MinFunc(all[other], func(a, b piece) int { return cmp.Compare(distance(a), distance(b)) })
	switch {
	case len(nearest.bytes)+len(s.Bytes) != s.Size:
		return whole
	case other.after:
		return slices.Concat(s.Bytes, nearest.bytes)
	}
	return slices.Concat(nearest.bytes, s.Bytes)
}

// contents holds hashes of the data that was zeroed in RMPP segments, by a hash of what is left.
type contents map[uint64][]uint64

var seed = maphash.MakeSeed()

// number tells a segment that was sent again with other data from one that is the same. It puts into the
// first byte of the zeroed data which version this is, counting from 0.
func (c contents) number(safe []byte, original *decode.Packet) {
	const mostVersions = 255
	if len(c) == mostSegments {
		clear(c)
	}
	left, removed := maphash.Bytes(seed, safe)^uint64(original.LRH.DLID)^maphash.Bytes(seed, original.DGID[:]), maphash.Bytes(seed, original.MAD.Data())
	version := slices.Index(c[left], removed)
	if version < 0 {
		version = len(c[left])
		if version < mostVersions {
			c[left] = append(c[left], removed)
		}
	}
	safe[original.MAD.Class.DataOffset()] = byte(version)
}
