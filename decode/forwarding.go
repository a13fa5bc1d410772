package decode

import "fmt"

// NoRoute is the entry of a linear forwarding table for a LID that the switch drops.
const NoRoute = 0xff

// LinearForwardingTable is one block of a switch's unicast routes. The attribute modifier is the block.
type LinearForwardingTable struct {
	base
	Ports [64]uint8 // the way out for LID 64*block + index, or NoRoute
}

func (l *LinearForwardingTable) layout(w wire) int {
	list8(w, 0, l.Ports[:])
	return len(l.Ports)
}

// LinearForwardingTableRecord is the SA's copy of a block of unicast routes.
type LinearForwardingTableRecord struct {
	base
	LID   LID // of the switch
	Block uint16
	Table LinearForwardingTable
}

func (l *LinearForwardingTableRecord) layout(w wire) int {
	u16(w, 0, &l.LID)
	u16(w, 2, &l.Block)
	return 8 + l.Table.layout(w.from(8))
}

// PortMask is a set of 16 ports of a switch. Bit 0 is port 16*position.
type PortMask uint16

func (m PortMask) String() string { return fmt.Sprintf("0x%04x", uint16(m)) }

// MulticastForwardingTable is one block of a switch's multicast routes, for 16 of its ports.
// [MulticastBlock] reads the attribute modifier.
type MulticastForwardingTable struct {
	base
	Masks [32]PortMask // the ways out for LID 0xc000 + 32*block + index
}

func (m *MulticastForwardingTable) layout(w wire) int {
	list16(w, 0, m.Masks[:])
	return 64
}

// MulticastBlock reads the attribute modifier of a MulticastForwardingTable.
func MulticastBlock(modifier uint32) (position uint8, block uint16) {
	return uint8(modifier >> 28), uint16(modifier & 0x1ff)
}

// MulticastForwardingTableRecord is the SA's copy of a block of multicast routes.
type MulticastForwardingTableRecord struct {
	base
	LID      LID // of the switch
	Position uint8
	Block    uint16
	Table    MulticastForwardingTable
}

func (m *MulticastForwardingTableRecord) layout(w wire) int {
	u16(w, 0, &m.LID)
	masked(w, 2, 0xf0, &m.Position)
	masked32(w, 0, 0x1ff, &m.Block)
	return 8 + m.Table.layout(w.from(8))
}
