package compare

import (
	"cmp"
	"fmt"
	"math/bits"
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/spill"
	"github.com/madcap/madcap/pcaps"
)

// MaxData is the most data packets of one capture that are compared: the first.
const MaxData = 1_000_000

// maxData lets a test lower the limit.
var maxData = MaxData

// Data is what became of the packets that are not MADs. Each counts once, in one of the numbers.
type Data struct {
	// Fates counts the packets that were compared. Those [Outside] include the ones past [MaxData].
	Fates map[Fate]int
	// QueuePairs lists the queue pairs that both captures could have seen, by their first packet.
	QueuePairs []*QueuePair
	// Lost lists the packets whose fate is [Lost], in the order of time.
	Lost []DataPacket
}

// QueuePair is the data packets that one host sent to one queue pair of another.
type QueuePair struct {
	Direction *Direction
	// QPN is the receiver's.
	QPN decode.QPN
	// Sizes counts them by the smallest MTU that they fit, the smallest first.
	Sizes []SizeCount
}

// SizeCount counts packets of like size, in the time that both captures cover.
type SizeCount struct {
	// Smallest and Largest are bytes from the IP header, GRH or LRH to the ICRC.
	Smallest, Largest int
	// Held is how many each capture holds, and Lost how many are known to be lost between them.
	Held [2]int
	Lost int
}

// DataPacket is a data packet that only one capture holds.
type DataPacket struct {
	Loss
	// At is on the clock of [Packet.At].
	At        time.Duration
	Direction *Direction
	QPN       decode.QPN
	PSN       decode.PSN
	Opcode    decode.Opcode
	// Size is as in [SizeCount].
	Size int
}

// Label says what the packet is.
func (p *DataPacket) Label() string {
	return fmt.Sprintf("%v to QP %v, PSN %d, %d bytes", p.Opcode, p.QPN, p.PSN, p.Size)
}

// Translation is a host that has another address in each capture, as it has behind NAT.
type Translation struct {
	// Addresses is indexed by [Side]. Everything else in a Result gives that in A.
	Addresses [2]flow.Endpoint
}

// datum is a data packet in one capture.
type datum struct {
	frame pcaps.FrameNumber
	// at is on that capture's clock until the captures are merged.
	at     time.Duration
	path   path
	qpn    decode.QPN
	psn    decode.PSN
	twin   int32
	size   uint16
	opcode decode.Opcode
	icrc   icrc
	side   Side
	fate   Fate
	// resent says that this capture holds a later send of it, and repeat an earlier one.
	resent, repeat bool
}

// icrc is what a capture shows of a packet's invariant CRC.
type icrc uint8

const (
	icrcUnknown icrc = iota
	icrcRight
	icrcWrong
)

func checkICRC(p *decode.Packet) icrc {
	switch carried, captured := p.ICRC(); {
	case !captured:
		return icrcUnknown
	case carried == p.ComputeICRC():
		return icrcRight
	}
	return icrcWrong
}

// packetSize is what must fit the MTU of a link.
func packetSize(p *decode.Packet) uint16 {
	const lrh, grh, ipv4, udp, bth, deth, icrc = 8, 40, 20, 8, 12, 8, 4
	size := bth + p.PayloadLength + icrc
	if p.BTH.Opcode.IsUD() {
		size += deth
	}
	switch {
	case p.Transport == decode.RoCEv2 && p.SGID.Addr().Is4():
		size += ipv4 + udp
	case p.Transport == decode.RoCEv2:
		size += grh + udp
	case p.Global:
		size += grh
	}
	if p.Transport == decode.InfiniBand {
		size += lrh
	}
	return uint16(min(size, 1<<16-1))
}

// mostHeaders is how far a packet's size may exceed its RDMA MTU, which counts the payload alone.
const mostHeaders = 128

// sizeClass numbers the MTUs from 256 bytes on.
func sizeClass(size int) int {
	return bits.Len(uint(max(size-mostHeaders-1, 0) / 256))
}

// stream is the data packets on one path to one queue pair.
type stream struct {
	path path
	qpn  decode.QPN
}

// queuePair is a QueuePair as it is stored, with a count for each size class.
type queuePair struct {
	stream
	sizes [9]SizeCount
}

// countData counts the fates and the queue pairs, from every data packet once.
func (c *Comparison) countData() {
	c.queuePairs = spill.NewArray[queuePair](c.store)
	indexes := map[stream]int32{}
	for _, d := range c.data.All() {
		c.DataFates[d.fate]++
		if d.fate == Outside || d.fate == Elsewhere {
			continue
		}
		s, size := stream{d.path, d.qpn}, int(d.size)
		i, known := indexes[s]
		if !known {
			i = int32(c.queuePairs.Append(queuePair{stream: s}))
			indexes[s] = i
		}
		count := &c.queuePairs.Edit(int(i)).sizes[sizeClass(size)]
		count.Smallest, count.Largest = min(cmp.Or(count.Smallest, size), size), max(count.Largest, size)
		count.Held[d.side]++
		switch d.fate {
		case Shared:
			count.Held[d.side.Other()]++
		case Lost:
			count.Lost++
		}
	}
}
