package decode

// PortState is the logical state of a link. In a Set, zero leaves it as it is.
type PortState uint8

// The states of a link.
const (
	PortDown PortState = iota + 1
	PortInit
	PortArmed
	PortActive
)

var portStateNames = map[PortState]string{0: "no change", PortDown: "down", PortInit: "init", PortArmed: "armed", PortActive: "active"}

func (s PortState) String() string { return nameOr(portStateNames, s, "state %d") }

// LinkWidth is the code of a number of lanes.
type LinkWidth uint8

var widthNames = map[LinkWidth]string{0: "", 1: "1x", 2: "4x", 4: "8x", 8: "12x", 16: "2x"}

func (w LinkWidth) String() string { return nameOr(widthNames, w, "width 0x%02x") }

// LinkSpeed is the speed of a lane: the basic code in the low four bits, or the extended one in the high four.
type LinkSpeed uint8

var speedNames = map[LinkSpeed]string{0: "", 1: "SDR", 2: "DDR", 4: "QDR", 0x10: "FDR", 0x20: "EDR", 0x40: "HDR", 0x80: "NDR"}

func (s LinkSpeed) String() string { return nameOr(speedNames, s, "speed 0x%02x") }

// PortInfo is the state of one port. It holds no GUID.
type PortInfo struct {
	base
	MKey                Secret
	Prefix              SubnetPrefix
	LID                 LID
	MasterSMLID         LID
	CapabilityMask      uint32
	LocalPort           uint8 // the port through which the request came in
	WidthActive         LinkWidth
	State               PortState
	PhysicalState       uint8
	LMC                 uint8
	SpeedActive         uint8
	NeighborMTU         MTU
	MKeyViolations      uint16
	PKeyViolations      uint16
	QKeyViolations      uint16
	ClientReregister    bool
	SubnetTimeout       Timeout
	ExtendedSpeedActive uint8
}

func (p *PortInfo) layout(w wire) int {
	u64(w, 0, &p.MKey)
	u64(w, 8, &p.Prefix)
	u16(w, 16, &p.LID)
	u16(w, 18, &p.MasterSMLID)
	u32(w, 20, &p.CapabilityMask)
	u8(w, 28, &p.LocalPort)
	u8(w, 31, &p.WidthActive)
	masked(w, 32, 0x0f, &p.State)
	masked(w, 33, 0xf0, &p.PhysicalState)
	masked(w, 34, 0x07, &p.LMC)
	masked(w, 35, 0xf0, &p.SpeedActive)
	masked(w, 36, 0xf0, &p.NeighborMTU)
	u16(w, 44, &p.MKeyViolations)
	u16(w, 46, &p.PKeyViolations)
	u16(w, 48, &p.QKeyViolations)
	flag(w, 51, 0x80, &p.ClientReregister)
	masked(w, 51, 0x1f, &p.SubnetTimeout)
	masked(w, 62, 0xf0, &p.ExtendedSpeedActive)
	return 64
}

// Speed returns the active speed. An extended speed overrides the basic one.
func (p *PortInfo) Speed() LinkSpeed {
	if p.ExtendedSpeedActive != 0 {
		return LinkSpeed(p.ExtendedSpeedActive << 4)
	}
	return LinkSpeed(p.SpeedActive)
}

// PortInfoRecord is the SA's copy of a PortInfo.
type PortInfoRecord struct {
	base
	LID  LID // of the host port, or of the switch
	Port uint8
	Info PortInfo
}

func (p *PortInfoRecord) layout(w wire) int {
	u16(w, 0, &p.LID)
	u8(w, 2, &p.Port)
	return 4 + p.Info.layout(w.from(4))
}
