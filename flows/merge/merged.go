package merge

import (
	"cmp"
	"container/heap"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/internal/clock"
	"github.com/madcap/madcap/pcaps"
)

// Open starts a reading of the merged capture. Its frames are in the order of their corrected times,
// and each has the Point and the name of the place that took it. A packet that several places saw
// is there once for each, and an Analyzer counts it once.
func (p *Plan) Open() Reading {
	// The head start of a directed-route SMP covers the error of two clocks.
	const rounding, longestHeadStart = 2 * time.Microsecond, time.Millisecond
	worst := slices.MaxFunc(p.Clocks, func(a, b Clock) int { return cmp.Compare(a.Uncertainty, b.Uncertainty) })
	m := &merged{subnets: p.subnets, headStart: min(rounding+2*worst.Uncertainty, longestHeadStart)}
	for i, capture := range p.captures {
		next := &input{Capture: capture, number: i, clock: &p.Clocks[i], places: map[ownPlace]*place{}}
		next.turn = next.clock.start.Add(-m.headStart).UnixNano()
		m.queue = append(m.queue, next)
	}
	heap.Init(&m.queue)
	return m
}

type merged struct {
	queue     queue
	subnets   map[view]uint8
	headStart time.Duration
	latest    time.Time
	packet    decode.Packet
	// taken says that the frame of the queue's first input has been given out.
	taken   bool
	frames  pcaps.FrameNumber
	points  uint16
	damage  []pcaps.Damage
	dropped uint64
}

// input is a capture with its next frame. It is opened only when its time has come.
type input struct {
	Capture
	number   int
	clock    *Clock
	reading  Reading
	timeline clock.Timeline
	frame    pcaps.Frame
	// turn orders the inputs. It is in nanoseconds since 1970.
	turn int64
	// places is indexed by the points that the capture has itself, as a host has with several ports.
	places map[ownPlace]*place
}

type place struct {
	point   uint16
	details pcaps.Details
}

func (m *merged) Next(f *pcaps.Frame) error {
	for len(m.queue) > 0 {
		in := m.queue[0]
		if in.reading != nil && !m.taken {
			m.taken = true
			m.frames++
			*f = in.frame
			if f.Time.After(m.latest) {
				m.latest = f.Time
			}
			f.Number, f.Time = m.frames, m.latest
			return m.place(in, &f.Origin)
		}
		m.taken = false
		switch err := in.advance(); {
		case errors.Is(err, io.EOF):
			m.finish(in)
		case err != nil:
			return err
		default:
			in.turn = in.frame.Time.UnixNano()
			if m.leavesItsSender(&in.frame) {
				in.turn -= int64(m.headStart)
			}
			heap.Fix(&m.queue, 0)
		}
	}
	return io.EOF
}

// leavesItsSender reports whether a frame is a directed-route SMP on its first link. An analysis takes
// a route from where it is first seen, so that must not depend on the last microsecond.
func (m *merged) leavesItsSender(f *pcaps.Frame) bool {
	p := &m.packet
	p.Decode(f)
	return p.Content == decode.ContentMAD && p.MAD.Class == decode.ClassSubnetDirected && p.MAD.Returning == (p.MAD.HopPointer() > 1)
}

func (in *input) advance() error {
	if in.reading == nil {
		reading, err := in.Open()
		if err != nil {
			return err
		}
		in.reading = reading
	}
	if err := in.reading.Next(&in.frame); err != nil {
		return err
	}
	at := in.clock.time(in.timeline.Step(in.frame.Time))
	in.frame.Time = time.Unix(0, max(0, at.UnixNano())).UTC()
	return nil
}

func (m *merged) finish(in *input) {
	m.damage = append(m.damage, in.reading.Damage()...)
	m.dropped += in.reading.Dropped()
	in.reading.Close()
	heap.Pop(&m.queue)
}

// ownPlace is a place as its own capture names it. The ports of one kernel tap differ only in name.
type ownPlace struct {
	point uint16
	name  string
}

func (m *merged) place(in *input, o *pcaps.Origin) error {
	from := ownPlace{o.Point, o.Interface()}
	at := in.places[from]
	if at == nil {
		if m.points == math.MaxUint16 {
			return fmt.Errorf("the captures have over %d interfaces", m.points)
		}
		m.points++
		at = &place{point: m.points, details: pcaps.Details{Interface: in.Name}}
		if own := o.Interface(); own != "" {
			at.details.Interface += " " + own
		}
		in.places[from] = at
	}
	o.Point, o.Subnet = at.point, m.subnets[view{uint16(in.number), o.Subnet}]
	if o.Details == nil {
		o.Details = &at.details
		return nil
	}
	details := *o.Details
	details.Interface = at.details.Interface
	o.Details = &details
	return nil
}

func (m *merged) Damage() []pcaps.Damage { return m.damage }

func (m *merged) Dropped() uint64 {
	dropped := m.dropped
	for _, in := range m.queue {
		if in.reading != nil {
			dropped += in.reading.Dropped()
		}
	}
	return dropped
}

func (m *merged) Close() error {
	m.dropped = m.Dropped()
	for _, in := range m.queue {
		if in.reading != nil {
			in.reading.Close()
		}
	}
	m.queue = nil
	return nil
}

// queue is a heap of inputs, the earliest frame first.
type queue []*input

func (q queue) Len() int      { return len(q) }
func (q queue) Swap(i, j int) { q[i], q[j] = q[j], q[i] }

func (q queue) Less(i, j int) bool {
	return cmp.Or(cmp.Compare(q[i].turn, q[j].turn), q[i].number-q[j].number) < 0
}

func (q *queue) Push(in any) { *q = append(*q, in.(*input)) }

func (q *queue) Pop() any {
	last := len(*q) - 1
	in := (*q)[last]
	(*q)[last], *q = nil, (*q)[:last]
	return in
}
