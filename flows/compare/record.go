package compare

import (
	"fmt"
	"hash/crc32"
	"time"

	"github.com/google/gopacket"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/internal/align"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/flows/internal/ingest"
	"github.com/madcap/madcap/pcaps"
)

const unmatched = align.Unmatched

// MaxMADs is the most MADs of one capture that are compared. Two such captures take about 2 GB.
const MaxMADs = 2_000_000

// maxMADs lets a test lower the limit.
var maxMADs = MaxMADs

// sighting is a MAD in one capture. Its At is on that capture's clock, from the capture's first frame.
type sighting struct {
	Packet
	path  *path
	depth align.Depth
	icrc  icrc
	size  uint16
	// approach sums up the ports by which a directed-route request got as far as this capture.
	approach uint32
	twin     int // its index in the other capture
}

// recording is the MADs of one capture.
type recording struct {
	Capture
	sightings []sighting
	// identities runs parallel to sightings, until they are matched.
	identities     []align.Sighting
	data           []datum
	dataIdentities []align.Sighting
	start          time.Time
	length         time.Duration
}

func record(source pcaps.Source, side Side, paths *paths) (r *recording, err error) {
	r = new(recording)
	r.Dropped, err = ingest.Scan(source, func(p *fact.Packet) bool {
		r.add(p, side, paths)
		return r.MADs <= maxMADs
	})
	if r.MADs > maxMADs {
		return nil, fmt.Errorf("capture %v holds over %d MADs, too many to compare: cut both to the time that matters (editcap -A, -B)", side, maxMADs)
	}
	return r, err
}

func (r *recording) add(p *fact.Packet, side Side, paths *paths) {
	if r.Frames == 0 {
		r.start = p.Time
	}
	r.Frames++
	r.length = p.At
	switch {
	case p.Content < decode.ContentData:
	case p.Content == decode.ContentData:
		if p.Original == 0 {
			r.addData(p, side, paths)
		}
	case p.Original != 0:
		r.Copies++
	default:
		s, identity := sight(&p.Packet, paths), align.Identify(&p.Packet)
		s.Frames[side], s.At, s.depth = p.Frame, p.At, identity.Depth
		s.size, s.path.pair().held[side] = packetSize(&p.Packet), true
		if p.Checked {
			s.icrc = checkICRC(&p.Packet)
		}
		r.sightings = append(r.sightings, s)
		r.identities = append(r.identities, align.Sighting{At: p.At, Identity: identity, Path: s.path.number})
		r.MADs++
	}
}

func (r *recording) addData(p *fact.Packet, side Side, paths *paths) {
	way := paths.between(ends(&p.Packet))
	way.pair().held[side] = true
	way.noteData(side, p.At)
	r.Data++
	if r.Data > maxData {
		return
	}
	r.data = append(r.data, datum{
		path: way, side: side, frame: p.Frame, at: p.At, icrc: checkICRC(&p.Packet),
		qpn: p.BTH.DestQP, psn: p.BTH.PSN, opcode: p.BTH.Opcode, size: packetSize(&p.Packet),
	})
	r.dataIdentities = append(r.dataIdentities, align.Sighting{At: p.At, Identity: align.Identify(&p.Packet), Path: way.number})
}

// match links the sightings of each packet that is in both captures, and counts them.
func match(a, b *recording) (mads, data int) {
	mads = align.Match(a.identities, b.identities)
	data = align.MatchData(a.dataIdentities, b.dataIdentities, a.identities, b.identities)
	for _, r := range []*recording{a, b} {
		for i := range r.sightings {
			r.sightings[i].twin = r.identities[i].Twin
		}
		for i := range r.data {
			r.data[i].twin = int32(r.dataIdentities[i].Twin)
		}
		r.identities, r.dataIdentities = nil, nil
		r.markResends()
	}
	return mads, data
}

func sight(p *decode.Packet, paths *paths) sighting {
	m := &p.MAD
	s := sighting{
		Packet: Packet{PSN: p.BTH.PSN, Class: m.Class, Method: m.Method, Status: m.Status, Attribute: m.Attribute, TID: m.TID},
		path:   paths.between(ends(p)),
	}
	s.Direction = &s.path.Direction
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
	if p.Content == decode.ContentMAD && p.MAD.Class == decode.ClassSubnetDirected {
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
