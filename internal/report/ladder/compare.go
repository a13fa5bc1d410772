package ladder

import (
	"fmt"
	"iter"
	"slices"
	"sync"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/compare"
	"github.com/madcap/madcap/internal/report/fields"
)

// mostUnfiltered is the most packets between two hosts that a ladder takes whatever their fate.
const mostUnfiltered = 30

// Compared yields a two-sided ladder for each two hosts between which a packet was lost or, if
// none was, for each two that exchanged only a few. Of a long conversation it takes the
// transactions that lost a packet, unless all is set. The rungs come apart, and are made only if they are read.
func Compared(c *compare.Comparison, all bool) iter.Seq2[Ladder, iter.Seq[Rung]] {
	return func(yield func(Ladder, iter.Seq[Rung]) bool) {
		for v := range c.Conversations() {
			rightward := v.Direction
			if rightward.Placed && rightward.Sender == compare.B {
				rightward = rightward.Reverse
			}
			var rungs iter.Seq[Rung]
			switch lossy := rightward.Lost+rightward.Reverse.Lost > 0; {
			case all:
				rungs = unfolded(v, rightward)
			case v.MADs <= mostUnfiltered && (lossy || c.Fates[compare.Lost] == 0):
				rungs = folded(v.Packets(), rightward)
			case lossy:
				rungs = folded(v.AroundLosses(), rightward)
			default:
				continue
			}
			if !yield(Ladder{Left: rightward.From.String(), Right: rightward.To.String(), TwoSided: true}, rungs) {
				return
			}
		}
	}
}

func folded(packets iter.Seq[compare.Packet], rightward *compare.Direction) iter.Seq[Rung] {
	rungs := sync.OnceValue(func() []Rung {
		var b Builder
		for p := range packets {
			b.addCompared(&p, rightward)
		}
		return b.Rungs()
	})
	return func(yield func(Rung) bool) { slices.Values(rungs())(yield) }
}

// unfolded holds no more than the rung before.
func unfolded(v compare.Conversation, rightward *compare.Direction) iter.Seq[Rung] {
	return func(yield func(Rung) bool) {
		b := Builder{Unfolded: true}
		for p := range v.Packets() {
			given := len(b.runs)
			b.addCompared(&p, rightward)
			for i := given; i < len(b.runs); i++ {
				if !yield(b.rung(i, v.Length)) {
					return
				}
			}
			b.runs = slices.Delete(b.runs, 0, len(b.runs)-1)
		}
	}
}

func (b *Builder) addCompared(p *compare.Packet, rightward *compare.Direction) {
	inA, inB := p.Frames[compare.A], p.Frames[compare.B]
	next := run{method: p.Method, attribute: p.Attribute, fate: fate(p), afterData: p.AfterData, Rung: Rung{
		Direction: Leftward, At: p.At, Until: p.At, First: inA, Last: inA, FirstInB: inB, LastInB: inB, Frames: 1, Lost: p.Fate == compare.Lost,
	}}
	if p.Direction == rightward {
		next.Direction = Rightward
	}
	h := decode.RMPP{
		Active: p.RMPP.Type != 0, Type: p.RMPP.Type, First: p.RMPP.First, Last: p.RMPP.Last,
		Segment: p.RMPP.Segment, LengthOrWindow: uint32(p.RMPP.Window),
	}
	b.classifyMAD(&next, h, p.EarlierSends > 0)
	b.add(&next, func() fields.Message {
		m := fields.Message{Name: decode.OperationName(p.Class, p.Method, p.Attribute), Segment: fields.Segment(&h)}
		if p.CM.Reason != 0 {
			m.Detail = fmt.Sprintf("reason %d, %v", uint16(p.CM.Reason), p.CM.Reason)
		}
		return m
	})
}

func fate(p *compare.Packet) string {
	in, other := p.SeenIn(), p.SeenIn().Other()
	switch p.Fate {
	case compare.Lost:
		return fmt.Sprintf("LOST: in %v, not in %v", in, other)
	case compare.Missed:
		return fmt.Sprintf("capture %v missed it", other)
	case compare.Undecided:
		return fmt.Sprintf("lost, or %v missed it", other)
	case compare.Outside:
		return fmt.Sprintf("outside capture %v", other)
	}
	return ""
}
