package compare

import (
	"slices"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/align"
)

// translate finds the RoCE hosts that B sees under other addresses, and gives B's packets those of A.
// The sign is one packet, PSN and all, between two hosts that only A has and between two that only B has.
func (c *comparison) translate() {
	a, b := c.recordings[A], c.recordings[B]
	only := func(side Side, s *align.Sighting) bool {
		p := c.paths.all[s.Path]
		return p.From.IP.IsValid() && !p.To.IP.IsMulticast() && !p.pair().held[side.Other()]
	}
	type content struct {
		key uint64
		psn decode.PSN
	}
	const mostCandidates = 1 << 16
	candidates := map[content]*align.Sighting{}
	for _, list := range [][]align.Sighting{a.identities, a.dataIdentities} {
		for i := range list {
			if s := &list[i]; len(candidates) < mostCandidates && only(A, s) {
				candidates[content{s.Key(), s.PSN}] = s
			}
		}
	}
	inA := map[*path]*path{}
	for kind, list := range [][]align.Sighting{b.identities, b.dataIdentities} {
		for i := range list {
			s := &list[i]
			twin, inB := candidates[content{s.Key(), s.PSN}], c.paths.all[s.Path]
			if twin == nil || inA[inB] != nil || !only(B, s) || !twin.SameContent(&s.Identity) {
				continue
			}
			// The headers of a data packet say too little, unless one address is the same too.
			if p := c.paths.all[twin.Path]; kind == 0 || p.From == inB.From || p.To == inB.To {
				inA[inB], inA[inB.reverse] = p, p.reverse
				c.noteTranslation(p, inB)
			}
		}
	}
	for i := range b.sightings {
		if s := &b.sightings[i]; inA[s.path] != nil {
			s.path = inA[s.path]
			s.Direction, b.identities[i].Path = &s.path.Direction, s.path.number
		}
	}
	for i := range b.data {
		if d := &b.data[i]; inA[d.path] != nil {
			d.path = inA[d.path]
			b.dataIdentities[i].Path = d.path.number
		}
	}
}

func (c *comparison) noteTranslation(inA, inB *path) {
	inA.pair().translated, inA.pair().busy[B] = true, inB.pair().busy[B]
	for _, addresses := range [][2]flow.Endpoint{{inA.From, inB.From}, {inA.To, inB.To}} {
		if t := (Translation{addresses}); addresses[A] != addresses[B] && !slices.Contains(c.Translations, t) {
			c.Translations = append(c.Translations, t)
		}
	}
}
