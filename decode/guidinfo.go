package decode

// GUIDInfo is one block of a port's GUIDs. The attribute modifier is the block. The first GUID of
// block 0 is the port's own, and the rest are aliases, such as those of virtual functions.
type GUIDInfo struct {
	base
	GUIDs [8]GUID
}

func (g *GUIDInfo) layout(w wire) int {
	list64(w, 0, g.GUIDs[:])
	return 64
}

// GUIDInfoRecord is the SA's copy of a block of a port's GUIDs. A Set asks for aliases.
type GUIDInfoRecord struct {
	base
	LID   LID
	Block uint8
	Info  GUIDInfo
}

func (g *GUIDInfoRecord) layout(w wire) int {
	u16(w, 0, &g.LID)
	u8(w, 2, &g.Block)
	return 8 + g.Info.layout(w.from(8))
}
