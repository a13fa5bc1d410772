package decode

import (
	"encoding/binary"
	"math/bits"

	"github.com/google/gopacket/layers"
)

// MaxTunnelDepth is how many VXLAN, GRE and ERSPAN tunnels inside each other are opened.
const MaxTunnelDepth = 4

const (
	vxlanLen = 8
	tooDeep  = "tunnels nested too deeply"
)

// tunnelled reads the Ethernet frame at an offset.
func (p *Packet) tunnelled(b []byte, at, depth int) {
	if depth > MaxTunnelDepth {
		p.undecoded(tooDeep)
		return
	}
	p.ethernet(b[min(at, len(b)):], depth)
}

func (p *Packet) gre(b []byte, depth int) {
	const (
		hasChecksum, hasKey, hasSequence = 0x80, 0x20, 0x10
		erspan2, erspan2Len              = 0x88be, 8
		erspan3, erspan3Len              = 0x22eb, 12
		spectrum, spectrumLen            = 0x8949, 22 // the mirror of NVIDIA's Spectrum switches
		erspan3PlatformLen               = 8
	)
	if len(b) < 4 {
		p.undecoded(cutInHeaders)
		return
	}
	at := 4 + 4*bits.OnesCount8(b[0]&(hasChecksum|hasKey|hasSequence))
	switch protocol := binary.BigEndian.Uint16(b[2:]); protocol {
	case uint16(layers.EthernetTypeTransparentEthernetBridging):
		p.tunnelled(b, at, depth)
	case erspan2:
		// Type I has the same protocol number, but no sequence number and no header of its own.
		if b[0]&hasSequence != 0 {
			at += erspan2Len
		}
		p.tunnelled(b, at, depth)
	case erspan3:
		at += erspan3Len
		if at <= len(b) && b[at-1]&1 != 0 {
			at += erspan3PlatformLen
		}
		p.tunnelled(b, at, depth)
	case spectrum:
		p.tunnelled(b, at+spectrumLen, depth)
	default:
		p.Ethernet = Ethernet{} // that of the tunnel's ends
		if depth > MaxTunnelDepth {
			p.undecoded(tooDeep)
			return
		}
		p.etherType(protocol, b[min(at, len(b)):], depth)
	}
}
