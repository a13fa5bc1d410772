package decode

import (
	"math/bits"

	"github.com/google/gopacket"
)

// ERFTypeInfiniBand is the record type that ibdump writes.
const ERFTypeInfiniBand = 21

const (
	erfTypeEthernet = 2
	erfLen          = 16
	erfExtensionLen = 8
	erfMore         = 0x80
)

// ERF is the Endace record header that ibdump puts before each packet.
type ERF struct {
	base
	Timestamp    uint64 // seconds since 1970, in 32.32 fixed point
	Type         uint8
	Flags        uint8
	RecordLength uint16
	LossCounter  uint16
	WireLength   uint16
	Extensions   []byte // 8 bytes each, as on the wire
}

func (e *ERF) layout(w wire) int {
	stamp, extended := bits.ReverseBytes64(e.Timestamp), len(e.Extensions) > 0
	u64(w, 0, &stamp)
	e.Timestamp = bits.ReverseBytes64(stamp)
	flag(w, 8, erfMore, &extended)
	masked(w, 8, 0x7f, &e.Type)
	u8(w, 9, &e.Flags)
	u16(w, 10, &e.RecordLength)
	u16(w, 12, &e.LossCounter)
	u16(w, 14, &e.WireLength)
	size := erfLen
	if w.write {
		size += min(len(e.Extensions), len(w.b)-erfLen)
	} else {
		for ; extended; size += erfExtensionLen {
			extended = size < len(w.b) && w.b[size]&erfMore != 0
		}
	}
	blob(w, erfLen, size-erfLen, &e.Extensions)
	return size
}

// NextLayerType returns LayerTypeLRH for an InfiniBand record.
func (e *ERF) NextLayerType() gopacket.LayerType {
	if e.Type == ERFTypeInfiniBand {
		return LayerTypeLRH
	}
	return gopacket.LayerTypePayload
}

// SerializeTo writes the header in front of what buf holds.
func (e *ERF) SerializeTo(buf gopacket.SerializeBuffer, opts gopacket.SerializeOptions) error {
	if opts.FixLengths {
		e.WireLength = uint16(len(buf.Bytes()))
		e.RecordLength = uint16(erfLen + len(e.Extensions) + len(buf.Bytes()))
	}
	return e.prepend(buf, e.layout)
}
