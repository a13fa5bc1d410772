package decode

import "github.com/google/gopacket"

const (
	bthLen  = 12
	icrcLen = 4
)

// BTH is the base transport header.
type BTH struct {
	base
	Opcode     Opcode
	Solicited  bool
	Migrated   bool
	PadCount   uint8
	Version    uint8
	PKey       PKey
	Congestion uint8 // FECN, BECN and reserved bits
	DestQP     QPN
	AckRequest bool
	PSN        PSN
}

func (b *BTH) layout(w wire) int {
	u8(w, 0, &b.Opcode)
	flag(w, 1, 0x80, &b.Solicited)
	flag(w, 1, 0x40, &b.Migrated)
	masked(w, 1, 0x30, &b.PadCount)
	masked(w, 1, 0x0f, &b.Version)
	u16(w, 2, &b.PKey)
	u8(w, 4, &b.Congestion)
	u24(w, 5, &b.DestQP)
	flag(w, 8, 0x80, &b.AckRequest)
	u24(w, 9, &b.PSN)
	return bthLen
}

// NextLayerType returns the extended header that the opcode calls for.
func (b *BTH) NextLayerType() gopacket.LayerType {
	switch {
	case b.Opcode.IsUD():
		return LayerTypeDETH
	case b.Opcode.IsDC():
	case b.Opcode.HasAETH():
		return LayerTypeAETH
	case b.Opcode.HasRETH():
		return LayerTypeRETH
	}
	return gopacket.LayerTypePayload
}

// SerializeTo writes the header. With FixLengths it also pads the payload and appends room for
// the ICRC: see [Packet.Seal].
func (b *BTH) SerializeTo(buf gopacket.SerializeBuffer, opts gopacket.SerializeOptions) error {
	if opts.FixLengths {
		size := len(buf.Bytes())
		b.PadCount = uint8(-size & 3)
		if err := padTo(buf, size+int(b.PadCount)+icrcLen); err != nil {
			return err
		}
	}
	return b.prepend(buf, b.layout)
}
