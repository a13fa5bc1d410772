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
// table too, and then for the bytes between them. It writes what edit changed into the frame that
// was decoded and keeps every other byte. A CRC that was right is made right again, and one that
// was wrong stays wrong by the same bits. Rewrite reports whether anything changed.
func Rewrite(p *Packet, edit func(Span)) (changed bool) {
	if p.Content != ContentMAD {
		return false
	}
	original := p.Payload[:min(len(p.Payload), MADLen)]
	r := rewriter{mad: slices.Clone(original), edit: edit}
	r.fields(&p.MAD)
	r.gaps()
	if bytes.Equal(r.mad, original) {
		return false
	}
	faults := p.crcFaults()
	copy(original, r.mad)
	p.MAD.layout(wire{b: original})
	p.sealWith(faults)
	return true
}

// rewriter hands out a copy of the MAD, so that no edit changes how the rest is read.
type rewriter struct {
	mad       []byte
	edit      func(Span)
	described [MADLen]bool
}

func (r *rewriter) fields(header *MAD) {
	body, _ := header.Body() // a cut layer has its spans too
	if header.Class == ClassSA {
		body = body[:min(len(body), len(classes[ClassSA].headers))]
		r.records(header)
	}
	at := 0
	for _, layer := range slices.Insert(body, 0, Layer(header)) {
		r.layer(layer, at, at)
		at += len(layer.LayerContents())
	}
}

// records goes through the records that lie in an SA MAD, whole or in part.
func (r *rewriter) records(header *MAD) {
	data, dataAt := header.Data(), ClassSA.DataOffset()
	for at, stride := header.recordGrid(); at < len(data); at += stride {
		record := header.Attribute.NewLayer(ClassSA)
		if record == nil {
			return
		}
		if at >= 0 {
			_ = record.DecodeFromBytes(data[at:], gopacket.NilDecodeFeedback) // the rest is in the next segment
		}
		r.layer(record, dataAt+at, dataAt)
	}
}

// recordGrid returns where the record that holds an SA MAD's first data byte starts, relative to
// that byte, and the distance to the next record.
func (m *MAD) recordGrid() (first, stride int) {
	var transfer RMPP
	var sa SA
	w := wire{b: m.payload}
	sa.layout(w.from(transfer.layout(w)))
	if !transfer.Active && m.Method == MethodGetTableResp && sa.Stride() > 0 {
		return 0, sa.Stride() // a table that fits one MAD
	}
	if !transfer.Active || transfer.Type != RMPPData || transfer.Segment == 0 || sa.Stride() == 0 {
		return 0, MADLen
	}
	before := int64(transfer.Segment-1) * int64(MADLen-ClassSA.DataOffset())
	return -int(before % int64(sa.Stride())), sa.Stride()
}

// layer edits the fields of a layer that starts at an offset, as far as they lie from visibleFrom on.
func (r *rewriter) layer(layer Layer, at, visibleFrom int) {
	for f := range Fields(layer) {
		end := f.Offset + f.Size
		if isList(f.Type) {
			f.Type = f.Type.Elem()
			f.Size = binary.Size(reflect.Zero(f.Type).Interface())
			f.Bits = 8 * f.Size
		}
		for ; f.Offset < end; f.Offset += f.Size {
			start := at + f.Offset
			from, to := max(start, visibleFrom), min(start+f.Size, len(r.mad))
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
