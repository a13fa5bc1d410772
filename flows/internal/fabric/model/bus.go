// Package model is what the models of a fabric in operation stand on. Each subscribes to the MADs that
// it reads, by class and attribute, and looks at the ports through a read-only view.
package model

import (
	"iter"
	"time"

	"github.com/google/gopacket"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/internal/clock"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/pcaps"
)

const (
	// Lull is how long a subnet must be left alone before its state is judged.
	Lull = 2 * time.Second
	// longestStir has a subnet judged that is never left alone.
	longestStir = time.Minute
)

// Any subscribes to every attribute of a class.
const Any decode.Attribute = 0

// subscribers holds those of one class by attribute. Every attribute past the standard ones shares the last place.
type subscribers [0x40][]func(*fact.Packet)

// Bus hands MADs to the models, and tells them when the subnet has come to rest.
type Bus struct {
	fact.Topology
	Out    *fact.Outbox
	Timers *clock.Timers

	byClass [256]*subscribers
	records map[decode.Attribute]func(pcaps.Mark, []byte)
	judges  []func()
	rest    *clock.Lane[time.Duration]
	stirred time.Duration
	waiting bool
}

// NewBus returns a bus without subscribers.
func NewBus(topology fact.Topology, timers *clock.Timers, out *fact.Outbox) *Bus {
	b := &Bus{Topology: topology, Out: out, Timers: timers, records: map[decode.Attribute]func(pcaps.Mark, []byte){}}
	b.rest = clock.NewLane(timers, Lull, b.awaitRest)
	return b
}

// Subscribe asks for the requests and answers of one attribute. Subscribers are called in the order in which they came.
func (b *Bus) Subscribe(class decode.Class, attribute decode.Attribute, take func(*fact.Packet)) {
	if b.byClass[class] == nil {
		b.byClass[class] = new(subscribers)
	}
	list := b.byClass[class]
	switch last := len(list) - 1; {
	case attribute == Any:
		for i := range list {
			list[i] = append(list[i], take)
		}
	case int(attribute) < last:
		list[attribute] = append(list[attribute], take)
	default:
		list[last] = append(list[last], func(p *fact.Packet) {
			if p.MAD.Attribute == attribute {
				take(p)
			}
		})
	}
}

// SubscribeSMP subscribes to both classes of subnet management.
func (b *Bus) SubscribeSMP(attribute decode.Attribute, take func(*fact.Packet)) {
	b.Subscribe(decode.ClassSubnet, attribute, take)
	b.Subscribe(decode.ClassSubnetDirected, attribute, take)
}

// SubscribeRecords asks for each record of one kind that the SA gives, alone or in a table.
func SubscribeRecords[R any, P interface {
	*R
	gopacket.DecodingLayer
}](b *Bus, attribute decode.Attribute, take func(P, pcaps.Mark)) {
	record := P(new(R))
	b.records[attribute] = func(at pcaps.Mark, data []byte) {
		if record.DecodeFromBytes(data, gopacket.NilDecodeFeedback) == nil {
			take(record, at)
		}
	}
	b.Subscribe(decode.ClassSA, attribute, func(p *fact.Packet) {
		if Answers(p) && Decode(p, record) {
			take(record, p.Mark)
		}
	})
}

// Add takes a MAD that the trackers have seen.
func (b *Bus) Add(p *fact.Packet) {
	if list := b.byClass[p.MAD.Class]; list != nil {
		for _, take := range list[min(int(p.MAD.Attribute), len(list)-1)] {
			take(p)
		}
	}
}

// Records takes a table of the SA.
func (b *Bus) Records(attribute decode.Attribute, records iter.Seq2[pcaps.Mark, []byte]) {
	if take := b.records[attribute]; take != nil {
		for at, data := range records {
			take(at, data)
		}
	}
}

// OnRest has a function called after each sweep, after a lull, and at the end.
func (b *Bus) OnRest(judge func()) { b.judges = append(b.judges, judge) }

// Stir says that the subnet is being changed or read.
func (b *Bus) Stir() {
	b.stirred = b.Timers.Now()
	if !b.waiting {
		b.wait()
	}
}

func (b *Bus) wait() {
	b.waiting = true
	b.rest.Start(b.stirred)
}

func (b *Bus) awaitRest(since time.Duration) {
	if now := b.Timers.Now(); now-b.stirred < Lull && now-since < longestStir {
		b.rest.Start(since)
		return
	}
	b.waiting = false
	b.Rest()
}

// Rest says that a sweep, or the capture, is over.
func (b *Bus) Rest() {
	for _, judge := range b.judges {
		judge()
	}
}

// Answers reports whether a MAD is a successful answer to a Get or a Set.
func Answers(p *fact.Packet) bool { return p.MAD.Method == decode.MethodGetResp && p.MAD.Status == 0 }

// Data returns the bytes from the attribute of an SMP or a PerfMgt or SA MAD on.
func Data(p *fact.Packet) []byte {
	offset := 64
	if p.MAD.Class == decode.ClassSA {
		offset = decode.ClassSA.DataOffset()
	}
	return p.Payload[min(len(p.Payload), offset):]
}

// Decode reads the attribute of such a MAD, and reports whether it is whole.
func Decode(p *fact.Packet, into gopacket.DecodingLayer) bool {
	return into.DecodeFromBytes(Data(p), gopacket.NilDecodeFeedback) == nil
}

// Trap reads the generic notice of a trap or a report.
func Trap(p *fact.Packet) (*decode.Notice, bool) {
	if p.MAD.Method != decode.MethodTrap && p.MAD.Method != decode.MethodReport {
		return nil, false
	}
	notice := new(decode.Notice)
	return notice, Decode(p, notice) && notice.Generic
}

// Recent appends to a list that keeps only its latest entries.
func Recent[T any](list []T, entry T) []T {
	const kept = 8
	if len(list) == kept {
		list = append(list[:0], list[1:]...)
	}
	return append(list, entry)
}
