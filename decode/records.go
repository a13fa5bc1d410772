package decode

import (
	"slices"

	"github.com/google/gopacket"
)

// Records decodes the records that end in a segment of an SA table, and returns a copy of the start of one that does
// not. Give that as begun with the next segment, or the record is left out. Records goes by the segment's number:
// where [Packet.KeysInDoubt], any field may hold a key.
func (p *Packet) Records(begun []byte) (records []Layer, rest []byte) {
	var h RMPP
	if p.Content != ContentMAD || p.MAD.Class != ClassSA || h.DecodeFromBytes(p.MAD.payload, gopacket.NilDecodeFeedback) != nil || !h.Active {
		return nil, nil
	}
	grid, dataAt := p.statedGrid(), ClassSA.DataOffset()
	end := min(grid.end, len(p.Payload))
	for at := grid.first; max(at, dataAt) < end; at += grid.stride {
		data := p.Payload[max(at, dataAt):min(at+grid.stride, end)]
		if at < dataAt {
			if len(begun) != dataAt-at {
				continue
			}
			data = slices.Concat(begun, data)
		}
		record := p.MAD.Attribute.NewLayer(ClassSA)
		if record.DecodeFromBytes(data, gopacket.NilDecodeFeedback) != nil {
			return records, slices.Clone(data)
		}
		records = append(records, record)
	}
	return records, nil
}
