package mad

import (
	"cmp"
	"hash/maphash"
	"time"

	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/flows/internal/hosts"
	"github.com/madcap/madcap/flows/internal/store"
)

// srp_daemon, and kernels before 5.15, take a new TID for each try of an SA query. Equal requests that
// follow each other sooner than this are those of several threads, and later ones are new queries.
const soonestNewTry, latestNewTry = 200 * time.Millisecond, 30 * time.Second

var seed = maphash.MakeSeed()

// question is what equal requests have in common.
func question(p *fact.Packet) store.Key {
	mad := &p.MAD
	return store.Key{
		A: hosts.Pair(p.Src.Host, p.Dst.Host)<<24 | uint64(mad.Method)<<16 | uint64(mad.Attribute),
		B: uint64(mad.Modifier) ^ maphash.Bytes(seed, mad.LayerPayload()),
	}
}

// followEarlierTry takes a new request to the SA. If an equal one is unanswered, this one takes its wait over.
func (t *Tracker) followEarlierTry(e *exchange, q *query, p *fact.Packet) {
	ref := t.unanswered.Put(q.question, q.exchange)
	// Where the capture is known to lack the SA's answers, equal requests may just be a poll.
	if ref == 0 || p.Cut || t.hosts.At(p.Dst.Host).Unseen {
		return
	}
	earlier := t.exchanges.At(ref)
	if pause := p.At - earlier.first.At; earlier.more.retryCount() > 0 || earlier.last != earlier.first || pause < soonestNewTry || pause > latestNewTry {
		return
	}
	d := e.details()
	d.Wait, d.NewTIDs = earlier.details().Wait, true
	t.wait(d, cmp.Or(d.Wait.First, earlier.first), p)
	earlier.more.Wait, earlier.more.superseded = fact.Wait{}, true
	t.report(earlier, true)
	t.report(e, true)
}
