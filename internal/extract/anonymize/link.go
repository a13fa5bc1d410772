package anonymize

import (
	"encoding/binary"
	"hash/crc32"
	"math/bits"

	"github.com/google/gopacket/layers"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/pcaps"
)

const (
	macLen          = 6
	gidLen          = 16
	ipoibAddressLen = 20
)

// link takes the same way through the headers as decode.Packet does.
func (f *frame) link(linkType pcaps.LinkType) {
	switch linkType {
	case pcaps.LinkERF:
		f.erf()
	case pcaps.LinkInfiniBand:
		f.native(0)
	case pcaps.LinkEthernet:
		f.ethernet(0, len(f.in))
	case pcaps.LinkLinuxSLL:
		f.cooked(2, 6, 14, 16)
	case pcaps.LinkLinuxSLL2:
		f.cooked(8, 12, 0, 20)
	case pcaps.LinkRaw, pcaps.LinkIPv4, pcaps.LinkIPv6:
		f.ip(0)
	case pcaps.LinkNull, pcaps.LinkLoop:
		f.keep(0, 4)
		f.ip(4)
	case pcaps.LinkIPoIB:
		f.replace(8, gidLen, f.table.IP)
		f.replace(24, gidLen, f.table.IP)
		f.ipoib(40)
	default:
		f.cut(0)
	}
}

func (f *frame) u16(at int) int { return int(binary.BigEndian.Uint16(f.in[at:])) }

func (f *frame) erf() {
	const size, typeAt, more, extensionLen, typeEthernet = 16, 8, 0x80, 8, 2
	if !f.header(0, size) {
		return
	}
	f.keep(0, size)
	at := size
	for extended := f.in[typeAt]&more != 0; extended && at < len(f.in); at += extensionLen {
		f.keep(at, 1) // the rest may name the host that captured
		extended = f.in[at]&more != 0
	}
	switch wireLength := f.u16(14); {
	case f.in[typeAt]&^more == typeEthernet:
		f.ethernet(at+2, at+2+wireLength)
	case f.in[typeAt]&^more != decode.ERFTypeInfiniBand:
		f.cut(at)
	case f.original.Ethernet != decode.Ethernet{} || f.original.Transport >= decode.RoCEv1: // as ibdump mislabels it
		f.ethernet(at, at+wireLength)
	default:
		f.native(at)
	}
}

func (f *frame) cooked(hardwareAt, addressAt, protocolAt, size int) {
	const addressLen, hardwareEthernet = 8, 1
	if !f.header(0, size) {
		return
	}
	f.keep(0, addressAt)
	f.keep(addressAt+addressLen, size-addressAt-addressLen)
	if f.u16(hardwareAt) == hardwareEthernet {
		f.replace(addressAt, macLen, f.table.MAC)
	}
	f.etherType(f.u16(protocolAt), size)
}

// ethernet takes where the frame ends, for the FCS that it may have.
func (f *frame) ethernet(at, end int) {
	const size, fcsLen = 14, 4
	if !f.header(at, size) {
		return
	}
	f.replace(at, macLen, f.table.MAC)
	f.replace(at+macLen, macLen, f.table.MAC)
	f.keep(at+2*macLen, 2)
	f.etherType(f.u16(at+2*macLen), at+size)
	if fcs := end - fcsLen; fcs >= at+size && end <= len(f.in) && binary.LittleEndian.Uint32(f.in[fcs:]) == crc32.ChecksumIEEE(f.in[at:fcs]) {
		binary.LittleEndian.PutUint32(f.out[fcs:], crc32.ChecksumIEEE(f.out[at:fcs]))
	}
}

func (f *frame) etherType(etherType, at int) {
	const oldQinQ, tagLen = 0x9100, 4
	for {
		switch layers.EthernetType(etherType) {
		case layers.EthernetTypeDot1Q, layers.EthernetTypeQinQ, oldQinQ:
			if f.header(at, tagLen) {
				f.keep(at, tagLen)
				etherType, at = f.u16(at+2), at+tagLen
				continue
			}
		case layers.EthernetTypeIPv4, layers.EthernetTypeIPv6:
			f.ip(at)
		case layers.EthernetTypeARP:
			f.arp(at)
		case decode.EtherTypeRoCEv1:
			f.global(at)
		}
		return
	}
}

func (f *frame) ipoib(at int) {
	const size = 4
	if f.header(at, size) {
		f.keep(at, 2)
		f.etherType(f.u16(at), at+size)
	}
}

func (f *frame) arp(at int) {
	const fixedLen, ipLen = 8, 4
	if !f.header(at, fixedLen) {
		return
	}
	f.keep(at, fixedLen)
	size := int(f.in[at+4])
	if f.in[at+5] != ipLen {
		return
	}
	for _, party := range []int{at + fixedLen, at + fixedLen + size + ipLen} {
		f.hardwareAddress(party, size)
		f.replace(party+size, ipLen, f.table.IP)
	}
}

func (f *frame) hardwareAddress(at, size int) {
	switch size {
	case macLen:
		f.replace(at, macLen, f.table.MAC)
	case ipoibAddressLen:
		f.keep(at, ipoibAddressLen-gidLen) // flags and QPN
		f.replace(at+ipoibAddressLen-gidLen, gidLen, f.table.IP)
	}
}

// entersTunnel reports whether one more tunnel is opened.
func (f *frame) entersTunnel(at int) bool {
	f.depth++
	if f.depth > decode.MaxTunnelDepth {
		f.cut(at)
	}
	return f.depth <= decode.MaxTunnelDepth
}

func (f *frame) gre(at, end int) {
	const (
		hasChecksum, hasKey, hasSequence = 0x80, 0x20, 0x10
		erspan2, erspan3, spectrum       = 0x88be, 0x22eb, 0x8949
	)
	if !f.header(at, 4) || !f.entersTunnel(at) {
		return
	}
	f.keep(at, 4)
	flags := f.in[at]
	inner := at + 4 + 4*bits.OnesCount8(flags&(hasChecksum|hasKey|hasSequence))
	if flags&hasSequence != 0 {
		f.keep(inner-4, 4)
	}
	switch protocol := f.u16(at + 2); {
	case protocol == int(layers.EthernetTypeTransparentEthernetBridging), protocol == erspan2 && flags&hasSequence == 0:
		f.ethernet(inner, end)
	case protocol == erspan2:
		f.keep(inner, 8)
		f.ethernet(inner+8, end)
	case protocol == erspan3:
		if f.header(inner, 12) {
			f.keep(inner, 12)
			platformLen := 8 * int(f.in[inner+11]&1)
			f.ethernet(inner+12+platformLen, end)
		}
	case protocol == spectrum:
		f.ethernet(inner+22, end)
	default:
		f.etherType(protocol, inner)
	}
	if flags&hasChecksum != 0 {
		f.checksum(at+4, at, end, nil)
	}
}
