package mad

import (
	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/flows/internal/store"
)

// query is what a request to the SA needs until it is answered.
type query struct {
	question store.Key
	exchange store.Ref
	// path is the start of a PathRecord that was asked for, up to its P_Key.
	path [52]byte
}

// openQuery takes a new request to the SA.
func (t *Tracker) openQuery(e *exchange, p *fact.Packet) {
	var q *query
	e.query, q = t.queries.New()
	q.question, q.exchange = question(p), t.lookUp(e.key)
	if p.MAD.Attribute == decode.AttrPathRecord && !p.Cut {
		copy(q.path[:], p.Payload[min(len(p.Payload), decode.ClassSA.DataOffset()):])
	}
	e.second = t.load.requested(p)
	t.askedSA(e, p)
	t.followEarlierTry(e, q, p)
}

func (t *Tracker) closeQuery(e *exchange) {
	q := t.queries.At(e.query)
	t.unanswered.Delete(q.question, q.exchange)
	t.queries.Free(e.query)
	e.query = 0
}
