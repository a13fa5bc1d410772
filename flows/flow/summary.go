package flow

import (
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/pcaps"
)

// Summary says what was examined.
type Summary struct {
	// Frames is the sum of MADs, Data, Other, Undecoded, SeenElsewhere and Tap.Events. MADs includes copies and cut ones.
	Frames, MADs, Data, Other, Undecoded uint64
	// Copies counts packets that the capture shows again, Truncated the MADs that it cut, and
	// Dropped the packets that the capture tool reports losing.
	Copies, Truncated, Dropped uint64
	// ICRCChecked counts the MADs whose ICRC was captured, and ICRCBad those of them that were wrong.
	ICRCChecked, ICRCBad uint64
	Tap                  TapSummary

	// Points counts the places of a capture that names them, as a merged one does. SeenElsewhere counts
	// the frames whose packet another of them had shown.
	Points        int
	SeenElsewhere uint64

	// Start is the timestamp of the first frame.
	Start    time.Time
	Duration time.Duration
	// LargestFrame is in bytes on the wire.
	LargestFrame int

	Transports []decode.Transport
	// Classes counts MADs by class name, OtherKinds the frames that are not RDMA, and
	// UndecodedKinds the unreadable ones by cause. The largest count comes first.
	Classes, OtherKinds, UndecodedKinds []Count
	// UnreadBodies counts by attribute the MADs of which only the headers were read, as no layer decodes the rest.
	UnreadBodies []Count
	// Flows counts the flows that have ended, in the order of Kinds and Kind.Outcomes.
	Flows []OutcomeCount
}

// TapSummary says what came from the kernel tap, which sees no data packets and nothing that firmware answers.
type TapSummary struct {
	Used bool
	// Events counts the frames that hold an event. Unaddressed counts those of them that stand in for a
	// MAD whose destination the tap could not tell.
	Events, Unaddressed uint64
}

// Count is how many frames of one sort there were.
type Count struct {
	Name   string
	Frames uint64
}

// OutcomeCount is how many flows of one kind had one outcome.
type OutcomeCount struct {
	Kind    Kind
	Outcome Outcome
	Flows   uint64
}

// Step is one frame, with the part that it played.
type Step struct {
	pcaps.Mark
	Raw    *pcaps.Frame
	Packet *decode.Packet
	// Src and Dst are set for MADs and data.
	Src, Dst Endpoint
	// Copy says that the capture showed this packet before, in frame Original. A copy belongs to no flow.
	Copy     bool
	Original pcaps.FrameNumber
	// Flows lists what the frame belongs to. An RMPP packet may belong to a transfer and then to an
	// exchange; a data packet belongs to its connection.
	Flows []Membership
}

// Membership places a frame in a flow.
type Membership struct {
	ID ID
	// Forward says that the flow's Src sent the frame.
	Forward bool
	// Repeat says that it is a retransmission.
	Repeat bool
}
