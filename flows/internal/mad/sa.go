package mad

import (
	"slices"
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/flows/internal/hosts"
	"github.com/madcap/madcap/pcaps"
)

const (
	// stalled is how long an SA must leave all requests unanswered for that to be a stall.
	stalled = time.Second
	// queued is how long after the last try an answer must come to be one to an earlier try, and burst how long the queue takes to drain.
	queued, burst = 100 * time.Millisecond, time.Second
	// quickestRestart is less than any subnet manager takes to stop and start.
	quickestRestart = time.Second
	keptSpells      = 16
)

// agent is the SA, or the subnet manager, at one address.
type agent struct {
	fact.SAHistory
	key hosts.ID
	// served is its latest real answer, and waiting the first request since then.
	served, waiting pcaps.Mark
	// slept and woke bound its latest spell of a second or more with no answer.
	slept, woke pcaps.Mark
	wasMaster   bool
	// failed lists the latest requests that ran out of tries, as their answers may come after their flows have ended.
	failed []decode.TID
	// proven has a bit for each of the core attributes that it has served, and refused for each that it gave status 0x000c.
	proven, refused attributeSet
	absence         *fact.Absence
	startup         *fact.Startup
}

// coreAttributes are those that no subnet manager is without. Status 0x000c for one comes from the kernel, which has no agent for it.
var coreAttributes = []decode.Attribute{
	decode.AttrClassPortInfo, decode.AttrInformInfo, decode.AttrNodeRecord, decode.AttrPathRecord, decode.AttrMCMemberRecord, decode.AttrSMInfo,
}

type attributeSet uint8

func coreAttribute(a decode.Attribute) attributeSet {
	if i := slices.Index(coreAttributes, a); i >= 0 {
		return 1 << i
	}
	return 0
}

// agentKey makes one of a port's LID and the directed routes to it.
func agentKey(p fact.Party) hosts.ID {
	if p.Port != nil && p.Port.LID != 0 && p.Host >= hosts.LocalOrigin {
		return hosts.ID(p.Port.LID)
	}
	return p.Host
}

// SA is part of fact.Managers.
func (t *Tracker) SA(p fact.Party) *fact.SAHistory {
	a := t.agents[agentKey(p)]
	if a == nil {
		return nil
	}
	if s := t.load.current[p.Host]; s != nil {
		a.Load = s.total
	}
	return &a.SAHistory
}

// SAOutage is part of fact.Managers.
func (t *Tracker) SAOutage(from, to pcaps.Mark) (absence *fact.Absence, stall *fact.SAStall) {
	absent := func(a *fact.Absence) bool {
		return a.OfSA && !a.Withdrawn && a.Before.Frame < to.Frame && (!a.Back.Seen() || a.Back.Frame > from.Frame)
	}
	stalled := func(s *fact.SAStall) bool {
		return s.TooLate > 0 && s.From.Frame < to.Frame && s.Woke.Frame > from.Frame
	}
	for _, a := range t.agents {
		if i := slices.IndexFunc(a.Absences, absent); i >= 0 && (absence == nil || a.Absences[i].First.Frame < absence.First.Frame) {
			absence = a.Absences[i]
		}
		if i := slices.IndexFunc(a.Stalls, stalled); i >= 0 && (stall == nil || a.Stalls[i].From.Frame < stall.From.Frame) {
			stall = a.Stalls[i]
		}
	}
	return absence, stall
}

// agentAt returns nil past the limit.
func (t *Tracker) agentAt(p fact.Party) *agent {
	key := agentKey(p)
	if t.recent != nil && t.recent.key == key {
		return t.recent
	}
	a := t.agents[key]
	if a == nil && len(t.agents) < maxSAs {
		a = &agent{key: key}
		t.agents[key] = a
	}
	t.recent = a
	return a
}

// askedSA takes each try of a request to the SA.
func (t *Tracker) askedSA(e *exchange, p *fact.Packet) {
	a := t.agentAt(p.Dst)
	if a == nil {
		return
	}
	if !a.waiting.Seen() {
		a.waiting = p.Mark
	}
	if e.more.retryCount() == fact.RetriesForFailure {
		a.failed = keepLatest(a.failed, p.MAD.TID)
	}
	const sweepGoesOn = 5 * time.Second
	afterSet := t.portSet.Frame > a.served.Frame && p.At-t.portSet.At < sweepGoesOn
	if a.startup == nil && (afterSet || !a.served.Seen()) {
		a.startup = new(fact.Startup)
	}
	if afterSet {
		a.startup.Set = t.portSet
	}
	if a.startup != nil && e.details().Startup == nil {
		e.more.Startup = a.startup
	}
}

// answeredBy takes the first answer to a request to the SA, or for SMInfo.
func (t *Tracker) answeredBy(e *exchange, p *fact.Packet) {
	a := t.agentAt(e.party(flow.Responder))
	switch attribute := coreAttribute(e.attribute); {
	case a == nil:
	case p.MAD.Status != decode.StatusUnsupportedAttribute:
		a.proven |= attribute
		t.served(a, e, p)
	case attribute != 0 && p.MAD.Method == decode.MethodGetResp:
		t.unserved(a, attribute, e, p)
	}
}

func (t *Tracker) served(a *agent, e *exchange, p *fact.Packet) {
	if absence := a.absence; absence != nil {
		absence.Back = p.Mark
		justStarted := !absence.Before.Seen() && t.portSet.Frame > absence.Last.Frame
		tooBrief := p.At-max(absence.Before.At, absence.First.At-quickestRestart/2) < quickestRestart
		absence.Withdrawn = absence.Withdrawn || tooBrief && !justStarted
		t.out.Post(absence)
		a.absence = nil
	}
	if p.MAD.Class != decode.ClassSA {
		layer, _ := decode.AttributeOf(p.Payload)
		info, ok := layer.(*decode.SMInfo)
		a.wasMaster = a.wasMaster || ok && info.State == decode.SMMaster
		return
	}
	if a.startup != nil {
		a.startup.Answer = p.Mark
		a.startup = nil
	}
	t.checkStall(a, e, p)
	a.served, a.waiting = p.Mark, pcaps.Mark{}
}

func (t *Tracker) unserved(a *agent, attribute attributeSet, e *exchange, p *fact.Packet) {
	// An SA that refuses the same thing on both sides of a real answer, and never served it, merely lacks it.
	if n := len(a.Absences); a.absence == nil && n > 0 && a.refused&^a.proven&attribute != 0 {
		a.Absences[n-1].Withdrawn = true
		t.out.Post(a.Absences[n-1])
		return
	}
	if a.absence == nil {
		if n := len(a.Absences); n > 0 {
			a.Absences[n-1].Final = true
			t.out.Post(a.Absences[n-1])
		}
		a.absence = &fact.Absence{At: e.party(flow.Responder), Before: a.served, WasMaster: a.wasMaster, Requesters: map[hosts.ID]bool{}}
		a.absence.First = p.Mark
		a.Absences = keepLatest(a.Absences, a.absence)
	}
	a.refused |= attribute
	a.waiting = pcaps.Mark{}
	a.absence.OfSA = a.absence.OfSA || p.MAD.Class == decode.ClassSA
	a.absence.AtSMLID = a.absence.AtSMLID || agentKey(a.absence.At) == hosts.ID(t.subnet.SMLID())
	a.absence.Requesters[p.Dst.Host] = true
	fact.AddRetry(&a.absence.Retries, p.Mark)
	t.out.Post(a.absence)
}

// checkStall takes an answer of the SA. One that follows its try at once is no sign of a queue: the earlier tries were dropped.
func (t *Tracker) checkStall(a *agent, e *exchange, p *fact.Packet) {
	if a.waiting.Seen() && p.At-a.waiting.At >= stalled {
		a.slept, a.woke = a.waiting, p.Mark
	}
	if !a.woke.Seen() || p.At-a.woke.At >= burst {
		return
	}
	lastTry, forgotten := e.first, !e.requested && slices.Contains(a.failed, p.MAD.TID)
	if e.more.retryCount() > 0 {
		lastTry = e.more.retries.Last
	}
	if d := e.more; d != nil && d.Startup != nil && d.Startup.Set.Seen() && !d.Wait.Failed() {
		return // a subnet manager that has just started is busy
	}
	n := len(a.Stalls)
	known := n > 0 && a.Stalls[n-1].Woke == a.woke
	if !forgotten && (!e.requested || e.first.Frame > a.woke.Frame || p.At-lastTry.At < queued || !known && p.At-e.first.At < stalled) {
		return
	}
	if !known {
		a.Stalls = keepLatest(a.Stalls, &fact.SAStall{At: e.party(flow.Responder), From: a.slept, Woke: a.woke})
	}
	stall := a.Stalls[len(a.Stalls)-1]
	fact.AddRetry(&stall.Late, p.Mark)
	if e.more.retryCount() > 0 && p.MAD.Method != decode.MethodGetTableResp {
		stall.Retried++
	}
	if forgotten || e.more != nil && e.more.Wait.Failed() {
		stall.TooLate++
	}
	t.out.Post(stall)
}

func keepLatest[T any](list []T, latest T) []T {
	return append(list[max(0, len(list)-keptSpells+1):], latest)
}
