package compare

import "iter"

// Directions yields [Result.Directions]. Here and in the other lists, two items of one direction may
// each have a copy of it.
func (c *Comparison) Directions() iter.Seq[*Direction] {
	return func(yield func(*Direction) bool) {
		for p := range c.allPaths() {
			if c.pair(p).seenByBoth() && !yield(c.direction(p)) {
				return
			}
		}
	}
}

// Packets yields each MAD once, in the order of time.
func (c *Comparison) Packets() iter.Seq[Packet] {
	return func(yield func(Packet) bool) {
		for _, m := range c.mads.All() {
			if !yield(m.packet(c.direction(m.path))) {
				return
			}
		}
	}
}

// Lost yields the MADs whose fate is [Lost], in the order of time.
func (c *Comparison) Lost() iter.Seq[Packet] {
	return func(yield func(Packet) bool) {
		for _, m := range c.mads.All() {
			if m.fate == Lost && !yield(m.packet(c.direction(m.path))) {
				return
			}
		}
	}
}

// LostData yields the data packets whose fate is [Lost], in the order of time.
func (c *Comparison) LostData() iter.Seq[DataPacket] {
	return func(yield func(DataPacket) bool) {
		for _, d := range c.data.All() {
			if d.fate == Lost && !yield(DataPacket{Loss{d.side, d.frame}, d.at, c.direction(d.path), d.qpn, d.psn, d.opcode, int(d.size)}) {
				return
			}
		}
	}
}

// QueuePairs yields [Data.QueuePairs].
func (c *Comparison) QueuePairs() iter.Seq[*QueuePair] {
	return func(yield func(*QueuePair) bool) {
		for _, counted := range c.queuePairs.All() {
			q := &QueuePair{Direction: c.direction(counted.path), QPN: counted.qpn}
			for _, n := range counted.sizes {
				if n.Largest > 0 {
					q.Sizes = append(q.Sizes, n)
				}
			}
			if !yield(q) {
				return
			}
		}
	}
}
