package fact

import (
	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/pcaps"
)

// StaleForm says where an old LID was used.
type StaleForm uint8

// The places where an old LID shows.
const (
	StaleDestination StaleForm = iota // the DLID of a packet
	StalePath                         // the path in a REQ or LAP
	StaleAnswer                       // an answer of the SA
	StaleSM                           // the DLID of a request to the SA
)

// Traffic says what keeps an old LID, and so what cures it. A higher value is the harder to cure.
type Traffic uint8

// The kinds of traffic.
const (
	ToolTraffic    Traffic = iota // MADs of a program that holds a LID
	DataTraffic                   // a connection or address handle that was made before
	ConnectTraffic                // a REQ
	IPoIBTraffic
)

// Reregistration is what the capture shows of a sender's being told to look its paths up again.
type Reregistration struct {
	Kind ReregistrationKind
	pcaps.Mark
}

// ReregistrationKind is 0 if the capture does not show it.
type ReregistrationKind uint8

// What may have become of the Set(PortInfo) with ClientReregister.
const (
	Reregistered ReregistrationKind = iota + 1
	SetWithoutReregister
	CannotReregister
	SetUnanswered
	NoSetArrived
)

// SharedGUID is a port GUID that two live hosts have.
type SharedGUID struct {
	GUID  decode.GUID
	Hosts [2]Party
	// Frames show each in turn, and At is the last of them.
	Frames []pcaps.FrameNumber
	At     pcaps.Mark
}

// StaleLID is one sender's use of one old LID.
type StaleLID struct {
	Status
	flow.Move // in StaleSM, Port is the old master, or nil. Old has no frame if the move was not seen
	Form      StaleForm
	Sender    Party
	LID       decode.LID
	// Holder is the port that had the LID at the first use, or nil.
	Holder *flow.Port
	// What names the first packet. Uses counts them all, the first too.
	What string
	Uses flow.Retries
	// Asked is the SA answer that gave the sender the new LID, and Refused a REJ from the old one.
	Asked, Refused pcaps.Mark
	// Doubtful says that the capture may have missed the LID's assignment to another port.
	Doubtful bool
	// Named says that a packet gave the GID of the port that it was for.
	Named bool
	// Confirmed shows the port at its own LID meanwhile. It is needed only if the move was not seen.
	Confirmed      pcaps.Mark
	Traffic        Traffic
	Reregistration Reregistration
	// Healed is the sender's first packet to the new LID since its last use of the old.
	Healed pcaps.Mark
}

// Proven reports whether the use stands. In a lossy capture a few packets might have been answered unseen.
func (s *StaleLID) Proven() bool {
	return s != nil && !s.Withdrawn && (!s.Doubtful || s.Uses.Count > RetriesForFailure) && (s.Old.Seen() || s.Form != StaleDestination || s.Confirmed.Seen())
}

// ReusedLID is a use of a LID by a port that knew its old owner.
type ReusedLID struct {
	Status
	Sender        Party
	LID           decode.LID
	Former, Owner *flow.Port
	// Known is when the sender dealt with the former owner.
	Known, Used pcaps.Mark
	Evidence    []pcaps.FrameNumber
	What        string
	Burst       pcaps.FrameNumber
}

// DuplicateLID is two ports that state one LID.
type DuplicateLID struct {
	Status
	LID decode.LID
	// The ports, and the PortInfo in which each stated it. The second came later.
	Ports   [2]*flow.Port
	Reports [2]flow.Binding
	BySet   bool
	// Confirmed is a later frame that shows it still standing.
	Confirmed pcaps.Mark
	// Repair is the move that ended it.
	Repair flow.Move
	Burst  pcaps.FrameNumber
}

// MasterChange says that another subnet manager is master.
type MasterChange struct {
	Status
	pcaps.Mark
	Old, New *flow.Manager
	// Earlier is the frame that last showed the old one as master, and Handover its Set(SMInfo).
	Earlier, Handover pcaps.Mark
	// Stated says that an SMInfo shows it, and not only the SM LID in a PortInfo.
	Stated bool
}

// MasterConflict says that two subnet managers were master at once.
type MasterConflict struct {
	Status
	Managers [2]*flow.Manager
	// Claims are the frames in which they took turns to claim it.
	Claims []pcaps.Mark
	// Handover is set if the last claim gave the subnet to the other.
	Handover bool
}

// LinkChange is one link's going down and up, each time soon after the last.
type LinkChange struct {
	Status
	// Ends[1].Port is nil if the far end is not known. Ends[0].Number is 0 if only a trap shows the change.
	Ends  [2]Socket
	First pcaps.Mark
	// Replugged is what is at the far end now, if that is another port.
	Replugged  Socket
	Downs, Ups flow.Retries
	Up         bool
	// Excused counts the downs that came with the loss of a switch.
	Excused  int
	Evidence []pcaps.FrameNumber
	Burst    pcaps.FrameNumber
}

// Socket is one end of a link.
type Socket struct {
	Party
	Number uint8
}

// BadRecord is an answer that cannot be true, and was left out of the model.
type BadRecord struct {
	Status
	pcaps.Mark
	Record, Why string
	// Index counts the bad records so far.
	Index uint64
}
