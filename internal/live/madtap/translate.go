package madtap

import (
	"maps"
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/pcaps"
)

const (
	// sweepEvery is how often timeouts are looked for.
	sweepEvery = 50 * time.Millisecond
	// loopTime is longer than a MAD takes from one local address to another.
	loopTime = 2 * time.Second
	// maxLocalRequests bounds those that the port never answers.
	maxLocalRequests = 1024
)

// eventKinds is indexed by enum ib_event_type of Linux's include/rdma/ib_verbs.h.
var eventKinds = map[uint32]pcaps.EventKind{
	8: pcaps.DeviceFailed, 9: pcaps.PortActive, 10: pcaps.PortDown, 11: pcaps.LIDChange,
	12: pcaps.PKeyChange, 13: pcaps.SMChange, 17: pcaps.ClientReregister,
}

// translator turns the kernel's records into frames.
type translator struct {
	ports    *ports
	framer   framer
	arrivals arrivals
	waits    waits
	// localRequests holds the port of each SMP that it has yet to answer itself.
	localRequests map[decode.TID]*port
	// sends holds the time of the latest sends that this host may also receive.
	sends      map[loop]time.Time
	now, swept time.Time
	// frames is what has been made and not taken. A record makes one MAD's frame at most.
	frames []pcaps.Frame
}

// loop is what a send and its arrival on the same host have in common. On RoCE the addresses tell. On
// InfiniBand they do not, as firmware also sends from the port's LID.
type loop struct {
	ends [2]decode.GID
	transaction
	method decode.Method
}

func loopOf(p *port, r *record, e *envelope) loop {
	if p.native() {
		return loop{transaction: transactionOf(p, r), method: r.method()}
	}
	return loop{ends: [2]decode.GID{e.sgid, e.dgid}}
}

func newTranslator(ports *ports, start time.Time) *translator {
	t := &translator{ports: ports, now: start, framer: newFramer(), waits: waits{}, localRequests: map[decode.TID]*port{}, sends: map[loop]time.Time{}}
	for _, p := range ports.sorted() {
		t.report(p, pcaps.TapStarted)
	}
	return t
}

// advance moves the clock to a time before which no record is still to come.
func (t *translator) advance(now time.Time) {
	if now.After(t.now) {
		t.now = now
	}
	if t.now.Sub(t.swept) < sweepEvery {
		return
	}
	t.swept = t.now
	maps.DeleteFunc(t.sends, func(_ loop, at time.Time) bool { return t.now.Sub(at) > loopTime })
	for _, w := range t.waits.take(func(w wait) bool { return t.now.Sub(w.sent) > w.timeout+lateRetry }) {
		switch {
		case !w.last: // it was cancelled
		case w.port.lost.After(w.sent):
			t.sendEvent(w.transaction, pcaps.Event{Kind: pcaps.SendStranded})
		default:
			t.sendEvent(w.transaction, pcaps.Event{Kind: pcaps.SendFailed, Status: pcaps.SendTimedOut, Timeout: w.timeout})
		}
	}
}

// missed takes a loss of records, which may have held any answer or event.
func (t *translator) missed() {
	clear(t.waits)
	for _, p := range t.ports.byName {
		p.refresh(t.now)
	}
}

func (t *translator) add(r *record, at time.Time) {
	t.advance(at)
	switch {
	case r.kind == deviceRemoved:
		t.deviceEvent(r, pcaps.DeviceRemoved)
	case r.kind == portEvent:
		t.portEvent(r)
	case r.isOmniPath():
	case r.kind == localReceived:
		t.localAnswer(r)
	default:
		if p := t.ports.find(r, t.now); p != nil {
			t.mad(p, r)
		}
	}
}

func (t *translator) mad(p *port, r *record) {
	switch r.kind {
	case sent:
		t.sent(p, r)
	case received:
		t.received(p, r)
	case localSent:
		t.localSend(p, r)
	case sendFailed:
		delete(t.waits, transactionOf(p, r))
		t.sendEvent(transactionOf(p, r), pcaps.Event{Kind: pcaps.SendFailed, Status: pcaps.SendStatus(r.status)})
	}
}

func (t *translator) sent(p *port, r *record) {
	to, known := t.arrivals.destination(p, r)
	if !known {
		t.sendEvent(transactionOf(p, r), pcaps.Event{Kind: pcaps.SendUnaddressed})
		return
	}
	e := outbound(p, r, &to)
	t.emit(p, r, &e, pcaps.Outbound)
	toItself := p.owns(e.dlid) || !p.native() && e.sgid == e.dgid
	if toItself || !p.native() {
		t.sends[loopOf(p, r, &e)] = t.now
	}
	if toItself || !p.cannotSend(r.class(), t.now) {
		t.waits.sent(p, r, t.now)
		return
	}
	if p.lost.IsZero() {
		t.report(p, pcaps.PortDown)
	}
	delete(t.waits, transactionOf(p, r))
	t.sendEvent(transactionOf(p, r), pcaps.Event{Kind: pcaps.SendStranded})
}

// received leaves out a MAD that was shown already, as it was sent.
func (t *translator) received(p *port, r *record) {
	e := inbound(p, r)
	t.waits.received(p, r)
	t.arrivals.add(transactionOf(p, r), e.sender())
	if _, shown := t.sends[loopOf(p, r, &e)]; !shown || p.native() && !p.owns(e.slid) {
		t.emit(p, r, &e, pcaps.Inbound)
	}
}

// localSend takes an SMP for the port itself, or a subnet manager's answer to one.
func (t *translator) localSend(p *port, r *record) {
	const hopPointerAt = 6
	r.mad[hopPointerAt] = 1 // as the port sees it, and gives it back
	if len(t.localRequests) >= maxLocalRequests {
		clear(t.localRequests)
	}
	t.localRequests[r.tid()] = p
	if r.method().IsResponse() {
		delete(t.localRequests, r.tid())
	}
	t.emit(p, r, &directed, pcaps.Outbound)
}

func (t *translator) localAnswer(r *record) {
	if p := t.localRequests[r.tid()]; p != nil && r.method().IsResponse() {
		delete(t.localRequests, r.tid())
		t.emit(p, r, &directed, pcaps.Inbound)
	}
}

func (t *translator) emit(p *port, r *record, e *envelope, direction pcaps.Direction) {
	p.psn = (p.psn + 1) & 0xffffff
	f := t.framer.frame(t.now, e, p.psn, r.mad[:])
	f.Origin = t.ports.originOf(p)
	f.Origin.Direction = direction
	if r.senderIsCertain() {
		if name := cString(r.comm[:]); p.sender == nil || p.sender.PID != r.pid || p.sender.Process != string(name) {
			p.sender = &pcaps.Details{Interface: p.Name(), Process: string(name), PID: r.pid}
		}
		f.Origin.Details = p.sender
	}
	t.frames = append(t.frames, f)
}

func (t *translator) portEvent(r *record) {
	kind := eventKinds[r.status]
	if kind == pcaps.DeviceFailed {
		t.deviceEvent(r, kind)
		return
	}
	if kind == "" {
		return
	}
	if p := t.ports.find(r, t.now); p != nil {
		p.refresh(t.now)
		t.report(p, kind)
	}
}

// deviceEvent ends every wait on a device, as the kernel is about to.
func (t *translator) deviceEvent(r *record, kind pcaps.EventKind) {
	for _, p := range t.ports.sorted() {
		if p.Device != string(cString(r.device[:])) {
			continue
		}
		t.report(p, kind)
		for _, w := range t.waits.take(func(w wait) bool { return w.port == p }) {
			t.sendEvent(w.transaction, pcaps.Event{Kind: pcaps.SendStranded})
		}
	}
}

func (t *translator) report(p *port, kind pcaps.EventKind) {
	e := pcaps.Event{Kind: kind}
	switch kind {
	case pcaps.PortDown, pcaps.DeviceFailed, pcaps.DeviceRemoved:
		p.down, p.lost = true, t.now
	case pcaps.PortActive:
		p.down = false
		fallthrough
	default:
		e.LID, e.SMLID = uint16(p.LID), uint16(p.SMLID)
	}
	t.frames = append(t.frames, e.Frame(t.now, t.ports.originOf(p)))
}

func (t *translator) sendEvent(of transaction, e pcaps.Event) {
	e.Class, e.TID = uint8(of.class), uint64(of.tid)
	t.frames = append(t.frames, e.Frame(t.now, t.ports.originOf(of.port)))
}
