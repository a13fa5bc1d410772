package fact

import (
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/hosts"
	"github.com/madcap/madcap/pcaps"
)

// Event is a fact that belongs to no single flow, and may change. Its tracker keeps it up to date and
// posts it after each change. One that never changes needs no Status.
type Event interface{ State() *Status }

// Status is embedded in every Event.
type Status struct {
	// Withdrawn says that later packets disproved the event, and Final that it will not change again.
	Withdrawn, Final bool
	posted           bool
}

// State returns the status.
func (s *Status) State() *Status { return s }

// Rules is what a tracker may ask of the engine.
type Rules interface {
	// WantsOrdinary reports whether any rule asks about ordinary flows of a kind.
	WantsOrdinary(flow.Kind) bool
	// Watches reports whether the rules must be told of a flow's end, however ordinary it is.
	Watches(flow.ID) bool
}

// Outbox is the way out of a tracker. The flows that it is given are reused.
type Outbox struct {
	Rules
	// Changed takes an open flow: an unusual one each time that it changes, and an ordinary one at each
	// outcome if the rules want that.
	Changed func(*Flow)
	// Progressed, which may be nil, takes every flow whose outcome has changed.
	Progressed func(*Flow)
	// Ended takes a flow that is over, unless it is ordinary and the rules have nothing more to learn of it.
	// Those are counted here, and given to Ordinary if that is not nil.
	Ended, Ordinary                 func(*Flow)
	OrdinaryAnswers, OrdinaryCloses uint64

	// Missing is told of packets that must have been sent, but were not captured.
	Missing func(Missing)

	bodies
	events []any
	limits map[Limit]*LimitReached
}

// Post queues a pointer to an event for the rules. Posting an Event that is queued already costs nothing.
func (o *Outbox) Post(event any) {
	if changing, ok := event.(Event); ok {
		status := changing.State()
		if status.posted {
			return
		}
		status.posted = true
	}
	o.events = append(o.events, event)
}

// Queued counts the events that Drain would deliver.
func (o *Outbox) Queued() int { return len(o.events) }

// Drain delivers the queued events, and those that are posted meanwhile.
func (o *Outbox) Drain(deliver func(event any)) {
	for i := 0; i < len(o.events); i++ {
		if changing, ok := o.events[i].(Event); ok {
			changing.State().posted = false
		}
		deliver(o.events[i])
	}
	clear(o.events)
	o.events = o.events[:0]
}

// Missing is a packet that the capture lacks.
type Missing struct {
	// Mark is the frame that proves it.
	pcaps.Mark
	From, To hosts.ID
	// MaybeEarlier says that it may have been sent before the capture began.
	MaybeEarlier bool
	// Hint says that it is only likely, as is the answer to a request that was never repeated.
	Hint bool
	What string
	Flow flow.ID
}

// Limit is a bound on something that input can grow.
type Limit struct {
	Size int
	// Of is what is counted, and Cost what happens past the limit.
	Of, Cost string
	// Harmless says that no warning or error goes untold for it.
	Harmless bool
}

// LimitReached says that the results are partial.
type LimitReached struct {
	Status
	Limit
	First pcaps.Mark
	Count int
}

// Shed records that a limit cost some state.
func (o *Outbox) Shed(limit Limit, at pcaps.Mark) {
	reached := o.limits[limit]
	if reached == nil {
		if o.limits == nil {
			o.limits = map[Limit]*LimitReached{}
		}
		reached = &LimitReached{Limit: limit, First: at}
		o.limits[limit] = reached
	}
	reached.Count++
	o.Post(reached)
}
