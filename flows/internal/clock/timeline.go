// Package clock turns timestamps into a time that never runs backwards, and runs timers on it.
package clock

import "time"

const (
	// jitter is how far back a timestamp may lie and still be the same clock, seen out of order.
	jitter = time.Second
	year   = 365 * 24 * time.Hour
	// No capture lasts this long. A jump past it counts as longestTimer, which expires all that can expire.
	implausible  = 5 * year
	longestTimer = 31 * time.Minute
	// horizon keeps sums of times from overflowing, whatever the timestamps say.
	horizon = 250 * year
)

// Timeline counts the time since the first timestamp.
type Timeline struct {
	started bool
	now     time.Duration
	latest  time.Duration // the highest timestamp of the clock in use, since 1970
	// left is the highest timestamp before the last step back, while a return to it is possible.
	left    time.Duration
	hasLeft bool
	// Back is the size of the latest step back. Whoever reports it sets it to 0.
	Back time.Duration
}

// Step moves to a frame's timestamp and returns its time. A step back costs no time, and neither
// does the return from one.
func (t *Timeline) Step(stamp time.Time) time.Duration {
	at := time.Duration(stamp.UnixNano())
	step := at - t.latest
	switch {
	case !t.started:
		t.started, step = true, 0
	case step < -jitter:
		if !t.hasLeft {
			t.left, t.hasLeft = t.latest, true
		}
		t.Back, step = -step, 0
	case step < 0:
		return t.now
	case t.hasLeft && at >= t.left-jitter:
		t.hasLeft, step = false, min(step, max(0, at-t.left))
	}
	t.latest = at
	if step > implausible-t.now {
		step = min(step, longestTimer, horizon-t.now)
	}
	t.now += step
	return t.now
}

// At returns the time of a moment at which no frame came.
func (t *Timeline) At(stamp time.Time) time.Duration {
	if !t.started {
		return 0
	}
	return t.now + min(max(0, time.Duration(stamp.UnixNano())-t.latest), implausible)
}

// Now returns the time of the latest frame.
func (t *Timeline) Now() time.Duration { return t.now }
