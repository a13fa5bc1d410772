package ingest

import (
	"slices"
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/internal/align"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/flows/internal/hosts"
	"github.com/madcap/madcap/flows/internal/store"
	"github.com/madcap/madcap/pcaps"
)

const (
	// passingTime is how far apart two places may show one packet: its way, and the error of their clocks.
	passingTime = time.Second
	// resendTime is how long a packet is remembered. No sender waits longer to repeat one.
	resendTime = 100 * time.Second
	// mostPassages bounds the MADs that are remembered, and the data packets.
	mostPassages = 1 << 16
	// mostSends is how many sends of one message a sighting is held against.
	mostSends = 64
)

// passage is one packet on its way past the points of a capture.
type passage struct {
	align.Identity
	pcaps.Mark
	key      uint64
	src, dst fact.Party
	// points lists where it was seen, in order. It starts out in room.
	points []uint16
	room   [2]uint16
	// earlier and later are the neighbouring packets with the same key.
	earlier, later *passage
	// exchange is set in a request.
	exchange store.Key
	message  fact.Message
	// routed says that it goes to one host by its address.
	routed, native, answered, followsLoss bool
}

// points tells the sightings of one packet, in a capture that was taken in several places.
type points struct {
	latest   map[uint64]*passage
	requests map[store.Key]*passage
	// queues holds the MADs and the data packets apart, so that bulk data does not push the MADs out.
	queues [2][]*passage
	losses losses
}

func newPoints() *points {
	return &points{latest: map[uint64]*passage{}, requests: map[store.Key]*passage{}, losses: newLosses()}
}

// sight takes an RDMA packet. It returns its passage, and whether the trackers are to have this frame.
func (t *points) sight(p *fact.Packet) (packet *passage, follow bool) {
	id := align.Identify(&p.Packet)
	key := id.Key()
	if !id.Directed {
		key = align.Mix(key, hosts.Pair(p.Src.Host, p.Dst.Host))
	}
	packet = t.find(key, &id, p)
	if packet == nil {
		packet = t.add(key, id, p)
	}
	packet.points = append(packet.points, p.Origin.Point)
	t.losses.sight(packet, p)

	// A directed route looks different at each place, so an answer is taken where its request was.
	if id.Directed && p.MAD.Method.IsResponse() {
		if request := t.requests[exchangeKey(p, p.Dst, p.Src)]; request != nil {
			return packet, request.points[0] == p.Origin.Point
		}
	}
	return packet, len(packet.points) == 1
}

// find returns the packet that this point has yet to show: the latest with the same PSN or, as a tap
// makes PSNs up, the latest.
func (t *points) find(key uint64, id *align.Identity, p *fact.Packet) (found *passage) {
	send := t.latest[key]
	for range mostSends {
		if send == nil || p.At-send.At > passingTime {
			break
		}
		if send.SameContent(id) && !slices.Contains(send.points, p.Origin.Point) {
			if send.PSN == id.PSN && !id.Directed {
				return send
			}
			if found == nil {
				found = send
			}
		}
		send = send.earlier
	}
	return found
}

func (t *points) add(key uint64, id align.Identity, p *fact.Packet) *passage {
	kind := p.Content - decode.ContentData
	for queue := &t.queues[kind]; len(*queue) == mostPassages || len(*queue) > 0 && p.At-(*queue)[0].At > resendTime; {
		t.forget((*queue)[0])
		(*queue)[0], *queue = nil, (*queue)[1:]
	}
	packet := &passage{Identity: id, Mark: p.Mark, key: key, src: p.Src, dst: p.Dst, earlier: t.latest[key], message: fact.MessageOf(&p.Packet)}
	packet.points, packet.routed = packet.room[:0], !id.Directed && isUnicast(&p.Packet)
	packet.native = p.Transport == decode.InfiniBand
	if packet.earlier != nil {
		packet.earlier.later = packet
	}
	t.latest[key], t.queues[kind] = packet, append(t.queues[kind], packet)
	if p.Content != decode.ContentMAD {
		return packet
	}
	// A repeated REQ has the TID of its REP, but does not answer that.
	if request := t.requests[exchangeKey(p, p.Dst, p.Src)]; request != nil && (p.MAD.Class != decode.ClassCM || p.MAD.Attribute != decode.AttrREQ) {
		request.answered = true
	}
	if drawsAnswer(&p.MAD) {
		packet.exchange = exchangeKey(p, p.Src, p.Dst)
		t.requests[packet.exchange] = packet
	}
	return packet
}

func (t *points) forget(packet *passage) {
	t.losses.judge(packet)
	if packet.later != nil {
		packet.later.earlier = nil
	} else {
		delete(t.latest, packet.key)
	}
	if t.requests[packet.exchange] == packet {
		delete(t.requests, packet.exchange)
	}
}

// close judges the packets that are still remembered.
func (t *points) close(out *fact.Outbox) {
	for _, packet := range slices.Concat(t.queues[:]...) {
		t.losses.judge(packet)
	}
	t.losses.post(out)
}

func exchangeKey(p *fact.Packet, requester, responder fact.Party) store.Key {
	key := store.Key{A: uint64(p.MAD.TID), B: 1<<63 | uint64(p.MAD.Class)<<(2*hosts.Bits)}
	if p.MAD.Class != decode.ClassSubnetDirected {
		key.B |= hosts.Pair(requester.Host, responder.Host)
	}
	return key
}

func isUnicast(p *decode.Packet) bool {
	if p.Transport == decode.InfiniBand {
		return p.LRH.DLID.IsUnicast()
	}
	return !p.DGID.Addr().IsMulticast()
}

// drawsAnswer reports whether a MAD that arrives is answered by one of its own. An RMPP segment is not.
func drawsAnswer(m *decode.MAD) bool {
	if m.Class == decode.ClassCM {
		return slices.Contains([]decode.Attribute{decode.AttrREQ, decode.AttrREP, decode.AttrDREQ, decode.AttrLAP, decode.AttrSIDRREQ}, m.Attribute)
	}
	return !m.Method.IsResponse() && m.Method != decode.MethodSend && m.Method != decode.MethodTrap && fact.SegmentOf(m).Type == 0
}
