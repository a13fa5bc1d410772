package ingest

import (
	"cmp"
	"slices"
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/pcaps"
)

// census counts frames by what they hold.
type census struct {
	start                time.Time
	largest              int
	frames               uint64
	contents             [decode.ContentMAD + 1]uint64
	transports           [decode.RoCEv2 + 1]bool
	classes              [256]uint64
	labels               [decode.ContentOther + 1][]flow.Count
	icrcChecked, icrcBad uint64
	unread               unreadBodies
	seenElsewhere        uint64
	tap                  flow.TapSummary
}

// count takes every frame.
func (c *census) count(p *fact.Packet) {
	c.largest = max(c.largest, p.WireLength)
	if c.frames++; c.frames == 1 {
		c.start = p.Time
	}
	if p.Origin.Synthetic && c.countTapped(p.Origin.Event()) {
		return
	}
	c.contents[p.Content]++
	c.transports[p.Transport] = true
	switch p.Content {
	case decode.ContentMAD:
		c.classes[p.MAD.Class]++
		if p.Origin.Point == 0 { // otherwise it counts at its first sighting
			c.unread.count(&p.MAD)
		}
	case decode.ContentOther, decode.ContentUndecoded:
		c.labels[p.Content] = addCount(c.labels[p.Content], p.Label, 1)
	}
}

func (c *census) countTapped(e *pcaps.Event) (isEvent bool) {
	c.tap.Used = true
	if e == nil {
		return false
	}
	c.tap.Events++
	if e.Kind == pcaps.SendUnaddressed {
		c.tap.Unaddressed++
	}
	return true
}

func addCount(counts []flow.Count, name string, frames uint64) []flow.Count {
	for i := range counts {
		if counts[i].Name == name {
			counts[i].Frames += frames
			return counts
		}
	}
	return append(counts, flow.Count{Name: name, Frames: frames})
}

func largestFirst(counts []flow.Count) []flow.Count {
	return slices.SortedStableFunc(slices.Values(counts), func(a, b flow.Count) int { return cmp.Compare(b.Frames, a.Frames) })
}

// Summary returns the counts so far, all but those of flows.
func (w *Stage) Summary() flow.Summary {
	s := flow.Summary{
		Frames: w.frames, MADs: w.contents[decode.ContentMAD], Data: w.contents[decode.ContentData],
		Other: w.contents[decode.ContentOther], Undecoded: w.contents[decode.ContentUndecoded],
		Copies: uint64(w.copies.Count), Truncated: uint64(w.cut.Count), Dropped: w.drops.Packets,
		ICRCChecked: w.icrcChecked, ICRCBad: w.icrcBad, Tap: w.tap, Start: w.start, Duration: w.Timeline.Now(), LargestFrame: w.largest,
		OtherKinds: largestFirst(w.labels[decode.ContentOther]), UndecodedKinds: largestFirst(w.labels[decode.ContentUndecoded]),
	}
	if w.points != nil {
		s.Points, s.SeenElsewhere = len(w.points.losses.places), w.seenElsewhere
	}
	for t := decode.InfiniBand; t <= decode.RoCEv2; t++ {
		if w.transports[t] {
			s.Transports = append(s.Transports, t)
		}
	}
	for class, n := range w.classes {
		if n > 0 {
			s.Classes = addCount(s.Classes, decode.Class(class).String(), n)
		}
	}
	s.UnreadBodies = w.unread.list()
	s.Classes = largestFirst(s.Classes)
	return s
}
