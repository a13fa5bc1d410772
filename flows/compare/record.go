package compare

import (
	"errors"
	"fmt"
	"hash/crc32"
	"hash/maphash"
	"io"
	"time"

	"github.com/google/gopacket"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/internal/clock"
	"github.com/madcap/madcap/flows/internal/ingest"
	"github.com/madcap/madcap/pcaps"
)

// depth is how much of a MAD was captured.
type depth uint8

const (
	headerOnly depth = iota
	identified       // through the RMPP header, or the comm IDs
	whole
)

const unmatched = -1

// MaxMADs is the most MADs of one capture that are compared. Two such captures take about 2 GB.
const MaxMADs = 2_000_000

// maxMADs lets a test lower the limit.
var maxMADs = MaxMADs

// sighting is a MAD in one capture. Its At is on that capture's clock, from the capture's first frame.
type sighting struct {
	Packet
	path  *path
	depth depth
	// approach sums up the ports by which a directed-route request got as far as this capture.
	approach uint32
	digests  [whole + 1]uint64
	twin     int // its index in the other capture
}

// fingerprint tells one packet from all others, retransmissions too, as far as their PSNs differ.
type fingerprint struct {
	path   *path
	psn    decode.PSN
	digest uint64
}

func (s *sighting) fingerprint(d depth) fingerprint {
	if s.Class == decode.ClassSubnetDirected {
		// Each switch on the route sends the SMP anew, and a snap length may cut off the route.
		return fingerprint{digest: s.digests[d]}
	}
	return fingerprint{s.path, s.PSN, s.digests[d]}
}

// recording is the MADs of one capture.
type recording struct {
	Capture
	sightings []sighting
	start     time.Time
	length    time.Duration
	depth     depth // the least of any MAD

	// recent holds the sightings from index oldest on, which may still be copied.
	recent map[fingerprint]bool
	oldest int
}

func record(reader *pcaps.Reader, side Side, paths *paths) (*recording, error) {
	r := &recording{depth: whole, recent: map[fingerprint]bool{}}
	var frame pcaps.Frame
	var p decode.Packet
	var timeline clock.Timeline
	for {
		if err := reader.Next(&frame); errors.Is(err, io.EOF) {
			r.MADs, r.recent = len(r.sightings), nil
			r.Dropped += reader.Dropped()
			return r, nil
		} else if err != nil {
			return nil, err
		}
		if r.Frames++; r.Frames == 1 {
			r.start = frame.Time
		}
		r.length = timeline.Step(frame.Time)
		p.Decode(&frame)
		r.Dropped += uint64(p.Dropped)
		if p.Content == decode.ContentMAD {
			if len(r.sightings) == maxMADs {
				return nil, fmt.Errorf("capture %v holds over %d MADs, too many to compare: cut both to the time that matters (editcap -A, -B)", side, maxMADs)
			}
			s := sight(&p, paths)
			s.Frames[side], s.At = frame.Number, r.length
			r.add(&s)
		}
	}
}

func (r *recording) add(s *sighting) {
	for ; r.oldest < len(r.sightings) && s.At-r.sightings[r.oldest].At > ingest.CopyWindow; r.oldest++ {
		delete(r.recent, r.sightings[r.oldest].fingerprint(whole))
	}
	if r.recent[s.fingerprint(whole)] {
		r.Copies++
		return
	}
	r.recent[s.fingerprint(whole)] = true
	r.depth = min(r.depth, s.depth)
	r.sightings = append(r.sightings, *s)
}

func sight(p *decode.Packet, paths *paths) sighting {
	m := &p.MAD
	s := sighting{
		Packet: Packet{PSN: p.BTH.PSN, Class: m.Class, Method: m.Method, Status: m.Status, Attribute: m.Attribute, TID: m.TID},
		path:   paths.between(ends(p)), twin: unmatched, digests: digests(p),
	}
	s.Direction = &s.path.Direction
	switch {
	case !p.Cut:
		s.depth = whole
	case len(p.Payload) >= decode.RMPPPayloadOffset:
		s.depth = identified
	}
	switch {
	case m.Class == decode.ClassSubnetDirected:
		s.approach = approach(m)
	case m.Class == decode.ClassCM:
		s.CM = readCM(m)
	case m.Class.UsesRMPP():
		s.RMPP = readRMPP(m)
	}
	return s
}

func ends(p *decode.Packet) (from, to address) {
	if p.MAD.Class == decode.ClassSubnetDirected {
		var smp decode.DirectedSMP
		_ = smp.DecodeFromBytes(p.MAD.LayerPayload(), gopacket.NilDecodeFeedback) // a cut route is seen below
		from, to = address{lid: decode.PermissiveLID}, address{lid: decode.PermissiveLID, route: "not captured"}
		if route := smp.Route(p.MAD.HopCount()); len(route) == int(p.MAD.HopCount()) {
			to.route = route.String()
		}
		if p.MAD.Returning {
			return to, from
		}
		return from, to
	}
	if p.Transport == decode.InfiniBand {
		return address{lid: p.LRH.SLID}, address{lid: p.LRH.DLID}
	}
	return address{gid: p.SGID}, address{gid: p.DGID}
}

func approach(m *decode.MAD) uint32 {
	var smp decode.DirectedSMP
	_ = smp.DecodeFromBytes(m.LayerPayload(), gopacket.NilDecodeFeedback) // a cut path is cut alike in all frames
	entered := smp.ReturnPath[min(1, len(smp.ReturnPath)):min(max(1, int(m.HopPointer())), len(smp.ReturnPath))]
	return crc32.Update(uint32(m.HopPointer()), crc32.IEEETable, entered)
}

var seed = maphash.MakeSeed()

// digests hashes a MAD to each depth, so that captures with different snap lengths still match.
// The ICRC cannot do that, and it changes along a directed route.
func digests(p *decode.Packet) [whole + 1]uint64 {
	var buffer [decode.MADLen]byte
	mad := buffer[:copy(buffer[:], p.Payload)]
	if p.MAD.Class == decode.ClassSubnetDirected {
		const hopPointerAt, returnPathAt = 6, 192
		buffer[hopPointerAt] = 0
		clear(buffer[returnPathAt:])
	}
	return [...]uint64{
		headerOnly: maphash.Bytes(seed, buffer[:decode.MADHeaderLen]),
		identified: maphash.Bytes(seed, buffer[:decode.RMPPPayloadOffset]),
		whole:      maphash.Bytes(seed, mad),
	}
}

func readRMPP(m *decode.MAD) RMPP {
	var h decode.RMPP
	if h.DecodeFromBytes(m.LayerPayload(), gopacket.NilDecodeFeedback) != nil || !h.Active {
		return RMPP{}
	}
	r := RMPP{Type: h.Type, Status: h.Status, Segment: h.Segment, First: h.First, Last: h.Last}
	if h.Type == decode.RMPPAck {
		r.Window = decode.SegmentNumber(h.LengthOrWindow)
	}
	return r
}

func readCM(m *decode.MAD) (cm CM) {
	body, _ := m.Body() // a cut message keeps the fields that survive
	for _, layer := range body {
		switch l := layer.(type) {
		case *decode.REQ:
			cm = CM{QPN: l.QPN, Service: l.ServiceID, RemoteCMTimeout: l.RemoteCMTimeout, LocalCMTimeout: l.LocalCMTimeout}
			cm.LocalID = l.LocalID
		case *decode.SIDRREQ:
			cm.LocalID, cm.Service = l.RequestID, l.ServiceID
		case *decode.IPHeader:
			cm.SourcePort = l.SourcePort
		case *decode.SIDRREP:
			cm.RemoteID = l.RequestID
		case *decode.REP:
			cm.CommIDs, cm.QPN = l.CommIDs, l.QPN
		case *decode.REJ:
			cm.CommIDs, cm.Reason = l.CommIDs, l.Reason
		case *decode.MRA:
			cm.CommIDs = l.CommIDs
		case *decode.RTU:
			cm.CommIDs = l.CommIDs
		case *decode.DREQ:
			cm.CommIDs = l.CommIDs
		case *decode.DREP:
			cm.CommIDs = l.CommIDs
		case *decode.LAP:
			cm.CommIDs = l.CommIDs
		case *decode.APR:
			cm.CommIDs = l.CommIDs
		}
	}
	return cm
}
