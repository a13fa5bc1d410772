package flow

import (
	"fmt"
	"net/netip"
	"strings"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/pcaps"
)

// Fabric is an InfiniBand subnet as a capture shows it.
type Fabric struct {
	// Ports is sorted by LID, those without one last.
	Ports    []Port
	Managers []Manager
	Links    []Link
	// Here is the LID at the capture point, if a subnet manager there shows it.
	Here decode.LID

	// Counters has the ports whose counters were read, the worst first.
	Counters   []PortCounters
	Partitions []Partition
	Groups     []Group
	Sweeps     []Sweep
	// Requesters has those who asked the SA, the one that drew the most bytes first.
	Requesters []SAClient
}

// Port is a port of a host or router, or a whole switch.
type Port struct {
	GUID     decode.GUID
	NodeGUID decode.GUID
	// Name is text from the wire, with unprintable characters escaped.
	Name string
	Type decode.NodeType
	// Number is the port's number on its node: 0 for a switch, or if it is not known.
	Number uint8
	// LID is the first of the 2^LMC LIDs that the port holds, or 0.
	LID decode.LID
	LMC uint8
	IPs []netip.Addr
	// History lists each LID that the port had, oldest first. Forgotten counts older ones that were not kept.
	History   []Binding
	Forgotten int

	// Absence is set if the port has left the subnet, and LastSeen is its latest packet. Only Fabric.Ports has them.
	Absence  Absence
	LastSeen pcaps.Mark
	// Down lists the ports of a switch whose links are down. Only Fabric.Ports has it.
	Down []uint8
}

// Absence says how a port has left the subnet.
type Absence string

// The absences.
const (
	Gone   Absence = "gone"    // its links are down, or another port has its place
	CutOff Absence = "cut off" // every way to it leads through a switch that is gone
)

// LIDSource is a kind of evidence for a LID. A higher value is trusted more.
type LIDSource uint8

// The sources, from the least trusted on.
const (
	FromREQ      LIDSource = iota + 1 // the path in a REQ: what the requester believes
	FromPacket                        // the SLID beside a GRH, an ARP or neighbour message, or a CM message
	FromSA                            // an answer of the SA
	FromNodeInfo                      // the port answered at that LID
	FromPortInfo                      // the port stated its LID
)

func (s LIDSource) String() string {
	return [...]string{"unknown", "REQ path", "source LID", "SA answer", "NodeInfo", "PortInfo"}[s]
}

// Binding says that from a frame on, a port had a LID.
type Binding struct {
	pcaps.Mark
	LID    decode.LID
	LMC    uint8
	Source LIDSource
	// Assigned is the Set that gave the LID, if it was captured.
	Assigned pcaps.FrameNumber
	// Identified is the NodeInfo that tied the directed route to the port.
	Identified pcaps.FrameNumber
}

// Holds reports whether a LID lies in the binding's range.
func (b Binding) Holds(lid decode.LID) bool { return b.LID != 0 && lid>>b.LMC == b.LID>>b.LMC }

// Manager is a subnet manager. One that is known only by its LID has no GUID.
type Manager struct {
	GUID decode.GUID
	Name string
	LID  decode.LID
	// History lists each change of state or priority, oldest first. It is never empty.
	History []ManagerState
}

// ManagerState is the role of a subnet manager from a frame on.
type ManagerState struct {
	pcaps.Mark
	State decode.SMState
	// Stated says that an SMInfo gave State and Priority. Otherwise the state is inferred, from
	// the SM LID in PortInfo or from a handover, and the priority is the last one stated, if any.
	Stated   bool
	Priority uint8
}

// Link is a cable.
type Link struct {
	A, B LinkEnd
	// These are zero until a PortInfo gives them.
	State decode.PortState
	Width decode.LinkWidth
	Speed decode.LinkSpeed
	// Faulty says that the counters of an end show a bad link, and Degraded that it runs slower than it should.
	Faulty, Degraded bool
	// Downs counts how often it was seen to go down.
	Downs int
}

// Rate returns the link's width and speed.
func (l Link) Rate() LinkRate { return LinkRate{l.Width, l.Speed} }

// LinkRate is the width and the speed of a link.
type LinkRate struct {
	Width decode.LinkWidth
	Speed decode.LinkSpeed
}

// Gbps returns the nominal rate, or 0 if it is not known.
func (r LinkRate) Gbps() float64 { return float64(r.Width.Lanes()) * r.Speed.Gbps() }

// String gives the form "4x HDR".
func (r LinkRate) String() string {
	return strings.TrimSpace(r.Width.String() + " " + r.Speed.String())
}

// Socket is a place for a cable: a numbered port of a switch, or the port of a host.
type Socket struct {
	Endpoint
	Number uint8
}

// Known reports whether the capture shows the socket.
func (s Socket) Known() bool { return s != Socket{} }

// String gives the form "leaf2[4]".
func (s Socket) String() string {
	if s.Number == 0 || s.Here && s.Name == "" {
		return s.Label()
	}
	return fmt.Sprintf("%s[%d]", s.Label(), s.Number)
}

// LinkEnd is a socket: GUID is that of a Port, and Number the port number on its node.
type LinkEnd struct {
	GUID   decode.GUID
	Number uint8
}
