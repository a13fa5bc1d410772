package ladder

import (
	"fmt"
	"slices"
	"time"

	"github.com/google/gopacket"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/report/fields"
	"github.com/madcap/madcap/internal/text"
)

// A pause of leastSilence gets a rung. A long ladder keeps its first headRungs and last tailRungs.
const (
	leastSilence = 100 * time.Millisecond
	headRungs    = 24
	tailRungs    = 14
)

// Builder makes a ladder from frames. Unless Unfolded is set, its memory does not grow with them.
type Builder struct {
	// Unfolded gives each frame its own rung.
	Unfolded bool

	runs   []run
	latest time.Duration
	sides  map[Direction]*side
	// sent holds when each of the latest messages and requests was last sent.
	sent map[sending]time.Duration
	lost bool
}

// sending tells a message from others, but not from its repeats.
type sending struct {
	direction Direction
	method    decode.Method
	attribute decode.Attribute
	psn       decode.PSN
}

// side is what one end has sent so far.
type side struct {
	highest, latest decode.SegmentNumber
	acked           bool
	ack             decode.RMPP
}

// Add takes the next frame. rules names the findings that begin with it, which keeps it in sight.
func (b *Builder) Add(step *flow.Step, direction Direction, repeat bool, rules ...string) {
	next := run{Rung: Rung{Direction: direction, At: step.At, Until: step.At, First: step.Frame, Last: step.Frame, Frames: 1, Rules: rules}}
	b.classify(&next, step.Packet, repeat)
	b.time(&next, step.Packet)
	if b.lost {
		next.Lost, next.Note = true, "likely lost beyond the capture point"
		b.lost = false
	}
	b.add(&next, func() fields.Message { return fields.Describe(step.Packet) })
}

// LoseNext marks the next frame as one that a finding takes for lost.
func (b *Builder) LoseNext() { b.lost = true }

// time notes when the message of a repeat was sent before, as the findings count that pause too.
func (b *Builder) time(r *run, p *decode.Packet) {
	const mostTimed = 1 << 10
	r.sending = sending{direction: r.Direction, method: r.method, attribute: r.attribute}
	switch {
	case r.class == single || r.class == singleAgain:
	case (r.class == data || r.class == dataAgain) && !p.BTH.Opcode.IsResponse():
		r.sending.psn = p.BTH.PSN
	default:
		return
	}
	if b.sent == nil || len(b.sent) == mostTimed {
		b.sent = map[sending]time.Duration{}
	}
	r.before, r.timed = b.sent[r.sending]
	b.sent[r.sending] = r.At
}

// add calls describe only for a frame that starts a run.
func (b *Builder) add(next *run, describe func() fields.Message) {
	pause := next.At - b.latest
	b.latest = next.At
	if b.absorb(next, pause) {
		return
	}
	if len(b.runs) > 0 && pause >= leastSilence {
		b.runs = append(b.runs, run{class: silence, afterData: next.afterData, Rung: Rung{At: next.At - pause, Until: next.At}})
	}
	next.message = describe()
	if !b.Unfolded && next.class == segments {
		b.foldWindows()
	}
	b.runs = append(b.runs, *next)
	// A frame after a silence adds two runs, which may step over a multiple.
	if !b.Unfolded && len(b.runs) > 2*(headRungs+tailRungs) && len(b.runs)%tailRungs <= 1 {
		b.elide()
	}
}

func (b *Builder) classify(r *run, p *decode.Packet, repeat bool) {
	if p.Content != decode.ContentMAD {
		r.class, r.opcode = data, p.BTH.Opcode
		if fields.IsNAK(p) {
			r.class = naks
		} else if repeat {
			r.class = dataAgain
		}
		return
	}
	r.method, r.attribute = p.MAD.Method, p.MAD.Attribute
	var h decode.RMPP
	if !p.MAD.Class.UsesRMPP() || h.DecodeFromBytes(p.MAD.LayerPayload(), gopacket.NilDecodeFeedback) != nil {
		h.Active = false
	}
	b.classifyMAD(r, h, repeat)
}

func (b *Builder) classifyMAD(r *run, h decode.RMPP, repeat bool) {
	if r.class = single; !h.Active {
		if repeat {
			r.class = singleAgain
		}
		return
	}
	if b.sides == nil {
		b.sides = map[Direction]*side{Rightward: {}, Leftward: {}}
	}
	r.low, r.high, r.first, r.last, r.window = h.Segment, h.Segment, h.First, h.Last, h.LengthOrWindow
	switch sender := b.sides[r.Direction]; {
	case h.Type == decode.RMPPData && repeat:
		r.class = segmentsAgain
	case h.Type == decode.RMPPData:
		r.class, r.Note = segments, sender.order(h.Segment)
		sender.highest, sender.latest = max(sender.highest, h.Segment), h.Segment
	case h.Type == decode.RMPPAck:
		r.class = ack
		if before := sender.ack; sender.acked && before.Segment == h.Segment && before.LengthOrWindow == h.LengthOrWindow {
			r.class = ackAgain
		} else if h.Segment != 0 && h.LengthOrWindow < before.LengthOrWindow {
			r.Note = fmt.Sprint("the window was ", before.LengthOrWindow)
		}
		sender.acked, sender.ack = true, h
	}
}

func (s *side) order(segment decode.SegmentNumber) string {
	switch {
	case s.highest == 0 || segment == s.highest+1 || segment == s.latest+1:
		return ""
	case segment <= s.highest:
		return "out of order"
	}
	return "skips " + segmentRange(s.highest+1, segment-1)
}

// absorb folds a frame into one of the latest runs, if it continues it.
func (b *Builder) absorb(next *run, pause time.Duration) bool {
	const lookBack = 4
	if b.Unfolded || next.standsOut() {
		return false
	}
	for i := len(b.runs) - 1; i >= max(0, len(b.runs)-lookBack); i-- {
		r := &b.runs[i]
		if r.continuedBy(next, pause) {
			r.extend(next)
			r.longestPause = max(r.longestPause, pause)
			r.interleaved = r.interleaved || i < len(b.runs)-1
			return true
		}
		if !interleaves(next.class, r.class) {
			break
		}
	}
	return false
}

// foldWindows makes one run of the clean windows at the end, if there are two or more.
func (b *Builder) foldWindows() {
	end := len(b.runs)
	start := end
	for start >= 2 && b.runs[start-1].isClean(ack) && b.runs[start-2].isClean(segments) {
		start -= 2
	}
	if start > 0 && start < end && b.runs[start-1].class == windows {
		start--
	}
	if end-start <= 2 {
		return
	}
	folded := &b.runs[start]
	for _, r := range b.runs[start+1:] {
		folded.cover(&r)
		if r.class == ack {
			folded.acks++
		} else {
			folded.high = r.high
		}
	}
	folded.class, folded.Direction, b.runs = windows, BothWays, b.runs[:start+1]
}

// elide leaves out the middle of a long ladder, but for the rungs at which findings begin.
func (b *Builder) elide() {
	tail := len(b.runs) - tailRungs
	kept := slices.Clone(b.runs[:headRungs])
	for _, r := range b.runs[headRungs:tail] {
		switch last := &kept[len(kept)-1]; {
		case r.Rules != nil, r.Lost && len(kept) < 2*headRungs:
			kept = append(kept, r)
		case r.class == silence:
		case last.class == omitted:
			last.cover(&r)
		default:
			kept = append(kept, run{class: omitted, Rung: Rung{At: r.At}})
			kept[len(kept)-1].cover(&r)
		}
	}
	b.runs = append(kept, b.runs[tail:]...)
}

// Rungs returns the ladder so far.
func (b *Builder) Rungs() []Rung {
	if !b.Unfolded && len(b.runs) > headRungs+tailRungs+2 {
		b.elide()
	}
	rungs := make([]Rung, len(b.runs))
	for i := range b.runs {
		rungs[i] = b.rung(i, b.latest-b.runs[0].At)
	}
	return rungs
}

// rung words one run of a ladder that spans that time.
func (b *Builder) rung(i int, span time.Duration) Rung {
	r := b.runs[i].rung()
	if b.runs[i].class == silence {
		explainSilence(&r, &b.runs[i-1], &b.runs[min(i+1, len(b.runs)-1)], span)
	}
	return r
}

func explainSilence(r *Rung, before, after *run, span time.Duration) {
	length := r.Until - r.At
	r.Trouble = after.isRepeat()
	if after.class != segmentsAgain {
		return
	}
	if before.class == segments || before.class == segmentsAgain {
		r.Label = text.Duration(length) + " with no ACK"
	}
	r.Note = fmt.Sprintf("STALL: %.0f%% of the time", 100*length.Seconds()/span.Seconds())
}
