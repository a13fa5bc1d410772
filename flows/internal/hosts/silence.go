package hosts

import (
	"cmp"

	"github.com/madcap/madcap/pcaps"
)

// Silence is a spell in which a host sent nothing while others waited for it.
type Silence struct {
	// Back is its first packet after.
	Back pcaps.Mark
}

// Await takes a repeated request to a host, which may have further addresses, and returns the silence that it is in.
func (t *Table) Await(id ID, others ...ID) *Silence {
	h := t.At(id)
	if h.silence == nil || h.silence.Back.Seen() {
		h.silence = new(Silence)
	}
	for _, other := range others {
		if o := t.At(other); o.silence == nil || o.silence.Back.Seen() {
			o.silence = h.silence
		}
	}
	return h.silence
}

// Hear takes a packet of the host.
func (h *Host) Hear(at pcaps.Mark) {
	h.Heard = at
	if h.silence != nil {
		h.silence.Back = cmp.Or(h.silence.Back, at)
		h.silence = nil
	}
}
