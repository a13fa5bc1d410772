package decode

// PortInfo is the state of one port. It holds no GUID. Only port 0 of a switch has a LID, a key and
// capabilities. In a Set, zero leaves a state, width or speed as it is.
type PortInfo struct {
	base
	MKey            Secret
	Prefix          SubnetPrefix
	LID             LID
	MasterSMLID     LID
	CapabilityMask  uint32 // see [Capabilities]
	DiagCode        uint16
	MKeyLeasePeriod uint16 // in seconds
	LocalPort       uint8  // the port through which the request came in

	WidthEnabled     LinkWidths
	WidthSupported   LinkWidths
	WidthActive      LinkWidth
	SpeedSupported   LinkSpeeds
	State            PortState
	PhysicalState    uint8 // see [PhysicalState]
	DownDefaultState PhysicalState
	MKeyProtect      MKeyProtection
	LMC              uint8
	SpeedActive      uint8 // see [PortInfo.Speed]
	SpeedEnabled     LinkSpeeds

	NeighborMTU          MTU
	MasterSMSL           uint8
	VLCap                VLCount
	InitType             uint8
	VLHighLimit          uint8
	VLArbitrationHighCap uint8
	VLArbitrationLowCap  uint8
	InitTypeReply        uint8
	MTUCap               MTU
	VLStallCount         uint8
	HOQLife              Timeout // above 19 it is endless
	OperationalVLs       VLCount

	PartitionEnforcementInbound  bool
	PartitionEnforcementOutbound bool
	FilterRawInbound             bool
	FilterRawOutbound            bool
	MKeyViolations               uint16
	PKeyViolations               uint16
	QKeyViolations               uint16
	GUIDCap                      uint8
	ClientReregister             bool
	MulticastPKeyTrapSuppression uint8
	SubnetTimeout                Timeout
	ResponseTime                 Timeout
	LocalPhysicalErrors          uint8 // how many raise trap 129
	OverrunErrors                uint8 // how many raise trap 130
	MaxCreditHint                uint16

	ExtendedSpeed2Active    ExtendedSpeeds2
	ExtendedSpeed2Supported ExtendedSpeeds2
	ExtendedSpeed2Enabled   ExtendedSpeeds2
	RoundTripLatency        uint32 // in units of 4 ns
	CapabilityMask2         Capabilities2
	ExtendedSpeedActive     uint8 // see [PortInfo.Speed]
	ExtendedSpeedSupported  ExtendedSpeeds
	ExtendedSpeedEnabled    ExtendedSpeeds
}

// layout follows libibmad's fields.c.
func (p *PortInfo) layout(w wire) int {
	u64(w, 0, &p.MKey)
	u64(w, 8, &p.Prefix)
	u16(w, 16, &p.LID)
	u16(w, 18, &p.MasterSMLID)
	u32(w, 20, &p.CapabilityMask)
	u16(w, 24, &p.DiagCode)
	u16(w, 26, &p.MKeyLeasePeriod)
	u8(w, 28, &p.LocalPort)
	u8(w, 29, &p.WidthEnabled)
	u8(w, 30, &p.WidthSupported)
	u8(w, 31, &p.WidthActive)
	masked(w, 32, 0xf0, &p.SpeedSupported)
	masked(w, 32, 0x0f, &p.State)
	masked(w, 33, 0xf0, &p.PhysicalState)
	masked(w, 33, 0x0f, &p.DownDefaultState)
	masked(w, 34, 0xc0, &p.MKeyProtect)
	masked(w, 34, 0x07, &p.LMC)
	masked(w, 35, 0xf0, &p.SpeedActive)
	masked(w, 35, 0x0f, &p.SpeedEnabled)
	masked(w, 36, 0xf0, &p.NeighborMTU)
	masked(w, 36, 0x0f, &p.MasterSMSL)
	masked(w, 37, 0xf0, &p.VLCap)
	masked(w, 37, 0x0f, &p.InitType)
	u8(w, 38, &p.VLHighLimit)
	u8(w, 39, &p.VLArbitrationHighCap)
	u8(w, 40, &p.VLArbitrationLowCap)
	masked(w, 41, 0xf0, &p.InitTypeReply)
	masked(w, 41, 0x0f, &p.MTUCap)
	masked(w, 42, 0xe0, &p.VLStallCount)
	masked(w, 42, 0x1f, &p.HOQLife)
	masked(w, 43, 0xf0, &p.OperationalVLs)
	flag(w, 43, 0x08, &p.PartitionEnforcementInbound)
	flag(w, 43, 0x04, &p.PartitionEnforcementOutbound)
	flag(w, 43, 0x02, &p.FilterRawInbound)
	flag(w, 43, 0x01, &p.FilterRawOutbound)
	u16(w, 44, &p.MKeyViolations)
	u16(w, 46, &p.PKeyViolations)
	u16(w, 48, &p.QKeyViolations)
	u8(w, 50, &p.GUIDCap)
	flag(w, 51, 0x80, &p.ClientReregister)
	masked(w, 51, 0x60, &p.MulticastPKeyTrapSuppression)
	masked(w, 51, 0x1f, &p.SubnetTimeout)
	masked(w, 52, 0x1f, &p.ResponseTime)
	masked(w, 53, 0xf0, &p.LocalPhysicalErrors)
	masked(w, 53, 0x0f, &p.OverrunErrors)
	u16(w, 54, &p.MaxCreditHint)
	masked(w, 56, 0x60, &p.ExtendedSpeed2Active)
	masked(w, 56, 0x18, &p.ExtendedSpeed2Supported)
	masked(w, 56, 0x07, &p.ExtendedSpeed2Enabled)
	u24(w, 57, &p.RoundTripLatency)
	u16(w, 60, &p.CapabilityMask2)
	masked(w, 62, 0xf0, &p.ExtendedSpeedActive)
	masked(w, 62, 0x0f, &p.ExtendedSpeedSupported)
	masked(w, 63, 0x1f, &p.ExtendedSpeedEnabled)
	return 64
}

// Speed returns the active speed. XDR overrides an extended speed, and that the basic one. FDR10
// reads as QDR here: see [MlnxExtendedPortInfo].
func (p *PortInfo) Speed() LinkSpeed {
	// The outer ports of a switch state no capabilities.
	mayBeXDR := p.CapabilityMask == 0 || p.CapabilityMask2&CapExtendedSpeeds2 != 0
	switch {
	case p.ExtendedSpeed2Active == 1 && mayBeXDR:
		return SpeedXDR
	case p.ExtendedSpeedActive != 0:
		return LinkSpeed(p.ExtendedSpeedActive << 4)
	}
	return LinkSpeed(p.SpeedActive)
}

// PortInfoRecord is the SA's copy of a PortInfo.
type PortInfoRecord struct {
	base
	LID     LID // of the host port, or of the switch
	Port    uint8
	Options uint8
	Info    PortInfo
}

func (p *PortInfoRecord) layout(w wire) int {
	u16(w, 0, &p.LID)
	u8(w, 2, &p.Port)
	u8(w, 3, &p.Options)
	return 4 + p.Info.layout(w.from(4))
}

// MlnxExtendedPortInfo is NVIDIA's addition to PortInfo, the only place where FDR10 shows. The
// attribute modifier is the port.
type MlnxExtendedPortInfo struct {
	base
	StateChangeEnable uint8
	SpeedSupported    VendorSpeeds
	SpeedEnabled      VendorSpeeds
	SpeedActive       VendorSpeeds
}

func (m *MlnxExtendedPortInfo) layout(w wire) int {
	u8(w, 3, &m.StateChangeEnable)
	u8(w, 7, &m.SpeedSupported)
	u8(w, 11, &m.SpeedEnabled)
	u8(w, 15, &m.SpeedActive)
	return 16
}

// IsFDR10 reports whether a link that PortInfo gives as QDR runs at FDR10.
func (m *MlnxExtendedPortInfo) IsFDR10() bool { return m.SpeedActive&1 != 0 }
