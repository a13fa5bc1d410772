package ulp

import (
	"encoding/binary"
	"fmt"
	"net/netip"
)

// lustre is Lustre's o2iblnd, after lnet/klnds/o2iblnd/o2iblnd-idl.h.
var lustre = protocol{
	name: "Lustre", port: 987, marked: true, kernel: true,
	listen:    "bring LNet up on that interface, and check with `lctl list_nids` that it has an o2ib NID",
	recognize: func(r Request) bool { return lustreOrder(r.Data) != nil },
	request:   func(r Request) []Field { return lustreFields(r.Data) }, reply: lustreFields, refusal: lustreRefusal,
}

// lustreOrder returns the sender's byte order, or nil without the magic number.
func lustreOrder(data []byte) binary.ByteOrder {
	for _, order := range []binary.ByteOrder{binary.LittleEndian, binary.BigEndian} {
		if len(data) >= 4 && order.Uint32(data) == 0x0be91b91 {
			return order
		}
	}
	return nil
}

const lustreHelloLen = 56

func lustreFields(data []byte) []Field {
	order := lustreOrder(data)
	if order == nil || len(data) < lustreHelloLen {
		return nil
	}
	return []Field{
		{"version", fmt.Sprintf("%#x", order.Uint16(data[4:]))},
		{"source NID", lustreNID(order.Uint64(data[16:]))}, {"source incarnation", fmt.Sprint(order.Uint64(data[24:]))},
		{"destination NID", lustreNID(order.Uint64(data[32:]))},
		number("queue depth", order.Uint16(data[48:])), number("most fragments", order.Uint16(data[50:])),
		size("largest message", order.Uint32(data[52:])),
	}
}

// lustreNID gives the form that lctl prints, such as 192.0.2.1@o2ib1.
func lustreNID(nid uint64) string {
	const o2ib = 5
	if nid>>48 != o2ib {
		return fmt.Sprintf("%#x", nid)
	}
	name := netip.AddrFrom4([4]byte(binary.BigEndian.AppendUint32(nil, uint32(nid)))).String() + "@o2ib"
	if network := uint16(nid >> 32); network != 0 {
		name += fmt.Sprint(network)
	}
	return name
}

const (
	lustreRace = iota + 1
	lustreNoResources
	lustreFatal
	lustreVersion
	lustreStale
	lustreFragments
	lustreQueueDepth
	lustreBadService
	lustreEarly
)

var lustreCauses = map[uint8]cause{
	lustreRace:        {"both sides dialled at once", "If this repeats, find out why the other side's own attempt never connects."},
	lustreNoResources: {"no resources", "Read the refusing node's kernel log: it could not set up the connection."},
	lustreFatal:       {"fatal error", "Read the refusing node's kernel log, and check the NID and network name with lctl list_nids."},
	lustreVersion:     {"version mismatch", "Compare the Lustre versions of the two nodes."},
	lustreStale:       {"stale incarnation", "One of the two nodes restarted LNet. If this repeats, check whether two nodes share a NID."},
	lustreFragments:   {"fragment count mismatch", "Compare the Lustre versions and page sizes of the two nodes, which set the fragment count."},
	lustreQueueDepth:  {"queue depth mismatch", "Give ko2iblnd the same peer_credits on both nodes."},
	lustreBadService:  {"invalid service ID", "Give ko2iblnd the same service port on both nodes."},
	lustreEarly:       {"not ready yet", "Wait until LNet is up on the refusing node."},
}

func lustreRefusal(r Request, data []byte) Refusal {
	order := lustreOrder(data)
	if order == nil || len(data) < 7 {
		return Refusal{}
	}
	code := data[6]
	why, known := lustreCauses[code]
	if !known {
		return Refusal{Words: fmt.Sprintf("Lustre connection refused with code %d", code)}
	}
	refusal := Refusal{Words: "Lustre connection refused: " + why.words, Advice: why.advice, Known: true, Race: code == lustreRace}
	switch code {
	case lustreRace, lustreStale:
		refusal.Negotiation = true
	case lustreQueueDepth:
		refusal.Negotiation = true
		refusal.Words += lustreLimits(r.Data, 48, data, 16)
	case lustreFragments:
		refusal.Negotiation = true
		refusal.Words += lustreLimits(r.Data, 50, data, 18)
	}
	return refusal
}

// lustreLimits sets what the REQ asked for against what the refusing node takes.
func lustreLimits(request []byte, askedAt int, reject []byte, limitAt int) (words string) {
	if order := lustreOrder(request); order != nil && len(request) >= lustreHelloLen {
		words = fmt.Sprintf("; the REQ asked for %d", order.Uint16(request[askedAt:]))
	}
	if len(reject) >= limitAt+2 && !allZero(reject[limitAt:limitAt+2]) {
		words += fmt.Sprintf("; the peer takes %d", lustreOrder(reject).Uint16(reject[limitAt:]))
	}
	return words
}
