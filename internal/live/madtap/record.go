package madtap

import (
	"bytes"
	"encoding/binary"
	"unsafe"

	"github.com/madcap/madcap/decode"
)

// record is struct record of bpf/tap.c, in the host's byte order.
type record struct {
	ns, dropped                 uint64
	kind                        kind
	deviceIndex, port           uint32
	qp, peerQP                  decode.QPN
	qkey                        decode.QKey
	status                      uint32
	timeoutMS, retriesLeft, pid uint32
	completionFlags             uint32
	pkeyIndex                   uint16
	gidType, networkType        uint8
	peer                        peer
	device                      [64]byte
	comm                        [16]byte
	ownGID                      decode.GID
	grh                         [40]byte
	mad                         [decode.MADLen]byte
	_                           [64]byte
}

type kind uint32

const (
	sent kind = 1 + iota
	received
	sendFailed
	localSent
	localReceived
	portEvent
	deviceRemoved
)

// peer is where a MAD goes, or where it came from.
type peer struct {
	gid       decode.GID
	flowLabel uint32
	lid       decode.LID
	maker     maker
	global    uint8
	sl        uint8
	// pathBits are the low bits of the port's own LID.
	pathBits               uint8
	trafficClass, hopLimit uint8
	_                      uint32
}

// maker says who made a send's address handle.
type maker uint8

const (
	madeUnseen maker = iota
	madeByKernel
	madeByUser
)

const recordLen = int(unsafe.Sizeof(record{}))

func (r *record) bytes() []byte { return unsafe.Slice((*byte)(unsafe.Pointer(r)), recordLen) }

func (r *record) class() decode.Class   { return decode.Class(r.mad[1]) }
func (r *record) method() decode.Method { return decode.Method(r.mad[3]) }
func (r *record) tid() decode.TID       { return decode.TID(binary.BigEndian.Uint64(r.mad[8:])) }

func (r *record) attribute() decode.Attribute {
	return decode.Attribute(binary.BigEndian.Uint16(r.mad[16:]))
}

// isOmniPath spots Omni-Path's own MADs, which are longer and have other layouts.
func (r *record) isOmniPath() bool { return r.mad[0] == 0x80 }

// senderIsCertain reports whether the task in which the kernel sent the MAD is the one that asked for
// it. The kernel also sends for itself in whatever task an interrupt finds, as IPoIB does, and
// disconnects everybody in the task that removes a device.
func (r *record) senderIsCertain() bool {
	const componentMaskEnd, serviceID = 55, 0b11
	switch attribute := r.attribute(); {
	case r.pid == 0:
		return false
	case r.kind == localSent || r.peer.maker == madeByUser:
		return true
	case r.class() == decode.ClassCM:
		return attribute == decode.AttrREQ || attribute == decode.AttrREP || attribute == decode.AttrSIDRREQ || attribute == decode.AttrSIDRREP
	default:
		// Only RDMA-CM and SRP ask for the path to a service, and they do so in their caller's task.
		return r.class() == decode.ClassSA && attribute == decode.AttrPathRecord && r.mad[componentMaskEnd]&serviceID != 0
	}
}

func cString(b []byte) []byte {
	text, _, _ := bytes.Cut(b, []byte{0})
	return text
}
