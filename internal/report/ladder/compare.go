package ladder

import (
	"fmt"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/compare"
	"github.com/madcap/madcap/internal/report/fields"
)

// mostUnfiltered is the most packets between two hosts that a ladder takes whatever their fate.
const mostUnfiltered = 30

// Compared returns a two-sided ladder for each two hosts between which a packet was lost or, if
// none was, for each two that exchanged only a few. Of a long conversation it takes the
// transactions that lost a packet, unless all is set.
func Compared(result *compare.Result, all bool) []Ladder {
	type transaction struct {
		class decode.Class
		tid   decode.TID
	}
	type conversation struct {
		rightward *compare.Direction
		packets   []*compare.Packet
		hit       map[transaction]bool
	}
	var inOrder []*conversation
	byDirection := make(map[*compare.Direction]*conversation)
	for i := range result.Packets {
		p := &result.Packets[i]
		if p.Fate == compare.Elsewhere {
			continue
		}
		c := byDirection[p.Direction]
		if c == nil {
			c = &conversation{rightward: p.Direction, hit: make(map[transaction]bool)}
			if p.Direction.Placed && p.Direction.Sender == compare.B {
				c.rightward = p.Direction.Reverse
			}
			byDirection[p.Direction], byDirection[p.Direction.Reverse], inOrder = c, c, append(inOrder, c)
		}
		if c.packets = append(c.packets, p); p.Fate == compare.Lost {
			c.hit[transaction{p.Class, p.TID}] = true
		}
	}
	var ladders []Ladder
	for _, c := range inOrder {
		whole := all || len(c.packets) <= mostUnfiltered
		if len(c.hit) == 0 && !all && (!whole || len(result.Lost) > 0) {
			continue
		}
		b := Builder{Unfolded: all}
		afterData := false
		for _, p := range c.packets {
			afterData = afterData || p.AfterData
			if whole || c.hit[transaction{p.Class, p.TID}] {
				b.addCompared(p, c.rightward, afterData)
				afterData = false
			}
		}
		ladders = append(ladders, Ladder{Left: c.rightward.From.String(), Right: c.rightward.To.String(), TwoSided: true, Rungs: b.Rungs()})
	}
	return ladders
}

func (b *Builder) addCompared(p *compare.Packet, rightward *compare.Direction, afterData bool) {
	inA, inB := p.Frames[compare.A], p.Frames[compare.B]
	next := run{method: p.Method, attribute: p.Attribute, fate: fate(p), afterData: afterData, Rung: Rung{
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
