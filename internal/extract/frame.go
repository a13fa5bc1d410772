package extract

import (
	"math"
	"time"

	"github.com/google/gopacket"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/pcaps"
)

// zeroKeys gives the frame of a step a copy of its data without keys, and reports whether it had any.
func zeroKeys(step *flow.Step, frame *pcaps.Frame) bool {
	safe, changed := step.Packet.WithoutKeys(frame)
	frame.Data = safe.Data
	return changed
}

// forWireshark puts an ERF header before a frame of link type 247, which Wireshark cannot open.
func forWireshark(frame *pcaps.Frame) *pcaps.Frame {
	const varyingLength, headerLen = 0x04, 16
	if frame.LinkType != pcaps.LinkInfiniBand {
		return frame
	}
	data := frame.Data[:min(len(frame.Data), math.MaxUint16-headerLen)]
	erf := decode.ERF{
		Timestamp: erfTime(frame.Time),
		Type:      decode.ERFTypeInfiniBand, Flags: varyingLength,
		RecordLength: uint16(headerLen + len(data)), WireLength: uint16(min(frame.WireLength, math.MaxUint16)),
	}
	buffer := gopacket.NewSerializeBuffer()
	_ = gopacket.SerializeLayers(buffer, gopacket.SerializeOptions{}, &erf, gopacket.Payload(data)) // a buffer cannot fail
	wrapped := *frame
	wrapped.LinkType, wrapped.Data, wrapped.WireLength = pcaps.LinkERF, buffer.Bytes(), headerLen+frame.WireLength
	return &wrapped
}

func erfTime(t time.Time) uint64 {
	return uint64(t.Unix())<<32 | (uint64(t.Nanosecond())<<32+uint64(time.Second/2))/uint64(time.Second)
}
