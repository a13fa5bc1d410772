package decode

import "fmt"

// Trap is the number of a generic notice.
type Trap uint16

// The traps whose details a [Notice] decodes.
const (
	TrapPortInService    Trap = 64
	TrapPortOutOfService Trap = 65
	TrapGroupCreated     Trap = 66
	TrapGroupDeleted     Trap = 67
	TrapLinkChange       Trap = 128
	TrapLinkIntegrity    Trap = 129
	TrapBufferOverrun    Trap = 130
	TrapFlowControl      Trap = 131
	TrapCapabilityChange Trap = 144
	TrapSystemGUIDChange Trap = 145
	TrapBadMKey          Trap = 256
	TrapBadPKey          Trap = 257
	TrapBadQKey          Trap = 258
	TrapSwitchBadPKey    Trap = 259
)

var trapNames = map[Trap]string{
	TrapPortInService: "port in service", TrapPortOutOfService: "port out of service", TrapGroupCreated: "multicast group created",
	TrapGroupDeleted: "multicast group deleted", 68: "paths no longer valid", 69: "paths recomputed",
	TrapLinkChange: "link state change", TrapLinkIntegrity: "link integrity errors", TrapBufferOverrun: "buffer overruns",
	TrapFlowControl: "flow control watchdog expired", TrapCapabilityChange: "capabilities changed",
	TrapSystemGUIDChange: "system GUID changed", TrapBadMKey: "bad M_Key", TrapBadPKey: "bad P_Key", TrapBadQKey: "bad Q_Key",
	TrapSwitchBadPKey: "bad P_Key at a switch port", 0xffff: "any trap",
}

func (t Trap) String() string { return nameOr(trapNames, t, "trap %d") }

// Notice is the content of a Trap or Report. Which of the details count depends on the trap.
type Notice struct {
	base
	Generic   bool
	Type      uint8
	Producer  uint32
	Trap      Trap
	IssuerLID LID

	GID      GID    `wire:"moves"` // the port or group, or the sender of a packet with a bad key
	LID      LID    `wire:"moves"` // the switch or port, or the sender of a packet with a bad key
	Port     uint8  `wire:"moves"` // the port with link errors, or the switch port that saw a bad P_Key
	OtherLID LID    `wire:"moves"` // where a packet with a bad key was going
	OtherGID GID    `wire:"moves"` // the same
	Key      uint32 `wire:"moves"` // the bad P_Key or Q_Key
	MKey     Secret `wire:"moves"` // the bad M_Key

	IssuerGID GID // only in a Report
}

func (n *Notice) layout(w wire) int {
	if !w.write {
		*n = Notice{}
	}
	flag(w, 0, 0x80, &n.Generic)
	masked(w, 0, 0x7f, &n.Type)
	u24(w, 1, &n.Producer)
	u16(w, 4, &n.Trap)
	u16(w, 6, &n.IssuerLID)
	if n.Generic {
		n.details(w)
	}
	gid(w, smpDataLen, &n.IssuerGID)
	if n.IssuerGID == (GID{}) {
		return smpDataLen
	}
	return smpDataLen + len(n.IssuerGID)
}

func (n *Notice) details(w wire) {
	switch n.Trap {
	case TrapPortInService, TrapPortOutOfService, TrapGroupCreated, TrapGroupDeleted:
		gid(w, 16, &n.GID)
	case TrapLinkChange:
		u16(w, 10, &n.LID)
	case TrapLinkIntegrity, TrapBufferOverrun, TrapFlowControl:
		u16(w, 12, &n.LID)
		u8(w, 14, &n.Port)
	case TrapCapabilityChange, TrapSystemGUIDChange:
		u16(w, 12, &n.LID)
	case TrapBadMKey:
		u16(w, 12, &n.LID)
		u64(w, 24, &n.MKey)
	case TrapBadPKey, TrapBadQKey:
		u16(w, 12, &n.LID)
		u16(w, 14, &n.OtherLID)
		u32(w, 16, &n.Key)
		gid(w, 28, &n.GID)
		gid(w, 44, &n.OtherGID)
	case TrapSwitchBadPKey:
		u16(w, 12, &n.LID)
		u16(w, 14, &n.OtherLID)
		masked32(w, 16, 0xffff0000, &n.Key)
		gid(w, 26, &n.GID)
		gid(w, 42, &n.OtherGID)
		u8(w, 60, &n.Port)
	}
}

// String puts the notice into words.
func (n *Notice) String() string {
	if !n.Generic {
		return fmt.Sprintf("vendor notice from LID %d (vendor 0x%06x, device 0x%04x)", n.IssuerLID, n.Producer, uint16(n.Trap))
	}
	what := fmt.Sprintf("trap %d, %v", uint16(n.Trap), n.Trap)
	switch n.Trap {
	case TrapPortInService, TrapPortOutOfService, TrapGroupCreated, TrapGroupDeleted:
		return fmt.Sprintf("%s: %v", what, n.GID)
	case TrapLinkChange, TrapCapabilityChange, TrapSystemGUIDChange:
		return fmt.Sprintf("%s at LID %d", what, n.LID)
	case TrapLinkIntegrity, TrapBufferOverrun, TrapFlowControl:
		return fmt.Sprintf("%s at LID %d port %d", what, n.LID, n.Port)
	case TrapBadMKey:
		return fmt.Sprintf("%s: LID %d refused an SMP from LID %d", what, n.IssuerLID, n.LID)
	case TrapBadPKey, TrapBadQKey, TrapSwitchBadPKey:
		return fmt.Sprintf("%s: key %#x in a packet from LID %d to LID %d", what, n.Key, n.LID, n.OtherLID)
	}
	return fmt.Sprintf("%s, from LID %d", what, n.IssuerLID)
}
