// Package ingest is the one way in for frames. It gives each its number, time and hosts, decides
// whether the trackers may believe it, and measures the capture itself: what it holds, and what it
// repeats, cuts or misses.
package ingest

import (
	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/clock"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/flows/internal/hosts"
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

var hostLimit = fact.Limit{Size: hosts.Max, Of: "RoCE addresses and directed routes", Cost: "packets of further ones were counted, but not analyzed"}

// Stage takes each frame through Stamp, Identify and Examine, in that order.
type Stage struct {
	Timeline clock.Timeline

	hosts *hosts.Table
	out   *fact.Outbox
	census

	seen         Copies
	copies       fact.Copies
	cut          fact.CutMADs
	drops        fact.Drops
	badICRC      map[hosts.ID]*fact.BadICRC
	unseen       map[hosts.ID]*fact.Unseen
	translations map[uint64]*fact.Translation
	tables       tables
	steps        fact.ClockStep
	// points is nil unless the capture was taken in several places.
	points *points
}

// New returns a stage that has seen nothing.
func New(table *hosts.Table, out *fact.Outbox) *Stage {
	return &Stage{
		hosts: table, out: out, seen: NewCopies(),
		badICRC: map[hosts.ID]*fact.BadICRC{}, unseen: map[hosts.ID]*fact.Unseen{},
	}
}

// Stamp turns p, the packet before, into that of the next frame.
func (w *Stage) Stamp(p *fact.Packet, r *fact.Reading) {
	p.Frame++
	if r.Number != 0 {
		p.Frame = r.Number
	}
	p.Reading, p.At = r, w.Timeline.Step(r.Time)
	p.Original, p.Stale, p.Request, p.Flows = 0, nil, fact.Request{}, p.Flows[:0]
	if w.Timeline.Back != 0 {
		w.steppedBack(p.Mark)
	}
}

// Identify counts a frame and sets its hosts. It reports whether it is an RDMA packet that has them.
func (w *Stage) Identify(p *fact.Packet) bool {
	w.count(p)
	if p.Origin.Point != 0 {
		w.notePoint(p)
	}
	if p.Content < decode.ContentData {
		return false
	}
	src, dst, ok := w.hosts.Identify(&p.Packet, &p.Route, &p.Origin)
	if !ok {
		w.out.Shed(hostLimit, p.Mark)
		return false
	}
	p.Src, p.Dst = fact.Party{Host: src}, fact.Party{Host: dst}
	return true
}

// Examine judges an RDMA packet, and notes that its sender was heard.
func (w *Stage) Examine(p *fact.Packet) Verdict {
	sender := w.hosts.At(p.Src.Host)
	if sender.Transports&(1<<p.Transport) == 0 {
		w.firstHeard(p, sender)
	}
	sender.Hear(p.Mark)
	isMAD := p.Content == decode.ContentMAD
	if isMAD && p.Cut {
		w.countCut(p)
	}
	if isMAD && p.MAD.Class == decode.ClassSA && p.Segmented() {
		w.tables.mark(p)
	}
	p.Original = w.seen.Original(p)
	switch {
	case p.Original != 0:
		count(&w.copies.Retries, p.Mark)
		w.out.Post(&w.copies)
		return Copy
	case p.Origin.Point != 0 && !w.follows(p):
		return Copy
	case isMAD:
		return w.examineMAD(p, sender)
	}
	return Sound
}

func count(r *flow.Retries, at pcaps.Mark) {
	if r.Count == 0 {
		r.First = at
	}
	fact.AddRetry(r, at)
}

func (w *Stage) countCut(p *fact.Packet) {
	if w.cut.Count == 0 || len(p.Payload) < w.cut.Shortest {
		w.cut.Shortest = len(p.Payload)
	}
	count(&w.cut.Retries, p.Mark)
	w.out.Post(&w.cut)
}

func (w *Stage) examineMAD(p *fact.Packet, sender *hosts.Host) Verdict {
	believed := !p.Checked || w.checkICRC(p, sender, p.Intact)
	w.noteTranslation(p)
	if !believed {
		p.Suspect = decode.Damaged
		return Discarded
	}
	if why := malformation(&p.Packet); why != "" {
		w.out.Post(&fact.Malformed{Status: fact.Status{Final: true}, Mark: p.Mark, Src: p.Src, Dst: p.Dst, What: p.MAD.Name(), Why: why, Tolerated: why == tooShort})
		if why != tooShort {
			return Discarded
		}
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
