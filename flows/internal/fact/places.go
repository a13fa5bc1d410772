package fact

import (
	"fmt"
	"time"

	"github.com/google/gopacket"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/pcaps"
)

// ClockStep is the timestamps that go back by more than frames can be out of order.
type ClockStep struct {
	Status
	First pcaps.Mark
	// By is the size of the first step.
	By    time.Duration
	Count int
}

// Overlap is two files that were read as pieces of one capture, but hold the same packets.
type Overlap struct {
	Status
	pcaps.Overlap
	// At is the frame First.
	At pcaps.Mark
}

// LostInTransit is the packets from one host to another that one point of a capture shows, and the
// point at their receiver lacks.
type LostInTransit struct {
	Status
	Src, Dst Party
	// From and To name the two points, if they have names.
	From, To string
	// Losses holds the first of Count.
	Losses []Loss
	Count  int
	// Leaky says that the receiver's capture also lacks packets that did arrive.
	Leaky      bool
	InfiniBand bool
}

// Loss is one lost packet, with the next send of its message if there was one.
type Loss struct {
	pcaps.Mark
	Message
	Resent pcaps.Mark
}

// Message says what a packet is, in little space.
type Message struct {
	Segment
	Attribute decode.Attribute
	Class     decode.Class
	Method    decode.Method
	Opcode    decode.Opcode
	Data      bool
}

// Segment is the place of a MAD in an RMPP transfer. It is zero outside one.
type Segment struct {
	Number decode.SegmentNumber
	Type   decode.RMPPType
}

// MessageOf describes an RDMA packet.
func MessageOf(p *decode.Packet) Message {
	if p.Content == decode.ContentData {
		return Message{Data: true, Opcode: p.BTH.Opcode}
	}
	return Message{Segment: SegmentOf(&p.MAD), Class: p.MAD.Class, Method: p.MAD.Method, Attribute: p.MAD.Attribute}
}

// SegmentOf reads a MAD's RMPP header, if it has an active one.
func SegmentOf(m *decode.MAD) Segment {
	var h decode.RMPP
	if !m.Class.UsesRMPP() || h.DecodeFromBytes(m.LayerPayload(), gopacket.NilDecodeFeedback) != nil || !h.Active {
		return Segment{}
	}
	return Segment{h.Segment, h.Type}
}

// MustArrive reports whether the packet is sent again, or asked for again, until it arrives.
func (m Message) MustArrive() bool {
	if m.Data {
		return m.Opcode.IsRC() && !m.Opcode.IsResponse()
	}
	return m.Type == decode.RMPPData
}

func (m Message) String() string {
	switch {
	case m.Data:
		return m.Opcode.String()
	case m.Type != 0:
		return fmt.Sprintf("RMPP %v %d", m.Type, m.Number)
	}
	return decode.OperationName(m.Class, m.Method, m.Attribute)
}
