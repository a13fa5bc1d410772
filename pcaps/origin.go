package pcaps

// Origin says where and how a frame was captured. The zero Origin is that of a frame from a wire,
// in a capture that was taken in one place.
type Origin struct {
	// Point tells the places of a capture apart, counting from 1, if it was taken in several.
	Point uint16
	// Subnet tells InfiniBand subnets apart. LIDs are compared only within one.
	Subnet    uint8
	Direction Direction
	// Synthetic says that only the MAD is real, and the headers around it were made up. Such a frame
	// is never taken for a copy, and its ICRC is not checked.
	Synthetic bool
	// Details may be nil. Frames share it, so it must not be changed.
	Details *Details
}

// Details is what only the host that captured a frame can know. Its names may hold any characters.
type Details struct {
	// Interface names the point, as in "mlx5_0:1".
	Interface string
	// Process and PID name the program that sent a MAD, where that is certain.
	Process string
	PID     uint32
	// Event is set if the frame holds an event, and no packet.
	Event *Event
	// Names is what an extract has kept of the capture that it was taken from.
	Names []PortName
}

// Interface returns the name of the point, or "".
func (o *Origin) Interface() string {
	if o.Details == nil {
		return ""
	}
	return o.Details.Interface
}

// Event returns the event that the frame holds, or nil.
func (o *Origin) Event() *Event {
	if o.Details == nil {
		return nil
	}
	return o.Details.Event
}

// Direction says which way a frame passed the host that captured it.
type Direction uint8

// The directions, numbered as in pcapng's epb_flags.
const (
	UnknownDirection Direction = iota
	Inbound
	Outbound
)

// SendStatus is how the sender's kernel ended a send: enum ib_wc_status of Linux's
// include/rdma/ib_verbs.h.
type SendStatus uint8

// The statuses that a MAD's sender tells apart. Any other is a failure of the adapter.
const (
	SendOK       SendStatus = 0
	SendFlushed  SendStatus = 5  // the port or device went away, or the send was cancelled
	SendTimedOut SendStatus = 20 // the last try drew no answer
)
