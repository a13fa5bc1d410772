package fact

import (
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/hosts"
	"github.com/madcap/madcap/pcaps"
)

// Managers is what is known of how each SA has answered.
type Managers interface {
	// SA returns nil for a party that no request to an SA or manager was sent to.
	SA(Party) *SAHistory
	// SAOutage returns the first absence, and the first stall that requesters gave up on, within a span. Either may be nil.
	SAOutage(from, to pcaps.Mark) (*Absence, *SAStall)
}

// SAHistory holds the latest spells of each kind, oldest first.
type SAHistory struct {
	Absences []*Absence
	Stalls   []*SAStall
	Load     *SALoad
}

// Absence is a spell in which a port gave status 0x000c to requests that every subnet manager serves, and served none.
type Absence struct {
	Status
	At Party
	flow.Retries
	// Before is the last request that was served, and Back the first after.
	Before, Back pcaps.Mark
	// OfSA says that an SA query was among them, WasMaster that the port had called itself master,
	// and AtSMLID that other ports name it as the master.
	OfSA, WasMaster, AtSMLID bool
	Requesters               map[hosts.ID]bool
}

// SAStall is a spell in which an SA answered nothing, and then the requests that had queued up.
type SAStall struct {
	Status
	At Party
	// From is the first request that waited, and Woke the first answer.
	From, Woke pcaps.Mark
	// Late lists the answers that came out of the queue. Retried counts those to a small request that was
	// repeated meanwhile, and TooLate those whose requester had given up.
	Late             flow.Retries
	Retried, TooLate int
}

// Startup is a spell from a Set(PortInfo) to the SA's next answer, as in a subnet manager's first sweep.
type Startup struct {
	// Set is not seen if the SA had not been heard at all.
	Set, Answer pcaps.Mark
}
