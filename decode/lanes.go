package decode

import (
	"fmt"
	"strconv"
	"strings"
)

// VLMap gives each of the 16 service levels a virtual lane, in four bits. VL 15 drops the packet.
type VLMap uint64

// VL returns the lane of a service level.
func (m VLMap) VL(sl uint8) uint8 { return uint8(m >> (60 - 4*(sl&15)) & 15) }

// String lists the lanes from SL 0 on, as OpenSM's qos_sl2vl does.
func (m VLMap) String() string {
	var vls []string
	for sl := range uint8(16) {
		vls = append(vls, strconv.Itoa(int(m.VL(sl))))
	}
	return strings.Join(vls, ",")
}

// SLtoVLTable maps service levels to lanes. On a switch the attribute modifier has the input port in
// bits 8 to 15, and the output port below them.
type SLtoVLTable struct {
	base
	VLs VLMap
}

func (s *SLtoVLTable) layout(w wire) int {
	u64(w, 0, &s.VLs)
	return 8
}

// SLtoVLTableRecord is the SA's copy of an SLtoVLTable.
type SLtoVLTableRecord struct {
	base
	LID     LID
	InPort  uint8
	OutPort uint8
	Table   SLtoVLTable
}

func (s *SLtoVLTableRecord) layout(w wire) int {
	u16(w, 0, &s.LID)
	u8(w, 2, &s.InPort)
	u8(w, 3, &s.OutPort)
	return 8 + s.Table.layout(w.from(8))
}

// VLWeight is a turn that a virtual lane gets.
type VLWeight uint16

// VL returns the lane.
func (v VLWeight) VL() uint8 { return uint8(v >> 8 & 15) }

// Weight returns how many times 64 bytes the lane may send. With 0 the entry is skipped.
func (v VLWeight) Weight() uint8 { return uint8(v) }

// String gives the form of OpenSM's qos_vlarb_low, such as 1:64.
func (v VLWeight) String() string { return fmt.Sprintf("%d:%d", v.VL(), v.Weight()) }

// VLArbitrationTable is one block of a port's turns. The attribute modifier has the block in its upper
// half, 1 and 2 for low priority and 3 and 4 for high, and the port of a switch in its lower half.
type VLArbitrationTable struct {
	base
	Entries [32]VLWeight
}

func (v *VLArbitrationTable) layout(w wire) int {
	list16(w, 0, v.Entries[:])
	return 64
}

// VLArbitrationTableRecord is the SA's copy of a VLArbitrationTable.
type VLArbitrationTableRecord struct {
	base
	LID   LID
	Port  uint8
	Block uint8
	Table VLArbitrationTable
}

func (v *VLArbitrationTableRecord) layout(w wire) int {
	u16(w, 0, &v.LID)
	u8(w, 2, &v.Port)
	u8(w, 3, &v.Block)
	return 8 + v.Table.layout(w.from(8))
}
