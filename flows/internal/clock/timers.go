package clock

import "time"

// Timers runs the timers of all trackers. Each Lane has one delay, so it stays sorted by itself.
type Timers struct {
	now   time.Duration
	next  time.Duration // no timer is due before this
	lanes []interface{ run() time.Duration }
}

// Now returns the time of the last Advance.
func (t *Timers) Now() time.Duration { return t.now }

// Advance moves the time forward and fires the timers that are due.
func (t *Timers) Advance(now time.Duration) {
	t.now = max(t.now, now)
	if t.now >= t.next {
		t.run()
	}
}

const never = time.Duration(1<<63 - 1)

func (t *Timers) run() {
	t.next = never
	for _, lane := range t.lanes {
		due := lane.run()
		t.next = min(t.next, due)
	}
}

const blockLen = 256

// block is a stretch of a lane. A ring that doubled would leave as much garbage as it holds.
type block[T any] struct {
	next  *block[T]
	items [blockLen]T
	due   [blockLen]time.Duration
}

// Lane is a queue of timers with one delay. A timer cannot be stopped: its owner looks at the item
// when it fires, and starts it again if that is still in use.
type Lane[T any] struct {
	timers *Timers
	delay  time.Duration
	fire   func(T)
	// The blocks form a circle. The oldest timer is in first, and the latest in last.
	first, last     *block[T]
	started, popped uint
}

// NewLane adds a lane whose timers call fire.
func NewLane[T any](timers *Timers, delay time.Duration, fire func(T)) *Lane[T] {
	lane := &Lane[T]{timers: timers, delay: delay, fire: fire}
	timers.lanes = append(timers.lanes, lane)
	return lane
}

// Start starts a timer for the item.
func (l *Lane[T]) Start(item T) {
	i := l.started % blockLen
	if i == 0 {
		l.beginBlock()
	}
	due := l.timers.now + l.delay
	l.last.items[i], l.last.due[i] = item, due
	l.started++
	l.timers.next = min(l.timers.next, due)
}

func (l *Lane[T]) beginBlock() {
	switch {
	case l.last == nil:
		l.last = new(block[T])
		l.last.next, l.first = l.last, l.last
	case l.last.next == l.first && l.Len() > 0:
		l.last.next = &block[T]{next: l.first}
	}
	l.last = l.last.next
}

// Pop removes the oldest timer without firing it.
func (l *Lane[T]) Pop() (item T, ok bool) {
	if l.Len() == 0 {
		return item, false
	}
	oldest := &l.first.items[l.popped%blockLen]
	item, *oldest = *oldest, item
	l.popped++
	if l.popped%blockLen == 0 {
		l.first = l.first.next
	}
	return item, true
}

// Len counts the running timers.
func (l *Lane[T]) Len() int { return int(l.started - l.popped) }

// run fires what is due, and returns when the next timer is.
func (l *Lane[T]) run() time.Duration {
	for l.Len() > 0 {
		if due := l.first.due[l.popped%blockLen]; due > l.timers.now {
			return due
		}
		item, _ := l.Pop()
		l.fire(item)
	}
	return never
}
