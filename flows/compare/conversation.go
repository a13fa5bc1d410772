package compare

import (
	"iter"
	"time"

	"github.com/madcap/madcap/flows/internal/spill"
)

// Conversation is the MADs between two hosts, but for those whose fate is [Elsewhere].
type Conversation struct {
	// Direction is that of the first. Each of its packets has this very Direction, or its Reverse.
	Direction *Direction
	MADs      int
	// Length is the time from the first to the last.
	Length time.Duration

	comparison *Comparison
	path       path
	first      int
}

// Conversations yields them all, by their first MAD.
func (c *Comparison) Conversations() iter.Seq[Conversation] {
	return func(yield func(Conversation) bool) {
		for i, m := range c.mads.All() {
			if pair := c.pair(m.path); i == pair.firstMAD && !yield(Conversation{c.direction(m.path), pair.mads, pair.until - m.at, c, m.path, i}) {
				return
			}
		}
	}
}

// Packets yields its MADs in the order of time.
func (v Conversation) Packets() iter.Seq[Packet] {
	return func(yield func(Packet) bool) {
		for _, m := range v.comparison.conversation(v.first) {
			if !yield(v.packet(m)) {
				return
			}
		}
	}
}

// AroundLosses yields only the MADs of the transactions that lost one. AfterData covers those left out too.
func (v Conversation) AroundLosses() iter.Seq[Packet] {
	return func(yield func(Packet) bool) {
		wanted := v.lossyTransactions()
		defer wanted.Free()
		cursor := wanted.Read()
		next, more := cursor.Next()
		afterData := false
		for i, m := range v.comparison.conversation(v.first) {
			afterData = afterData || m.afterData
			if !more || next[0] != int64(i) {
				continue
			}
			m.afterData, afterData = afterData, false
			if !yield(v.packet(m)) {
				return
			}
			next, more = cursor.Next()
		}
	}
}

// lossyTransactions returns the indexes of the MADs that have the class and TID of a lost one.
func (v Conversation) lossyTransactions() *spill.Sorter {
	byTransaction, wanted := spill.NewSorter(v.comparison.store), spill.NewSorter(v.comparison.store)
	for i, m := range v.comparison.conversation(v.first) {
		byTransaction.Add(spill.Row{int64(m.tid), int64(m.class), int64(i)})
		if m.fate == Lost {
			byTransaction.Add(spill.Row{int64(m.tid), int64(m.class), none})
		}
	}
	var lossy spill.Row
	for row := range byTransaction.Drain() {
		if row[2] == none {
			lossy = row
		} else if lossy == (spill.Row{row[0], row[1], none}) {
			wanted.Add(spill.Row{row[2]})
		}
	}
	return wanted
}

func (v Conversation) packet(m *mad) Packet {
	if m.path == v.path {
		return m.packet(v.Direction)
	}
	return m.packet(v.Direction.Reverse)
}

// conversation yields a MAD and the later ones between its hosts.
func (c *Comparison) conversation(first int) iter.Seq2[int, *mad] {
	return func(yield func(int, *mad) bool) {
		var m mad
		for i := first; i != none; i = m.nextOfPair {
			if m = c.mads.Get(i); !yield(i, &m) {
				return
			}
		}
	}
}

// link goes from the end, and tells each MAD of the later ones that the reports need.
func (c *Comparison) link() {
	for i := c.mads.Len() - 1; i >= 0; i-- {
		m := c.mads.Edit(i)
		if m.fate != Shared {
			m.replacement = c.replacementOf(m)
		}
		if m.fate == Elsewhere {
			continue
		}
		pair := c.pair(m.path)
		if pair.mads == 0 {
			pair.until = m.at
		}
		pair.mads++
		m.nextOfPair, pair.firstMAD = pair.firstMAD, i
		if m.fate == Lost {
			m.nextLost, pair.firstLost = pair.firstLost, i
		}
	}
}
