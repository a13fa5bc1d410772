// Package keys notes which M_Keys and SM_Keys are answered. It compares them, and never shows one.
package keys

import (
	"cmp"
	"encoding/binary"
	"slices"
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/clock"
	"github.com/madcap/madcap/flows/internal/fabric/model"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/flows/internal/hosts"
	"github.com/madcap/madcap/pcaps"
)

// Past these sizes the oldest is forgotten, and no more is claimed of it.
const (
	maxRuns = 1 << 14
	maxKeys = 1 << 17 // a subnet manager may give each port its own
	maxOpen = 1 << 10
)

// saPatience is how long an SA request with a new SM_Key is waited for.
const saPatience = 5 * time.Second

// run is the SMPs from a frame on, which all have one M_Key.
type run struct {
	from pcaps.FrameNumber
	key  decode.Secret
	// taken says that the key is known to have been answered.
	taken bool
}

type answer struct {
	pcaps.Mark
	key decode.Secret
}

// Model holds the keys.
type Model struct {
	bus  *model.Bus
	runs []run
	// answers holds the latest answer from each address, indexed by hosts.ID.
	answers        []answer
	taken, refused map[decode.Secret]pcaps.Mark
	complaints     map[decode.LID]answer

	// trusted is each SA's latest answer to an SM_Key other than zero.
	trusted map[hosts.ID]answer
	open    map[pcaps.FrameNumber]*fact.IgnoredKey
	overdue *clock.Lane[*fact.IgnoredKey]
}

// New subscribes a model.
func New(bus *model.Bus) *Model {
	m := &Model{
		bus: bus, taken: map[decode.Secret]pcaps.Mark{}, refused: map[decode.Secret]pcaps.Mark{},
		complaints: map[decode.LID]answer{}, trusted: map[hosts.ID]answer{}, open: map[pcaps.FrameNumber]*fact.IgnoredKey{},
	}
	m.overdue = clock.NewLane(bus.Timers, saPatience, m.giveUp)
	bus.SubscribeSMP(model.Any, m.takeSMP)
	bus.Subscribe(decode.ClassSA, model.Any, m.takeSA)
	return m
}

func keyAt(p *fact.Packet, offset int) (decode.Secret, bool) {
	if len(p.Payload) < offset+8 {
		return 0, false
	}
	return decode.Secret(binary.BigEndian.Uint64(p.Payload[offset:])), true
}

func (m *Model) takeSMP(p *fact.Packet) {
	switch p.MAD.Method {
	case decode.MethodGet, decode.MethodSet:
		key, whole := keyAt(p, decode.MADHeaderLen)
		if !whole || len(m.runs) > 0 && m.runs[len(m.runs)-1].key == key {
			return
		}
		if len(m.runs) == maxRuns {
			m.runs = slices.Delete(m.runs, 0, maxRuns/2)
		}
		m.runs = append(m.runs, run{from: p.Frame, key: key})
	case decode.MethodGetResp:
		// On a fabric without keys there is nothing to tell apart.
		if len(m.runs) == 1 && m.runs[0].key == 0 && m.runs[0].taken {
			return
		}
		if r := m.runAt(p.Request.Frame); r != nil {
			m.answered(r, p)
		}
	case decode.MethodTrap:
		if n, ok := model.Trap(p); ok && n.Trap == decode.TrapBadMKey {
			note(m.refused, n.MKey, p.Mark)
			m.complaints[n.IssuerLID] = answer{p.Mark, n.MKey}
		}
	}
}

func (m *Model) answered(r *run, p *fact.Packet) {
	if !r.taken {
		r.taken = true
		note(m.taken, r.key, p.Mark)
	}
	if r.key == 0 && len(m.runs) == 1 {
		return
	}
	if more := int(p.Src.Host) + 1 - len(m.answers); more > 0 {
		m.answers = append(m.answers, make([]answer, more)...)
	}
	m.answers[p.Src.Host] = answer{p.Mark, r.key}
}

func note(first map[decode.Secret]pcaps.Mark, key decode.Secret, at pcaps.Mark) {
	if _, known := first[key]; !known && len(first) < maxKeys {
		first[key] = at
	}
}

func (m *Model) runAt(frame pcaps.FrameNumber) *run {
	i := len(m.runs)
	if i > 0 && frame < m.runs[i-1].from {
		i, _ = slices.BinarySearchFunc(m.runs, frame+1, func(r run, frame pcaps.FrameNumber) int { return cmp.Compare(r.from, frame) })
	}
	if i == 0 {
		return nil
	}
	return &m.runs[i-1]
}

// MKey returns what is known of the M_Key of the SMP in a frame.
func (m *Model) MKey(request pcaps.FrameNumber, responder fact.Party) (fact.KeyUse, bool) {
	r := m.runAt(request)
	if r == nil {
		return fact.KeyUse{}, false
	}
	use := fact.KeyUse{Key: r.key, Taken: m.taken[r.key], Refused: m.refused[r.key]}
	addresses := []hosts.ID{responder.Host}
	if p := cmp.Or(responder.Port, m.bus.Reached(responder.Host)); p != nil {
		known := m.bus.Addresses(p)
		addresses = append(addresses, known[:]...)
	}
	for _, id := range addresses {
		if c := m.complaints[id.LID()]; id != 0 && c.Seen() && (c.key == r.key || c.key == 0) {
			use.Complaint, use.Named = c.Mark, c.key
		}
		if int(id) >= len(m.answers) {
			continue
		}
		switch a := m.answers[id]; {
		case a.key == r.key && a.Frame > use.Same.Frame:
			use.Same = a.Mark
		case a.key != r.key && a.key != 0 && a.Frame > use.Other.Frame:
			use.Other = a.Mark
		}
	}
	return use, true
}

// takeSA follows the requests with an SM_Key. The SA has one, and drops a request with any other but zero.
func (m *Model) takeSA(p *fact.Packet) {
	if p.MAD.Method.IsResponse() {
		if len(m.open) > 0 && m.open[p.Request.Frame] != nil {
			m.trusted[p.Src.Host] = answer{p.Mark, m.open[p.Request.Frame].Key}
			delete(m.open, p.Request.Frame)
		}
		return
	}
	key, _ := keyAt(p, decode.RMPPPayloadOffset)
	if key == 0 || !p.Request.Fresh || p.MAD.Method == decode.MethodReport || key == m.trusted[p.Dst.Host].key || m.overdue.Len() >= maxOpen {
		return
	}
	asked := &fact.IgnoredKey{
		Mark: p.Mark, KeyUse: fact.KeyUse{Key: key}, Requester: p.Src, SA: p.Dst,
		Operation: p.MAD.Name(), Flow: flow.ID{Kind: flow.MAD, Frame: p.Frame},
	}
	m.open[p.Frame] = asked
	m.overdue.Start(asked)
}

func (m *Model) giveUp(asked *fact.IgnoredKey) {
	trusted, waited := m.trusted[asked.SA.Host], m.open[asked.Frame] != nil
	delete(m.open, asked.Frame)
	if waited && trusted.Seen() && trusted.key != asked.Key {
		asked.Other, asked.Final = trusted.Mark, true
		m.bus.Out.Post(asked)
	}
}

// Close gives up on the requests that the capture's end leaves a second or more unanswered.
func (m *Model) Close() {
	for asked, ok := m.overdue.Pop(); ok; asked, ok = m.overdue.Pop() {
		if m.bus.Timers.Now()-asked.At >= time.Second {
			m.giveUp(asked)
		}
	}
}
