package fact

import (
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
)

// View is what the trackers know of the capture as a whole. The built-in rules find it behind check.Capture.
// A tracker that has something to tell a cause adds a small interface here.
type View struct {
	Subnet
	DataPaths
	Neighbours
	Senders
	Models
	// Survey returns the subnet with what the models add to it.
	Survey func() flow.Fabric
	Managers
	Summarize func() flow.Summary
	// Zone is that of clock times, or nil if findings count seconds from the first frame.
	Zone *time.Location
}

// Summary says what has been examined so far.
func (v *View) Summary() flow.Summary { return v.Summarize() }

// Fabric returns the subnet as the frames so far show it.
func (v *View) Fabric() flow.Fabric { return v.Survey() }

// Subnet is the model of ports and LIDs.
type Subnet interface {
	// Name fills in the address and name of a party.
	Name(Party, *flow.Endpoint)
	// Port returns the port with a GUID, or nil.
	Port(decode.GUID) *flow.Port
	// Holder returns the port that has a LID now, or nil.
	Holder(decode.LID) *flow.Port
	// Departure returns the latest move away from a LID. Its Port is nil if there was none.
	Departure(decode.LID) flow.Move
	// StaleUse returns what a host sent to a LID since the latest move away from it, or nil.
	StaleUse(sender Party, lid decode.LID) *StaleLID
	// Await notes in a wait what is known of its peer by now.
	Await(w *Wait, peer Party)
	// SMLID returns the LID of the master subnet manager, or 0.
	SMLID() decode.LID
}
