package anonymize

import (
	"encoding/binary"
	"slices"

	"github.com/google/gopacket/layers"

	"github.com/madcap/madcap/decode"
)

// datagram is what an IP header says of the bytes from at to end.
type datagram struct {
	protocol layers.IPProtocol
	at, end  int
	// The two addresses lie side by side.
	addressesAt, addressLen int
}

func (f *frame) ip(at int) {
	const v4Len, v6Len = 20, 40
	if !f.header(at, v4Len) {
		return
	}
	switch size := 4 * int(f.in[at]&0x0f); {
	case f.in[at]>>4 == 4 && size >= v4Len:
		const fragmentOffset = 0x1fff
		d := datagram{layers.IPProtocol(f.in[at+9]), at + size, at + f.u16(at+2), at + 12, 4}
		f.keep(at, 10)
		f.addresses(d)
		f.checksum(at+10, at, at+size, nil)
		if f.u16(at+6)&fragmentOffset == 0 {
			f.carried(d)
		}
	case f.in[at]>>4 != 6:
		f.cut(at)
	case f.header(at, v6Len):
		d := datagram{layers.IPProtocol(f.in[at+6]), at + v6Len, at + v6Len + f.u16(at+4), at + 8, 16}
		f.keep(at, 8)
		f.addresses(d)
		for d.at+2 <= len(f.in) && slices.Contains(ipv6Options, d.protocol) {
			f.keep(d.at, 2)
			d.protocol, d.at = layers.IPProtocol(f.in[d.at]), d.at+8*(1+int(f.in[d.at+1]))
		}
		f.carried(d)
	}
}

var ipv6Options = []layers.IPProtocol{layers.IPProtocolIPv6HopByHop, layers.IPProtocolIPv6Routing, layers.IPProtocolIPv6Destination}

func (f *frame) addresses(d datagram) {
	f.replace(d.addressesAt, d.addressLen, f.table.IP)
	f.replace(d.addressesAt+d.addressLen, d.addressLen, f.table.IP)
}

func (f *frame) carried(d datagram) {
	switch d.protocol {
	case layers.IPProtocolUDP:
		f.udp(d)
	case layers.IPProtocolTCP:
		f.tcp(d)
	case layers.IPProtocolGRE:
		f.gre(d.at, d.end)
	case layers.IPProtocolICMPv4:
		f.keep(d.at, 2)
		f.checksum(d.at+2, d.at, d.end, nil)
	case layers.IPProtocolICMPv6:
		f.icmp6(d)
	}
}

func (f *frame) udp(d datagram) {
	const size, checksumAt, vxlanLen, vxlanPort, linuxVXLANPort = 8, 6, 8, 4789, 8472
	if !f.header(d.at, size) {
		return
	}
	f.keep(d.at, checksumAt)
	switch payload := d.at + size; f.u16(d.at + 2) {
	case decode.UDPPortRoCEv2:
		f.rdma(payload)
	case vxlanPort, linuxVXLANPort:
		if f.entersTunnel(payload) {
			f.keep(payload, vxlanLen)
			f.ethernet(payload+vxlanLen, d.end)
		}
	}
	if f.u16(d.at+checksumAt) != 0 {
		f.checksum(d.at+checksumAt, d.at, d.end, &d)
	}
}

func (f *frame) tcp(d datagram) {
	const offsetAt, checksumAt, mpaLen = 12, 16, 20
	f.keep(d.at, checksumAt)
	if f.original.Label == decode.LabelIWARP {
		f.keep(d.at+4*int(f.in[d.at+offsetAt]>>4), mpaLen)
	}
	f.checksum(d.at+checksumAt, d.at, d.end, &d)
}

func (f *frame) icmp6(d datagram) {
	const flagsAt, targetAt, optionsAt, sourceOption, targetOption = 4, 8, 24, 1, 2
	f.keep(d.at, 2)
	if d.at < len(f.in) && (f.in[d.at] == layers.ICMPv6TypeNeighborSolicitation || f.in[d.at] == layers.ICMPv6TypeNeighborAdvertisement) {
		f.keep(d.at+flagsAt, 1)
		f.replace(d.at+targetAt, gidLen, f.table.IP)
		for at := d.at + optionsAt; at+2 <= min(d.end, len(f.in)) && f.in[at+1] != 0; at += 8 * int(f.in[at+1]) {
			f.keep(at, 2)
			switch size := 8 * int(f.in[at+1]); {
			case f.in[at] != sourceOption && f.in[at] != targetOption:
			case size == 4+ipoibAddressLen:
				f.hardwareAddress(at+4, ipoibAddressLen)
			default:
				f.hardwareAddress(at+2, size-2)
			}
		}
	}
	f.checksum(d.at+2, d.at, d.end, &d)
}

// checksum writes the Internet checksum of the bytes from one offset to another, with the pseudo-header of
// d unless that is nil. A wrong one stays wrong. One that cannot be checked is a sum of the addresses, and stays zero.
func (f *frame) checksum(at, from, to int, d *datagram) {
	if to > f.length || at+2 > to {
		return
	}
	sum := func(frame []byte) uint16 {
		total := add(0, frame[from:to])
		if d != nil {
			total = add(total+uint64(d.protocol)+uint64(to-from), frame[d.addressesAt:][:2*d.addressLen])
		}
		// In ones' complement, bytes with a right checksum sum to zero.
		return uint16(total % 0xffff)
	}
	checksum := 0xffff - sum(f.out)
	switch {
	case sum(f.in) != 0:
		checksum = checksum%0xffff + 1
	case checksum == 0xffff && (d == nil || d.protocol != layers.IPProtocolUDP):
		checksum = 0
	}
	binary.BigEndian.PutUint16(f.out[at:], checksum)
}

func add(total uint64, b []byte) uint64 {
	for i, value := range b {
		total += uint64(value) << (8 - i%2*8)
	}
	return total
}
