package cm

import (
	"time"

	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/flows/internal/store"
	"github.com/madcap/madcap/pcaps"
)

// maxServices bounds the services whose last success is kept, only to say when one stopped.
const maxServices = 1 << 16

type service struct {
	accepted pcaps.Mark
	outage   *fact.Refusals
}

// serviceOf returns what is known of the service that a connection is for.
func (t *Tracker) serviceOf(c *connection) *service {
	key := store.Key{A: uint64(c.parties[flow.Responder].Host), B: uint64(c.request.ServiceID)}
	ref := t.byService.Get(key)
	if ref == 0 {
		if len(t.services) == maxServices {
			t.services, t.byService = nil, store.Index{}
		}
		t.services = append(t.services, service{})
		ref = store.Ref(len(t.services))
		t.byService.Put(key, ref)
	}
	return &t.services[ref-1]
}

func (s *service) accept(at pcaps.Mark) {
	if s.outage != nil {
		s.outage.Back = at
	}
	s.accepted, s.outage = at, nil
}

func (s *service) refuse(dial fact.Dial, at pcaps.Mark) *fact.Refusals {
	const longestPause = 5 * time.Minute
	if s.outage == nil || at.At-s.outage.Last.At > longestPause {
		s.outage = &fact.Refusals{Before: s.accepted, First: at, Tries: map[fact.Dial]int{}}
	}
	o := s.outage
	o.Last = at
	if len(o.Tries) < maxServices {
		o.Tries[dial]++
	}
	o.Most = max(o.Most, o.Tries[dial])
	return o
}
