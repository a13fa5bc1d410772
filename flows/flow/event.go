package flow

import (
	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/pcaps"
)

// The types in this file are events: facts that belong to no single flow. A rule judges them through check.On.

// Move is a port's change of LID. New.LID is 0 if only the loss of the old one is known.
type Move struct {
	// Port goes on changing with the subnet.
	Port     *Port
	Old, New Binding
	// LastAtOld is the last sign of the port at its old LID. Unless New was Assigned by a Set that the
	// capture holds, the move happened at some time between this and New.
	LastAtOld pcaps.Mark
}

// LIDChange is the event of one move.
type LIDChange struct {
	Move
	// Burst is the first frame of the changes that followed each other within 5 minutes.
	Burst pcaps.FrameNumber
}

// Notice is the event of a trap or a report.
type Notice struct {
	pcaps.Mark
	decode.Notice
	// Flow is the exchange that carries it.
	Flow ID
}
