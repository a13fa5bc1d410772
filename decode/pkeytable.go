package decode

// PKeyTable is one block of the partitions that a port is in. [PKeyBlock] reads the attribute modifier.
type PKeyTable struct {
	base
	Keys [32]PKey // an entry whose Partition is 0 is empty
}

func (p *PKeyTable) layout(w wire) int {
	list16(w, 0, p.Keys[:])
	return 64
}

// PKeyBlock reads the attribute modifier of a P_KeyTable. Only a switch heeds the port.
func PKeyBlock(modifier uint32) (port uint8, block uint16) {
	return uint8(modifier >> 16), uint16(modifier)
}

// PKeyTableRecord is the SA's copy of a block of a port's partitions.
type PKeyTableRecord struct {
	base
	LID   LID
	Block uint16
	Port  uint8
	Table PKeyTable
}

func (p *PKeyTableRecord) layout(w wire) int {
	u16(w, 0, &p.LID)
	u16(w, 2, &p.Block)
	u8(w, 4, &p.Port)
	return 8 + p.Table.layout(w.from(8))
}
