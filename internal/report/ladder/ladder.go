// Package ladder folds the frames of a flow into the rungs of a ladder diagram.
package ladder

import (
	"time"

	"github.com/madcap/madcap/pcaps"
)

// Ladder is what passed between two ends, in order.
type Ladder struct {
	Left, Right string
	// TwoSided says that it is made of two captures, A and B.
	TwoSided bool
	Rungs    []Rung
}

// Kind says what a rung stands for.
type Kind string

// The kinds of rung.
const (
	Message Kind = "message" // one frame
	Run     Kind = "run"     // several frames, folded
	Silence Kind = "silence" // a time without frames
	Omitted Kind = "omitted" // frames left out of a long ladder
)

// Direction is the way that frames went.
type Direction string

// The directions.
const (
	Rightward Direction = "rightward"
	Leftward  Direction = "leftward"
	BothWays  Direction = "both"
)

// Rung is one line of a ladder.
type Rung struct {
	Kind      Kind
	Direction Direction
	At, Until time.Duration
	// First and Last bound its frames, and Frames counts them. In a two-sided ladder they count in A.
	First, Last pcaps.FrameNumber
	Frames      int
	Label, Note string
	// Trouble marks a retransmission, a NAK, a stall or a loss.
	Trouble bool
	// Rules lists the findings that begin here.
	Rules []string

	// FirstInB and LastInB bound the frames in the second capture of a two-sided ladder.
	FirstInB, LastInB pcaps.FrameNumber
	// Lost says that the frames never reached the other capture, or that a finding takes them for lost.
	Lost bool
}
