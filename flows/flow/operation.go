package flow

import (
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/pcaps"
)

// Partition is the hosts and routers whose P_Key tables hold one key.
type Partition struct {
	// PKey lacks the membership bit.
	PKey          decode.PKey
	Full, Limited []Endpoint
}

// Group is a multicast group.
type Group struct {
	MGID    decode.GID
	MLID    decode.LID
	PKey    decode.PKey
	MTU     decode.MTU
	Rate    decode.Rate
	Members []Endpoint
	// Seen is the latest answer of the SA that describes the group.
	Seen pcaps.Mark
}

// SAClient is the load that one port puts on the SA.
type SAClient struct {
	Endpoint
	// Requests counts exchanges, and Retries the repeats of their requests.
	Requests, Retries, Answered int
	// Bytes is the size of the records that the SA sent it.
	Bytes uint64
	// Waited sums the time from each request to its answer, and Slowest is the longest.
	Waited, Slowest time.Duration
}

// Latency returns the mean time to an answer.
func (r *SAClient) Latency() time.Duration { return r.Waited / time.Duration(max(1, r.Answered)) }

// SweepKind says how much a sweep does.
type SweepKind string

// The kinds of sweep.
const (
	LightSweep SweepKind = "light" // asks each switch whether a link has changed
	HeavySweep SweepKind = "heavy" // finds every node, and sets what needs it
	Scan       SweepKind = "scan"  // finds every node and sets nothing, as ibnetdiscover or a standby manager does
)

// Trigger is what set a sweep off. It is empty if nothing on the wire shows it, as with a timer or a signal.
type Trigger string

// The triggers.
const (
	ByStart      Trigger = "manager started"
	ByTrap       Trigger = "trap"
	ByLightSweep Trigger = "light sweep found a change"
	ByFailure    Trigger = "timeouts in the last sweep"
)

// Sweep is one pass over the subnet by a program at the capture point.
type Sweep struct {
	First, Last pcaps.Mark
	Kind        SweepKind
	// Requests counts exchanges, and Sets those of them that write.
	Requests, Sets int
	Trigger        Trigger
	// Trap is set with ByTrap.
	Trap SweepTrap
	// Waits has the nodes that needed a retry or answered late, the longest wait first.
	Waits []Wait
}

// SweepTrap is the trap that set a sweep off.
type SweepTrap struct {
	pcaps.Mark
	Number decode.Trap
	From   Endpoint
}

// Duration returns the time from the sweep's first frame to its last.
func (s *Sweep) Duration() time.Duration { return s.Last.At - s.First.At }

// Wait is the time that a sweep had requests to one node outstanding, past their first timeout or a second.
type Wait struct {
	Node  Endpoint
	First pcaps.Mark
	For   time.Duration
}

// Delivery is where the forwarding tables take a packet.
type Delivery string

// The deliveries.
const (
	Delivered    Delivery = "delivered"
	DeadEnd      Delivery = "dead-end" // a switch has no route, or its route leaves by a link that is down
	Loop         Delivery = "loop"
	WrongPort    Delivery = "wrong-port"
	UnknownRoute Delivery = "unknown" // the capture lacks a table or a link
)

// Route is the way from one LID to another, by the forwarding tables.
type Route struct {
	From, To Endpoint
	Outcome  Delivery
	// Hops has each switch on the way once.
	Hops []Hop
	// End is where the last hop leads, if that is known. In a loop it is a switch among Hops.
	End Socket
}

// Hop is a switch on a route.
type Hop struct {
	Switch Endpoint
	// In and Out are port numbers. Port 0 is the switch itself, and an Out of decode.NoRoute drops the packet.
	In, Out uint8
	// Entry is the frame that shows Out. If it was not seen, Out is not known.
	Entry pcaps.Mark
}

// RoutesChanged is the event of a sweep that sends some LIDs another way.
type RoutesChanged struct {
	// Mark is the first block that differs.
	pcaps.Mark
	// Entries counts the table entries that name another port than before, and LIDs and Switches those that they belong to.
	Entries, LIDs, Switches int
	// Lopsided has the switches whose uplinks now carry very unequal shares, and did not before.
	Lopsided []Imbalance
}

// Imbalance is the most and the least used uplink of a switch.
type Imbalance struct {
	Busiest, Idlest Socket
	// Most and Least count the hosts' LIDs that leave by each.
	Most, Least int
}
