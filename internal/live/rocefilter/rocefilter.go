// Package rocefilter builds the kernel filter that picks RoCE, ARP and neighbour discovery out of an interface's traffic.
package rocefilter

import (
	"math"

	"golang.org/x/net/bpf"

	"github.com/madcap/madcap/internal/ulp"
)

// Data says what becomes of RoCE packets that are not MADs.
type Data int

const (
	// KeepHeaders cuts them after the BTH and the 16 bytes that hold a RETH or an AETH. Of a short
	// packet it keeps enough to read a refusal above RDMA, and of what may be an NVMe Connect both NQNs.
	KeepHeaders Data = iota
	// DropData leaves them out.
	DropData
)

const (
	hardwareEthernet = 1   // ARPHRD_ETHER
	hardwareLoopback = 772 // ARPHRD_LOOPBACK

	etherTypeIPv4   = 0x0800
	etherTypeARP    = 0x0806
	etherTypeIPv6   = 0x86dd
	etherTypeRoCEv1 = 0x8915
	protocolICMPv6  = 58
	protocolUDP     = 17
	portRoCEv2      = 4791
	opcodeUDSend    = 0x64
	managementQP    = 1

	ethernetLen = 14
	tagLen      = 4
	ipv6Len     = 40
	grhLen      = 40
	udpLen      = 8
	bthLen      = 12
	rethLen     = 16
	icrcLen     = 4

	// maxTags does not count a tag that the kernel has taken off, which a filter never sees.
	maxTags = 2
	whole   = math.MaxInt32
)

// tagTypes are 802.1Q, 802.1ad, and the outer tag that switches used before 802.1ad.
var tagTypes = []uint32{0x8100, 0x88a8, 0x9100}

// The data of an NVMe Connect (struct nvmf_connect_data) comes behind its command, or behind an AETH.
const (
	connectDataAt   = 64
	connectDataLen  = 1024
	connectNamesEnd = 768
)

// connectOpcodes are SEND First, SEND Only and RDMA READ Response Only.
var connectOpcodes = []uint32{0x00, 0x04, 0x10}

// Program returns a filter for pcaps.LiveOptions that keeps neighbour messages and MADs whole, on RoCE v1 and
// v2, with or without VLAN tags. It serves any one interface and pcaps.AnyInterface alike.
func Program(data Data) []bpf.Instruction {
	// Register X holds the offset of the header being examined.
	var a assembler
	network, bth, drop := new(label), new(label), new(label)
	linkLayer(&a, network)
	a.place(network)
	networkLayer(&a, bth, drop)
	a.place(bth)
	transportLayer(&a, data)
	a.place(drop)
	a.emit(bpf.RetConstant{Val: 0})
	return a.program
}

// linkLayer reaches network with the EtherType in register A.
func linkLayer(a *assembler, network *label) {
	ethernet := new(label)
	a.emit(bpf.LoadExtension{Num: bpf.ExtLinkLayerType})
	a.jumpIf(bpf.JumpEqual, hardwareEthernet, ethernet)
	a.jumpIf(bpf.JumpEqual, hardwareLoopback, ethernet)
	// A tunnel such as tun or WireGuard has no link header.
	a.emit(bpf.LoadConstant{Dst: bpf.RegX, Val: 0}, bpf.LoadExtension{Num: bpf.ExtProto})
	a.jump(network)

	a.place(ethernet)
	for tags := uint32(0); ; tags++ {
		end := ethernetLen + tags*tagLen
		a.emit(bpf.LoadConstant{Dst: bpf.RegX, Val: end}, bpf.LoadAbsolute{Off: end - 2, Size: 2})
		if tags == maxTags {
			return
		}
		tagged := new(label)
		for _, tagType := range tagTypes {
			a.jumpIf(bpf.JumpEqual, tagType, tagged)
		}
		a.jump(network)
		a.place(tagged)
	}
}

func networkLayer(a *assembler, bth, drop *label) {
	const ipv4Protocol, ipv4Fragment, fragmentOffset, ipv6NextHeader, udpDestination = 9, 6, 0x1fff, 6, 2
	const solicitation, advertisement = 135, 136
	ipv4, ipv6, icmp, neighbour, udp := new(label), new(label), new(label), new(label), new(label)
	a.jumpIf(bpf.JumpEqual, etherTypeARP, neighbour)
	a.jumpIf(bpf.JumpEqual, etherTypeIPv4, ipv4)
	a.jumpIf(bpf.JumpEqual, etherTypeIPv6, ipv6)
	a.jumpIf(bpf.JumpNotEqual, etherTypeRoCEv1, drop)
	a.emit(advance(grhLen)...)
	a.jump(bth)

	a.place(ipv4)
	a.emit(bpf.LoadIndirect{Off: ipv4Protocol, Size: 1})
	a.jumpIf(bpf.JumpNotEqual, protocolUDP, drop)
	a.emit(bpf.LoadIndirect{Off: ipv4Fragment, Size: 2})
	a.jumpIf(bpf.JumpBitsSet, fragmentOffset, drop)
	a.emit( // the header's length, in words, is the low half of its first byte
		bpf.LoadIndirect{Off: 0, Size: 1},
		bpf.ALUOpConstant{Op: bpf.ALUOpAnd, Val: 0x0f},
		bpf.ALUOpConstant{Op: bpf.ALUOpMul, Val: 4},
		bpf.ALUOpX{Op: bpf.ALUOpAdd},
		bpf.TAX{})
	a.jump(udp)

	a.place(ipv6)
	a.emit(bpf.LoadIndirect{Off: ipv6NextHeader, Size: 1})
	a.jumpIf(bpf.JumpEqual, protocolICMPv6, icmp)
	a.jumpIf(bpf.JumpNotEqual, protocolUDP, drop)
	a.emit(advance(ipv6Len)...)
	a.jump(udp)

	a.place(icmp)
	a.emit(bpf.LoadIndirect{Off: ipv6Len, Size: 1})
	a.jumpIf(bpf.JumpEqual, solicitation, neighbour)
	a.jumpIf(bpf.JumpNotEqual, advertisement, drop)
	a.place(neighbour)
	a.emit(bpf.RetConstant{Val: whole})

	a.place(udp)
	a.emit(bpf.LoadIndirect{Off: udpDestination, Size: 2})
	a.jumpIf(bpf.JumpNotEqual, portRoCEv2, drop)
	a.emit(advance(udpLen)...)
}

// transportLayer runs on into the next instruction for a packet that is to be dropped.
func transportLayer(a *assembler, data Data) {
	const bthOpcode, bthDestination, qpnMask = 0, 4, 0xffffff
	notMAD := new(label)
	a.emit(bpf.LoadIndirect{Off: bthOpcode, Size: 1})
	a.jumpIf(bpf.JumpNotEqual, opcodeUDSend, notMAD)
	a.emit(bpf.LoadIndirect{Off: bthDestination, Size: 4}, bpf.ALUOpConstant{Op: bpf.ALUOpAnd, Val: qpnMask})
	a.jumpIf(bpf.JumpNotEqual, managementQP, notMAD)
	a.emit(bpf.RetConstant{Val: whole})

	a.place(notMAD)
	if data == KeepHeaders {
		short, connect, bulk := new(label), new(label), new(label)
		a.emit(bpf.LoadExtension{Num: bpf.ExtLen}, bpf.ALUOpX{Op: bpf.ALUOpSub})
		a.jumpIf(bpf.JumpLessOrEqual, bthLen+ulp.ShortMessage+icrcLen, short)
		a.jumpIf(bpf.JumpLessThan, bthLen+connectDataLen, bulk)
		a.jumpIf(bpf.JumpGreaterThan, bthLen+connectDataAt+connectDataLen+icrcLen, bulk)
		a.emit(bpf.LoadIndirect{Off: bthOpcode, Size: 1})
		for _, opcode := range connectOpcodes {
			a.jumpIf(bpf.JumpEqual, opcode, connect)
		}
		a.place(bulk)
		a.emit(advance(bthLen + rethLen)...)
		a.emit(bpf.RetA{})
		a.place(short)
		a.emit(advance(bthLen + ulp.AnswerBytes)...)
		a.emit(bpf.RetA{})
		a.place(connect)
		a.emit(advance(bthLen + connectDataAt + connectNamesEnd)...)
		a.emit(bpf.RetA{})
	}
}

// advance adds n to register X, and leaves the sum in A too.
func advance(n uint32) []bpf.Instruction {
	return []bpf.Instruction{bpf.TXA{}, bpf.ALUOpConstant{Op: bpf.ALUOpAdd, Val: n}, bpf.TAX{}}
}
