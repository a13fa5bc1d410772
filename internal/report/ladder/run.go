package ladder

import (
	"cmp"
	"fmt"
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/internal/report/fields"
	"github.com/madcap/madcap/internal/text"
)

// class says which frames fold together.
type class uint8

const (
	single        class = iota // a MAD outside a transfer, or a STOP or ABORT
	singleAgain                // its retransmissions
	segments                   // RMPP DATA in order
	segmentsAgain              // RMPP DATA resent
	ack                        // an RMPP ACK that says something new
	ackAgain                   // those that do not
	windows                    // DATA and ACKs in clean alternation
	data                       // packets of a connection, both ways
	dataAgain                  // requests resent
	naks
	silence
	omitted
)

// run is a rung that may still grow.
type run struct {
	Rung
	class class
	// afterData says that data packets, which the ladder leaves out, came since the rung before.
	afterData bool
	// message describes the first frame.
	message fields.Message

	method    decode.Method
	attribute decode.Attribute
	opcode    decode.Opcode
	mixed     bool // it holds other opcodes too

	low, high   decode.SegmentNumber
	first, last bool
	window      uint32
	acks        int

	// before is when the first frame's message was last sent, if timed. several says that the run repeats other messages too.
	sending        sending
	before         time.Duration
	timed, several bool

	longestPause time.Duration
	interleaved  bool
	// fate says, in a two-sided ladder, why only one capture holds the frames.
	fate string
}

func (r *run) standsOut() bool { return r.Rules != nil || r.Note != "" }

func (r *run) isClean(c class) bool {
	return r.class == c && !r.standsOut() && r.fate == "" && !r.interleaved && (c != segments || !r.first && !r.last)
}

func (r *run) isRepeat() bool {
	return r.class == singleAgain || r.class == segmentsAgain || r.class == ackAgain || r.class == dataAgain
}

func (r *run) continuedBy(next *run, pause time.Duration) bool {
	if r.class != next.class || r.fate != next.fate || r.class != data && r.Direction != next.Direction {
		return false
	}
	follows := next.low == r.high+1 && pause < leastSilence && !r.last && !next.first && r.Frames == int(r.high-r.low)+1
	switch r.class {
	case singleAgain:
		return r.method == next.method && r.attribute == next.attribute
	case segments:
		return follows && !r.first && r.Rules == nil && !r.Lost
	case segmentsAgain:
		return follows || r.low == r.high && next.low == r.low
	case ackAgain:
		return r.low == next.low && r.window == next.window
	case data:
		return r.Rules == nil
	}
	return r.class == dataAgain || r.class == naks
}

// interleaves reports whether a frame may join a run that lies before one of the other class.
func interleaves(frame, between class) bool {
	switch frame {
	case singleAgain:
		return between == singleAgain
	case segments, segmentsAgain:
		return between == ackAgain
	case ackAgain:
		return between == segments || between == segmentsAgain || between == ackAgain
	case dataAgain, naks:
		return between == dataAgain || between == naks
	}
	return false
}

// cover widens the run by the frames of another.
func (r *run) cover(other *run) {
	r.Until, r.Frames = max(r.Until, other.Until), r.Frames+other.Frames
	r.First, r.Last = cmp.Or(r.First, other.First), max(r.Last, other.Last)
	r.FirstInB, r.LastInB = cmp.Or(r.FirstInB, other.FirstInB), max(r.LastInB, other.LastInB)
}

func (r *run) extend(next *run) {
	r.cover(next)
	r.high, r.last, r.mixed = next.high, next.last, r.mixed || next.opcode != r.opcode
	r.several = r.several || next.sending != r.sending
	if r.Direction != next.Direction {
		r.Direction = BothWays
	}
}

func (r *run) rung() Rung {
	out := r.Rung
	out.Kind, out.Trouble = Message, r.isRepeat() || r.class == naks
	if r.Frames > 1 {
		out.Kind = Run
	}
	label, note := r.words()
	out.Label, out.Note = label, cmp.Or(r.fate, r.Note, note)
	switch r.class {
	case silence:
		out.Kind = Silence
	case omitted:
		out.Kind = Omitted
	}
	return out
}

func (r *run) words() (label, note string) {
	name := cmp.Or(r.message.Segment, r.message.Name)
	switch {
	case r.class == silence && r.afterData:
		return text.Duration(r.Until-r.At) + " of data only", ""
	case r.class == silence:
		return text.Duration(r.Until-r.At) + " of silence", ""
	case r.class == omitted:
		return text.Count(r.Frames, "frame") + " left out", "--all shows them"
	case r.class == windows:
		return fmt.Sprintf("DATA %s, %d ACKs", segmentRange(r.low, r.high), r.acks), fmt.Sprint(r.acks, " clean windows")
	case r.class == segmentsAgain && r.low != r.high:
		return "DATA " + segmentRange(r.low, r.high) + " again", ""
	case r.class == segmentsAgain:
		return r.times(fmt.Sprintf("DATA %d again", r.low))
	case r.class == ackAgain:
		return r.times(fmt.Sprintf("ACK %d again", r.low))
	case r.class == dataAgain && r.mixed:
		return r.times("requests again")
	case r.isRepeat():
		return r.times(name + " again")
	case r.Frames == 1:
		return name, r.message.Detail
	case r.class == naks:
		return r.times(name)
	case r.class == segments && r.last:
		return "DATA " + segmentRange(r.low, r.high) + " LAST", ""
	case r.class == segments:
		return "DATA " + segmentRange(r.low, r.high), ""
	}
	note = "over " + text.Duration(r.Until-r.At)
	if r.longestPause >= time.Second {
		note += ", longest pause " + text.Duration(r.longestPause)
	}
	return text.Count(r.Frames, "data packet"), note
}

func (r *run) times(what string) (label, note string) {
	if r.Frames == 1 {
		return what, ""
	}
	apart := (r.Until - r.At) / time.Duration(r.Frames-1)
	if r.timed {
		apart = (r.Until - r.before) / time.Duration(r.Frames)
	}
	if apart >= leastSilence && !r.several {
		note = text.Duration(apart) + " apart"
	} else if r.interleaved {
		note = "interleaved"
	}
	return fmt.Sprintf("%s, x%d", what, r.Frames), note
}

func segmentRange(low, high decode.SegmentNumber) string {
	if low == high {
		return fmt.Sprint(low)
	}
	return fmt.Sprint(low, "-", high)
}
