package ingest

import (
	"time"

	"github.com/madcap/madcap/pcaps"
)

// maxRecent bounds the packets of one window. Only timestamps that stand still reach it.
const maxRecent = 1<<16 - 1

type sighting struct {
	fingerprint uint64
	pcaps.Mark
	slot uint64
}

// window is the set of packets seen since a time. Every MAD probes its slots at random, so they are
// kept small enough to stay in cache.
type window struct {
	since time.Duration
	seen  []sighting
	slots []uint16 // 1 + an index of seen, or 0
}

// find returns the slot of a fingerprint and its sighting, or the free slot where it belongs and nil.
func (w *window) find(fingerprint uint64) (uint64, *sighting) {
	mask := uint64(len(w.slots) - 1)
	for i := fingerprint & mask; ; i = (i + 1) & mask {
		n := w.slots[i]
		if n == 0 {
			return i, nil
		}
		if s := &w.seen[n-1]; s.fingerprint == fingerprint {
			return i, s
		}
	}
}

func (w *window) restart(now time.Duration) {
	for i := range w.seen {
		w.slots[w.seen[i].slot] = 0
	}
	w.since, w.seen = now, w.seen[:0]
}

func (w *window) grow() {
	w.slots = make([]uint16, max(1024, 2*len(w.slots)))
	for i := range w.seen {
		s := &w.seen[i]
		s.slot, _ = w.find(s.fingerprint)
		w.slots[s.slot] = uint16(i + 1)
	}
}

// recent remembers the packets of this window and the one before.
type recent struct{ current, previous window }

func newRecent() (r recent) {
	r.current.grow()
	r.previous.grow()
	return r
}

// original records a packet, and returns the frame that showed it within CopyWindow, or 0.
func (r *recent) original(fingerprint uint64, at pcaps.Mark) pcaps.FrameNumber {
	now := at.At
	if now-r.current.since > CopyWindow || len(r.current.seen) == maxRecent {
		r.current, r.previous = r.previous, r.current
		r.current.restart(now)
	}
	if _, s := r.previous.find(fingerprint); s != nil && now-s.At <= CopyWindow {
		return s.Frame
	}
	w := &r.current
	if 8*len(w.seen) >= len(w.slots) {
		w.grow()
	}
	slot, s := w.find(fingerprint)
	if s != nil {
		return s.Frame
	}
	w.seen = append(w.seen, sighting{fingerprint, at, slot})
	w.slots[slot] = uint16(len(w.seen))
	return 0
}
