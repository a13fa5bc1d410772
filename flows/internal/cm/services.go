package cm

import (
	"cmp"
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
	// tries counts the outage's refusals of each requester, by its CA GUID or else its address.
	tries store.Counts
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
	s.accepted, s.outage, s.tries = at, nil, store.Counts{}
}

func (s *service) refuse(dial fact.Dial, at pcaps.Mark) *fact.Refusals {
	const longestPause = 5 * time.Minute
	if s.outage == nil || at.At-s.outage.Last.At > longestPause {
		s.outage, s.tries = &fact.Refusals{Before: s.accepted, First: at}, store.Counts{}
	}
	o, requester := s.outage, cmp.Or(uint64(dial.CA), uint64(dial.Requester))
	o.Last = at
	if s.tries.Len() < maxServices {
		o.Most = max(o.Most, s.tries.Add(requester))
	}
	return o
}
