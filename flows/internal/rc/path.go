package rc

import (
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/flows/internal/hosts"
	"github.com/madcap/madcap/flows/internal/store"
	"github.com/madcap/madcap/pcaps"
)

var pathLimit = fact.Limit{Size: 1 << 18, Of: "pairs of hosts with data", Cost: "packet loss and the path MTU were not judged between further ones"}

// sizeLimits are the largest payloads of the size classes above the small packets. A last class holds the rest.
var sizeLimits = [...]int{512 + 32, 1024 + 32, fact.StandardPayload, 2048 + 32}

// failureMemory is how long a size that failed is not believed to pass, though it was sent.
const failureMemory = 5 * time.Minute

// path is one direction between two hosts, over all their queue pairs.
type path struct {
	fact.Path
	// back is the other direction, once that has been looked for and found.
	back *path
	// sizes holds the first packet of each class.
	sizes               [len(sizeLimits) + 1]size
	smallStuck, ackLost pcaps.Mark
	loss                *fact.DataLoss
	// largeStuck is the latest request that failed on large packets going this way.
	largeStuck *stuck
}

type size struct {
	fact.Sized
	psn    decode.PSN
	qpn    decode.QPN
	answer bool
	// failedFrom and failedUntil span the requests that were stuck on packets of this size.
	failedFrom, failedUntil time.Duration
	failed                  bool
}

// paths holds every path.
type paths struct {
	all    store.Slab[path]
	byPair store.Index
	recent *path
	// spare stands in for the paths past the limit.
	spare path
}

func (ps *paths) find(src, dst hosts.ID) *path {
	if ref := ps.byPair.Get(store.Key{A: hosts.Pair(src, dst)}); ref != 0 {
		return ps.all.At(ref)
	}
	return nil
}

func (ps *paths) pathOf(p *fact.Packet) *path {
	if r := ps.recent; r != nil {
		if r.Src.Host == p.Src.Host && r.Dst.Host == p.Dst.Host {
			return r
		}
		if r.back != nil && r.Src.Host == p.Dst.Host && r.Dst.Host == p.Src.Host {
			return r.back
		}
	}
	found := ps.find(p.Src.Host, p.Dst.Host)
	if found == nil {
		if ps.all.Len() >= pathLimit.Size {
			ps.spare = path{}
			return &ps.spare
		}
		var ref store.Ref
		ref, found = ps.all.New()
		ps.byPair.Put(store.Key{A: hosts.Pair(p.Src.Host, p.Dst.Host)}, ref)
		found.Src, found.Dst, found.First = p.Src, p.Dst, p.Mark
		found.back = ps.find(p.Dst.Host, p.Src.Host)
		if found.back != nil {
			found.back.back = found
		}
	}
	ps.recent = found
	return found
}

// Path returns the data that one host sent to another, or nil.
func (ps *paths) Path(src, dst hosts.ID) *fact.Path {
	if found := ps.find(src, dst); found != nil {
		return &found.Path
	}
	return nil
}

// Paths lists the paths in the order of their first packets.
func (ps *paths) Paths() (list []*fact.Path) {
	for _, p := range ps.all.After(0) {
		list = append(list, &p.Path)
	}
	return list
}

func sizeClass(payload int) int {
	class := 0
	for class < len(sizeLimits) && payload > sizeLimits[class] {
		class++
	}
	return class
}

func (w *path) noteSize(p *fact.Packet) {
	if s := &w.sizes[sizeClass(p.PayloadLength)]; !s.Seen() {
		s.Sized = fact.Sized{Mark: p.Mark, Payload: p.PayloadLength}
		s.psn, s.qpn, s.answer = p.BTH.PSN, p.BTH.DestQP, p.BTH.Opcode.IsResponse()
	}
}

// heldUpBy reports whether a packet is part of a stuck request or its answer, or waits behind it.
func (first *size) heldUpBy(s *stuck) bool {
	return first.answer == s.isRead() && (first.answer || first.qpn == s.qpn) && inFlight(first.psn, s.PSN) && first.At >= s.Since.At-2*s.pause
}

// compareSizes tells a stuck request what else has gone the way that its large packets go. A size has passed if
// it was first sent for some other request, and is not known to fail.
func (w *path) compareSizes(s *stuck) {
	s.AsLarge, s.Smaller, s.SmallStuck = fact.Sized{}, fact.Sized{}, w.smallStuck
	for class := range w.sizes {
		first := &w.sizes[class]
		lately := first.failed && s.Until.At-first.failedUntil < failureMemory
		switch {
		case !first.Seen():
		case s.Count < fact.RetriesForFailure && (lately || first.heldUpBy(s)):
		case lately || first.heldUpBy(s):
			if !lately {
				first.failedFrom = s.Since.At
			}
			first.failed, first.failedUntil = true, s.Until.At
			s.Again = s.Again || first.failedFrom < s.Since.At-s.pause
		case class >= sizeClass(s.Payload):
			s.AsLarge = first.Sized
		default:
			s.Smaller = first.Sized
		}
	}
}
