package compare

import (
	"fmt"
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/pcaps"
)

// Fate is what became of a packet.
type Fate uint8

// The fates. With all but Shared, the packet is in one capture only.
const (
	Shared    Fate = iota // both captures hold it
	Lost                  // it left one place and never reached the other
	Missed                // it passed both places, and one capture missed it
	Undecided             // it was lost or missed, and the captures cannot tell which
	Outside               // the other capture may not have been running
	Elsewhere             // the other capture sees nothing between these two hosts
)

var fateNames = map[Fate]string{
	Shared: "shared", Lost: "lost", Missed: "missed", Undecided: "undecided", Outside: "outside", Elsewhere: "elsewhere",
}

func (f Fate) String() string { return fateNames[f] }

// Packet is one MAD, seen in one capture or in both.
type Packet struct {
	// Frames holds its frame in each capture, and 0 where it is absent.
	Frames [2]pcaps.FrameNumber
	// At is the time since the first packet, on A's clock.
	At        time.Duration
	Direction *Direction
	Fate      Fate
	// EarlierSends counts the earlier sends of the same message.
	EarlierSends int
	// AfterData says that its two hosts exchanged data packets since their MAD before.
	AfterData bool

	PSN       decode.PSN
	Class     decode.Class
	Method    decode.Method
	Status    decode.Status
	Attribute decode.Attribute
	TID       decode.TID
	CM        CM   // in the CM class
	RMPP      RMPP // in an RMPP transfer
}

// CM is the main fields of a CM message. Those that it lacks are zero.
type CM struct {
	// CommIDs has the sender's as the local one. SIDR's request ID counts as the requester's.
	decode.CommIDs
	// QPN is the sender's, in a REQ or REP.
	QPN decode.QPN
	// Service, SourcePort and the two timeouts are those of a REQ or SIDR_REQ.
	Service                         decode.ServiceID
	SourcePort                      uint16
	RemoteCMTimeout, LocalCMTimeout decode.Timeout
	Reason                          decode.RejectReason
}

// RMPP is the main fields of an active RMPP header. Type is zero if there is none.
type RMPP struct {
	Segment decode.SegmentNumber
	// Window is set in an ACK.
	Window      decode.SegmentNumber
	Type        decode.RMPPType
	Status      decode.RMPPStatus
	First, Last bool
}

// SeenIn returns the capture that holds the packet, and A if both do.
func (p *Packet) SeenIn() Side {
	if p.Frames[A] == 0 {
		return B
	}
	return A
}

// Label says what the packet is: "REP", "DATA 3", "ACK 1, window to 65", "SA Get(PathRecord)".
func (p *Packet) Label() string {
	switch r := p.RMPP; r.Type {
	case 0:
		return decode.OperationName(p.Class, p.Method, p.Attribute)
	case decode.RMPPData:
		return fmt.Sprintf("DATA %d", r.Segment)
	case decode.RMPPAck:
		return fmt.Sprintf("ACK %d, window to %d", r.Segment, r.Window)
	default:
		return fmt.Sprintf("%v (%v)", r.Type, r.Status)
	}
}
