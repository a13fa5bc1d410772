// Package routes keeps the switches' linear forwarding tables, follows them, and checks that they lead each LID to its port.
package routes

import (
	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fabric/model"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/flows/internal/hosts"
	"github.com/madcap/madcap/pcaps"
)

const (
	blockLen   = len(decode.LinearForwardingTable{}.Ports)
	blockCount = (int(decode.MaxUnicastLID) + 1) / blockLen
	pageLen    = 16
	// maxOld bounds the blocks that are kept after they were overwritten.
	maxOld = 1 << 16
)

var pageLimit = fact.Limit{Size: 1 << 17, Of: "forwarding table pages of 1,024 LIDs", Cost: "further routes are not known"}

type entries = [blockLen]uint8

// block is 64 entries of a table, and the frame that first showed them so.
type block struct {
	ports entries
	since pcaps.Mark
}

type table struct {
	owner *flow.Port
	pages [blockCount / pageLen]*[pageLen]block
	// unconfirmed holds the blocks whose latest Set has no answer yet.
	unconfirmed bits
	// changed says that entries name other ports since the last check, and lopsided what that check found.
	changed, loadKnown, lopsided bool
}

// bits is a set of blocks.
type bits [blockCount / 64]uint64

func (b *bits) has(i int) bool { return b[i/64]>>(i%64)&1 != 0 }
func (b *bits) add(i int)      { b[i/64] |= 1 << (i % 64) }
func (b *bits) remove(i int)   { b[i/64] &^= 1 << (i % 64) }

// block returns a block that was seen, or nil.
func (t *table) block(index int) *block {
	if t == nil || t.pages[index/pageLen] == nil || !t.pages[index/pageLen][index%pageLen].since.Seen() {
		return nil
	}
	return &t.pages[index/pageLen][index%pageLen]
}

type blockKey struct {
	table *table
	index int
}

// Sweeps is what the model asks of the sweeps.
type Sweeps interface {
	Began() pcaps.Mark
	Gap() pcaps.Mark
	Writing() bool
}

// Model holds the tables.
type Model struct {
	bus    *model.Bus
	sweeps Sweeps
	tables map[*flow.Port]*table
	pages  int
	// old holds the latest blocks that were overwritten.
	old map[blockKey][]block
	// missed is the latest sign that the capture lacks a packet.
	missed pcaps.Mark
	update update
	broken map[decode.LID][]*fact.BrokenRoute
}

// update is what has happened to the tables since they were last checked.
type update struct {
	// sweep is the first frame of the latest sweep that had a part in it.
	sweep  pcaps.Mark
	blocks bits
	change flow.RoutesChanged
	// rerouted has a bit for each entry of a block that names another port now.
	rerouted [blockCount]uint64
}

// New subscribes a model.
func New(bus *model.Bus, sweeps Sweeps) *Model {
	m := &Model{bus: bus, sweeps: sweeps, tables: map[*flow.Port]*table{}, old: map[blockKey][]block{}, broken: map[decode.LID][]*fact.BrokenRoute{}}
	bus.SubscribeSMP(decode.AttrLinearForwardingTable, m.takeSMP)
	model.SubscribeRecords(bus, decode.AttrLinearForwardingTableRecord, func(r *decode.LinearForwardingTableRecord, at pcaps.Mark) {
		// The SA's copy is what the manager meant to set, so it only fills in.
		if t := m.table(bus.Holder(r.LID)); t != nil && int(r.Block) < blockCount && t.block(int(r.Block)) == nil {
			m.store(t, int(r.Block), &r.Table.Ports, at)
		}
	})
	bus.OnRest(m.review)
	return m
}

// Missed takes a sign that the capture has lost management packets.
func (m *Model) Missed(at pcaps.Mark) { m.missed = at }

func (m *Model) table(owner *flow.Port) *table {
	if owner == nil || owner.Type != decode.NodeSwitch {
		return nil
	}
	t := m.tables[owner]
	if t == nil {
		t = &table{owner: owner}
		m.tables[owner] = t
	}
	return t
}

func (m *Model) takeSMP(p *fact.Packet) {
	if p.MAD.Modifier >= uint32(blockCount) {
		return
	}
	index, data := int(p.MAD.Modifier), model.Data(p)
	switch {
	case p.MAD.Method == decode.MethodSet:
		if t := m.table(m.bus.Reached(p.Dst.Host)); t != nil {
			t.unconfirmed.add(index)
		}
	case model.Answers(p):
		t := m.table(m.bus.Answerer(p))
		if t == nil || len(data) < blockLen {
			m.Missed(p.Mark)
			return
		}
		t.unconfirmed.remove(index)
		// Only a sweep shows which ports are alive, and so which routes must work.
		if news := m.store(t, index, (*entries)(data), p.Mark); p.Dst.Host == hosts.LocalOrigin && (news || p.Request.Method == decode.MethodGet) {
			m.update.blocks.add(index)
			m.update.sweep = m.sweeps.Began()
			m.bus.Stir()
		}
	}
}

// store reports whether the entries are news.
func (m *Model) store(t *table, index int, ports *entries, at pcaps.Mark) bool {
	page := &t.pages[index/pageLen]
	if *page == nil {
		if m.pages == pageLimit.Size {
			m.bus.Out.Shed(pageLimit, at)
			return false
		}
		*page = new([pageLen]block)
		m.pages++
	}
	b := &(*page)[index%pageLen]
	if b.since.Seen() {
		if b.ports == *ports {
			return false
		}
		m.count(t, index, &b.ports, ports, at)
		if len(m.old) == maxOld {
			clear(m.old)
		}
		key := blockKey{t, index}
		m.old[key] = model.Recent(m.old[key], *b)
	}
	*b = block{*ports, at}
	return true
}

// count notes the entries that had a route and now have another.
func (m *Model) count(t *table, index int, before, after *entries, at pcaps.Mark) {
	change := &m.update.change
	for i, port := range after {
		if port == before[i] || port == decode.NoRoute || before[i] == decode.NoRoute {
			continue
		}
		if change.Entries == 0 {
			change.Mark = at
			m.bus.Stir()
		}
		change.Entries++
		if m.update.rerouted[index]>>i&1 == 0 {
			m.update.rerouted[index] |= 1 << i
			change.LIDs++
		}
		if !t.changed {
			t.changed = true
			change.Switches++
		}
	}
}

// entry returns a switch's port for a LID as it was at a frame, and the frame that shows it. That is zero if none does.
func (m *Model) entry(owner *flow.Port, lid decode.LID, at pcaps.FrameNumber) (uint8, pcaps.Mark) {
	t, index := m.tables[owner], int(lid)/blockLen
	b := t.block(index)
	if b != nil && b.since.Frame > at {
		b = nil
		for _, old := range m.old[blockKey{t, index}] {
			if old.since.Frame <= at {
				b = &old
			}
		}
	}
	if b == nil {
		return 0, pcaps.Mark{}
	}
	return b.ports[int(lid)%blockLen], b.since
}
