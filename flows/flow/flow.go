// Package flow holds what an analysis yields: flows, findings, the subnet and a summary.
package flow

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/pcaps"
	"github.com/madcap/madcap/rmpp"
)

// Kind says what one flow is.
type Kind string

// The kinds of flow.
const (
	CM   Kind = "cm"   // a connection attempt, from REQ to DREP
	SIDR Kind = "sidr" // a lookup of a datagram service
	RMPP Kind = "rmpp" // a transfer in one direction
	MAD  Kind = "mad"  // a request with its retries and its answer, outside CM
)

// Kinds lists every kind.
func Kinds() []Kind { return []Kind{CM, SIDR, RMPP, MAD} }

// Outcome says how a flow ended.
type Outcome string

// The outcomes. Unanswered and Incomplete need two retries since the flow's last progress.
const (
	Established Outcome = "established" // still up
	Closed      Outcome = "closed"      // a DREQ or DREP was seen
	Rejected    Outcome = "rejected"
	Abandoned   Outcome = "abandoned" // the requester withdrew it
	Resolved    Outcome = "resolved"
	Complete    Outcome = "complete" // the last segment was acknowledged
	Aborted     Outcome = "aborted"
	Stopped     Outcome = "stopped"
	Incomplete  Outcome = "incomplete"
	Answered    Outcome = "answered"
	ErrorStatus Outcome = "error"
	Unanswered  Outcome = "unanswered"
	Pending     Outcome = "pending" // the capture cannot tell
)

// Outcomes lists the outcomes that a flow of this kind can have, the good ones first.
func (k Kind) Outcomes() []Outcome {
	switch k {
	case CM:
		return []Outcome{Established, Closed, Rejected, Abandoned, Unanswered, Pending}
	case SIDR:
		return []Outcome{Resolved, Rejected, Unanswered, Pending}
	case RMPP:
		return []Outcome{Complete, Aborted, Stopped, Incomplete, Pending}
	case MAD:
		return []Outcome{Answered, ErrorStatus, Unanswered, Pending}
	}
	return nil
}

// ID names a flow by its kind and first frame, as in "cm-1".
type ID struct {
	Kind  Kind
	Frame pcaps.FrameNumber
}

func (id ID) String() string { return string(id.Kind) + "-" + strconv.FormatUint(uint64(id.Frame), 10) }

// MarshalText gives the form "cm-1".
func (id ID) MarshalText() ([]byte, error) { return []byte(id.String()), nil }

// UnmarshalText reads the form "cm-1".
func (id *ID) UnmarshalText(text []byte) (err error) {
	*id, err = ParseID(string(text))
	return err
}

// ParseID reads the form "cm-1".
func ParseID(s string) (ID, error) {
	kind, number, _ := strings.Cut(strings.ToLower(s), "-")
	frame, err := strconv.ParseUint(number, 10, 64)
	if err != nil || Kind(kind).Outcomes() == nil {
		return ID{}, fmt.Errorf("%q is not a flow ID such as cm-1", s)
	}
	return ID{Kind(kind), pcaps.FrameNumber(frame)}, nil
}

// Flow is one exchange between two ports.
type Flow struct {
	ID        ID
	Outcome   Outcome
	Transport decode.Transport
	// Start is the timestamp of the first frame.
	Start       time.Time
	First, Last pcaps.Mark
	// Src is the requester, or the sender of a transfer. For a connection that began before the
	// capture it is the end that was heard first.
	Src, Dst Endpoint
	// Intended is set if the flow uses an old LID of a port. It is that port, as it is now.
	Intended *Endpoint
	// Retransmissions counts repeated messages and segments, without the capture's own copies.
	Retransmissions int
	// Rules names the rules that fired on the flow. It is set once the flow is over.
	Rules []string
	// Local is set if the kernel tap saw the flow.
	Local *Local

	// One of these is set: Connection for CM and SIDR, Transfer for RMPP, Exchange for MAD.
	Connection *Connection
	Transfer   *rmpp.Transfer
	Exchange   *Exchange
}

// Local is what the kernel of the capturing host knows of a flow. Its names may hold any characters.
type Local struct {
	// Interface is the port, as in "mlx5_0:1".
	Interface string
	// Process and PID name the program that began the flow, if it runs on that host and that is certain.
	Process string
	PID     uint32
	// GaveUp has the time at which the timeout of the last try ran out, and the frame that says so.
	GaveUp pcaps.Mark
}

// Duration returns the time from the first frame to the last.
func (f *Flow) Duration() time.Duration { return f.Last.At - f.First.At }

// Clone returns a copy that outlives the callback that was given f. A Transfer is shared: it goes on
// changing until the flow is over, and its payload can be read only inside the callback.
func (f *Flow) Clone() *Flow {
	clone := *f
	if f.Local != nil {
		clone.Local = new(*f.Local)
	}
	if f.Connection != nil {
		c := *f.Connection
		c.Repeats = slices.Clone(c.Repeats)
		if c.Refusal != nil {
			c.Refusal = new(*c.Refusal)
		}
		if c.Data != nil {
			c.Data = new(*c.Data)
		}
		clone.Connection = &c
	}
	if f.Exchange != nil {
		clone.Exchange = new(*f.Exchange)
	}
	return &clone
}

// Retries is a message that was sent more than once.
type Retries struct {
	// Count is the sends after the first.
	Count       int
	First, Last pcaps.Mark
	// Frames lists the first repeats, up to MaxFrames.
	Frames []pcaps.FrameNumber
}
