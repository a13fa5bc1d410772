package ulp

import (
	"encoding/binary"
	"fmt"
)

// rtrs is the transport of RNBD, after Linux's drivers/infiniband/ulp/rtrs/rtrs-pri.h and rtrs-srv.c.
// Its port, 1234, is that of many a test program too, so only the magic number counts.
var rtrs = protocol{
	name: "RTRS", marked: true, kernel: true,
	listen:    "load the server with `modprobe rnbd_server`, and check its port_nr",
	recognize: func(r Request) bool { return len(r.Data) > 2 && hasRTRSMagic(r.Data[2:]) },
	request:   rtrsRequestFields, reply: rtrsReplyFields, refusal: rtrsRefusal,
}

func hasRTRSMagic(data []byte) bool {
	return len(data) >= 6 && binary.LittleEndian.Uint16(data) == 0x1bbd
}

func rtrsVersion(data []byte) Field { return Field{"version", fmt.Sprintf("%d.%d", data[3], data[2])} }

func rtrsRequestFields(r Request) []Field {
	le, d := binary.LittleEndian, r.Data
	if len(d) < 45 || !hasRTRSMagic(d[2:]) {
		return nil
	}
	return []Field{
		rtrsVersion(d[2:]), {"connection", fmt.Sprintf("%d of %d", int(le.Uint16(d[6:]))+1, le.Uint16(d[8:]))},
		number("attempt", le.Uint16(d[10:])), {"path", fmt.Sprintf("%x", d[12:28])}, {"session", fmt.Sprintf("%x", d[28:44])},
		yesNo("first of its session", d[44]&1 != 0),
	}
}

func rtrsReplyFields(data []byte) []Field {
	if len(data) < 16 || !hasRTRSMagic(data) {
		return nil
	}
	le := binary.LittleEndian
	return []Field{
		rtrsVersion(data), number("queue depth", le.Uint16(data[6:])),
		size("largest I/O", le.Uint32(data[8:])), size("largest header", le.Uint32(data[12:])),
	}
}

// rtrsCauses is keyed by Linux's errno.
var rtrsCauses = map[int16]cause{
	6:   {"the server does not know the session (ENXIO)", "The server has restarted or has dropped the session. Unmap the device and map it again."},
	12:  {"the server is out of memory (ENOMEM)", "Read the server's kernel log. A smaller sess_queue_depth or max_chunk_size of rtrs_server may fit."},
	16:  {"the server is still closing the old path (EBUSY)", "The client tries again by itself. If this lasts, read the server's kernel log."},
	17:  {"the server already has a path between these two addresses (EEXIST)", "If the client has lost that path, the server has yet to notice. If this lasts, look for an address that is given twice in the mapping."},
	104: {"the request does not fit the server or the session (ECONNRESET)", "Read the server's kernel log, and compare the RTRS versions of the two kernels."},
}

func rtrsRefusal(_ Request, data []byte) Refusal {
	if !hasRTRSMagic(data) {
		return Refusal{}
	}
	errno := -int16(binary.LittleEndian.Uint16(data[4:]))
	why, known := rtrsCauses[errno]
	if !known {
		why = cause{fmt.Sprint("error ", -errno), "Read the server's kernel log."}
	}
	return Refusal{Words: "RTRS connection refused: " + why.words, Advice: why.advice, Known: true}
}
