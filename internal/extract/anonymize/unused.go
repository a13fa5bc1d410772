package anonymize

import (
	"strings"

	"github.com/madcap/madcap/decode"
)

// isUnused reports a field that means nothing in this MAD, and so may hold whatever was in the sender's memory.
func (f *frame) isUnused(s decode.Span) bool {
	const rmppFlagsAt, rmppActive = 26, 1
	m := &f.original.MAD
	switch {
	case s.Layer == decode.LayerTypeRMPP:
		return s.Size > 1 && f.original.Payload[rmppFlagsAt]&rmppActive == 0
	case s.Layer != m.Attribute.LayerType(m.Class):
		return false
	case m.Class == decode.ClassPerf:
		return f.isUnusedCounter(s)
	}
	return m.Class.IsSMP() && m.Method == decode.MethodGet && m.Attribute != decode.AttrSMInfo
}

func (f *frame) isUnusedCounter(s decode.Span) bool {
	const extendedErrorsAt = 64 + 72
	m := &f.original.MAD
	if m.Method == decode.MethodGet || m.Status != 0 {
		return !strings.Contains(s.Name, "Select")
	}
	return m.Attribute == decode.AttrPortCountersExtended && s.At >= extendedErrorsAt && !f.extendedErrors[f.original.LRH.SLID]
}

// noteAbilities takes the MAD in hand, which may be a PerfMgt agent's word on what it counts.
func (f *frame) noteAbilities() {
	p := &f.original
	if p.MAD.Class != decode.ClassPerf || p.MAD.Attribute != decode.AttrClassPortInfo || p.MAD.Method != decode.MethodGetResp || p.MAD.Status != 0 {
		return
	}
	layer, _ := decode.AttributeOf(p.Payload)
	if info, ok := layer.(*decode.ClassPortInfo); ok {
		f.extendedErrors[p.LRH.SLID] = info.CapabilityMask2&decode.Perf2ExtendedErrors != 0
	}
}
