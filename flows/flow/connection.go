package flow

import (
	"time"

	"github.com/google/gopacket"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/pcaps"
)

// Side is one end of a connection.
type Side uint8

// The ends of a connection: a flow's Src and Dst.
const (
	Requester Side = iota
	Responder
)

// Other returns the opposite end.
func (s Side) Other() Side { return 1 - s }

// String gives "client" or "server", as the reports do.
func (s Side) String() string {
	if s == Requester {
		return "client"
	}
	return "server"
}

// End returns the endpoint of a side.
func (f *Flow) End(s Side) Endpoint {
	if s == Requester {
		return f.Src
	}
	return f.Dst
}

// Connection is a connection attempt or a SIDR lookup.
type Connection struct {
	// The first of each message. In a lookup, REQ and REP are the SIDR_REQ and SIDR_REP.
	REQ, MRA, REP, RTU, DREQ, DREP pcaps.Mark
	// CommIDs is indexed by Side.
	CommIDs [2]decode.CommID
	Request Request
	Reply   Reply
	// Refusal is set if a REJ, or a SIDR_REP with a status, ended the attempt.
	Refusal *Refusal
	// EndedBy is the side that disconnected, if the outcome is Closed.
	EndedBy Side
	// Repeats lists the messages that were sent more than once.
	Repeats []Repeat
	// Data is set if a queue pair of the connection repeated a request or drew a NAK.
	Data *DataTrouble
}

// Setup returns the time from the REQ to the RTU, or to the REP if no RTU was captured.
func (c *Connection) Setup() (setup time.Duration, ok bool) {
	if !c.REQ.Seen() || !c.REP.Seen() && !c.RTU.Seen() {
		return 0, false
	}
	return max(c.REQ.At, c.REP.At, c.RTU.At) - c.REQ.At, true
}

// Request is what a REQ or SIDR_REQ asked for.
type Request struct {
	ServiceID          decode.ServiceID
	CAGUID             decode.GUID
	QPN                decode.QPN
	StartingPSN        decode.PSN
	PKey               decode.PKey
	TransportService   decode.TransportService
	MTU                decode.MTU
	ResponderResources uint8
	InitiatorDepth     uint8
	RetryCount         uint8
	RNRRetryCount      uint8
	MaxCMRetries       uint8
	RemoteCMTimeout    decode.Timeout
	LocalCMTimeout     decode.Timeout
	AckTimeout         decode.Timeout
	// Cut says that the snap length removed some fields, which are then zero.
	Cut bool
	// HasIPHeader says that Private starts with a decode.IPHeader.
	HasIPHeader bool
	Private     [92]byte
}

// ConsumerData returns the application's part of the private data, or nil if it was cut.
func (r *Request) ConsumerData() []byte {
	var header decode.IPHeader
	switch {
	case r.Cut:
		return nil
	case r.HasIPHeader && header.DecodeFromBytes(r.Private[:], gopacket.NilDecodeFeedback) == nil:
		return header.LayerPayload()
	}
	return r.Private[:]
}

// Reply is what a REP or SIDR_REP granted.
type Reply struct {
	CAGUID             decode.GUID
	QPN                decode.QPN
	ResponderResources uint8
	InitiatorDepth     uint8
	RNRRetryCount      uint8
	// Cut says that the snap length removed some fields, which are then zero.
	Cut bool
}

// Refusal is a REJ, or a SIDR_REP with a status.
type Refusal struct {
	pcaps.Mark
	By       Side
	Answered decode.Answered
	// Reason is that of a REJ, and SIDRStatus that of a lookup.
	Reason     decode.RejectReason
	SIDRStatus decode.SIDRStatus
	// Cut says that the snap length removed some fields.
	Cut           bool
	Info, Private []byte
}

// Repeat is a CM message that one side sent more than once.
type Repeat struct {
	Message decode.Attribute
	By      Side
	Retries
}

// DataTrouble is the latest request of a reliable connection that did not go through at once.
type DataTrouble struct {
	// By is the side that sent the request.
	By     Side
	Opcode decode.Opcode
	PSN    decode.PSN
	// Length is the size of an RDMA read or write.
	Length uint32
	Retries
	// NAK is the latest RNR or fatal NAK, and NAKs counts them.
	NAK  decode.Syndrome
	NAKs Retries
	// Answered says that the request went through in the end. An answer after which it came again does not count.
	Answered bool
	// Exhausted says that it has used up its retries, or its RNR retries.
	Exhausted bool
}
