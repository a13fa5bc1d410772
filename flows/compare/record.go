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
	"github.com/madcap/madcap/flows/internal/spill"
	"github.com/madcap/madcap/pcaps"
)

const unmatched = align.Unmatched

// MaxMADs is the most MADs of one capture that [Captures] takes. Two such captures take about 2 GB. [Stream] has no limit.
const MaxMADs = 2_000_000

// maxMADs lets a test lower the limit.
var maxMADs = MaxMADs

// sighting is a MAD in one capture.
type sighting struct {
	content
	frame pcaps.FrameNumber
	size  uint16
	icrc  icrc
}

// recording is the packets of one capture.
type recording struct {
	*Capture
	sightings *spill.Array[sighting]
	data      *spill.Array[datum]
	// identities runs parallel to sightings, and dataIdentities to data until they are matched. Their
	// times count from the capture's first frame.
	identities, dataIdentities align.Sightings
	start                      time.Time
	length                     time.Duration
	// lastData is the time of the last data packet that is compared, once they are merged.
	lastData time.Duration
}

func (c *Comparison) record(source pcaps.Source, side Side) (r *recording, err error) {
	r = &recording{
		Capture: &c.Captures[side], sightings: spill.NewArray[sighting](c.store), data: spill.NewArray[datum](c.store),
		identities: spill.NewArray[align.Sighting](c.store), dataIdentities: spill.NewArray[align.Sighting](c.store),
	}
	tooMany := func() bool { return c.collecting && r.MADs > maxMADs }
	r.Dropped, err = ingest.Scan(source, func(p *fact.Packet) bool {
		r.add(p, side, &c.paths)
		return !tooMany()
	})
	if tooMany() {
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
		r.addMAD(p, side, paths)
	}
}

func (r *recording) addMAD(p *fact.Packet, side Side, paths *paths) {
	way := paths.between(ends(&p.Packet))
	paths.pair(way).held[side] = true
	r.MADs++
	s := sighting{content: contentOf(&p.Packet), frame: p.Frame, size: packetSize(&p.Packet)}
	if p.Checked {
		s.icrc = checkICRC(&p.Packet)
	}
	r.sightings.Append(s)
	r.identities.Append(identify(p, way))
}

func (r *recording) addData(p *fact.Packet, side Side, paths *paths) {
	way := paths.between(ends(&p.Packet))
	paths.pair(way).held[side] = true
	paths.noteData(way, side, p.At)
	r.Data++
	if r.Data > maxData {
		return
	}
	r.data.Append(datum{
		side: side, frame: p.Frame, at: p.At, icrc: checkICRC(&p.Packet),
		qpn: p.BTH.DestQP, psn: p.BTH.PSN, opcode: p.BTH.Opcode, size: packetSize(&p.Packet),
	})
	r.dataIdentities.Append(identify(p, way))
}

func identify(p *fact.Packet, way path) align.Sighting {
	return align.Sighting{At: p.At, Identity: align.Identify(&p.Packet), Path: int(way), Twin: unmatched}
}

// match links the sightings of each packet that is in both captures, and counts them.
func (c *Comparison) match() (sharedData int) {
	a, b := c.recordings[A], c.recordings[B]
	c.Shared = align.Match(c.store, a.identities, b.identities)
	sharedData = align.MatchData(c.store, a.dataIdentities, b.dataIdentities, a.identities, b.identities)
	for _, r := range c.recordings {
		for i, id := range r.dataIdentities.All() {
			d := r.data.Edit(i)
			d.path, d.twin = path(id.Path), int32(id.Twin)
		}
		r.dataIdentities.Free()
		r.markResends(c.store)
	}
	return sharedData
}

func contentOf(p *decode.Packet) content {
	m := &p.MAD
	c := content{psn: p.BTH.PSN, class: m.Class, method: m.Method, status: m.Status, attribute: m.Attribute, tid: m.TID}
	switch {
	case m.Class == decode.ClassSubnetDirected:
		c.approach = approach(m)
	case m.Class == decode.ClassCM:
		c.cm = readCM(m)
	case m.Class.UsesRMPP():
		c.rmpp = readRMPP(m)
	}
	return c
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
