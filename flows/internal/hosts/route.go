package hosts

import (
	"encoding/binary"
	"fmt"

	"github.com/google/gopacket"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/internal/store"
	"github.com/madcap/madcap/pcaps"
)

// Route is a directed route as it shows on the captured link. Routes with equal hops, hop pointer
// and Via lead to the same port, whoever sends along them.
type Route struct {
	// path and ReturnPath hold a byte a hop, the last hop lowest. Hops before the last 8 are folded in.
	path, ReturnPath uint64
	// before is the path without its last hop, which is left by port Exit.
	before     uint64
	Hops, Exit uint8
	HopPointer uint8
	// Cut says that the snap length took some hops of either path.
	Cut bool
	// Via is the LID at which the directed part starts, if a LID-routed part comes first.
	Via decode.LID
	// Away says that it was seen at another point than the one whose link counts as the captured link.
	Away bool
	// Home says that it is an answer from the port at the captured link, though it is taken Away.
	Home  bool
	point uint16
}

// Outbound reports whether the sender is at the near end of the captured link.
func (r *Route) Outbound() bool { return r.HopPointer <= 1 && r.Via == 0 && !r.Away }

// Read takes the route of a directed-route SMP.
func (r *Route) Read(p *decode.Packet) {
	r.Hops, r.HopPointer, r.Via = p.MAD.HopCount(), p.MAD.HopPointer(), 0
	var source decode.LID
	if r.Hops <= 8 && len(p.Payload) >= decode.MADLen {
		// Nearly every packet of a sweep comes this way, so it does without the layer.
		const drSLID, initialPath, returnPath = 32, 128, 192
		mad, unused := (*[decode.MADLen]byte)(p.Payload), 64-8*r.Hops
		r.path, r.ReturnPath = binary.BigEndian.Uint64(mad[initialPath+1:])>>unused, binary.BigEndian.Uint64(mad[returnPath+1:])>>unused
		r.before, r.Exit, r.Cut = r.path>>8, uint8(r.path), false
		source = decode.LID(binary.BigEndian.Uint16(mad[drSLID:]))
	} else {
		var smp decode.DirectedSMP
		_ = smp.DecodeFromBytes(p.MAD.LayerPayload(), gopacket.NilDecodeFeedback) // a cut path is just shorter
		r.Cut, source = p.Cut && len(smp.ReturnPath) <= int(r.Hops), smp.DrSLID
		r.walk(&smp)
	}
	if source.IsUnicast() {
		r.Via = p.LRH.DLID
		if p.MAD.Returning {
			r.Via = p.LRH.SLID
		}
	}
}

// walk packs a route that is long, or cut short by the capture.
func (r *Route) walk(smp *decode.DirectedSMP) {
	r.path, r.before, r.ReturnPath, r.Exit = 0, 0, 0, 0
	for i, port := range smp.Route(r.Hops) {
		r.before, r.path, r.Exit = r.path, addHop(r.path, port), port
		if i+1 < len(smp.ReturnPath) {
			r.ReturnPath = addHop(r.ReturnPath, smp.ReturnPath[i+1])
		}
	}
}

func addHop(path uint64, port uint8) uint64 {
	return path<<8 + path>>56*0x9e3779b97f4a7c15 + uint64(port)
}

func (r *Route) key(path uint64, hops uint8) store.Key {
	return store.Key{A: path, B: uint64(r.point)<<32 | uint64(hops)<<24 | uint64(r.HopPointer)<<16 | uint64(r.Via)}
}

// Vantage returns the point whose link counts as the captured link.
func (t *Table) Vantage() uint16 { return t.vantage }

// Parent returns the ID of the route without its last hop, or 0 if no packet took that.
func (t *Table) Parent(r *Route) ID { return ID(t.routes.Get(r.key(r.before, r.Hops-1))) }

func (t *Table) directed(p *decode.Packet, route *Route, seen *pcaps.Origin) (src, dst ID, ok bool) {
	if t.vantage == 0 && seen.Subnet == 0 {
		t.vantage = seen.Point
	}
	route.point, route.Away, route.Home = seen.Point, seen.Point != t.vantage, false
	key := route.key(route.path, route.Hops)
	key.B |= uint64(seen.Subnet) << 48
	recent := &t.recentRoutes[(route.path+route.before*7+uint64(route.HopPointer))%uint64(len(t.recentRoutes))]
	if recent.key != key || recent.id == 0 {
		*recent = found{key, ID(t.routes.Get(key))}
	}
	if recent.id == 0 {
		recent.id = t.add(&t.routes, key, address{route: describeRoute(p, route)})
	}
	target := recent.id
	origin := RemoteOrigin
	if route.Outbound() {
		origin = LocalOrigin
	}
	if p.MAD.Method.IsResponse() {
		return target, origin, target != 0
	}
	return origin, target, target != 0
}

func describeRoute(p *decode.Packet, route *Route) string {
	var smp decode.DirectedSMP
	_ = smp.DecodeFromBytes(p.MAD.LayerPayload(), gopacket.NilDecodeFeedback)
	hops := smp.Route(route.Hops)
	name := hops.String()
	if len(hops) < int(route.Hops) {
		name += ",..."
	}
	if route.Via != 0 {
		name += fmt.Sprint(" from LID ", route.Via)
	}
	return name
}
