// Package ingest measures the capture itself: what it holds, and what it repeats, cuts or misses.
// It decides which packets the other trackers may believe.
package ingest

import (
	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/flows/internal/hosts"
	"github.com/madcap/madcap/flows/internal/store"
	"github.com/madcap/madcap/pcaps"
)

// Verdict says how far a packet can be believed.
type Verdict uint8

// The verdicts.
const (
	Sound     Verdict = iota
	Copy              // the capture showed it before
	Discarded         // its receiver would have dropped it
)

// Stage is the tracker.
type Stage struct {
	hosts *hosts.Table
	out   *fact.Outbox
	census

	recent      recent
	copiedPaths store.Index
	copies      fact.Copies
	cut         fact.CutMADs
	drops       fact.Drops
	badICRC     map[hosts.ID]*fact.BadICRC
	unseen      map[hosts.ID]*fact.Unseen
	versions    versions
}

// New returns a witness that has seen nothing.
func New(table *hosts.Table, out *fact.Outbox) *Stage {
	return &Stage{
		hosts: table, out: out, recent: newRecent(),
		badICRC: map[hosts.ID]*fact.BadICRC{}, unseen: map[hosts.ID]*fact.Unseen{},
	}
}

// Examine judges an RDMA packet, and notes that its sender was heard.
func (w *Stage) Examine(p *fact.Packet) Verdict {
	sender := w.hosts.At(p.Src.Host)
	if sender.Transports&(1<<p.Transport) == 0 {
		w.firstHeard(p, sender)
	}
	sender.Heard = p.Mark
	if p.Content == decode.ContentMAD {
		return w.examineMAD(p, sender)
	}
	// A resent data packet keeps its PSN, so only a path whose MADs are copied too can be told to copy it.
	if w.copies.Count > 0 && w.copiedPaths.Get(path(p)) != 0 {
		header := uint64(p.BTH.DestQP)<<32 | uint64(p.BTH.Opcode)<<24 | uint64(p.BTH.PSN)
		if w.isCopy(p, header) {
			return Copy
		}
	}
	return Sound
}

func count(r *flow.Retries, at pcaps.Mark) {
	if r.Count == 0 {
		r.First = at
	}
	fact.AddRetry(r, at)
}

func path(p *fact.Packet) store.Key {
	return store.Key{A: hosts.Pair(min(p.Src.Host, p.Dst.Host), max(p.Src.Host, p.Dst.Host))}
}

func (w *Stage) isCopy(p *fact.Packet, content uint64) bool {
	packet := store.Key{A: hosts.Pair(p.Src.Host, p.Dst.Host) | uint64(p.BTH.PSN)<<(2*hosts.Bits), B: content}
	if !w.recent.repeats(packet.Hash(), p.At) {
		return false
	}
	count(&w.copies.Retries, p.Mark)
	w.out.Post(&w.copies)
	return true
}

func (w *Stage) examineMAD(p *fact.Packet, sender *hosts.Host) Verdict {
	if p.Cut {
		if w.cut.Count == 0 || len(p.Payload) < w.cut.Shortest {
			w.cut.Shortest = len(p.Payload)
		}
		count(&w.cut.Retries, p.Mark)
		w.out.Post(&w.cut)
	}
	// The ICRC covers the PSN and the content, and nothing that changes between two capture points.
	if w.isCopy(p, uint64(p.Checksum)^uint64(p.MAD.TID)<<32) {
		w.copiedPaths.Put(path(p), 1)
		return Copy
	}
	if p.Checked && !w.checkICRC(p, sender, p.Intact) {
		return Discarded
	}
	if why := malformation(&p.Packet); why != "" {
		w.out.Post(&fact.Malformed{Status: fact.Status{Final: true}, Mark: p.Mark, Src: p.Src, Dst: p.Dst, What: p.MAD.Name(), Why: why})
		return Discarded
	}
	return Sound
}

// checkICRC reports whether the MAD can be believed. So can one with a wrong ICRC, from a sender
// that never has a right one: that is offload or rewriting, not damage.
func (w *Stage) checkICRC(p *fact.Packet, sender *hosts.Host, good bool) bool {
	w.icrcChecked++
	if good && sender.GoodICRC != 0 {
		return true
	}
	bad := w.badICRC[p.Src.Host]
	if good {
		sender.GoodICRC = p.Frame
	} else {
		w.icrcBad++
		if bad == nil {
			bad = &fact.BadICRC{Sender: p.Src}
			w.badICRC[p.Src.Host] = bad
		}
		count(&bad.Retries, p.Mark)
	}
	if bad != nil {
		bad.Good = sender.GoodICRC
		w.out.Post(bad)
	}
	return good || sender.GoodICRC == 0
}

// Dropped records packets that the capture tool reports losing.
func (w *Stage) Dropped(packets uint64, at pcaps.Mark) {
	if w.drops.Packets == 0 {
		w.drops.First = at
	}
	w.drops.Packets += packets
	w.out.Post(&w.drops)
}
