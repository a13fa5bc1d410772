package compare

import (
	"slices"
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/pcaps"
)

// none stands for no index.
const none = -1

// content is the fields of a Packet that come from the wire.
type content struct {
	tid       decode.TID
	cm        CM
	rmpp      RMPP
	psn       decode.PSN
	status    decode.Status
	attribute decode.Attribute
	class     decode.Class
	method    decode.Method
	// approach sums up the ports by which a directed-route request got as far as this capture.
	approach uint32
}

// mad is a Packet as it is stored, with what the rest of its exchange says about it.
type mad struct {
	content
	frames       [2]pcaps.FrameNumber
	at           time.Duration
	earlierSends int
	// first, previous and next are sends of the same message, and replacement is the next that arrived.
	first, previous, next, replacement int
	// nextOfPair and nextLost are the next MAD, and the next lost one, between the same hosts.
	nextOfPair, nextLost int

	path      path
	fate      Fate
	afterData bool
	// anonymous says that the snap length cut off what tells its message from others.
	anonymous bool
	// answered says that an answer shows that this send arrived, and mayBeAnswered that one shows
	// that this or a later one did.
	answered, mayBeAnswered bool
	// askedAgain says that the message which it answers was repeated after it.
	askedAgain bool
	// overtaken says that a DREQ followed this RTU before the REP was due to be repeated.
	overtaken bool
	// redundant says that the same ACK had arrived before, so nothing can show the loss of this one.
	redundant bool
	// neverHeard says that the receiver took a later send of this REQ as new.
	neverHeard bool
	// undelivered marks one lost send of each message that is not known to have arrived at all.
	undelivered bool
}

func (m *mad) seenIn() Side {
	if m.frames[A] == 0 {
		return B
	}
	return A
}

// stalled reports whether the two ends behaved as they do after a loss.
func (m *mad) stalled() bool { return m.askedAgain || m.next != none || m.previous != none }

func (m *mad) packet(d *Direction) Packet {
	return Packet{
		Frames: m.frames, At: m.at, Direction: d, Fate: m.fate, EarlierSends: m.earlierSends, AfterData: m.afterData,
		PSN: m.psn, Class: m.class, Method: m.method, Status: m.status, Attribute: m.attribute, TID: m.tid, CM: m.cm, RMPP: m.rmpp,
	}
}

func (m *mad) label() string {
	p := m.packet(nil)
	return p.Label()
}

// endsExchange reports whether the packet is an answer that draws no answer itself.
func (m *mad) endsExchange() bool {
	switch {
	case m.class == decode.ClassCM:
		return !slices.Contains([]decode.Attribute{decode.AttrREQ, decode.AttrREP, decode.AttrDREQ, decode.AttrLAP, decode.AttrSIDRREQ}, m.attribute)
	case m.rmpp.Type != 0:
		return m.rmpp.Type != decode.RMPPData
	}
	return m.method.IsResponse()
}
