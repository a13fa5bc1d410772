// Package partitions keeps the P_Key table of each host, router and switch.
package partitions

import (
	"cmp"
	"maps"
	"slices"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fabric/model"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/pcaps"
)

var keyLimit = fact.Limit{Size: 1 << 21, Of: "P_Key table entries", Cost: "further changes of partitions are not followed"}

// maxBlocks is more blocks than any adapter has.
const maxBlocks = 64

type rawBlock [64]byte

type table struct {
	// blocks holds the keys of each block without the empty entries. One that was not seen is nil.
	blocks [][]decode.PKey
	// versions holds the latest contents of the whole table.
	versions []fact.PKeys
}

// Model holds the tables.
type Model struct {
	bus    *model.Bus
	tables map[*flow.Port]*table
	keys   int
	// queries holds the latest requests for tables of paths, by their frames.
	queries [1 << 10]query

	// raw is the latest block that was decoded, and held its keys.
	raw    rawBlock
	held   []decode.PKey
	block  decode.PKeyTable
	path   decode.PathRecord
	header decode.SA
}

// New subscribes a model.
func New(bus *model.Bus) *Model {
	m := &Model{bus: bus, tables: map[*flow.Port]*table{}}
	bus.SubscribeSMP(decode.AttrPKeyTable, m.takeSMP)
	bus.Subscribe(decode.ClassSA, decode.AttrPathRecord, m.takePath)
	model.SubscribeRecords(bus, decode.AttrPKeyTableRecord, func(r *decode.PKeyTableRecord, at pcaps.Mark) {
		if p := bus.Holder(r.LID); p != nil && (r.Port == 0 || p.Type != decode.NodeSwitch && p.Type != 0) {
			m.take(p, r.Block, slices.DeleteFunc(r.Table.Keys[:], isEmpty), at)
		}
	})
	return m
}

// takeSMP passes over the outer ports of a switch, whose tables only filter what passes.
func (m *Model) takeSMP(p *fact.Packet) {
	if !model.Answers(p) {
		return
	}
	number, block := decode.PKeyBlock(p.MAD.Modifier)
	owner, data := m.bus.Answerer(p), model.Data(p)
	if owner == nil || number != 0 && owner.Type != decode.NodeHost || len(data) < len(m.raw) {
		return
	}
	// Most blocks of a sweep are empty, or like the one before.
	switch raw := (*rawBlock)(data); {
	case *raw == rawBlock{}:
		m.take(owner, block, nil, p.Mark)
		return
	case *raw != m.raw && model.Decode(p, &m.block):
		m.raw, m.held = *raw, slices.DeleteFunc(m.block.Keys[:], isEmpty)
	}
	m.take(owner, block, m.held, p.Mark)
}

func isEmpty(key decode.PKey) bool { return key.Partition() == 0 }

func (m *Model) take(owner *flow.Port, index uint16, keys []decode.PKey, at pcaps.Mark) {
	if index >= maxBlocks {
		return
	}
	t := m.tables[owner]
	if t == nil {
		t = new(table)
		m.tables[owner] = t
	}
	if more := int(index) + 1 - len(t.blocks); more > 0 {
		t.blocks = append(t.blocks, make([][]decode.PKey, more)...)
	}
	before := t.blocks[index]
	if before != nil && slices.Equal(before, keys) {
		return
	}
	if m.keys+len(keys)-len(before) > keyLimit.Size {
		m.bus.Out.Shed(keyLimit, at)
		return
	}
	m.keys += len(keys) - len(before)
	t.blocks[index] = append([]decode.PKey{}, keys...)
	if all := slices.Concat(t.blocks...); t.whole() && (t.versions == nil || !slices.Equal(all, t.versions[len(t.versions)-1].Keys)) {
		t.versions = model.Recent(t.versions, fact.PKeys{Mark: at, Keys: all})
	}
}

// whole reports whether the blocks that were seen hold every key. A subnet manager fills them from the first on.
func (t *table) whole() bool {
	i := slices.IndexFunc(t.blocks, func(keys []decode.PKey) bool { return len(keys) < len(decode.PKeyTable{}.Keys) })
	return i >= 0 && t.blocks[i] != nil
}

// Table returns a port's table at a frame.
func (m *Model) Table(p *flow.Port, at pcaps.FrameNumber) fact.PKeys {
	table, _ := m.tablesAt(p, at)
	return table
}

// tablesAt returns a port's table at a frame and the one before that. A table that was first read later counts too.
func (m *Model) tablesAt(p *flow.Port, at pcaps.FrameNumber) (table, before fact.PKeys) {
	t := m.tables[p]
	if t == nil {
		return table, before
	}
	for i, version := range t.versions {
		if i > 0 && version.Frame > at {
			break
		}
		table, before = version, table
	}
	return table, before
}

// List returns the partitions with their hosts and routers.
func (m *Model) List() []flow.Partition {
	byKey := map[decode.PKey]flow.Partition{}
	for _, p := range m.bus.Ports() {
		t := m.tables[p]
		if t == nil || fact.IsSwitch(p) {
			continue
		}
		full := map[decode.PKey]bool{}
		for _, key := range slices.Concat(t.blocks...) {
			full[key.Partition()] = full[key.Partition()] || key.IsFull()
		}
		member := m.bus.Endpoint(fact.Party{Port: p})
		for key, isFull := range full {
			partition := byKey[key]
			partition.PKey = key
			if isFull {
				partition.Full = append(partition.Full, member)
			} else {
				partition.Limited = append(partition.Limited, member)
			}
			byKey[key] = partition
		}
	}
	return slices.SortedFunc(maps.Values(byKey), func(a, b flow.Partition) int { return cmp.Compare(a.PKey, b.PKey) })
}
