package decode

import "reflect"

// ZeroKeys clears every [Secret] in the frame that was decoded, those in the records of an SA table
// too. If it changed anything it seals the frame again, and returns true.
func (p *Packet) ZeroKeys() (changed bool) {
	changed = Rewrite(p, func(s Span) {
		if s.Type == reflect.TypeFor[Secret]() {
			clear(s.Bytes)
		}
	})
	if changed {
		p.Seal()
	}
	return changed
}
