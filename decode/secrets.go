package decode

import (
	"bytes"
	"reflect"
	"slices"

	"github.com/madcap/madcap/pcaps"
)

// ZeroKeys clears every [Secret] in the frame that was decoded, those in the records of an SA table
// too. Where [Packet.KeysInDoubt], it clears all that could be one. If it changed anything it seals the
// frame again, and returns true.
func (p *Packet) ZeroKeys() (changed bool) {
	if changed = p.zeroKeys(); changed {
		p.Seal()
	}
	return changed
}

// WithoutKeys returns a copy of the frame that p was decoded from, cleared as by [Packet.ZeroKeys], and
// whether that changed it. A wrong CRC may be the very thing to prove, so it stays wrong by the same bits.
func (p *Packet) WithoutKeys(f *pcaps.Frame) (safe pcaps.Frame, changed bool) {
	safe = *f
	safe.Data = slices.Clone(f.Data)
	var twin Packet
	twin.Decode(&safe)
	twin.Suspect = p.Suspect
	return safe, twin.zeroKeys()
}

// KeysInDoubt reports whether a key may lie elsewhere than in a field of type [Secret], as it may in a
// damaged SMP or in a table whose records cannot be placed.
func (p *Packet) KeysInDoubt() bool { return len(p.brokenSMP()) > 0 || len(p.doubts()) > 0 }

func (p *Packet) zeroKeys() bool {
	broken, doubts := p.brokenSMP(), p.doubts()
	changed := p.edit(func(mad []byte) {
		p.spans(&rewriter{mad: mad, keysOnly: true, edit: func(s Span) { clear(s.Bytes) }})
		for _, d := range doubts {
			clear(mad[min(d.from, len(mad)):min(d.to, len(mad))])
		}
	})
	if len(broken) == 0 {
		return changed
	}
	before, faults := slices.Clone(broken), p.crcFaults()
	clear(broken)
	p.sealWith(faults)
	return changed || !bytes.Equal(before, broken)
}

// brokenSMP returns the frame from where the M_Key would be, if it is on the lane or for the queue pair
// of SMPs but is not a MAD of the right length.
func (p *Packet) brokenSMP() []byte {
	switch {
	case p.Content == ContentOther && p.Label == LabelRaw:
		return p.Payload
	case p.Transport != InfiniBand || p.LRH.VL != subnetVL && p.BTH.DestQP != SubnetQP:
	case p.Content != ContentMAD || p.PayloadLength != MADLen:
		return p.covered[min(p.bthAt+bthLen+dethLen+MADHeaderLen, len(p.covered)):]
	}
	return nil
}

// doubts returns the bytes of a MAD that could be a key although no field says so.
func (p *Packet) doubts() []extent {
	if p.Content != ContentMAD {
		return nil
	}
	m := &p.MAD
	dataAt := classes[m.Class].dataAt
	switch toSMA := p.Transport == InfiniBand && p.BTH.DestQP == SubnetQP; {
	case p.Suspect == Damaged && p.Transport == InfiniBand, m.Class.IsSMP() != toSMA, toSMA && m.BaseVersion != 1:
		return []extent{{MADHeaderLen, MADLen}}
	case m.Class.IsSMP() && (p.hasWrongICRC() || m.isUnknownSMP()):
		return placesOfKeys(m.Class)
	case m.Class == ClassSA && hasKey(m.Attribute.NewLayer(ClassSA)):
		from := p.recordGrid().end
		if p.hasWrongICRC() {
			from = dataAt
		}
		if !isZero(p.Payload[min(from, len(p.Payload)):min(MADLen, len(p.Payload))]) {
			return []extent{{from, MADLen}}
		}
	case m.Class != ClassSA && !m.Class.IsSMP() && m.Attribute.row(m.Class).name == "" && hasKey(NewLayer(m.NextLayerType())):
		// NVIDIA's classes have a KeyInfo whose number is not published, after a header of 8 or 40 bytes.
		return slices.DeleteFunc([]extent{{dataAt, dataAt + 8}, {64, 72}}, func(e extent) bool { return !looksLikeKeyInfo(p.Payload, e.from) })
	}
	return nil
}

// hasWrongICRC does not count a zero, which tools write that do not compute one.
func (p *Packet) hasWrongICRC() bool {
	carried, captured := p.ICRC()
	return captured && carried != 0 && carried != p.ComputeICRC()
}

// isUnknownSMP reports an attribute or a trap that nobody defines, and that may be another one, damaged.
func (m *MAD) isUnknownSMP() bool {
	const firstVendorAttribute, trapEnd = 0xff00, 6
	if m.Attribute == AttrNotice {
		var notice Notice
		notice.layout(wire{b: m.Data()})
		return len(m.Data()) >= trapEnd && (!notice.Generic || trapNames[notice.Trap] == "")
	}
	return m.Attribute < firstVendorAttribute && m.Attribute.row(m.Class).name == ""
}

// placesOfKeys returns where any attribute of a class has a key.
func placesOfKeys(class Class) (places []extent) {
	row := &classes[class]
	layers := []Layer{&Notice{Generic: true, Trap: TrapBadMKey}}
	for _, attribute := range row.attributes {
		layers = append(layers, NewLayer(attribute.layer))
	}
	for _, layer := range layers {
		for f := range Fields(layer) {
			if isKey(f) {
				places = append(places, extent{row.dataAt + f.Offset, row.dataAt + f.Offset + f.Size})
			}
		}
	}
	return places
}

// looksLikeKeyInfo reports whether the bytes from an offset on are a KeyInfo with a key, and nothing else.
func looksLikeKeyInfo(mad []byte, at int) bool {
	var info KeyInfo
	end := at + info.layout(wire{b: mad}.from(at))
	return info.Key != 0 && isZero(mad[min(end, len(mad)):min(MADLen, len(mad))])
}

func isZero(b []byte) bool { return len(bytes.TrimLeft(b, "\x00")) == 0 }

func hasKey(layer Layer) bool {
	return layer != nil && slices.ContainsFunc(fixedFields[layer.LayerType()](), isKey)
}

func isKey(f Field) bool {
	return f.Type == reflect.TypeFor[Secret]() || isList(f.Type) && f.Type.Elem() == reflect.TypeFor[Secret]()
}
