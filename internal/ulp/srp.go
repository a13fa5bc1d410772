package ulp

import (
	"encoding/binary"
	"fmt"
)

// srp is the SCSI RDMA Protocol, after Linux's include/scsi/srp.h. Each target picks its service ID.
var srp = protocol{
	name: "SRP", marked: true, kernel: true,
	listen:    "check that ib_srpt is loaded, and for a login over RDMA-CM that /sys/kernel/config/target/srpt/discovery_auth/rdma_cm_port holds that port",
	recognize: func(r Request) bool { _, ok := readSRPLogin(r); return ok },
	request:   srpRequestFields, reply: srpReplyFields, refusal: srpRefusal,
}

const (
	srpLoginResponse = 0xc0
	srpLoginReject   = 0xc2
	srpDirect        = 1 << 1
	srpIndirect      = 1 << 2
)

type srpLogin struct {
	maxUnit           uint32
	formats           uint16
	flags             uint8
	initiator, target []byte
}

// readSRPLogin has no magic number to go by, so it asks that every field makes sense.
func readSRPLogin(r Request) (l srpLogin, ok bool) {
	const smallestUnit, largestUnit = 48, 1 << 24
	be, d := binary.BigEndian, r.Data
	switch {
	case r.ViaRDMACM && len(d) >= 48 && d[11] == 0:
		l = srpLogin{be.Uint32(d[12:]), be.Uint16(d[8:]), d[10], d[16:32], d[32:48]}
	case !r.ViaRDMACM && len(d) >= 64 && allZero(d[:8]) && allZero(d[20:24]):
		l = srpLogin{be.Uint32(d[16:]), be.Uint16(d[24:]), d[26], d[32:48], d[48:64]}
	}
	return l, l.formats != 0 && l.formats&^(srpDirect|srpIndirect) == 0 &&
		l.maxUnit >= smallestUnit && l.maxUnit < largestUnit && !allZero(l.initiator) && !allZero(l.target)
}

var srpFormats = map[uint16]string{srpDirect: "direct", srpIndirect: "indirect", srpDirect | srpIndirect: "direct and indirect"}

func srpRequestFields(r Request) []Field {
	l, _ := readSRPLogin(r)
	return []Field{
		{"initiator port", fmt.Sprintf("%#x", l.initiator)}, {"target port", fmt.Sprintf("%#x", l.target)},
		size("largest request", l.maxUnit), {"buffer formats", srpFormats[l.formats]}, yesNo("multichannel", l.flags&3 == 1),
	}
}

func srpReplyFields(data []byte) []Field {
	if len(data) < 24 || data[0] != srpLoginResponse || !allZero(data[1:4]) || allZero(data[16:20]) {
		return nil
	}
	be := binary.BigEndian
	return []Field{
		number("request limit", be.Uint32(data[4:])),
		size("largest request", be.Uint32(data[16:])), size("largest response", be.Uint32(data[20:])),
	}
}

const srpUnitTooLarge = 0x10002

var srpCauses = map[uint32]cause{
	0x10000:         {"cannot open the channel", "Read the target's log for the reason."},
	0x10001:         {"no resources", "Read the target's log: it could not set up the channel, or its port is not enabled."},
	srpUnitTooLarge: {"information unit too large", "Log in with a smaller max_it_iu_size, or raise the target's srp_max_req_size."},
	0x10003:         {"cannot associate the channel", "Check the id_ext and ioc_guid that the initiator was given against the target's."},
	0x10004:         {"unsupported descriptor format", "Check which buffer formats the target takes."},
	0x10005:         {"multichannel not supported", "Load ib_srp with ch_count=1."},
	0x10006:         {"channel limit reached", "Check that the target's access list holds this initiator, since Linux gives this code if not. Then lower ch_count."},
}

func srpRefusal(r Request, data []byte) Refusal {
	if len(data) < 8 || data[0] != srpLoginReject {
		return Refusal{}
	}
	reason := binary.BigEndian.Uint32(data[4:])
	why, known := srpCauses[reason]
	if !known {
		return Refusal{}
	}
	words := "SRP login refused: " + why.words
	if l, ok := readSRPLogin(r); ok && reason == srpUnitTooLarge {
		words += fmt.Sprintf("; the REQ asked for %d bytes", l.maxUnit)
	}
	return Refusal{Words: words, Advice: why.advice, Known: true}
}
