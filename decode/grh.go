package decode

import "github.com/google/gopacket"

// GRHNextBTH is the next header of a GRH that carries InfiniBand transport.
const GRHNextBTH = 0x1b

const grhLen = 40

// GRH is the global route header, laid out like an IPv6 header.
type GRH struct {
	base
	Version       uint8
	TrafficClass  uint8
	FlowLabel     uint32
	PayloadLength uint16
	Next          uint8
	HopLimit      uint8
	SGID          GID
	DGID          GID
}

func (g *GRH) layout(w wire) int {
	masked(w, 0, 0xf0, &g.Version)
	masked32(w, 0, 0x0ff00000, &g.TrafficClass)
	masked32(w, 0, 0x000fffff, &g.FlowLabel)
	u16(w, 4, &g.PayloadLength)
	u8(w, 6, &g.Next)
	u8(w, 7, &g.HopLimit)
	gid(w, 8, &g.SGID)
	gid(w, 24, &g.DGID)
	return grhLen
}

// NextLayerType returns LayerTypeBTH for InfiniBand transport.
func (g *GRH) NextLayerType() gopacket.LayerType {
	if g.Next == GRHNextBTH {
		return LayerTypeBTH
	}
	return gopacket.LayerTypePayload
}

// SerializeTo writes the header in front of what buf holds.
func (g *GRH) SerializeTo(buf gopacket.SerializeBuffer, opts gopacket.SerializeOptions) error {
	if opts.FixLengths {
		g.PayloadLength = uint16(len(buf.Bytes()))
	}
	return g.prepend(buf, g.layout)
}
