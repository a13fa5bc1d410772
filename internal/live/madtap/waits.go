package madtap

import (
	"cmp"
	"slices"
	"time"

	"github.com/madcap/madcap/decode"
)

const (
	// maxWaits bounds the sends that are followed. Further ones are captured, but their end is not told.
	maxWaits = 1 << 16
	// lateRetry is how long after its timeout a program may still send a MAD again itself, as libibmad does.
	lateRetry = 250 * time.Millisecond
)

// transaction is what a request and its answer have in common.
type transaction struct {
	port  *port
	class decode.Class
	tid   decode.TID
}

func transactionOf(p *port, r *record) transaction { return transaction{p, r.class(), r.tid()} }

// wait is the latest try of a MAD whose sender expects an answer.
type wait struct {
	transaction
	sent      time.Time
	timeout   time.Duration
	last      bool
	method    decode.Method
	attribute decode.Attribute
}

type waits map[transaction]wait

func (ws waits) sent(p *port, r *record, now time.Time) {
	if r.timeoutMS == 0 || r.method().IsResponse() || len(ws) >= maxWaits {
		return
	}
	t := transactionOf(p, r)
	ws[t] = wait{t, now, time.Duration(r.timeoutMS) * time.Millisecond, r.retriesLeft == 0, r.method(), r.attribute()}
}

// received ends a wait. A port that talks to itself also receives the request.
func (ws waits) received(p *port, r *record) {
	t := transactionOf(p, r)
	if w, waiting := ws[t]; waiting && (w.method != r.method() || w.attribute != r.attribute()) {
		delete(ws, t)
	}
}

// take removes the waits that are over, and returns them with the oldest first.
func (ws waits) take(over func(wait) bool) (taken []wait) {
	for t, w := range ws {
		if over(w) {
			taken = append(taken, w)
			delete(ws, t)
		}
	}
	slices.SortFunc(taken, func(a, b wait) int { return cmp.Or(a.sent.Compare(b.sent), cmp.Compare(a.tid, b.tid)) })
	return taken
}
