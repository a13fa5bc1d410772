package pcaps

import (
	"math"
	"math/bits"
)

const (
	microsPerSecond = 1_000_000
	nanosPerSecond  = 1_000_000_000
	// maxSeconds is the last whole second, in 2262, that time.Time.UnixNano can express.
	maxSeconds = math.MaxInt64/nanosPerSecond - 1
)

// captureInterface is what a pcapng section says about one interface.
type captureInterface struct {
	link           LinkType
	snapLength     uint32
	ticksPerSecond uint64
	offsetSeconds  int64
	origin         *Origin

	packetDrops  uint64 // the sum of what its packet blocks report
	countedDrops uint64
}

func errNoSuchInterfaceBlock(id uint32) error {
	return damagedf("a block refers to interface %d, which the file does not describe", id)
}

func (p *parser) interfaceBlock(size uint32) error {
	body, err := p.blockBody(size, interfaceLen, "a block")
	if err != nil {
		return err
	}
	if len(p.interfaces) == MaxInterfaces {
		return damagedf("a section has more interfaces than the limit of %d", MaxInterfaces)
	}
	iface := captureInterface{
		link:           LinkType(p.order.uint16(body)),
		snapLength:     p.order.uint32(body[4:]),
		ticksPerSecond: microsPerSecond,
	}
	var name, description string
	for code, value := range p.options(body[interfaceLen:]) {
		switch {
		case code == optionName:
			name = string(value)
		case code == optionDescription:
			description = string(value)
		case code == optionResolution && len(value) == 1:
			iface.ticksPerSecond = ticksPerSecond(value[0])
		case code == optionTimeOffset && len(value) == 8:
			iface.offsetSeconds = min(max(int64(p.order.uint64(value)), -maxSeconds), maxSeconds)
		}
	}
	if iface.ticksPerSecond == 0 {
		return damaged("an interface has an impossible time resolution")
	}
	iface.origin = interfaceOrigin(name, description)
	p.interfaces = append(p.interfaces, iface)
	p.pos += int(size)
	return nil
}

// ticksPerSecond decodes if_tsresol. It returns 0 if a second does not fit in a timestamp.
func ticksPerSecond(resolution byte) uint64 {
	const powerOfTwo, maxPowerOfTen = 0x80, 19
	if resolution&powerOfTwo != 0 {
		return 1 << (resolution &^ powerOfTwo)
	}
	if resolution > maxPowerOfTen {
		return 0
	}
	ticks := uint64(1)
	for range resolution {
		ticks *= 10
	}
	return ticks
}

// time converts a timestamp, and holds it within the years that Frame.Time promises.
func (i *captureInterface) time(ticks uint64) (sec, nsec int64) {
	var whole, nanos uint64
	switch i.ticksPerSecond { // dividing by a constant is several times faster
	case nanosPerSecond:
		whole, nanos = ticks/nanosPerSecond, ticks%nanosPerSecond
	case microsPerSecond:
		whole, nanos = ticks/microsPerSecond, ticks%microsPerSecond*1000
	default:
		whole = ticks / i.ticksPerSecond
		hi, lo := bits.Mul64(ticks%i.ticksPerSecond, nanosPerSecond)
		nanos, _ = bits.Div64(hi, lo, i.ticksPerSecond)
	}
	sec = int64(min(whole, 2*maxSeconds)) + i.offsetSeconds
	return min(max(sec, 0), maxSeconds), int64(nanos)
}

func (p *parser) statisticsBlock(size uint32) error {
	body, err := p.blockBody(size, statisticsLen, "a block")
	if err != nil {
		return err
	}
	id, options := p.order.uint32(body), body[statisticsLen:]
	if id >= uint32(len(p.interfaces)) {
		return errNoSuchInterfaceBlock(id)
	}
	p.countDrops(&p.interfaces[id],
		saturatingAdd(p.counter(options, optionInterfaceDrops), p.counter(options, optionSystemDrops)))
	p.pos += int(size)
	return nil
}

// countDrops takes a total since the start of the capture. Packet blocks and statistics blocks
// describe the same losses, so only the highest total counts.
func (p *parser) countDrops(iface *captureInterface, total uint64) {
	if total <= iface.countedDrops {
		return
	}
	p.dropped = saturatingAdd(p.dropped, total-iface.countedDrops)
	p.undelivered = saturatingAdd(p.undelivered, total-iface.countedDrops)
	iface.countedDrops = total
}
