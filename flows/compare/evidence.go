package compare

import (
	"iter"
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/internal/spill"
)

// history is the sends of one message.
type history struct {
	last, lastAnswer int
	// arrivals counts the sends known to have arrived, and echoes the answers that each took one.
	arrivals, echoes int
	// unheard bounds the sends that nothing has shown to have arrived.
	unheard chain
	// nextUnacked is the segment that was first sent after this one.
	nextUnacked int
	// counted says that one of its sends is marked as undelivered.
	counted bool
}

// chain is the ends of a list whose items are linked by their indexes. first is none if it is empty.
type chain struct{ first, last int }

// transfer is one direction of an RMPP exchange.
type transfer struct {
	// unacked is the segments that no ACK has covered yet.
	unacked chain
	// window is the highest that the sender is known to have been granted.
	window  decode.SegmentNumber
	lastAck int
}

// follower ties each packet to the other sends of its message, and to its answers.
type follower struct {
	*Comparison
	// transfers has each at the index of its first packet.
	transfers *spill.Array[transfer]
}

func (c *Comparison) followMessages() {
	c.histories = spill.NewArray[history](c.store)
	f := follower{c, spill.NewArray[transfer](c.store)}
	defer f.transfers.Free()
	for i, firsts := range c.related() {
		f.send(i, firsts[itself])
		m := c.mads.Get(i)
		if m.class == decode.ClassCM {
			f.followCM(i, &m, firsts)
			continue
		}
		f.answer(i, firsts[asked], m.rmpp.Type == 0)
		if m.rmpp.Type == decode.RMPPData || m.rmpp.Type == decode.RMPPAck {
			f.followRMPP(i, &m, firsts[itsTransfer])
		}
	}
}

// arrived reports whether the receiver's capture holds the packet.
func (c *Comparison) arrived(m *mad) bool {
	if m.fate == Shared {
		return true
	}
	w := c.way(m.path)
	return w.placed && m.seenIn() != w.sender
}

func (f *follower) send(i, first int) {
	h, m := f.histories.Edit(first), f.mads.Edit(i)
	if i == first {
		*h = history{last: none, lastAnswer: none, unheard: chain{none, none}, nextUnacked: none}
	} else {
		before := f.mads.Edit(h.last)
		before.next, m.earlierSends = i, before.earlierSends+1
	}
	if h.lastAnswer != none {
		f.mads.Edit(h.lastAnswer).askedAgain = true
	}
	m.first, m.previous, h.last = first, h.last, i
	m.redundant = m.rmpp.Type == decode.RMPPAck && h.arrivals > 0
	switch {
	case f.arrived(m):
		h.arrivals++
	case h.unheard.first == none:
		h.unheard = chain{i, i}
	default:
		h.unheard.last = i
	}
}

// unheard yields those sends of a message, to be changed.
func (f *follower) unheard(h *history) iter.Seq[*mad] {
	return func(yield func(*mad) bool) {
		for i := h.unheard.first; i != none && i <= h.unheard.last; {
			m := f.mads.Edit(i)
			if !f.arrived(m) && !yield(m) {
				return
			}
			i = m.next
		}
	}
}

// answer notes that packet i answers the message with that first send. An echo is sent once for each
// arrival, so a second one proves a second arrival. Other answers repeat on their own timers, and prove only one.
func (f *follower) answer(i, first int, echo bool) {
	if first == none {
		return
	}
	h := f.histories.Edit(first)
	h.lastAnswer = i
	if echo {
		h.echoes++
	}
	if h.arrivals >= max(1, h.echoes) || h.unheard.first == none {
		return
	}
	for send := range f.unheard(h) {
		send.mayBeAnswered = h.arrivals == 0
	}
	f.mads.Edit(h.unheard.last).answered = true
	h.unheard.first = none
	h.arrivals++
}

func (f *follower) followCM(i int, m *mad, firsts relatives) {
	if m.attribute == decode.AttrREP && firsts[asked] != none {
		f.noteFreshREQ(m, f.histories.Get(firsts[asked]))
	}
	echo := m.attribute == decode.AttrSIDRREP || m.attribute == decode.AttrDREP || m.attribute == decode.AttrRTU
	f.answer(i, firsts[asked], echo)
	f.answer(i, firsts[askedToo], false)

	const repTimeout = 4 * time.Second // of RDMA-CM
	first := firsts[ownRTU]
	if first == none {
		first = firsts[peersRTU]
	}
	if first == none {
		return
	}
	if rtu := f.mads.Edit(f.histories.Get(first).last); m.at-rtu.at < repTimeout {
		rtu.overtaken = true
	}
}

// noteFreshREQ looks at a REP that comes at once after a repeated REQ. A receiver that knew the REQ
// would have sent an MRA or nothing, so it never had the earlier ones.
func (f *follower) noteFreshREQ(rep *mad, req history) {
	if req.lastAnswer != none || req.arrivals != 1 || req.unheard.first == none {
		return
	}
	const promptness = 4
	heard := f.mads.Get(req.last)
	if f.arrived(&heard) && rep.at-heard.at < (heard.at-f.mads.Get(heard.previous).at)/promptness {
		for send := range f.unheard(&req) {
			send.neverHeard = true
		}
	}
}

func (f *follower) followRMPP(i int, m *mad, first int) {
	t := f.transfers.Edit(first)
	if i == first {
		*t = transfer{unacked: chain{none, none}, window: 1, lastAck: none}
	}
	if m.rmpp.Type == decode.RMPPData {
		f.followSegment(i, m, t)
		return
	}
	t.lastAck = i
	if f.arrived(m) {
		t.window = max(t.window, m.rmpp.Window)
	}
	for t.unacked.first != none && f.mads.Get(t.unacked.first).rmpp.Segment <= m.rmpp.Segment {
		f.answer(i, t.unacked.first, false)
		t.unacked.first = f.histories.Get(t.unacked.first).nextUnacked
	}
}

func (f *follower) followSegment(i int, m *mad, t *transfer) {
	switch {
	case m.earlierSends > 0:
	case t.unacked.first == none:
		t.unacked = chain{i, i}
	default:
		f.histories.Edit(t.unacked.last).nextUnacked = i
		t.unacked.last = i
	}
	if t.lastAck == none {
		return
	}
	switch ack := f.mads.Edit(t.lastAck); {
	case m.rmpp.Segment <= ack.rmpp.Segment:
		ack.askedAgain = true
	case m.rmpp.Segment > t.window && m.rmpp.Segment <= ack.rmpp.Window:
		t.window = ack.rmpp.Window
		f.answer(i, ack.first, false)
	}
}
