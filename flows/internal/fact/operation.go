package fact

import (
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/hosts"
	"github.com/madcap/madcap/pcaps"
)

// Models is what the models of a fabric in operation tell the rules.
type Models struct {
	Topology   Topology
	Counters   Counters
	Outages    Outages
	Rates      Rates
	Routes     Routes
	Partitions Partitions
	Groups     Groups
	Sweeps     Sweeps
	Keys       Keys
}

// Topology is a read-only view of the ports and their cables.
type Topology interface {
	// Ports lists every port, by GUID.
	Ports() []*flow.Port
	Port(decode.GUID) *flow.Port
	Holder(decode.LID) *flow.Port
	// Reached returns the port that a LID or a directed route was last seen to lead to, or nil.
	Reached(hosts.ID) *flow.Port
	// Addresses returns the LID and the directed route that lead to a port. One that is not known is 0.
	Addresses(*flow.Port) [2]hosts.ID
	// Answerer returns the port that sent an answer, or nil.
	Answerer(*Packet) *flow.Port
	LastSeen(*flow.Port) pcaps.Mark
	// Endpoint names a party, and Named a socket.
	Endpoint(Party) flow.Endpoint
	Named(Socket) flow.Socket

	// Cable returns what is known of the link at a socket. Only a switch heeds the number.
	Cable(p *flow.Port, number uint8) Cable
	// Cables returns the same for each socket of a port that the capture shows.
	Cables(*flow.Port) []Cable
	// Here returns the socket that the captured link leads into, and the LID at the capture point. Either may be zero.
	Here() (Socket, decode.LID)
	// Walk returns the sockets by which a directed route from the capture point leaves the switches, as far as they are known.
	Walk(route string) []Socket
}

// Cable is a link as one end has it.
type Cable struct {
	// Far is zero if it is not known. At the capture point its Host is hosts.LocalOrigin.
	Near, Far Socket
	State     decode.PortState
	Rate      flow.LinkRate
	// MTU is the largest that the near port takes.
	MTU decode.MTU
	// Seen is the near end's latest report, Reported that of either end, and Changed the latest that showed it go down or up.
	Seen, Reported, Changed pcaps.Mark
	// AtBest says that an end supports no faster lanes, and Narrow that one does not support 4 of them.
	AtBest, Narrow bool
	// Left says that the near port was put out of service, or that another has its place.
	Left bool
}

// Up reports whether the link was up when last seen.
func (c Cable) Up() bool { return c.State > decode.PortDown }

// ToSwitch reports whether a switch is at the far end.
func (c Cable) ToSwitch() bool { return IsSwitch(c.Far.Port) }

// IsSwitch reports whether a port, which may be nil, is a switch.
func IsSwitch(p *flow.Port) bool { return p != nil && p.Type == decode.NodeSwitch }

// Counters is the model of the ports' counters.
type Counters interface {
	// At returns the counters of a socket, or nil if they were never read.
	At(flow.Socket) *flow.PortCounters
	List() []flow.PortCounters
}

// CounterStuck is the first reading that has an error counter at its largest value, without showing it rise.
type CounterStuck struct {
	pcaps.Mark
	Socket  flow.Socket
	Counter flow.Counter
	Value   uint64
}

// Outage is one time that a link was down.
type Outage struct {
	Ends [2]Socket
	// LastUp, Down and Up are reports of its state. Trap is the first trap of either end after LastUp.
	LastUp, Trap, Down, Up pcaps.Mark
	Change                 *LinkChange
	// Loss is set if it went down with a switch.
	Loss *SwitchLoss
}

// Since returns the first sign of the outage.
func (o *Outage) Since() pcaps.Mark {
	if o.Trap.Seen() {
		return o.Trap
	}
	return o.Down
}

// SwitchLoss is a time in which no link led to a switch.
type SwitchLoss struct {
	Status
	Switch *flow.Port
	// Stranded says that Switch is the one at the capture point, and has lost the way to all others.
	Stranded bool
	// Links holds the outages that show it, the earliest first.
	Links []*Outage
	// Hosts and Switches are what lies behind it.
	Hosts, Switches []*flow.Port
	// With is a switch that was lost at the same time and led to the same switches, or nil. Only one of the two lists them.
	With *flow.Port
	Back pcaps.Mark
	// Reset says that it came back without its LID.
	Reset pcaps.Mark
}

// Outages is the model of links and switches that go down.
type Outages interface {
	// During returns the outage of a link that cost the packets between two moments, or nil.
	During(at Socket, first, last pcaps.Mark) *Outage
	// Behind returns the loss of a switch that had a port cut off between two moments, or nil.
	Behind(p *flow.Port, first, last pcaps.Mark) *SwitchLoss
}

// SlowLink is a link that runs slower than it did, or than its like.
type SlowLink struct {
	Status
	Ends [2]Socket
	Rate flow.LinkRate
	// Seen is the first report of that rate, and Healed the first of a full one after it.
	Seen, Healed pcaps.Mark
	// Was is its own rate at frame WasSeen, if that was faster.
	Was     flow.LinkRate
	WasSeen pcaps.Mark
	// Usual is the rate of most links of its kind, if that is faster, and Others counts those.
	Usual  flow.LinkRate
	Others int
	// ByDesign says that its hardware is no faster, or that a whole class of links runs so.
	ByDesign bool
}

// Rates is the model of the links' rates.
type Rates interface {
	// Slow returns what was wrong with the rate at a socket at a frame or since, or nil.
	Slow(at Socket, frame pcaps.FrameNumber) *SlowLink
}

// BrokenRoute is a LID that the tables do not lead to its port.
type BrokenRoute struct {
	Status
	Owner Party
	// Route is the way from one of the switches that it fails from. Sources counts those, out of the Leaves that have hosts.
	Route           flow.Route
	Sources, Leaves int
	// Culprit is the hop that is wrong, Found the latest entry on the way, and Alive the port's own report in that sweep.
	Culprit              flow.Hop
	Found, Alive, Healed pcaps.Mark
}

// Routes is the model of the forwarding tables.
type Routes interface {
	// Trace follows the tables as they were at a frame, and returns the sockets by which the switches are left too.
	Trace(from, to decode.LID, at pcaps.FrameNumber) (flow.Route, []Socket)
	// Broken returns what was wrong with the routes to a LID at a frame, or nil.
	Broken(lid decode.LID, at pcaps.FrameNumber) *BrokenRoute
}

// PKeys is a port's P_Key table from a frame on.
type PKeys struct {
	pcaps.Mark
	Keys []decode.PKey
}

// Membership says whether the table holds a partition, and as a full member.
func (t PKeys) Membership(partition decode.PKey) (member, full bool) {
	for _, key := range t.Keys {
		if key.Partition() == partition.Partition() {
			member = true
			full = full || key.IsFull()
		}
	}
	return member, full
}

// PathQuery is a request for a path. A port that is not known is nil, and Key is 0 if any partition will do.
type PathQuery struct {
	From, To *flow.Port
	Key      decode.PKey
}

// Denial is P_Key tables that keep two ports apart, or one from a group. As an event it is an empty table of paths.
type Denial struct {
	pcaps.Mark
	Key    decode.PKey
	Ports  [2]*flow.Port
	Tables [2]PKeys
	// Outsider is the port whose table, Shown, lacks the key. Removed says that the one before had it.
	// Without an outsider, neither port is a full member.
	Outsider *flow.Port
	Shown    PKeys
	Removed  bool
}

// Partitions is the model of the P_Key tables.
type Partitions interface {
	// Denial returns what kept two ports apart at a frame, or nil. If the tables show that nothing did, it returns their frames.
	Denial(a, b *flow.Port, key decode.PKey, at pcaps.FrameNumber) (denial *Denial, admitted []pcaps.Mark)
	// Table returns a port's table at a frame. It is empty if the capture lacks it.
	Table(*flow.Port, pcaps.FrameNumber) PKeys
}

// Groups is the model of the multicast groups.
type Groups interface {
	// Group returns a group without its members.
	Group(decode.GID) (flow.Group, bool)
}

// SweepWait is the time that one sweep waited for one node.
type SweepWait struct {
	Status
	Node Party
	// Sweep is the sweep's first frame, First the first request that it waited on, and Last its latest retry or answer.
	Sweep, First, Last pcaps.Mark
	For                time.Duration
	// Asked is that request's attribute. Retried says that some request was repeated, and Failed that one was given up.
	Asked           decode.Attribute
	Retried, Failed bool
}

// SlowWait is the wait past which a sweep is slow.
const SlowWait = time.Second

// Sweeps is the model of the sweeps.
type Sweeps interface {
	// Slow returns the long wait for a node that a request belongs to or follows closely, or nil.
	Slow(node Party, request pcaps.Mark) *SweepWait
	// GivenUp is like Slow for a wait of any length that failed.
	GivenUp(node Party, request pcaps.Mark) *SweepWait
}

// KeyUse is what became of a request's M_Key or SM_Key.
type KeyUse struct {
	Key decode.Secret
	// Same and Other are the responder's latest answers to this key and to another that is not zero.
	Same, Other pcaps.Mark
	// Taken is anyone's first answer to this key, and Refused a trap that names it.
	Taken, Refused pcaps.Mark
	// Complaint is the responder's latest trap 256, and Named the key in it.
	Complaint pcaps.Mark
	Named     decode.Secret
}

// IgnoredKey is an SA request that got no answer, with another SM_Key than the SA answers.
type IgnoredKey struct {
	Status
	pcaps.Mark
	KeyUse
	Requester, SA Party
	Operation     string
	Flow          flow.ID
}

// Keys is the model of the management keys.
type Keys interface {
	// MKey returns what is known of the M_Key of the SMP in a frame.
	MKey(request pcaps.FrameNumber, responder Party) (KeyUse, bool)
}
