package decode

import (
	"bytes"
	"encoding/binary"
	"reflect"
	"slices"

	"github.com/google/gopacket"
)

// Span is the bytes of a MAD that hold one field, or a run of bytes that no field describes.
type Span struct {
	// Layer and Field say what the bytes are. Both are zero for bytes that no field describes. A field
	// that is a list, such as of GUIDs, has a span for each entry, with the entry's Type and Size.
	Layer gopacket.LayerType
	Field
	// Bytes may be changed in place. It is only a part of the field if the capture cut it, or if the
	// field crosses the border of an RMPP segment. Skipped bytes of it then lie in the segment before.
	Bytes   []byte
	Skipped int
	// At is where in the MAD Bytes starts.
	At int
}

// Rewrite calls edit for each field of the packet's MAD, those of every record in a segment of an SA
// table too, and then for the bytes between them, which include records whose places are in doubt.
// It writes what edit changed into the frame that was decoded and keeps every other byte. A CRC that
// was right is made right again, and one that was wrong stays wrong by the same bits. Rewrite
// reports whether anything changed.
func Rewrite(p *Packet, edit func(Span)) (changed bool) {
	return p.edit(func(mad []byte) {
		r := rewriter{mad: mad, edit: edit}
		p.spans(&r)
		r.gaps()
	})
}

// edit hands out a copy of the MAD, so that no change to it alters how the rest is read.
func (p *Packet) edit(change func(mad []byte)) bool {
	if p.Content != ContentMAD {
		return false
	}
	original := p.Payload[:min(len(p.Payload), MADLen)]
	mad := slices.Clone(original)
	change(mad)
	if bytes.Equal(mad, original) {
		return false
	}
	faults := p.crcFaults()
	copy(original, mad)
	p.MAD.layout(wire{b: original})
	p.sealWith(faults)
	return true
}

// spans visits the fields of a copy of the MAD.
func (p *Packet) spans(r *rewriter) {
	layers, _ := p.MAD.Body() // a cut layer has its spans too
	if p.MAD.Class == ClassSA {
		layers = layers[:min(len(layers), len(classes[ClassSA].headers))]
	}
	at := 0
	for _, layer := range slices.Insert(layers, 0, Layer(&p.MAD)) {
		r.layer(layer, at, extent{at, len(r.mad)})
		at += len(layer.LayerContents())
	}
	if p.MAD.Class == ClassSA {
		r.records(p)
	}
}

// extent is a run of the bytes of a MAD.
type extent struct{ from, to int }

type rewriter struct {
	mad       []byte
	edit      func(Span)
	described [MADLen]bool
	// keysOnly passes over the other fields.
	keysOnly bool
}

// records goes through the records that lie in an SA MAD, whole or in part.
func (r *rewriter) records(p *Packet) {
	grid := p.recordGrid()
	visible := extent{ClassSA.DataOffset(), min(grid.end, len(r.mad))}
	for at := grid.first; at < visible.to; at += grid.stride {
		record := p.MAD.Attribute.NewLayer(ClassSA)
		if at >= visible.from {
			_ = record.DecodeFromBytes(p.Payload[at:], gopacket.NilDecodeFeedback) // the rest is in the next segment
		}
		r.layer(record, at, visible)
	}
}

// grid is where the records of an SA MAD lie. The first may start in the segment before. From end on
// there are none, or their places are in doubt.
type grid struct{ first, stride, end int }

func emptyGrid() grid { return grid{first: ClassSA.DataOffset(), end: ClassSA.DataOffset()} }

// recordGrid trusts the places of the records only if all that the headers say agrees with their size.
func (p *Packet) recordGrid() grid {
	if p.Suspect != 0 {
		return emptyGrid()
	}
	return p.statedGrid()
}

// statedGrid is the grid by this packet's headers alone.
func (p *Packet) statedGrid() grid {
	dataAt := ClassSA.DataOffset()
	none := emptyGrid()
	record, known := p.MAD.Attribute.NewLayer(ClassSA).(laidOut)
	if !known {
		return none
	}
	size := record.layout(wire{})
	if p.MAD.Attribute == AttrNotice {
		size += len(GID{}) // of the issuer
	}
	stride := (size + 7) &^ 7

	var h RMPP
	var sa SA
	w := wire{b: p.MAD.payload}
	sa.layout(w.from(h.layout(w)))
	switch {
	case !h.Active && p.MAD.Method == MethodGetTableResp && sa.Stride() == stride:
		return grid{dataAt, stride, MADLen} // a table that fits one MAD
	case !h.Active:
		return grid{dataAt, stride, dataAt + size}
	case h.Type != RMPPData, h.Segment == 0, h.First != (h.Segment == 1), sa.Stride() != stride:
		return none
	case p.MAD.Attribute == AttrNotice && !h.First:
		return none // the places in a Notice depend on its first bytes
	}
	before := int64(h.Segment-1) * int64(MADLen-dataAt)
	g := grid{dataAt - int(before%int64(stride)), stride, MADLen}
	if h.Last {
		g.end = RMPPPayloadOffset + int(min(max(h.LengthOrWindow, saLen), MADLen-RMPPPayloadOffset))
	}
	return g
}

// layer edits the fields of a layer that starts at an offset, as far as they are visible.
func (r *rewriter) layer(layer Layer, at int, visible extent) {
	for f := range someFields(layer, r.keysOnly) {
		end := f.Offset + f.Size
		if isList(f.Type) {
			f.Type = f.Type.Elem()
			f.Size = binary.Size(reflect.Zero(f.Type).Interface())
			f.Bits = 8 * f.Size
		}
		for ; f.Offset < end; f.Offset += f.Size {
			start := at + f.Offset
			from, to := max(start, visible.from), min(start+f.Size, visible.to)
			if from < to {
				r.span(Span{Layer: layer.LayerType(), Field: f, Bytes: r.mad[from:to], Skipped: from - start, At: from})
			}
		}
	}
}

// isList tells a row of values from one value that is made of bytes, such as a GID.
func isList(t reflect.Type) bool {
	return (t.Kind() == reflect.Array || t.Kind() == reflect.Slice) && t.Elem().Size() > 1
}

func (r *rewriter) span(s Span) {
	for i := range s.Bytes {
		r.described[s.At+i] = true
	}
	r.edit(s)
}

func (r *rewriter) gaps() {
	for at := range r.mad {
		end := at
		for end < len(r.mad) && !r.described[end] {
			end++
		}
		if end > at {
			r.span(Span{Bytes: r.mad[at:end], At: at})
		}
	}
}
