package sweeps

import (
	"cmp"
	"slices"
	"time"

	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fabric/model"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/pcaps"
)

const (
	// maxWaits bounds the nodes that one sweep lists, and maxSpans the requests that count for each.
	maxWaits = 256
	maxSpans = 256
	// relapse is how long after a slow sweep a retry to the same node is the same trouble.
	relapse = time.Minute
)

type waitKey struct {
	sweep *sweep
	node  fact.Party
}

type wait struct {
	*fact.SweepWait
	spans []span
}

// span is the time in which one request was outstanding.
type span struct {
	request pcaps.Mark
	until   time.Duration
	retries int
	over    bool
}

// node returns who is at an address. After a link trap the last port that was found there is still the best guess.
func (m *Model) node(p fact.Party) fact.Party {
	p.Port = cmp.Or(p.Port, m.bus.Reached(p.Host))
	return p
}

// span returns the wait for a node and its entry for a request, which it adds if need be. They are nil past the bounds.
func (m *Model) span(s *sweep, to fact.Party, p *fact.Packet, add bool) (*wait, *span) {
	node := m.node(to)
	w := m.waits[waitKey{s, node.Identity()}]
	if w == nil {
		// The answer to a NodeInfo is what names the node.
		w = m.waits[waitKey{s, fact.Party{Host: to.Host}}]
	}
	if w == nil && add && len(s.waits) < maxWaits {
		w = &wait{SweepWait: &fact.SweepWait{Node: node, Sweep: s.First, First: p.Request.Mark, Asked: p.MAD.Attribute}}
		m.waits[waitKey{s, node.Identity()}] = w
		s.waits = append(s.waits, w)
	}
	if w == nil {
		return nil, nil
	}
	i, found := slices.BinarySearchFunc(w.spans, p.Request.Frame, func(s span, n pcaps.FrameNumber) int { return cmp.Compare(s.request.Frame, n) })
	if !found {
		if !add || len(w.spans) == maxSpans {
			return nil, nil
		}
		w.spans = slices.Insert(w.spans, i, span{request: p.Request.Mark})
	}
	return w, &w.spans[i]
}

func (m *Model) retried(s *sweep, p *fact.Packet) {
	w, span := m.span(s, p.Dst, p, true)
	if span == nil || span.over {
		return
	}
	span.retries++
	span.until = p.At
	// The sender waits as long after its last try as after the others.
	s.busyUntil = p.At + (p.At-span.request.At)/time.Duration(span.retries)
	if span.retries >= fact.RetriesForFailure {
		span.until = s.busyUntil
	}
	w.Retried = true
	m.sum(s, w, p.Mark)
}

func (m *Model) answered(s *sweep, p *fact.Packet) {
	if !p.Request.Fresh {
		return
	}
	if w, span := m.span(s, p.Src, p, p.At-p.Request.At > fact.SlowWait); span != nil {
		span.until, span.over = p.At, true
		m.sum(s, w, p.Mark)
	}
}

// sum adds up the time in which any request to the node was outstanding.
func (m *Model) sum(s *sweep, w *wait, at pcaps.Mark) {
	wasSlow := w.For > fact.SlowWait
	w.For, w.Failed, w.Last = 0, false, at
	var covered time.Duration
	for _, span := range w.spans {
		w.For += max(0, span.until-max(covered, span.request.At))
		covered = max(covered, span.until)
		w.Failed = w.Failed || !span.over && span.retries >= fact.RetriesForFailure
	}
	if kind := s.kind(); kind == "" || kind == flow.Scan && s.first || !wasSlow && w.For <= fact.SlowWait && !w.Failed {
		return
	}
	if list := m.slow[w.Node.Identity()]; !slices.Contains(list, w.SweepWait) {
		m.slow[w.Node.Identity()] = model.Recent(list, w.SweepWait)
	}
	m.bus.Out.Post(w.SweepWait)
}

func (m *Model) closeWaits(s *sweep) {
	for _, w := range s.waits {
		delete(m.waits, waitKey{s, w.Node.Identity()})
		m.sum(s, w, w.Last)
		w.spans, w.Final = nil, true
	}
}

// GivenUp returns a wait for a node that failed at about the time of a request, however short it was, or nil.
func (m *Model) GivenUp(node fact.Party, request pcaps.Mark) *fact.SweepWait {
	const stillSilent = 10 * time.Second
	for _, w := range slices.Backward(m.slow[node.Identity()]) {
		if w.Failed && request.Frame >= w.Sweep.Frame && request.At < w.Last.At+stillSilent {
			return w
		}
	}
	return nil
}

// Slow returns the long wait for a node that a request belongs to or follows closely, or nil.
func (m *Model) Slow(node fact.Party, request pcaps.Mark) *fact.SweepWait {
	for _, key := range []fact.Party{m.node(node).Identity(), {Host: node.Host}} {
		for _, w := range slices.Backward(m.slow[key]) {
			if w.For > fact.SlowWait && request.Frame >= w.Sweep.Frame && request.At < w.Last.At+relapse {
				return w
			}
		}
	}
	return nil
}
