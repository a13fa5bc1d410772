// Package align tells which frames of captures from different places show the same packet, and
// how the clocks of those places differ.
package align

import (
	"hash/maphash"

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

// Identity is what a MAD keeps from one place to the next. The ICRC would not do: it is lost to a
// snap length, and it changes along a directed route.
type Identity struct {
	Depth Depth
	// Directed says that each switch on the route sends the packet anew, with a PSN of its own.
	Directed bool
	PSN      decode.PSN
	// digests hashes the MAD to each depth, so that captures with different snap lengths still match.
	digests [Whole + 1]uint64
}

var seed = maphash.MakeSeed()

// Identify returns the identity of a MAD.
func Identify(p *decode.Packet) Identity {
	id := Identity{PSN: p.BTH.PSN, Directed: p.MAD.Class == decode.ClassSubnetDirected}
	switch {
	case !p.Cut:
		id.Depth = Whole
	case len(p.Payload) >= decode.RMPPPayloadOffset:
		id.Depth = Identified
	}
	var buffer [decode.MADLen]byte
	mad := buffer[:copy(buffer[:], p.Payload)]
	if id.Directed {
		const hopPointerAt, returnPathAt = 6, 192
		buffer[hopPointerAt] = 0
		clear(buffer[returnPathAt:])
	}
	id.digests = [...]uint64{
		HeaderOnly: maphash.Bytes(seed, buffer[:decode.MADHeaderLen]),
		Identified: maphash.Bytes(seed, buffer[:decode.RMPPPayloadOffset]),
		Whole:      maphash.Bytes(seed, mad),
	}
	return id
}
