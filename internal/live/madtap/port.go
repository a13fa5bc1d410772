package madtap

import (
	"cmp"
	"io/fs"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/internal/live/rdmadev"
	"github.com/madcap/madcap/pcaps"
)

// rereadEvery bounds how often sysfs is asked about a port that is down. Each time costs a call to the firmware.
const rereadEvery = 20 * time.Millisecond

// port is what no hook tells about a port. It is read from sysfs at the start and after each event.
type port struct {
	rdmadev.Port
	rdmadev.Address
	sys   fs.FS
	pkeys map[uint16]decode.PKey
	read  time.Time

	origin pcaps.Origin
	psn    decode.PSN
	// sender is that of the last MAD that had one.
	sender *pcaps.Details

	// down follows the events, and so the time of the records, where State may be ahead of them.
	down bool
	// lost is when an event last said that it is down or gone.
	lost time.Time
}

func (p *port) native() bool { return p.LinkLayer == rdmadev.InfiniBand }

// refresh keeps what was known if the port has gone.
func (p *port) refresh(now time.Time) {
	p.read = now
	fresh := rdmadev.Read(p.sys, p.Device, p.Number)
	if fresh.LinkLayer == "" {
		return
	}
	p.Port, p.pkeys = fresh, map[uint16]decode.PKey{}
	if p.native() {
		p.Address = rdmadev.ReadAddress(p.sys, p.Port)
	}
}

func (p *port) pkey(index uint16) decode.PKey {
	key, known := p.pkeys[index]
	if !known {
		key = rdmadev.ReadPKey(p.sys, p.Port, index)
		p.pkeys[index] = key
	}
	return key
}

func (p *port) lid(pathBits uint8) decode.LID { return p.LID | decode.LID(pathBits)&(1<<p.LMC-1) }

func (p *port) owns(lid decode.LID) bool { return p.LID != 0 && lid>>p.LMC == p.LID>>p.LMC }

// cannotSend reports whether the port's link carries no MAD of a class. No event tells that a link
// has come up as far as SMPs need.
func (p *port) cannotSend(class decode.Class, now time.Time) bool {
	if !p.down {
		return false
	}
	if now.Sub(p.read) >= rereadEvery {
		p.refresh(now)
	}
	return p.State == rdmadev.Down || p.State != rdmadev.Active && !class.IsSMP()
}

type portName struct {
	device string
	number int
}

// portID is the kernel's name for a port. A device that is added again has a new index.
type portID struct{ device, number uint32 }

// ports finds the port of a record.
type ports struct {
	sys    fs.FS
	wanted func(rdmadev.Port) bool
	byName map[portName]*port
	// byID holds nil for a port that is not watched.
	byID map[portID]*port
	// subnets numbers the native ports by name, and all of RoCE under "".
	subnets map[string]uint8
}

func newPorts(sys fs.FS, wanted func(rdmadev.Port) bool, now time.Time) *ports {
	ps := &ports{sys: sys, wanted: wanted, byName: map[portName]*port{}, byID: map[portID]*port{}, subnets: map[string]uint8{}}
	present, _ := rdmadev.List(sys) // a port that it misses is read at its first record
	for _, p := range present {
		ps.add(portName{p.Device, p.Number}, now)
	}
	return ps
}

func (ps *ports) add(name portName, now time.Time) *port {
	p := &port{Port: rdmadev.Port{Device: name.device, Number: name.number}, sys: ps.sys}
	p.refresh(now)
	if !p.HasMADs() || !ps.wanted(p.Port) {
		return nil
	}
	p.down = p.State != rdmadev.Active
	ps.byName[name] = p
	return p
}

func (ps *ports) find(r *record, now time.Time) *port {
	id := portID{r.deviceIndex, r.port}
	p, known := ps.byID[id]
	if !known {
		name := portName{string(cString(r.device[:])), int(r.port)}
		if p = ps.byName[name]; p == nil {
			p = ps.add(name, now)
		} else if !p.lost.IsZero() {
			p.refresh(now)
			p.down = p.State != rdmadev.Active
		}
		ps.byID[id] = p
	}
	return p
}

// originOf numbers ports as they are first heard. Nothing on a host tells whether two native ports
// are in one subnet, as most subnets have the default prefix, so each counts as its own.
func (ps *ports) originOf(p *port) pcaps.Origin {
	if p.origin.Synthetic {
		return p.origin
	}
	subnet := ""
	if p.native() {
		subnet = p.Name()
	}
	if _, known := ps.subnets[subnet]; !known {
		ps.subnets[subnet] = uint8(min(len(ps.subnets), math.MaxUint8))
	}
	p.origin = pcaps.Origin{Subnet: ps.subnets[subnet], Synthetic: true, Details: &pcaps.Details{Interface: p.Name()}}
	return p.origin
}

func (ps *ports) sorted() []*port {
	return slices.SortedFunc(maps.Values(ps.byName), func(a, b *port) int { return cmp.Or(cmp.Compare(a.Device, b.Device), a.Number-b.Number) })
}
