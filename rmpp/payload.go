package rmpp

import (
	"crypto/sha256"
	"iter"
	"maps"
	"math"
	"slices"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/pcaps"
)

type digest struct {
	size int64
	sum  [sha256.Size]byte
}

func (t *Transfer) hasAllBytes() bool { return t.lengths.last.Seen() && t.segments.whole >= t.Segments }

// held yields the segments that are in memory, in order.
func (t *Transfer) held() iter.Seq2[decode.SegmentNumber, *segment] {
	return func(yield func(decode.SegmentNumber, *segment) bool) {
		s := &t.segments
		if s.dropped {
			return
		}
		var scattered []decode.SegmentNumber
		if len(s.scattered) > 0 {
			scattered = slices.Sorted(maps.Keys(s.scattered))
		}
		for i := 0; i < len(s.run) || len(scattered) > 0; {
			n := s.start + decode.SegmentNumber(i)
			if i == len(s.run) || len(scattered) > 0 && scattered[0] < n {
				n, scattered = scattered[0], scattered[1:]
			} else {
				i++
			}
			if held, _ := s.get(n); t.isPastEnd(n) || !yield(n, held) {
				return
			}
		}
	}
}

// Payload returns a copy of the data after the class header, if every byte was captured and is
// still held. Of a segment that was resent with other data it has the first copy.
func (t *Transfer) Payload() ([]byte, bool) {
	if !t.hasAllBytes() {
		return nil, false
	}
	size, _ := t.Size()
	payload := make([]byte, 0, size)
	for _, s := range t.held() {
		payload = append(payload, s.data()...)
	}
	return payload, true
}

// Digest returns the size and SHA-256 of the payload. It is computed at the first call, and from
// then on outlasts the payload.
func (t *Transfer) Digest() (size int64, sum [sha256.Size]byte, ok bool) {
	if t.digest == nil {
		if !t.hasAllBytes() {
			return 0, sum, false
		}
		hash := sha256.New()
		for _, s := range t.held() {
			hash.Write(s.data())
		}
		t.digest = new(digest)
		t.digest.size, _ = t.Size()
		hash.Sum(t.digest.sum[:0])
	}
	return t.digest.size, t.digest.sum, true
}

// Miscounted reports a sign that the number of a segment does not tell where its data belongs.
func (t *Transfer) Miscounted() bool {
	return t.Violation(BadFirst) != nil || t.Violation(BadSegment) != nil || t.Violation(Conflict) != nil
}

// CountedRightly reports whether the capture shows that the numbers of the segments are their places: it has
// the first, every other was captured or acknowledged, and the headers and lengths agree.
func (t *Transfer) CountedRightly() bool {
	return t.lengths.first.Seen() && (t.Outcome == Complete || t.Distinct == int(t.Segments)) &&
		!t.Miscounted() && t.Violation(BadLength) == nil && t.Violation(BadHeader) == nil
}

func (t *Transfer) isTable() bool { return t.Class == decode.ClassSA && t.key.response }

// RecordCount returns the number of records in an SA table whose last segment was seen. It does not
// need the payload.
func (t *Transfer) RecordCount() (n int, ok bool) {
	size, _ := t.Size()
	switch stride := int64(t.lengths.stride); {
	case !t.isTable() || !t.lengths.last.Seen():
		return 0, false
	case stride == 0:
		return 0, size == 0
	default:
		return int(min(size/stride, math.MaxInt32)), true
	}
}

// Records yields each record of an SA table that was captured whole, with the frame that completed
// it. The bytes are valid until the next one is yielded.
func (t *Transfer) Records() iter.Seq2[pcaps.Mark, []byte] {
	return func(yield func(pcaps.Mark, []byte) bool) {
		stride := t.lengths.stride
		if stride == 0 {
			return
		}
		perSegment := int64(segmentLength - classHeaderLen(t.Class))
		var (
			partial  []byte // of a record that crosses a border
			latest   pcaps.Mark
			expected int64
		)
		for n, s := range t.held() {
			data, offset := s.data(), int64(n-1)*perSegment
			if offset != expected {
				partial = partial[:0]
			}
			expected = offset + int64(len(data))
			if into := int(offset % int64(stride)); len(partial) == 0 && into != 0 {
				data = data[min(stride-into, len(data)):] // the record's start was not captured
			}
			for len(data) > 0 {
				if len(partial) == 0 || s.Frame > latest.Frame {
					latest = s.Mark
				}
				take := min(stride-len(partial), len(data))
				record := data[:take:take]
				if data = data[take:]; take < stride {
					if partial = append(partial, record...); len(partial) < stride {
						break
					}
					record, partial = partial, partial[:0]
				}
				if !yield(latest, record) {
					return
				}
			}
		}
	}
}
