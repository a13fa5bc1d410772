package decode

// SwitchInfo is the state of a switch as a whole.
type SwitchInfo struct {
	base
	LinearTableCap                 uint16
	RandomTableCap                 uint16
	MulticastTableCap              uint16
	LinearTableTop                 LID
	DefaultPort                    uint8
	DefaultMulticastPrimaryPort    uint8
	DefaultMulticastNotPrimaryPort uint8
	LifeTime                       Timeout
	PortStateChange                bool
	OptimizedSLtoVL                uint8
	LIDsPerPort                    uint16
	PartitionEnforcementCap        uint16
	InboundEnforcementCap          bool
	OutboundEnforcementCap         bool
	FilterRawInboundCap            bool
	FilterRawOutboundCap           bool
	EnhancedPort0                  bool
	MulticastTableTop              LID
}

func (s *SwitchInfo) layout(w wire) int {
	u16(w, 0, &s.LinearTableCap)
	u16(w, 2, &s.RandomTableCap)
	u16(w, 4, &s.MulticastTableCap)
	u16(w, 6, &s.LinearTableTop)
	u8(w, 8, &s.DefaultPort)
	u8(w, 9, &s.DefaultMulticastPrimaryPort)
	u8(w, 10, &s.DefaultMulticastNotPrimaryPort)
	masked(w, 11, 0xf8, &s.LifeTime)
	flag(w, 11, 0x04, &s.PortStateChange)
	masked(w, 11, 0x03, &s.OptimizedSLtoVL)
	u16(w, 12, &s.LIDsPerPort)
	u16(w, 14, &s.PartitionEnforcementCap)
	flag(w, 16, 0x80, &s.InboundEnforcementCap)
	flag(w, 16, 0x40, &s.OutboundEnforcementCap)
	flag(w, 16, 0x20, &s.FilterRawInboundCap)
	flag(w, 16, 0x10, &s.FilterRawOutboundCap)
	flag(w, 16, 0x08, &s.EnhancedPort0)
	u16(w, 18, &s.MulticastTableTop)
	return 20
}

// SwitchInfoRecord is the SA's copy of a SwitchInfo.
type SwitchInfoRecord struct {
	base
	LID  LID
	Info SwitchInfo
}

func (s *SwitchInfoRecord) layout(w wire) int {
	u16(w, 0, &s.LID)
	return 4 + s.Info.layout(w.from(4))
}
