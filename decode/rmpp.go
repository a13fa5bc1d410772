package decode

// RMPPPayloadOffset is where in the MAD the bytes start that PayloadLength counts.
const RMPPPayloadOffset = MADHeaderLen + rmppLen

const rmppLen = 12

// RMPPType is the kind of an RMPP packet.
type RMPPType uint8

// The RMPP packet types.
const (
	RMPPData RMPPType = iota + 1
	RMPPAck
	RMPPStop
	RMPPAbort
)

var rmppTypeNames = map[RMPPType]string{RMPPData: "DATA", RMPPAck: "ACK", RMPPStop: "STOP", RMPPAbort: "ABORT"}

func (t RMPPType) String() string { return nameOr(rmppTypeNames, t, "type %d") }

// RMPPStatus says why a transfer was stopped or aborted.
type RMPPStatus uint8

// RMPPOutOfResources is the one status of a STOP.
const RMPPOutOfResources RMPPStatus = 1

// The statuses of an ABORT.
const (
	RMPPTimeTooLong RMPPStatus = iota + 118
	RMPPBadLength
	RMPPBadFirst
	RMPPBadType
	RMPPWindowTooSmall
	RMPPSegmentTooBig
	RMPPBadStatus
	RMPPBadVersion
	RMPPTooManyRetries
	RMPPUnspecified
)

var rmppStatusNames = map[RMPPStatus]string{
	0: "normal", RMPPOutOfResources: "out of resources", RMPPTimeTooLong: "total time too long",
	RMPPBadLength: "Last and PayloadLength disagree", RMPPBadFirst: "First and segment number disagree",
	RMPPBadType: "bad RMPP type", RMPPWindowTooSmall: "NewWindowLast too small", RMPPSegmentTooBig: "segment number too big",
	RMPPBadStatus: "illegal status", RMPPBadVersion: "unsupported version", RMPPTooManyRetries: "too many retries",
	RMPPUnspecified: "unspecified",
}

func (s RMPPStatus) String() string { return nameOr(rmppStatusNames, s, "undefined status %d") }

// SegmentNumber counts the segments of a transfer from 1.
type SegmentNumber uint32

// RMPP is the header of the reliable multi-packet protocol. Without Active the rest means nothing.
type RMPP struct {
	base
	Version      uint8
	Type         RMPPType
	ResponseTime uint8
	Active       bool
	First        bool
	Last         bool
	Status       RMPPStatus
	Segment      SegmentNumber
	// LengthOrWindow is PayloadLength in DATA, and NewWindowLast in an ACK.
	LengthOrWindow uint32
}

func (r *RMPP) layout(w wire) int {
	u8(w, 0, &r.Version)
	u8(w, 1, &r.Type)
	masked(w, 2, 0xf8, &r.ResponseTime)
	flag(w, 2, 0x01, &r.Active)
	flag(w, 2, 0x02, &r.First)
	flag(w, 2, 0x04, &r.Last)
	u8(w, 3, &r.Status)
	u32(w, 4, &r.Segment)
	u32(w, 8, &r.LengthOrWindow)
	return rmppLen
}
