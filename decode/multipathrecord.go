package decode

// MultiPathRecord asks for paths between several ports. The answer is a table of PathRecords.
type MultiPathRecord struct {
	base
	RawTraffic       bool
	FlowLabel        uint32
	HopLimit         uint8
	TrafficClass     uint8
	Reversible       bool
	Paths            uint8
	PKey             PKey
	QoSClass         uint16
	SL               uint8
	MTUSelector      Selector
	MTU              MTU
	RateSelector     Selector
	Rate             Rate
	LifetimeSelector Selector
	Lifetime         Timeout
	ServiceIDHigh    uint8 // the first byte of the service ID
	Independence     uint8
	SGIDCount        uint8
	DGIDCount        uint8
	ServiceIDLow     []byte  // its other seven
	GIDs             [11]GID // the sources and then the destinations, as many as fit one MAD
}

func (m *MultiPathRecord) layout(w wire) int {
	flag(w, 0, 0x80, &m.RawTraffic)
	masked32(w, 0, 0x0fffff00, &m.FlowLabel)
	u8(w, 3, &m.HopLimit)
	u8(w, 4, &m.TrafficClass)
	flag(w, 5, 0x80, &m.Reversible)
	masked(w, 5, 0x7f, &m.Paths)
	u16(w, 6, &m.PKey)
	masked32(w, 6, 0xfff0, &m.QoSClass)
	masked(w, 9, 0x0f, &m.SL)
	masked(w, 10, 0xc0, &m.MTUSelector)
	masked(w, 10, 0x3f, &m.MTU)
	masked(w, 11, 0xc0, &m.RateSelector)
	masked(w, 11, 0x3f, &m.Rate)
	masked(w, 12, 0xc0, &m.LifetimeSelector)
	masked(w, 12, 0x3f, &m.Lifetime)
	u8(w, 13, &m.ServiceIDHigh)
	masked(w, 14, 0xc0, &m.Independence)
	u8(w, 15, &m.SGIDCount)
	u8(w, 16, &m.DGIDCount)
	blob(w, 17, 7, &m.ServiceIDLow)
	for i := range m.GIDs {
		gid(w, 24+16*i, &m.GIDs[i])
	}
	return 24 + 16*len(m.GIDs)
}
