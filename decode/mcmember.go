package decode

// The components of an MCMemberRecord that a join must agree with the group on.
const (
	MCMemberQKey ComponentMask = 1 << 2
	MCMemberMTU  ComponentMask = 1 << 5
	MCMemberPKey ComponentMask = 1 << 7
	MCMemberRate ComponentMask = 1 << 9
)

// MCMemberRecord is a port's membership of a multicast group. A Set joins and a Delete leaves.
type MCMemberRecord struct {
	base
	MGID             GID
	PortGID          GID
	QKey             QKey
	MLID             LID
	MTUSelector      uint8
	MTU              MTU
	TrafficClass     uint8
	PKey             PKey
	RateSelector     uint8
	Rate             Rate
	LifetimeSelector Selector
	Lifetime         Timeout
	SL               uint8
	FlowLabel        uint32
	HopLimit         uint8
	Scope            uint8
	JoinState        uint8 // see [JoinState]
	ProxyJoin        bool
}

func (m *MCMemberRecord) layout(w wire) int {
	gid(w, 0, &m.MGID)
	gid(w, 16, &m.PortGID)
	u32(w, 32, &m.QKey)
	u16(w, 36, &m.MLID)
	masked(w, 38, 0xc0, &m.MTUSelector)
	masked(w, 38, 0x3f, &m.MTU)
	u8(w, 39, &m.TrafficClass)
	u16(w, 40, &m.PKey)
	masked(w, 42, 0xc0, &m.RateSelector)
	masked(w, 42, 0x3f, &m.Rate)
	masked(w, 43, 0xc0, &m.LifetimeSelector)
	masked(w, 43, 0x3f, &m.Lifetime)
	masked(w, 44, 0xf0, &m.SL)
	masked32(w, 44, 0x0fffff00, &m.FlowLabel)
	u8(w, 47, &m.HopLimit)
	masked(w, 48, 0xf0, &m.Scope)
	masked(w, 48, 0x0f, &m.JoinState)
	flag(w, 49, 0x80, &m.ProxyJoin)
	return 52
}

// JoinState is the ways in which a port is a member of a group.
type JoinState uint8

func (s JoinState) String() string {
	return bitNames(s, "full member", "non-member", "send-only non-member", "send-only full member")
}
