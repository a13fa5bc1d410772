package ulp

import "encoding/binary"

// OpeningRedactor keeps, of the first messages of one connection, the codes that an [Opening] reads.
type OpeningRedactor struct {
	Protocol OpeningProtocol
	// called is the XID of the latest RPC call.
	called uint32
}

// Ask writes what is safe to share of a client's message into out, which is as long and all zero.
// sent says that it came by SEND, and not as data that the server read.
func (o *OpeningRedactor) Ask(data, out []byte, sent bool, standIns StandIns) {
	r := redaction{data, out, standIns}
	switch {
	case o.Protocol == nvmeConnect && sent && isConnect(data):
		r.keep(0, 5) // the opcode, the command ID and the type
		r.nqns(nvmeCommandLen)
	case o.Protocol == nvmeConnect:
		r.nqns(0)
	case o.Protocol == rpcCalls && sent && isRPCOverRDMA(data):
		o.called = binary.BigEndian.Uint32(r.keep(0, 8))
	}
}

// Answer does so for a server's message, which may have come by RDMA WRITE.
func (o *OpeningRedactor) Answer(data, out []byte, written bool) {
	r := redaction{data: data, out: out}
	switch {
	case o.Protocol == rpcCalls && written:
		r.rpcReply(0, o.called)
	case written:
	case o.Protocol == rpcCalls && isRPCOverRDMA(data):
		r.rpcMessage()
	case o.Protocol == nvmeConnect && len(data) == nvmeCompletionLen:
		if status := binary.LittleEndian.Uint16(r.keep(12, 16)[2:]) >> 1; status != 0 {
			r.keep(0, 4) // which parameter is wrong
		}
	case o.Protocol == iscsiLogin:
		const opcodeAt, statusAt = 28, 64
		if denial, _ := loginResponse(data); denial.Reason != "" {
			r.keep(0, 1)
			r.keep(opcodeAt, opcodeAt+1)
			r.keep(statusAt, statusAt+2)
		}
	}
}

// nqns gives stand-ins for the names in the data of a Connect, which starts at an offset.
func (r redaction) nqns(dataAt int) {
	for _, at := range []int{dataAt + nvmeSubsystemAt, dataAt + nvmeHostAt} {
		if !hasNQN(r.data, at) {
			continue
		}
		if name := r.keep(at, at+nqnLen); name != nil {
			r.standIns.Name(name)
			copy(name, append([]byte("nqn."), name...))
		}
	}
}

func isRPCOverRDMA(data []byte) bool {
	return len(data) >= 16 && binary.BigEndian.Uint32(data[4:]) == 1
}

// word keeps the XDR word at an offset, and returns it.
func (r redaction) word(at int) uint32 {
	w := words(r.keep(at, at+4))
	return w.next()
}

// rpcMessage keeps the transport header, with the number of segments in its chunks but not their addresses.
func (r redaction) rpcMessage() {
	const kindAt, writeListAt, segmentLen, mostSegments = 12, 20, 16, 1 << 10
	r.keep(0, kindAt)
	if r.word(kindAt) != 0 {
		return
	}
	at := writeListAt
	chunk := func() bool {
		present := r.word(at) == 1
		at += 4
		if present {
			at += 4 + segmentLen*int(min(r.word(at), mostSegments))
		}
		return present
	}
	for inWriteList := true; inWriteList; {
		inWriteList = chunk()
	}
	chunk()
	r.rpcReply(at, binary.BigEndian.Uint32(r.data))
}

// rpcReply keeps the status of the reply to a call, but not its verifier.
func (r redaction) rpcReply(at int, xid uint32) {
	const replyType, accepted = 1, 0
	if w := words(r.data[min(at, len(r.data)):]); w.next() != xid || w.next() != replyType {
		return
	}
	r.keep(at, at+8)
	if r.word(at+8) != accepted {
		r.keep(at+12, at+20)
		return
	}
	verifierLen := int(min(r.word(at+16), 1<<16)+3) &^ 3
	r.word(at + 20 + verifierLen)
}
