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

// fingerprint gives a key's entry. Its slot then holds some 60 bits of the hash.
func fingerprint(key any) (store.Key, store.Ref) {
	hash := maphash.Comparable(seed, key)
	return store.Key{A: hash}, store.Ref(hash) | 1
}

// add reports whether there was room.
func (c *cutRuns) add(key any, at pcaps.Mark) bool {
	if !c.recent(at) {
		*c = cutRuns{hashes: store.Finder{Has: func(ref store.Ref, key store.Key) bool { return ref == store.Ref(key.A)|1 }}}
	}
	if c.count == maxCutRuns {
		return false
	}
	c.hashes.Put(fingerprint(key))
	c.count++
	c.latest = at
	return true
}

func (c *cutRuns) has(key any, at pcaps.Mark) bool {
	if !c.recent(at) {
		return false
	}
	hash, _ := fingerprint(key)
	return c.hashes.Get(hash) != 0
}

// recent reports whether any of the runs could have gone on until then.
func (c *cutRuns) recent(at pcaps.Mark) bool {
	return c.count > 0 && at.At-c.latest.At <= check.SeriesGap
}
