package decode

// The bits of the CapabilityMask of PerfMgt's ClassPortInfo, and the last of its CapabilityMask2,
// after OpenSM's ib_types.h.
const (
	PerfAllPortSelect      = 1 << 8
	PerfExtendedWidth      = 1 << 9
	PerfExtendedWidthBasic = 1 << 10 // PortCountersExtended without its unicast and multicast counters
	PerfXmitWait           = 1 << 12
	PerfQP1Dropped         = 1 << 15
	Perf2ExtendedErrors    = 1 << 1 // PortCountersExtended has the error counters too
)

// ClassPortInfo says what the agent of a class can do, where it redirects requests, and where it sends traps.
type ClassPortInfo struct {
	base
	BaseVersion     uint8
	ClassVersion    uint8
	CapabilityMask  uint16 // from bit 8 on its meaning depends on the class
	CapabilityMask2 uint32
	ResponseTime    Timeout
	Redirect        AgentAddress
	Trap            AgentAddress
	TrapHopLimit    uint8
}

func (c *ClassPortInfo) layout(w wire) int {
	u8(w, 0, &c.BaseVersion)
	u8(w, 1, &c.ClassVersion)
	u16(w, 2, &c.CapabilityMask)
	masked32(w, 4, 0xffffffe0, &c.CapabilityMask2)
	masked(w, 7, 0x1f, &c.ResponseTime)
	c.Redirect.layout(w.from(8))
	c.Trap.layout(w.from(40))
	u8(w, 64, &c.TrapHopLimit)
	return 72
}

// AgentAddress is a queue pair that takes the MADs of a class, and the way to it.
type AgentAddress struct {
	GID          GID
	TrafficClass uint8
	SL           uint8
	FlowLabel    uint32
	LID          LID
	PKey         PKey
	QPN          QPN
	QKey         QKey
}

func (a *AgentAddress) layout(w wire) {
	gid(w, 0, &a.GID)
	u8(w, 16, &a.TrafficClass)
	masked(w, 17, 0xf0, &a.SL)
	masked32(w, 16, 0x000fffff, &a.FlowLabel)
	u16(w, 20, &a.LID)
	u16(w, 22, &a.PKey)
	u24(w, 25, &a.QPN)
	u32(w, 28, &a.QKey)
}
