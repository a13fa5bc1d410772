package engine

import (
	"hash/maphash"

	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/internal/store"
	"github.com/madcap/madcap/pcaps"
)

const maxCutRuns = 1 << 20

var seed = maphash.MakeSeed()

// cutRuns remembers, by a hash of their keys, the runs that the limit has closed. Nothing is lost
// unless a later flow asks for one.
type cutRuns struct {
	hashes store.Finder
	count  int
	latest pcaps.Mark
}

func hashOf(key any) store.Key { return store.Key{A: maphash.Comparable(seed, key)} }

// entryOf gives a hash's entry. Its slot then holds some 60 bits of the hash.
func entryOf(hash store.Key) store.Ref { return store.Ref(hash.A) | 1 }

// add reports whether there was room.
func (c *cutRuns) add(key any, at pcaps.Mark) bool {
	if !c.recent(at) {
		*c = cutRuns{hashes: store.Finder{Has: func(ref store.Ref, hash store.Key) bool { return ref == entryOf(hash) }}}
	}
	if c.count == maxCutRuns {
		return false
	}
	hash := hashOf(key)
	c.hashes.Put(hash, entryOf(hash))
	c.count++
	c.latest = at
	return true
}

func (c *cutRuns) has(key any, at pcaps.Mark) bool {
	return c.recent(at) && c.hashes.Get(hashOf(key)) != 0
}

// recent reports whether any of the runs could have gone on until then.
func (c *cutRuns) recent(at pcaps.Mark) bool {
	return c.count > 0 && at.At-c.latest.At <= check.SeriesGap
}
