package fact

import (
	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/pcaps"
)

// Send is a MAD that the capturing host sent.
type Send struct {
	pcaps.Mark
	From, To  Party
	Class     decode.Class
	Method    decode.Method
	Attribute decode.Attribute
}

// PortLoss is a port of the capturing host going down or away.
type PortLoss struct {
	pcaps.Mark
	Kind pcaps.EventKind
	// Back is when it was active again.
	Back pcaps.Mark
}

// LostSend is the first MAD of a flow that did not leave the capturing host, or whose answer could not reach it.
type LostSend struct {
	Send
	Flow flow.ID
	Port string
	// Event is where the tap says so, and Failure the status that the kernel gave the send, if it failed there.
	Event   pcaps.Mark
	Failure pcaps.SendStatus
	// Loss is nil if the kernel reported none.
	Loss *PortLoss
}
