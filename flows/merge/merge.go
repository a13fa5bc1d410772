// Package merge puts captures that several hosts took during one run on one clock, and gives them as
// one capture. It finds each clock's offset and drift from the packets that two captures share.
package merge

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/madcap/madcap/flows/internal/align"
	"github.com/madcap/madcap/pcaps"
)

// MaxCaptures is the most captures that are merged at once.
const MaxCaptures = 4096

// Capture is what one host took.
type Capture struct {
	// Name becomes the name of its interface.
	Name string
	// Open starts a reading. It is called several times, and must give the same frames each time.
	Open func() (Reading, error)
}

// Reading is one pass over a capture. A [pcaps.Reader] is one.
type Reading interface {
	pcaps.Source
	io.Closer
}

// Plan says how the clocks of some captures relate.
type Plan struct {
	// Clocks runs parallel to the captures.
	Clocks []Clock
	// Reference is the capture whose clock the result has: the first of the largest group that shares packets.
	Reference int

	captures []Capture
	subnets  map[view]uint8
}

// Clock is what is known of one capture's clock.
type Clock struct {
	Frames uint64
	// Root is the capture to whose clock this one is corrected. If that is not the plan's Reference, no
	// chain of shared packets ties the two, and the root's own timestamps are kept.
	Root int
	// Via is the next capture on the way to the root. Packets is how many of those that they share
	// were compared, and Strays how many of these do not fit the result.
	Via, Packets, Strays int
	// Offset is how far the clock is ahead of the root's at the capture's first frame, and Drift is the
	// seconds that it gains in a second.
	Offset time.Duration
	Drift  float64
	// Bounded says that packets in both directions hold the offset to within Uncertainty. Otherwise
	// it includes time in transit.
	Bounded     bool
	Uncertainty time.Duration

	// start is the time of the first frame on the root's clock.
	start time.Time
}

// time returns the root's time for one that counts from the capture's first frame.
func (c *Clock) time(at time.Duration) time.Time {
	return c.start.Add(at - time.Duration(float64(at)*c.Drift/(1+c.Drift)))
}

// Align reads the captures and works out their clocks, in memory that does not grow with their length.
func Align(captures []Capture) (*Plan, error) {
	if len(captures) == 0 || len(captures) > MaxCaptures {
		return nil, fmt.Errorf("%d captures cannot be merged: give from 1 to %d", len(captures), MaxCaptures)
	}
	surveys, err := surveyAll(captures, nil)
	if err != nil {
		return nil, err
	}
	found := findLinks(surveys)
	plan := newPlan(captures, surveys, found)
	if !slices.ContainsFunc(surveys, func(s *survey) bool { return s.narrowed }) {
		return plan, nil
	}
	// A subnet manager talks to more hosts than a survey holds, so look again for those that are left over.
	wanted, err := plan.leftOver()
	if err != nil || len(wanted) == 0 {
		return plan, err
	}
	if surveys, err = surveyAll(captures, wanted); err != nil {
		return nil, err
	}
	more := findLinks(surveys)
	maps.Copy(more, found)
	return newPlan(captures, surveys, more), nil
}

func surveyAll(captures []Capture, only map[uint32]bool) (surveys []*survey, err error) {
	surveys = make([]*survey, len(captures))
	for i, capture := range captures {
		if surveys[i], err = takeSurvey(capture, i, len(captures), only); err != nil {
			return nil, err
		}
	}
	return surveys, nil
}

// leftOver returns the conversations of the captures that are not aligned, or are alone.
func (p *Plan) leftOver() (map[uint32]bool, error) {
	wanted := map[uint32]bool{}
	for i, capture := range p.captures {
		if p.Aligned(i) {
			continue
		}
		s, err := takeSurvey(capture, i, len(p.captures), nil)
		if err != nil {
			return nil, err
		}
		if !s.narrowed {
			for _, next := range s.samples {
				wanted[next.conversation] = true
			}
		}
	}
	return wanted, nil
}

// Aligned reports whether a capture is on one clock with the reference, and with some other capture.
func (p *Plan) Aligned(capture int) bool {
	return p.Clocks[capture].Root == p.Reference && slices.ContainsFunc(p.Clocks, func(c Clock) bool { return c.Root == p.Reference && c.Packets > 0 })
}

// Sharing returns two captures that hold the same packets, and false if no two do.
func Sharing(captures []Capture) (first, second int, shared bool, err error) {
	// A retry in the next piece of a capture repeats a message, but not its PSN, and has no answer before it.
	const leastWithoutPSN = 4
	surveys, err := surveyAll(captures, nil)
	if err != nil {
		return 0, 0, false, err
	}
	found := findLinks(surveys)
	for _, ends := range found.inOrder() {
		l := found[ends]
		if line := align.Fit(l.pairs); l.samePSN == len(l.pairs) && line.Strays == 0 || line.Bounded && len(l.pairs)-line.Strays >= leastWithoutPSN {
			return ends[0], ends[1], true, nil
		}
	}
	return 0, 0, false, nil
}

func (l links) inOrder() [][2]int {
	return slices.SortedFunc(maps.Keys(l), func(a, b [2]int) int { return cmp.Or(a[0]-b[0], a[1]-b[1]) })
}
