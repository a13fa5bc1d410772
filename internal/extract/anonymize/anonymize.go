// Package anonymize makes frames safe to share. Each copy starts as zeros, and is given only the
// fields that are known to name nobody, and stand-ins for those that do.
package anonymize

import (
	"slices"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/ulp"
	"github.com/madcap/madcap/pcaps"
)

// Anonymizer copies the frames of one capture. Give all of them to Survey, and then to Copy.
type Anonymizer struct {
	// Unsafe counts the frames that could not be made safe, and kept only their headers.
	Unsafe int

	table  *Table
	pieces pieces
	// trueICRCs says that a MAD on InfiniBand has a right ICRC, so a wrong one is damage.
	trueICRCs bool
	requests  map[decode.CommID]ulp.Request
	openings  map[flow.ID]*opening
	contents  contents
	regions   regions
	// extendedErrors holds the agents that have said that they fill the end of PortCountersExtended.
	extendedErrors map[decode.LID]bool
	// original is the frame in hand, and spare is reused for its copies.
	original, spare decode.Packet
}

// New returns an Anonymizer that takes its stand-ins from a table, and adds to it.
func New(table *Table) *Anonymizer {
	return &Anonymizer{
		table: table, pieces: pieces{}, requests: map[decode.CommID]ulp.Request{}, openings: map[flow.ID]*opening{}, contents: contents{},
		extendedErrors: map[decode.LID]bool{},
	}
}

// Survey learns what Copy needs to know of later frames.
func (a *Anonymizer) Survey(step *flow.Step) {
	p := step.Packet
	if p.Content != decode.ContentMAD {
		return
	}
	a.trueICRCs = a.trueICRCs || p.Transport == decode.InfiniBand && !step.Raw.Origin.Synthetic && hasRightICRC(p)
	if h, ok := segmentOf(p); ok && p.MAD.Class == decode.ClassSA && (!h.First || !h.Last) {
		decode.Rewrite(a.detached(step), func(s decode.Span) {
			if len(s.Bytes) < s.Size && a.replacer(s) != nil {
				a.pieces.add(step, s)
			}
		})
	}
}

func hasRightICRC(p *decode.Packet) bool {
	carried, captured := p.ICRC()
	return captured && carried == p.ComputeICRC()
}

// detached returns the packet of a step in memory of its own.
func (a *Anonymizer) detached(step *flow.Step) *decode.Packet {
	a.spare.Decode(step.Raw)
	a.spare.Suspect = step.Packet.Suspect
	a.spare.Detach(0)
	return &a.spare
}

// Copy returns a frame that is safe to share. It fails only if the table is full.
func (a *Anonymizer) Copy(step *flow.Step) (pcaps.Frame, error) {
	safe := *step.Raw
	safe.Origin.Details = nil // the names of the interface and the process
	if event := step.Raw.Origin.Event(); event != nil {
		safe = event.Frame(safe.Time, safe.Origin)
		safe.Dropped = step.Raw.Dropped
		return safe, nil
	}
	safe.Data = slices.Clip(safe.Data)
	a.original.Decode(&safe)
	f := frame{Anonymizer: a, step: step, in: safe.Data, out: make([]byte, len(safe.Data)), length: len(safe.Data)}
	f.link(safe.LinkType)
	if f.unsafe {
		a.Unsafe++
	}
	safe.Data = f.out[:f.length]
	return safe, a.table.full
}

// frame is the work on one frame. All offsets count from its start.
type frame struct {
	*Anonymizer
	step    *flow.Step
	in, out []byte
	// length is how much of out is used.
	length int
	unsafe bool
	// inRDMA says that the headers in hand are carried by an RDMA packet.
	inRDMA bool
	depth  int
}

// header reports whether a header was captured whole. If not, the frame ends before it.
func (f *frame) header(at, size int) bool {
	if at+size > len(f.in) {
		f.cut(at)
		return false
	}
	return true
}

// cut ends the frame where it can no longer be understood.
func (f *frame) cut(at int) {
	f.length = min(f.length, at)
	f.unsafe = f.unsafe || at < len(f.in)
}

// keep copies bytes, as far as they were captured.
func (f *frame) keep(at, size int) {
	from, to := min(at, len(f.in)), min(at+size, len(f.in))
	copy(f.out[from:to], f.in[from:to])
}

// replace copies an identifier as its stand-in, if it was captured whole.
func (f *frame) replace(at, size int, standIn func([]byte)) {
	if at+size <= len(f.in) {
		f.keep(at, size)
		standIn(f.out[at : at+size])
	}
}
