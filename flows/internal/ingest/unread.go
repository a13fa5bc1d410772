package ingest

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/google/gopacket"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
)

// unreadBodies counts the MADs that hold something which no layer decodes.
type unreadBodies struct {
	// decoded has a bit for each low attribute of a class that proved to have a layer, to spare the look-up.
	decoded [256]uint64
	kinds   []unreadKind
	others  uint64
}

type unreadKind struct {
	class     decode.Class
	attribute decode.Attribute
	frames    uint64
}

func (u *unreadBodies) count(m *decode.MAD) {
	if u.decoded[m.Class]>>m.Attribute&1 == 0 {
		u.lookUp(m)
	}
}

func (u *unreadBodies) lookUp(m *decode.MAD) {
	const mostKinds = 64
	if m.Attribute.LayerType(m.Class) != gopacket.LayerTypePayload {
		u.decoded[m.Class] |= 1 << m.Attribute
		return
	}
	if len(bytes.TrimLeft(m.Data(), "\x00")) == 0 {
		return
	}
	switch i := slices.IndexFunc(u.kinds, func(k unreadKind) bool { return k.class == m.Class && k.attribute == m.Attribute }); {
	case i >= 0:
		u.kinds[i].frames++
	case len(u.kinds) < mostKinds:
		u.kinds = append(u.kinds, unreadKind{m.Class, m.Attribute, 1})
	default:
		u.others++
	}
}

func (u *unreadBodies) list() (counts []flow.Count) {
	for _, k := range u.kinds {
		counts = addCount(counts, fmt.Sprintf("%v %s", k.class, k.attribute.Name(k.class)), k.frames)
	}
	if u.others > 0 {
		counts = addCount(counts, "other attributes", u.others)
	}
	return largestFirst(counts)
}
