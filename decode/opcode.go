package decode

import "fmt"

// Opcode is a BTH opcode: a transport service in the top 3 bits, an operation in the rest.
type Opcode uint8

// The opcodes of the reliable connected service, and those of datagrams.
const (
	OpSendFirst          Opcode = 0x00
	OpSendMiddle         Opcode = 0x01
	OpSendLast           Opcode = 0x02
	OpSendOnly           Opcode = 0x04
	OpWriteFirst         Opcode = 0x06
	OpWriteMiddle        Opcode = 0x07
	OpWriteLast          Opcode = 0x08
	OpWriteOnly          Opcode = 0x0a
	OpWriteOnlyImmediate Opcode = 0x0b
	OpReadRequest        Opcode = 0x0c
	OpReadResponseFirst  Opcode = 0x0d
	OpReadResponseMiddle Opcode = 0x0e
	OpReadResponseLast   Opcode = 0x0f
	OpReadResponseOnly   Opcode = 0x10
	OpAcknowledge        Opcode = 0x11
	OpAtomicAcknowledge  Opcode = 0x12
	OpFlush              Opcode = 0x1c
	OpAtomicWrite        Opcode = 0x1d
	OpUDSend             Opcode = 0x64
	OpUDSendImmediate    Opcode = 0x65
)

// IsRC reports whether the opcode belongs to the reliable connected service.
func (o Opcode) IsRC() bool { return o < 0x20 }

// IsDC reports whether the opcode belongs to NVIDIA's dynamically connected service. The specification
// gives these opcodes to the reliable datagram, which no adapter implements.
func (o Opcode) IsDC() bool { return o>>5 == 2 }

// IsUD reports whether the opcode is a datagram, which has a DETH.
func (o Opcode) IsUD() bool { return o == OpUDSend || o == OpUDSendImmediate }

// IsCNP reports a congestion notification: 0x80 on InfiniBand, and 0x81 on RoCE.
func (o Opcode) IsCNP() bool { return o&^1 == 0x80 }

// AsRC returns the RC opcode that does what a DC opcode does. Any other opcode stays as it is.
func (o Opcode) AsRC() Opcode {
	if o.IsDC() {
		return o & 0x1f
	}
	return o
}

// IsResponse reports whether an RC or DC responder sends the opcode.
func (o Opcode) IsResponse() bool {
	op := o.AsRC()
	return op >= OpReadResponseFirst && op <= OpAtomicAcknowledge
}

// HasAETH reports whether [Packet.Payload] starts with an AETH.
func (o Opcode) HasAETH() bool { return o.IsResponse() && o.AsRC() != OpReadResponseMiddle }

// HasRETH reports whether [Packet.Payload] starts with an RETH.
func (o Opcode) HasRETH() bool {
	const unreliable = 0x20
	op := o.AsRC()
	write := op &^ unreliable
	return op == OpReadRequest || op == OpAtomicWrite || write == OpWriteFirst || write == OpWriteOnly || write == OpWriteOnlyImmediate
}

// HeadersLen returns how much of [Packet.Payload] comes before the data of a SEND, WRITE or READ response:
// an AETH or RETH, and then an immediate value or a key to invalidate.
func (o Opcode) HeadersLen() (size int) {
	const aethLen, rethLen, immediateLen = 4, 16, 4
	switch {
	case o.HasAETH():
		size = aethLen
	case o.HasRETH():
		size = rethLen
	}
	switch o & 0x1f {
	case 0x03, 0x05, 0x09, 0x0b, 0x16, 0x17:
		size += immediateLen
	}
	return size
}

func (o Opcode) String() string {
	var operation string
	switch op := o & 0x1f; {
	case o.IsCNP():
		return "CNP"
	case op < OpWriteFirst, op == 0x16, op == 0x17:
		operation = "SEND"
	case op < OpReadRequest:
		operation = "RDMA WRITE"
	case op == OpReadRequest:
		operation = "RDMA READ"
	case op < OpAcknowledge:
		operation = "RDMA READ response"
	case op <= OpAtomicAcknowledge:
		operation = "ACK"
	case op <= 0x14:
		operation = "atomic"
	case o.IsDC() && op == 0x15:
		operation = "connect or disconnect"
	case op == OpFlush:
		operation = "FLUSH"
	case op == OpAtomicWrite:
		operation = "ATOMIC WRITE"
	}
	service, known := map[Opcode]string{0: "", 1: "UC ", 2: "DC ", 3: "UD ", 5: "XRC "}[o>>5]
	if operation == "" || !known {
		return fmt.Sprintf("opcode 0x%02x", uint8(o))
	}
	return service + operation
}
