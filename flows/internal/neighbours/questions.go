package neighbours

import (
	"net/netip"
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/internal/clock"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/flows/internal/hosts"
	"github.com/madcap/madcap/pcaps"
)

// Linux asks three times, a second apart (mcast_solicit and retrans_time_ms), and then fails.
const (
	quickestRepeat = 100 * time.Millisecond
	slowestRepeat  = 3 * time.Second
	lastChance     = time.Second
	// keepFailure outlasts the time for which a cause is tested.
	keepFailure = 6 * time.Minute
)

// question is one address asking for another, until that answers.
type question struct {
	fact.Unresolved
	host      hosts.ID // the asker, if it takes part in RDMA
	mac       decode.MAC
	direction pcaps.Direction
	posted    bool
}

type failure struct {
	asker  hosts.ID
	target netip.Addr
}

type questions struct {
	open   map[[2]netip.Addr]*question
	failed map[failure]*question
	expiry *clock.Lane[*question]
	// failedEarlier stands for those that have left failed.
	failedEarlier bool
	// spare holds those that the rules never saw, for reuse.
	spare []*question
	// firstAsker is the sender of the first question, and severalAskers says that there is another.
	firstAsker    decode.HardwareAddress
	severalAskers bool
}

func (qs *questions) newQuestion() *question {
	last := len(qs.spare) - 1
	if last < 0 {
		return new(question)
	}
	q := qs.spare[last]
	qs.spare = qs.spare[:last]
	return q
}

func (t *Tracker) asked(m *message) {
	if t.firstAsker == (decode.HardwareAddress{}) {
		t.firstAsker = m.Sender
	}
	t.severalAskers = t.severalAskers || t.firstAsker != m.Sender
	key, p := [2]netip.Addr{m.SenderIP, m.TargetIP}, m.Packet
	q := t.open[key]
	switch {
	case q != nil && p.At-q.Last.At < quickestRepeat:
	case q != nil && (q.posted || p.At-q.Last.At <= slowestRepeat):
		fact.AddRetry(&q.Retries, p.Mark)
		if q.Count >= fact.RetriesForFailure {
			t.post(q)
		}
	case t.expiry.Len() < maxAddresses:
		q = t.newQuestion()
		q.host, q.mac, q.direction = m.party.Host, m.Sender.MAC, p.Origin.Direction
		q.Asker, q.Target, q.First, q.Last = m.SenderIP, m.TargetIP, p.Mark, p.Mark
		q.From = m.party
		q.IPoIB, q.VLAN = m.Sender.IPoIB != decode.LinkAddress{}, p.Ethernet.VLAN
		if p.Content == decode.ContentData {
			q.PKey = p.BTH.PKey
		}
		if target := t.addresses[m.TargetIP]; target != nil {
			q.Before = target.latest
		}
		t.open[key] = q
		t.expiry.Start(q)
	}
}

func (t *Tracker) replied(m *message) {
	if asker := t.addresses[m.TargetIP]; asker != nil && !m.announces() {
		asker.answered = true
	}
	key := [2]netip.Addr{m.TargetIP, m.SenderIP}
	q := t.open[key]
	if q == nil {
		return
	}
	delete(t.open, key)
	if q.posted {
		q.Reply = m.Packet.Mark
		q.Withdrawn = q.Count == fact.RetriesForFailure && q.Reply.At-q.Last.At < lastChance
		t.post(q)
	}
}

func (t *Tracker) post(q *question) {
	if q.host == 0 {
		q.host = t.hosts.Find(q.Asker)
	}
	// Linux solicits from its link-local address when no IP packet is waiting, as for RDMA.
	if q.host == 0 && q.Asker.Is6() && q.Asker.IsLinkLocalUnicast() {
		q.host = t.byMAC[q.mac]
	}
	if target := t.addresses[q.Target]; target != nil {
		q.To = target.Party
	}
	q.posted, q.Vantage = true, t.vantage(q)
	t.failed[failure{q.host, q.Target}] = q
	t.out.Post(&q.Unresolved)
}

func (t *Tracker) expire(q *question) {
	if idle := t.timers.Now() - q.Last.At; idle < slowestRepeat || q.posted && idle < keepFailure {
		t.expiry.Start(q)
		return
	}
	if key := [2]netip.Addr{q.Asker, q.Target}; t.open[key] == q {
		delete(t.open, key)
	}
	if !q.posted {
		*q = question{}
		t.spare = append(t.spare, q)
		return
	}
	q.Final = true
	t.post(q)
	t.failedEarlier = t.failedEarlier || q.warrantsWarning()
	for _, key := range []failure{{q.host, q.Target}, {0, q.Target}} {
		if t.failed[key] == q {
			delete(t.failed, key)
		}
	}
}

// Unresolved returns the latest run of questions that a host asked about an address in vain, or nil.
func (t *Tracker) Unresolved(asker hosts.ID, target netip.Addr) *fact.Unresolved {
	if q := t.failed[failure{asker, target}]; q != nil && !q.Withdrawn {
		return &q.Unresolved
	}
	return nil
}

// AnyUnresolved reports whether a question went unanswered where the reply would show.
func (t *Tracker) AnyUnresolved() bool {
	for _, q := range t.failed {
		if q.warrantsWarning() {
			return true
		}
	}
	return t.failedEarlier
}

func (q *question) warrantsWarning() bool { return !q.Withdrawn && q.Vantage == fact.WouldShow }
