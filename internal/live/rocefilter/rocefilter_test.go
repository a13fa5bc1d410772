package rocefilter

import (
	"encoding/binary"
	"fmt"
	"slices"
	"testing"

	"golang.org/x/net/bpf"
)

// packet is a test case from the network layer on.
type packet struct {
	name      string
	etherType uint16
	bytes     []byte
	// withHeaders and madsOnly are how many of those bytes KeepHeaders and DropData keep.
	withHeaders, madsOnly int
}

func (p packet) kept(data Data) int {
	if data == DropData {
		return p.madsOnly
	}
	return p.withHeaders
}

func (p packet) ethernet(tags string) []byte {
	header := binary.BigEndian.AppendUint16([]byte("\x02\x00\x00\x00\x00\x01\x02\x00\x00\x00\x00\x02"+tags), p.etherType)
	return append(header, p.bytes...)
}

var taggings = []string{"", "\x81\x00\x00\x64", "\x88\xa8\x00\x07\x81\x00\x00\x64", "\x91\x00\x00\x07\x81\x00\x00\x64"}

func ipv4(protocol byte, fragment uint16, options int) []byte {
	b := make([]byte, 20+options)
	b[0], b[9] = 0x40|byte(len(b)/4), protocol
	binary.BigEndian.PutUint16(b[6:], fragment)
	return b
}

func ipv6(next byte) []byte { return append([]byte{0x60, 0, 0, 0, 0, 0, next}, make([]byte, 33)...) }

func udp(source, destination uint16) []byte {
	return binary.BigEndian.AppendUint64(nil, uint64(source)<<48|uint64(destination)<<32)
}

func bth(opcode byte, destination uint32) []byte {
	b := make([]byte, 12+8+256+4)
	b[0] = opcode
	binary.BigEndian.PutUint32(b[4:], destination)
	return b
}

func packets() (all []packet) {
	roce := udp(49152, 4791)
	for _, c := range []packet{
		{name: "v1", etherType: 0x8915, bytes: ipv6(0x1b)},
		{name: "IPv4", etherType: 0x0800, bytes: slices.Concat(ipv4(17, 0x4000, 0), roce)},
		{name: "IPv4 options", etherType: 0x0800, bytes: slices.Concat(ipv4(17, 0, 40), roce)},
		{name: "first fragment", etherType: 0x0800, bytes: slices.Concat(ipv4(17, 0x2000, 0), roce)},
		{name: "IPv6", etherType: 0x86dd, bytes: slices.Concat(ipv6(17), roce)},
	} {
		whole, headers := len(c.bytes)+280, len(c.bytes)+28
		all = append(all,
			packet{c.name + " MAD", c.etherType, slices.Concat(c.bytes, bth(0x64, 1)), whole, whole},
			packet{c.name + " MAD with FECN", c.etherType, slices.Concat(c.bytes, bth(0x64, 0x80000001)), whole, whole},
			packet{c.name + " UD data", c.etherType, slices.Concat(c.bytes, bth(0x64, 0x010001)), headers, 0},
			packet{c.name + " Connect in a capsule", c.etherType, slices.Concat(c.bytes, bth(0x04, 17)[:12], make([]byte, 64+1024+4)), len(c.bytes) + 12 + 832, 0},
			packet{c.name + " Connect that is read", c.etherType, slices.Concat(c.bytes, bth(0x10, 17)[:12], make([]byte, 4+1024+4)), len(c.bytes) + 12 + 832, 0},
			packet{c.name + " write of that size", c.etherType, slices.Concat(c.bytes, bth(0x07, 17)[:12], make([]byte, 1024+4)), headers, 0},
			packet{c.name + " short send", c.etherType, slices.Concat(c.bytes, bth(0x04, 1)[:12+128+4]), len(c.bytes) + 12 + 80, 0},
			packet{c.name + " RC write", c.etherType, slices.Concat(c.bytes, bth(0x0a, 1)), headers, 0})
	}
	mad := bth(0x64, 1)
	return append(all,
		packet{"later fragment", 0x0800, slices.Concat(ipv4(17, 185, 0), roce, mad), 0, 0},
		packet{"TCP", 0x0800, slices.Concat(ipv4(6, 0, 0), roce, mad), 0, 0},
		packet{"TCP on IPv6", 0x86dd, slices.Concat(ipv6(6), roce, mad), 0, 0},
		packet{"other port", 0x0800, slices.Concat(ipv4(17, 0, 0), udp(4791, 53), mad), 0, 0},
		packet{"ARP", 0x0806, make([]byte, 46), 46, 46},
		packet{"solicitation", 0x86dd, slices.Concat(ipv6(58), []byte{135}, make([]byte, 31)), 72, 72},
		packet{"advertisement", 0x86dd, slices.Concat(ipv6(58), []byte{136}, make([]byte, 31)), 72, 72},
		packet{"ping", 0x86dd, slices.Concat(ipv6(58), []byte{128}, make([]byte, 31)), 0, 0},
		packet{"no BTH", 0x0800, slices.Concat(ipv4(17, 0, 0), roce), 0, 0})
}

// run returns how many bytes the filter keeps. The VM lacks the kernel's extensions, so constants
// stand in for them.
func run(t *testing.T, data Data, hardware, protocol uint16, frame []byte) int {
	t.Helper()
	program := Program(data)
	for i, instruction := range program {
		switch instruction {
		case bpf.LoadExtension{Num: bpf.ExtLinkLayerType}:
			program[i] = bpf.LoadConstant{Dst: bpf.RegA, Val: uint32(hardware)}
		case bpf.LoadExtension{Num: bpf.ExtProto}:
			program[i] = bpf.LoadConstant{Dst: bpf.RegA, Val: uint32(protocol)}
		}
	}
	vm, err := bpf.NewVM(program)
	if err != nil {
		t.Fatal(err)
	}
	n, err := vm.Run(frame)
	if err != nil {
		t.Fatal(err)
	}
	return min(n, len(frame))
}

func TestProgram(t *testing.T) {
	const hardwareNone = 0xfffe
	for _, data := range []Data{KeepHeaders, DropData} {
		for _, p := range packets() {
			t.Run(fmt.Sprint(p.name, "/", data), func(t *testing.T) {
				if got := run(t, data, hardwareNone, p.etherType, p.bytes); got != p.kept(data) {
					t.Errorf("with no link header: kept %d, want %d", got, p.kept(data))
				}
				for _, tags := range taggings {
					want := p.kept(data)
					if want > 0 {
						want += 14 + len(tags)
					}
					for _, hardware := range []uint16{hardwareEthernet, hardwareLoopback} {
						if got := run(t, data, hardware, 0, p.ethernet(tags)); got != want {
							t.Errorf("with tags %x on hardware %d: kept %d, want %d", tags, hardware, got, want)
						}
					}
				}
			})
		}
	}
}
