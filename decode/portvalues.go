package decode

import (
	"fmt"
	"strings"
)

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

// PhysicalState is the state of a port's physical layer.
type PhysicalState uint8

// The physical states.
const (
	PhysicalSleep PhysicalState = iota + 1
	PhysicalPolling
	PhysicalDisabled
	PhysicalTraining
	PhysicalLinkUp
	PhysicalErrorRecovery
	PhysicalTest
)

var physicalStateNames = map[PhysicalState]string{
	0: "no change", PhysicalSleep: "sleep", PhysicalPolling: "polling", PhysicalDisabled: "disabled", PhysicalTraining: "training",
	PhysicalLinkUp: "link up", PhysicalErrorRecovery: "error recovery", PhysicalTest: "test",
}

func (s PhysicalState) String() string { return nameOr(physicalStateNames, s, "state %d") }

// LinkWidth is the code of a number of lanes.
type LinkWidth uint8

// Lanes returns the number of lanes, or 0 for an illegal code.
func (w LinkWidth) Lanes() int { return lanes[w] }

var lanes = map[LinkWidth]int{1: 1, 2: 4, 4: 8, 8: 12, 16: 2}

func (w LinkWidth) String() string {
	switch {
	case w == 0:
		return ""
	case w.Lanes() == 0:
		return fmt.Sprintf("width 0x%02x", uint8(w))
	}
	return fmt.Sprint(w.Lanes(), "x")
}

// LinkWidths is a set of [LinkWidth] codes.
type LinkWidths uint8

func (w LinkWidths) String() string { return enabledNames(w, 0xff, "1x", "4x", "8x", "12x", "2x") }

// LinkSpeed is the speed of a lane: PortInfo's basic code in the low four bits, or its extended one in
// the high four. FDR10 and XDR, which have neither, fill places that keep faster speeds larger.
type LinkSpeed uint8

// The speeds of a lane.
const (
	SpeedSDR LinkSpeed = 1 << iota
	SpeedDDR
	SpeedQDR
	SpeedFDR10
	SpeedFDR
	SpeedEDR
	SpeedHDR
	SpeedNDR
	SpeedXDR = SpeedNDR + 1
)

var speedNames = map[LinkSpeed]string{
	0: "", SpeedSDR: "SDR", SpeedDDR: "DDR", SpeedQDR: "QDR", SpeedFDR10: "FDR10", SpeedFDR: "FDR", SpeedEDR: "EDR",
	SpeedHDR: "HDR", SpeedNDR: "NDR", SpeedXDR: "XDR",
}

func (s LinkSpeed) String() string { return nameOr(speedNames, s, "speed 0x%02x") }

var laneRates = map[LinkSpeed]float64{
	SpeedSDR: 2.5, SpeedDDR: 5, SpeedQDR: 10, SpeedFDR10: 10, SpeedFDR: 14, SpeedEDR: 25, SpeedHDR: 50, SpeedNDR: 100, SpeedXDR: 200,
}

// Gbps returns the nominal rate of one lane, or 0 for an illegal code.
func (s LinkSpeed) Gbps() float64 { return laneRates[s] }

// LinkSpeeds is a set of basic speeds.
type LinkSpeeds uint8

func (s LinkSpeeds) String() string { return enabledNames(s, 0x0f, "SDR", "DDR", "QDR") }

// ExtendedSpeeds is a set of the speeds from FDR to NDR.
type ExtendedSpeeds uint8

func (s ExtendedSpeeds) String() string {
	const disabled = 30
	if s == disabled {
		return "disabled"
	}
	return enabledNames(s, 31, "FDR", "EDR", "HDR", "NDR")
}

// ExtendedSpeeds2 is a set of the speeds from XDR on.
type ExtendedSpeeds2 uint8

func (s ExtendedSpeeds2) String() string { return bitNames(s, "XDR") }

// VendorSpeeds is a set of NVIDIA's own speeds.
type VendorSpeeds uint8

func (s VendorSpeeds) String() string { return bitNames(s, "FDR10") }

// VLCount is the code of how many virtual lanes carry data.
type VLCount uint8

var vlCountNames = map[VLCount]string{0: "no change", 1: "VL0", 2: "VL0-1", 3: "VL0-3", 4: "VL0-7", 5: "VL0-14"}

func (c VLCount) String() string { return nameOr(vlCountNames, c, "code %d") }

// MKeyProtection says what a Get with the wrong M_Key is given. A Set with it always fails.
type MKeyProtection uint8

var protectionNames = map[MKeyProtection]string{0: "0 (all can read)", 1: "1 (all can read but the key)"}

func (p MKeyProtection) String() string {
	return nameOr(protectionNames, p, "%d (reading needs the key)")
}

// Capabilities is the CapabilityMask of a [PortInfo].
type Capabilities uint32

// The capabilities that explain what a port does.
const (
	CapIsSM             Capabilities = 1 << 1
	CapExtendedSpeeds   Capabilities = 1 << 14
	CapMask2            Capabilities = 1 << 15
	CapClientReregister Capabilities = 1 << 25
)

// String follows the order of OpenSM's ib_types.h.
func (c Capabilities) String() string {
	return bitNames(c, "", "IsSM", "Notice", "Trap", "OptionalIPD", "AutomaticMigration", "SLMapping", "MKeyNVRAM",
		"PKeyNVRAM", "LedInfo", "SMDisabled", "SystemGUID", "PKeySwitchPortTrap", "CableInfo", "ExtendedSpeeds", "CapabilityMask2",
		"CM", "SNMP", "Reinit", "DevMgt", "VendorClass", "DRNotice", "CapabilityNotice", "BootMgt",
		"RoundTripLatency", "ClientReregister", "OtherChangesNotice", "SpeedWidthPairs", "VendorMADs", "MulticastPKeyTrapSuppression",
		"MulticastTableTop", "HierarchyInfo")
}

// Capabilities2 is the CapabilityMask2 of a [PortInfo].
type Capabilities2 uint16

// CapExtendedSpeeds2 says that the fields for XDR count.
const CapExtendedSpeeds2 Capabilities2 = 1 << 11

// String follows the order of Linux's ib_mad.h.
func (c Capabilities2) String() string {
	return bitNames(c, "SetNodeDescription", "PortInfoExtended", "Virtualization", "SwitchPortStateTable", "2x", "HDR",
		"", "", "", "", "NDR", "ExtendedSpeeds2", "XDR")
}

// enabledNames is bitNames for a set in which one value stands for all that the port supports.
func enabledNames[T ~uint8](set, all T, names ...string) string {
	if set == all {
		return "all supported"
	}
	return bitNames(set, names...)
}

// bitNames lists the bits of a set, given their names from the lowest on. Bits without one come last, in hex.
func bitNames[T ~uint8 | ~uint16 | ~uint32](set T, names ...string) string {
	var words []string
	for i, name := range names {
		if bit := T(1) << i; set&bit != 0 && name != "" {
			words = append(words, name)
			set &^= bit
		}
	}
	if set != 0 {
		words = append(words, fmt.Sprintf("%#x", uint32(set)))
	}
	if words == nil {
		return "none"
	}
	return strings.Join(words, ", ")
}
