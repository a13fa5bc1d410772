package decode

// AllPorts is the PortSelect that asks for the sum over the ports of a node.
const AllPorts = 0xff

// PortCounters is the error and traffic counters of a port. Each stops at its largest value.
type PortCounters struct {
	base
	PortSelect               uint8  // the port, or AllPorts
	CounterSelect            uint16 // the counters that a Set clears, from bit 0 on
	SymbolErrors             uint16
	LinkErrorRecoveries      uint8
	LinkDowned               uint8
	RcvErrors                uint16
	RcvRemotePhysicalErrors  uint16
	RcvSwitchRelayErrors     uint16
	XmitDiscards             uint16
	XmitConstraintErrors     uint8
	RcvConstraintErrors      uint8
	CounterSelect2           uint8 // bit 0 clears XmitWait, and bit 1 QP1Dropped
	LocalLinkIntegrityErrors uint8 // stops at 15
	ExcessiveBufferOverruns  uint8 // stops at 15
	QP1Dropped               uint16
	VL15Dropped              uint16
	XmitData                 uint32 // in words of 4 bytes
	RcvData                  uint32
	XmitPackets              uint32
	RcvPackets               uint32
	XmitWait                 uint32 // ticks in which the port had data and could not send
}

func (p *PortCounters) layout(w wire) int {
	u8(w, 1, &p.PortSelect)
	u16(w, 2, &p.CounterSelect)
	u16(w, 4, &p.SymbolErrors)
	u8(w, 6, &p.LinkErrorRecoveries)
	u8(w, 7, &p.LinkDowned)
	u16(w, 8, &p.RcvErrors)
	u16(w, 10, &p.RcvRemotePhysicalErrors)
	u16(w, 12, &p.RcvSwitchRelayErrors)
	u16(w, 14, &p.XmitDiscards)
	u8(w, 16, &p.XmitConstraintErrors)
	u8(w, 17, &p.RcvConstraintErrors)
	u8(w, 18, &p.CounterSelect2)
	masked(w, 19, 0xf0, &p.LocalLinkIntegrityErrors)
	masked(w, 19, 0x0f, &p.ExcessiveBufferOverruns)
	u16(w, 20, &p.QP1Dropped)
	u16(w, 22, &p.VL15Dropped)
	u32(w, 24, &p.XmitData)
	u32(w, 28, &p.RcvData)
	u32(w, 32, &p.XmitPackets)
	u32(w, 36, &p.RcvPackets)
	u32(w, 40, &p.XmitWait)
	return 44
}

// PortCountersExtended is the counters of a port in 64 bits. Those from SymbolErrors on count only if
// the agent's ClassPortInfo has [Perf2ExtendedErrors].
type PortCountersExtended struct {
	base
	PortSelect               uint8  // the port, or AllPorts
	CounterSelect            uint16 // the counters that a Set clears, from bit 0 on
	CounterSelect2           uint32 // the same, from SymbolErrors on
	XmitData                 uint64
	RcvData                  uint64
	XmitPackets              uint64
	RcvPackets               uint64
	UnicastXmitPackets       uint64
	UnicastRcvPackets        uint64
	MulticastXmitPackets     uint64
	MulticastRcvPackets      uint64
	SymbolErrors             uint64
	LinkErrorRecoveries      uint64
	LinkDowned               uint64
	RcvErrors                uint64
	RcvRemotePhysicalErrors  uint64
	RcvSwitchRelayErrors     uint64
	XmitDiscards             uint64
	XmitConstraintErrors     uint64
	RcvConstraintErrors      uint64
	LocalLinkIntegrityErrors uint64
	ExcessiveBufferOverruns  uint64
	VL15Dropped              uint64
	XmitWait                 uint64
	QP1Dropped               uint64
}

func (p *PortCountersExtended) layout(w wire) int {
	u8(w, 1, &p.PortSelect)
	u16(w, 2, &p.CounterSelect)
	u32(w, 4, &p.CounterSelect2)
	u64(w, 8, &p.XmitData)
	u64(w, 16, &p.RcvData)
	u64(w, 24, &p.XmitPackets)
	u64(w, 32, &p.RcvPackets)
	u64(w, 40, &p.UnicastXmitPackets)
	u64(w, 48, &p.UnicastRcvPackets)
	u64(w, 56, &p.MulticastXmitPackets)
	u64(w, 64, &p.MulticastRcvPackets)
	u64(w, 72, &p.SymbolErrors)
	u64(w, 80, &p.LinkErrorRecoveries)
	u64(w, 88, &p.LinkDowned)
	u64(w, 96, &p.RcvErrors)
	u64(w, 104, &p.RcvRemotePhysicalErrors)
	u64(w, 112, &p.RcvSwitchRelayErrors)
	u64(w, 120, &p.XmitDiscards)
	u64(w, 128, &p.XmitConstraintErrors)
	u64(w, 136, &p.RcvConstraintErrors)
	u64(w, 144, &p.LocalLinkIntegrityErrors)
	u64(w, 152, &p.ExcessiveBufferOverruns)
	u64(w, 160, &p.VL15Dropped)
	u64(w, 168, &p.XmitWait)
	u64(w, 176, &p.QP1Dropped)
	return 184
}

// PortRcvErrorDetails divides a port's RcvErrors and RcvSwitchRelayErrors by cause.
type PortRcvErrorDetails struct {
	base
	PortSelect          uint8  // the port, or AllPorts
	CounterSelect       uint16 // the counters that a Set clears, from bit 0 on
	LocalPhysicalErrors uint16
	MalformedPackets    uint16
	BufferOverruns      uint16
	DLIDMappingErrors   uint16
	VLMappingErrors     uint16
	LoopingErrors       uint16
}

func (p *PortRcvErrorDetails) layout(w wire) int {
	u8(w, 1, &p.PortSelect)
	u16(w, 2, &p.CounterSelect)
	u16(w, 4, &p.LocalPhysicalErrors)
	u16(w, 6, &p.MalformedPackets)
	u16(w, 8, &p.BufferOverruns)
	u16(w, 10, &p.DLIDMappingErrors)
	u16(w, 12, &p.VLMappingErrors)
	u16(w, 14, &p.LoopingErrors)
	return 16
}

// PortXmitDiscardDetails divides a port's XmitDiscards by cause.
type PortXmitDiscardDetails struct {
	base
	PortSelect     uint8  // the port, or AllPorts
	CounterSelect  uint16 // the counters that a Set clears, from bit 0 on
	Inactive       uint16
	NeighborMTU    uint16
	SwitchLifetime uint16
	HOQLifetime    uint16
}

func (p *PortXmitDiscardDetails) layout(w wire) int {
	u8(w, 1, &p.PortSelect)
	u16(w, 2, &p.CounterSelect)
	u16(w, 4, &p.Inactive)
	u16(w, 6, &p.NeighborMTU)
	u16(w, 8, &p.SwitchLifetime)
	u16(w, 10, &p.HOQLifetime)
	return 12
}
