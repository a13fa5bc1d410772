package fact

import (
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/pcaps"
)

// Damage is a file that could not be read to its end.
type Damage struct {
	Status
	pcaps.Damage
	// Last is the frame before the damage.
	Last pcaps.Mark
}

// Contents is what the whole capture held. It is posted once, at the end.
type Contents struct {
	Status
	flow.Summary
}

// Copies is the packets that the capture shows more than once.
type Copies struct {
	Status
	flow.Retries
}

// CutMADs is the MADs that the snap length cut.
type CutMADs struct {
	Status
	flow.Retries
	// Shortest is the fewest MAD bytes that were kept.
	Shortest int
}

// Drops is the packets that the capture tool reports losing.
type Drops struct {
	Status
	First   pcaps.Mark
	Packets uint64
}

// Unseen is what one host sent and the capture lacks.
type Unseen struct {
	Status
	From, To Party
	// Heard says that other packets of that host were captured.
	Heard bool
	// Certain lists the first packets that were sent while the capture ran, and Likely the others.
	Certain, Likely           []Missing
	CertainCount, LikelyCount int
}

// BadICRC is one sender's MADs with a wrong ICRC.
type BadICRC struct {
	Status
	Sender Party
	flow.Retries
	// Good is the sender's first MAD with a correct one.
	Good pcaps.FrameNumber
}

// Malformed is a MAD that its receiver would discard.
type Malformed struct {
	Status
	pcaps.Mark
	Src, Dst  Party
	What, Why string
	// Tolerated says that Linux handles it all the same.
	Tolerated bool
}
