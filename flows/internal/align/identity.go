// Package align tells which frames of captures from different places show the same packet, and
// how the clocks of those places differ.
package align

import (
	"encoding/binary"
	"math/bits"

	"github.com/madcap/madcap/decode"
)

// Depth is how much of a MAD was captured.
type Depth uint8

// The depths.
const (
	HeaderOnly Depth = iota
	Identified       // through the RMPP header, or the comm IDs
	Whole
)

// Identity is what a packet keeps from one place to the next, apart from its addresses. The ICRC
// would not do: it is lost to a snap length, and it changes along a directed route.
type Identity struct {
	// digests hashes a MAD to each depth, so that captures with different snap lengths still match.
	digests [Whole + 1]uint64
	PSN     decode.PSN
	Depth   Depth
	// Directed says that each switch on the route sends the packet anew, with a PSN of its own.
	Directed bool
}

// Identify returns the identity of an RDMA packet. That of a data packet comes from its headers alone.
func Identify(p *decode.Packet) Identity {
	id := Identity{PSN: p.BTH.PSN, Depth: Whole}
	if p.Content == decode.ContentData {
		digest := Mix(uint64(p.BTH.DestQP)<<32|uint64(p.BTH.PSN), uint64(p.PayloadLength)<<8|uint64(p.BTH.Opcode))
		id.digests = [...]uint64{digest, digest, digest}
		return id
	}
	switch {
	case p.Cut && len(p.Payload) < decode.RMPPPayloadOffset:
		id.Depth = HeaderOnly
	case p.Cut:
		id.Depth = Identified
	}
	var mad [decode.MADLen]byte
	copy(mad[:], p.Payload)
	id.Directed = p.MAD.Class == decode.ClassSubnetDirected
	if id.Directed {
		const hopPointerAt, returnPathAt = 6, 192
		mad[hopPointerAt] = 0
		clear(mad[returnPathAt:])
	}
	const overlap = decode.RMPPPayloadOffset % 8 // Hash takes whole words
	id.digests[HeaderOnly] = Hash(0, mad[:decode.MADHeaderLen])
	id.digests[Identified] = Hash(id.digests[HeaderOnly], mad[decode.MADHeaderLen-overlap:decode.RMPPPayloadOffset])
	id.digests[Whole] = Hash(id.digests[Identified], mad[decode.RMPPPayloadOffset-overlap:])
	return id
}

// Key is equal for two sightings of a packet, unless a snap length left only the header of one.
func (id *Identity) Key() uint64 { return id.digests[min(id.Depth, Identified)] }

// SameContent reports whether two packets are equal as far as both were captured, PSNs of MADs apart.
func (id *Identity) SameContent(other *Identity) bool {
	depth := min(id.Depth, other.Depth)
	return id.digests[depth] == other.digests[depth]
}

// Mix hashes two words. It has no seed, so that the same input gives the same output.
func Mix(a, b uint64) uint64 {
	high, low := bits.Mul64(a^0x9e3779b97f4a7c15, 0xd6e8feb86659fd93)
	high, low = bits.Mul64(high^low^b, 0xa0761d6478bd642f)
	return high ^ low
}

// Hash adds the whole words of b to a hash.
func Hash(hash uint64, b []byte) uint64 {
	for ; len(b) >= 8; b = b[8:] {
		high, low := bits.Mul64(hash^binary.LittleEndian.Uint64(b)^0x9e3779b97f4a7c15, 0xd6e8feb86659fd93)
		hash = high ^ low
	}
	return hash
}

// BeyondChance reports whether a capture lacks more packets that were sent again than it would if it
// had only missed them. Of all packets sent again, resent, it lacks absent. Of those that needed no
// second send, it lacks missed and holds held.
func BeyondChance(absent, resent, missed, held int) bool {
	if missed == 0 {
		return absent > 0
	}
	expected := float64(resent) * float64(missed) / float64(missed+held)
	return absent > 0 && expected < 0.01 || float64(absent) > 3*expected+2
}
