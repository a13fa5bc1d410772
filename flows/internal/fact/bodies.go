package fact

import (
	"slices"

	"github.com/google/gopacket"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
)

// bodies keeps the first MAD from each end of the open flows, if a rule wants them.
type bodies struct{ kept map[flow.ID][2]*decode.MAD }

// KeepBodies turns the keeping on.
func (b *bodies) KeepBodies() { b.kept = map[flow.ID][2]*decode.MAD{} }

// KeepsBodies reports whether Keep is worth calling.
func (b *bodies) KeepsBodies() bool { return b.kept != nil }

// Keep takes a MAD that one end of a flow has sent.
func (b *bodies) Keep(id flow.ID, from flow.Side, mad *decode.MAD) {
	pair := b.kept[id]
	if pair[from] != nil {
		return
	}
	pair[from] = new(decode.MAD)
	_ = pair[from].DecodeFromBytes(slices.Concat(mad.LayerContents(), mad.LayerPayload()), gopacket.NilDecodeFeedback) // it has been decoded before
	b.kept[id] = pair
}

// Bodies returns what has been kept of a flow.
func (b *bodies) Bodies(id flow.ID) (request, answer *decode.MAD) {
	if b.kept == nil {
		return nil, nil
	}
	pair := b.kept[id]
	return pair[flow.Requester], pair[flow.Responder]
}

// Forget takes the end of a flow.
func (b *bodies) Forget(id flow.ID) {
	if b.kept != nil {
		delete(b.kept, id)
	}
}
