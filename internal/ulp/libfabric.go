package ulp

import (
	"encoding/binary"
	"fmt"
)

// libfabric is its rxm provider over verbs, after prov/rxm/src/rxm.h. Each rank listens on a port of its
// own. The verbs provider puts one byte of length before the data.
var libfabric = protocol{
	name: "libfabric", marked: true,
	listen:    "check that the rank still runs: each listens on a port that it picks when it starts",
	recognize: looksLikeRxM, request: rxmRequestFields, refusal: rxmRefusal,
}

const (
	rxmVersion, rxmConnectLen     = 1, 24
	rxmBigEndian, rxmLittleEndian = 1, 2
)

// looksLikeRxM goes by the length, the version and the flag for byte order, as there is no magic number.
func looksLikeRxM(r Request) bool {
	d := r.Data
	return r.ViaRDMACM && len(d) > rxmConnectLen && d[0] == rxmConnectLen && d[1] == rxmVersion && (d[2] == rxmBigEndian || d[2] == rxmLittleEndian) && d[3] != 0 &&
		allZero(d[1+rxmConnectLen:])
}

func rxmRequestFields(r Request) []Field {
	var order binary.ByteOrder = binary.BigEndian
	if r.Data[2] == rxmLittleEndian {
		order = binary.LittleEndian
	}
	d := r.Data[1:]
	return []Field{
		{"protocol versions", fmt.Sprintf("control %d, operations %d", d[2], d[3])}, number("requester's own port", order.Uint16(d[4:])),
		size("largest eager message", order.Uint32(d[8:])),
	}
}

func rxmRefusal(_ Request, data []byte) Refusal {
	const rejectLen, refused, already = 2, 1, 2
	data = trimZeros(data)
	if len(data) != 1+rejectLen || data[0] != rejectLen || data[1] != rxmVersion {
		return Refusal{}
	}
	switch data[2] {
	case already:
		return Refusal{
			Words:  "libfabric connection refused: both sides dialled at once",
			Advice: "If this repeats, find out why the other side's own attempt never connects.",
			Known:  true, Race: true, Negotiation: true,
		}
	case refused:
		return Refusal{
			Words:  "libfabric connection refused",
			Advice: "Run the refusing rank with FI_LOG_LEVEL=warn, and give all ranks the same libfabric version and FI_OFI_RXM_BUFFER_SIZE.",
			Known:  true,
		}
	}
	return Refusal{}
}
