package decode

import "github.com/google/gopacket"

// NextHeader says what follows an LRH.
type NextHeader uint8

// The headers of InfiniBand transport. The values 0 and 1 mark raw packets.
const (
	NextBTH NextHeader = 2
	NextGRH NextHeader = 3
)

const (
	lrhLen   = 8
	vcrcLen  = 2
	subnetVL = 15
)

// LRH is the local route header, the first of a native InfiniBand packet.
type LRH struct {
	base
	VL      uint8
	Version uint8
	SL      uint8
	Next    NextHeader
	DLID    LID
	Words   uint16 // length in 4-byte words, from the LRH through the ICRC
	SLID    LID
}

func (l *LRH) layout(w wire) int {
	masked(w, 0, 0xf0, &l.VL)
	masked(w, 0, 0x0f, &l.Version)
	masked(w, 1, 0xf0, &l.SL)
	masked(w, 1, 0x03, &l.Next)
	u16(w, 2, &l.DLID)
	masked32(w, 2, 0x7ff, &l.Words)
	u16(w, 6, &l.SLID)
	return lrhLen
}

// DecodeFromBytes reads the header. The payload ends with the ICRC.
func (l *LRH) DecodeFromBytes(data []byte, df gopacket.DecodeFeedback) error {
	size := l.layout(wire{b: data})
	if end := 4 * int(l.Words); end > len(data) {
		df.SetTruncated()
	} else if end >= size {
		data = data[:end]
	}
	return l.split(data, size, df)
}

// NextLayerType returns the layer that Next names.
func (l *LRH) NextLayerType() gopacket.LayerType {
	switch l.Next {
	case NextBTH:
		return LayerTypeBTH
	case NextGRH:
		return LayerTypeGRH
	}
	return gopacket.LayerTypePayload
}

// SerializeTo writes the header. With FixLengths it also appends room for the VCRC: see [Packet.Seal].
func (l *LRH) SerializeTo(buf gopacket.SerializeBuffer, opts gopacket.SerializeOptions) error {
	if opts.FixLengths {
		l.Words = uint16((lrhLen + len(buf.Bytes())) / 4)
		if err := padTo(buf, len(buf.Bytes())+vcrcLen); err != nil {
			return err
		}
	}
	return l.prepend(buf, l.layout)
}
