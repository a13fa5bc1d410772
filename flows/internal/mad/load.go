package mad

import (
	"time"

	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/clock"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/flows/internal/hosts"
	"github.com/madcap/madcap/pcaps"
)

const (
	// answerPatience is how long the answers to one second's requests are waited for.
	answerPatience = 30 * time.Second
	// maxSAs bounds the destinations whose load is measured. A subnet has one SA at a time.
	maxSAs = 64
)

// second is the requests that one SA received in one second.
type second struct {
	fact.Load
	total *fact.SALoad
}

func (s *second) retried(frame pcaps.FrameNumber) {
	if s.Retried++; len(s.Retries) < flow.MaxFrames {
		s.Retries = append(s.Retries, frame)
	}
}

func (s *second) answered(latency time.Duration) {
	s.Answered++
	s.Latency.Add(latency)
}

// loads measures how each SA copes with its requests.
type loads struct {
	out     *fact.Outbox
	current map[hosts.ID]*second
	retire  *clock.Lane[*second]
}

func newLoads(timers *clock.Timers, out *fact.Outbox) loads {
	l := loads{out: out, current: map[hosts.ID]*second{}}
	l.retire = clock.NewLane(timers, answerPatience, func(s *second) { l.sort(s) })
	return l
}

func (l *loads) requested(p *fact.Packet) *second {
	s := l.current[p.Dst.Host]
	if s == nil && len(l.current) == maxSAs {
		return nil
	}
	if s == nil || p.At-s.First.At >= time.Second {
		next := &second{Load: fact.Load{Seconds: 1, First: p.Mark, Requesters: map[hosts.ID]int{}}}
		if s != nil {
			next.total = s.total
		} else {
			next.total = &fact.SALoad{SA: p.Dst}
		}
		s, l.current[p.Dst.Host] = next, next
		l.retire.Start(s)
	}
	s.Requests++
	s.Requesters[p.Src.Host]++
	return s
}

// sort files a second as busy, as calm, or as neither.
func (l *loads) sort(s *second) {
	total := s.total
	median, best := s.Latency.Percentile(50), total.Calm.Latency.Percentile(50)
	switch {
	case s.Retried >= 2 && (20*s.Retried >= s.Requests || best > 0 && median >= 4*best):
		merge(&total.Busy, &s.Load)
	case s.Retried > 0 || s.Answered == 0 || best > 0 && median > 2*best:
		return
	case 2*median < best:
		total.Calm = fact.Load{}
		fallthrough
	default:
		merge(&total.Calm, &s.Load)
	}
	if total.Busy.Seconds > 0 {
		l.out.Post(total)
	}
}

func merge(into, s *fact.Load) {
	if into.Seconds == 0 {
		into.First, into.Requesters = s.First, map[hosts.ID]int{}
	}
	into.Seconds++
	into.Until = s.First.At + time.Second
	into.Requests += s.Requests
	into.Retried += s.Retried
	into.Answered += s.Answered
	into.Peak = max(into.Peak, s.Requests)
	into.Retries = append(into.Retries, s.Retries[:min(len(s.Retries), flow.MaxFrames-len(into.Retries))]...)
	for step, n := range s.Latency {
		into.Latency[step] += n
	}
	for requester, n := range s.Requesters {
		into.Requesters[requester] += n
	}
}

func (l *loads) close() {
	for s, ok := l.retire.Pop(); ok; s, ok = l.retire.Pop() {
		l.sort(s)
	}
}
