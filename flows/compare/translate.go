package compare

import (
	"slices"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/align"
)

// translate finds the RoCE hosts that B sees under other addresses, and gives B's packets those of A.
// The sign is one packet, PSN and all, between two hosts that only A has and between two that only B has.
func (c *Comparison) translate() {
	lists := func(side Side) []align.Sightings {
		return []align.Sightings{c.recordings[side].identities, c.recordings[side].dataIdentities}
	}
	only := func(side Side, p path) bool {
		return !c.pair(p).held[side.Other()] && c.from(p).IP.IsValid() && !c.to(p).IP.IsMulticast()
	}
	type content struct {
		key uint64
		psn decode.PSN
	}
	const mostCandidates = 1 << 16
	candidates := map[content]align.Sighting{}
	for _, list := range lists(A) {
		for _, s := range list.All() {
			if len(candidates) < mostCandidates && only(A, path(s.Path)) {
				candidates[content{s.Key(), s.PSN}] = *s
			}
		}
	}
	if len(candidates) == 0 {
		return
	}
	inA := map[path]path{}
	for kind, list := range lists(B) {
		for _, s := range list.All() {
			twin, found := candidates[content{s.Key(), s.PSN}]
			p, inB := path(twin.Path), path(s.Path)
			if _, known := inA[inB]; !found || known || !only(B, inB) || !twin.SameContent(&s.Identity) {
				continue
			}
			// The headers of a data packet say too little, unless one address is the same too.
			if kind == 0 || c.from(p) == c.from(inB) || c.to(p) == c.to(inB) {
				inA[inB], inA[inB.reverse()] = p, p.reverse()
				c.noteTranslation(p, inB)
			}
		}
	}
	for _, list := range lists(B) {
		for i, s := range list.All() {
			if p, translated := inA[path(s.Path)]; translated {
				list.Edit(i).Path = int(p)
			}
		}
	}
}

func (c *Comparison) noteTranslation(inA, inB path) {
	pair := c.pair(inA)
	pair.translated, pair.busy[B] = true, c.pair(inB).busy[B]
	for _, addresses := range [][2]flow.Endpoint{{c.from(inA), c.from(inB)}, {c.to(inA), c.to(inB)}} {
		if t := (Translation{addresses}); addresses[A] != addresses[B] && !slices.Contains(c.Translations, t) {
			c.Translations = append(c.Translations, t)
		}
	}
}
