package compare

import (
	"fmt"
	"time"

	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/pcaps"
)

// Side names one of the two captures. It indexes the arrays of two in this package.
type Side uint8

// The two captures.
const (
	A Side = iota
	B
)

// Other returns the other capture.
func (s Side) Other() Side { return s ^ 1 }

func (s Side) String() string {
	if s == A {
		return "A"
	}
	return "B"
}

// MarshalText gives "A" or "B".
func (s Side) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// Result is what two captures show together.
type Result struct {
	Captures [2]Capture
	// Shared counts the MADs that are in both.
	Shared int
	Clock  Clock
	// Directions holds two entries, one each way, for each two hosts whose MADs both captures see.
	Directions []*Direction
	// Packets holds each MAD once, in the order of time.
	Packets []Packet
	// Lost lists the packets whose fate is [Lost], in the same order.
	Lost []Loss
	// Data counts the packets that are not MADs.
	Data Data
	// Translations lists the hosts whose address differs between the captures.
	Translations []Translation
	// Findings holds the lost-in-transit and bad-icrc warnings, then the capture-gap notes. The frames of a
	// finding count in the capture that its Seen text names first.
	Findings []flow.Finding
}

// Capture counts what one capture holds.
type Capture struct {
	Frames int
	// MADs leaves out the Copies, which a mirror port or the "any" interface makes.
	MADs, Copies int
	// Missed counts the MADs that passed this place and are only in the other capture.
	Missed int
	// Dropped is how many packets the capture tool reports losing.
	Dropped uint64
	// Data counts the RDMA packets that are not MADs, copies left out.
	Data int
}

// Clock relates the clocks of the two captures.
type Clock struct {
	// Offset is how far B's clock is ahead of A's. It is negative if B's is behind.
	Offset time.Duration
	// Bounded says that packets in both directions hold the offset to within Uncertainty.
	// Otherwise the offset includes the time in transit.
	Bounded     bool
	Uncertainty time.Duration
}

// Direction is the MADs from one host to another.
type Direction struct {
	From, To flow.Endpoint
	// Reverse is the opposite direction.
	Reverse *Direction `json:"-"`
	// Sender is the capture that sits nearer to From, if Placed says that this is known.
	Sender Side
	Placed bool
	// Sent counts the MADs that both captures could have seen, and Lost those of them that were lost.
	Sent, Lost int
}

// Loss names a lost packet by its frame in the one capture that holds it.
type Loss struct {
	SeenIn Side
	Frame  pcaps.FrameNumber
}

// NothingSharedError says that no packet is in both captures.
type NothingSharedError struct {
	Captures [2]Capture
}

func (e *NothingSharedError) Error() string {
	a, b := e.Captures[A], e.Captures[B]
	switch {
	case a.MADs+b.MADs == 0 && a.Data+b.Data > 0:
		return fmt.Sprintf("the captures hold no MAD, and have no data packet in common (the first holds %d, the second %d): take both during one run, at the two ends of one path", a.Data, b.Data)
	case a.MADs+b.MADs == 0:
		return "neither capture holds a MAD or a data packet, so there is nothing to compare"
	case a.MADs == 0:
		return "the first capture holds no MAD: it was taken in the wrong place or at the wrong time, or nothing reached it"
	case b.MADs == 0:
		return "the second capture holds no MAD: it was taken in the wrong place or at the wrong time, or nothing reached it"
	}
	return fmt.Sprintf("the captures have no MAD in common (the first holds %d, the second %d): take both during one run, at the two ends of one path", a.MADs, b.MADs)
}
