package compare

import "time"

// span is a time in which two hosts exchanged data without a pause, on the clock of one capture.
type span struct {
	from, to time.Duration
	next     int
}

func (ps *paths) noteData(p path, side Side, at time.Duration) {
	const pause = 100 * time.Millisecond
	busy := &ps.pair(p).busy[side]
	if busy.first != none && at-ps.spans.Get(busy.last).to < pause {
		ps.spans.Edit(busy.last).to = at
		return
	}
	added := ps.spans.Append(span{at, at, none})
	if busy.first == none {
		busy.first = added
	} else {
		ps.spans.Edit(busy.last).next = added
	}
	busy.last = added
}

// dataSinceLatestMAD takes the time of each MAD of a pair in turn, and reports whether data passed since the one before.
func (c *Comparison) dataSinceLatestMAD(p *pair, at time.Duration) (passed bool) {
	since, later := p.latestMAD, p.hasMAD
	p.latestMAD, p.hasMAD = at, true
	if !later {
		return false
	}
	for side := range p.busy {
		busy, start := &p.busy[side], c.covered[side].from
		for busy.first != none {
			s := c.spans.Get(busy.first)
			if s.to >= since-start {
				passed = passed || s.from <= at-start
				break
			}
			busy.first = s.next
		}
	}
	return passed
}
