package scenario

import (
	"github.com/google/gopacket"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/pcaps"
)

// Transfer is one RMPP transfer.
type Transfer struct {
	From, To *Host
	// MAD is the header of the DATA segments, and Header the class header that follows the RMPP one.
	MAD     decode.MAD
	Header  Layer
	Payload []byte
}

// Transfer prepares a transfer in vendor class 0x30 that expects no answer. It sends nothing.
func (h *Host) Transfer(to *Host, payload []byte) *Transfer {
	return h.Ask(to, 0x30, decode.MethodSend, 0xff10).LongRequest(payload)
}

// LongRequest prepares the request as a transfer.
func (e *Exchange) LongRequest(payload []byte) *Transfer {
	return &Transfer{From: e.From, To: e.To, MAD: e.MAD, Header: e.classHeader(), Payload: payload}
}

// LongAnswer prepares the answer as a transfer.
func (e *Exchange) LongAnswer(payload []byte) *Transfer {
	return &Transfer{From: e.To, To: e.From, MAD: e.answerHeader(0), Header: e.classHeader(), Payload: payload}
}

// Table prepares the answer as a table of SA records.
func (e *Exchange) Table(records ...Layer) *Transfer {
	var table []byte
	sa := e.SA
	for _, record := range records {
		b := Bytes(record)
		b = append(b, make([]byte, -len(b)&7)...)
		sa.AttributeOffset, table = uint16(len(b)/8), append(table, b...)
	}
	t := e.LongAnswer(table)
	t.Header = &sa
	return t
}

func (e *Exchange) classHeader() Layer {
	switch class := e.MAD.Class; {
	case class == decode.ClassSA:
		return &e.SA
	case class.HasOUI():
		return &e.Vendor
	default:
		return make(gopacket.Payload, class.DataOffset()-decode.RMPPPayloadOffset)
	}
}

func (t *Transfer) segmentLen() int { return decode.MADLen - t.MAD.Class.DataOffset() }

// Segments returns how many segments the payload needs.
func (t *Transfer) Segments() int { return max(1, (len(t.Payload)+t.segmentLen()-1)/t.segmentLen()) }

// Data sends one segment, after any tweaks to its header.
func (t *Transfer) Data(n int, tweaks ...func(*decode.RMPP)) pcaps.FrameNumber {
	start := min(max(0, n-1)*t.segmentLen(), len(t.Payload))
	data := t.Payload[start:min(start+t.segmentLen(), len(t.Payload))]
	classHeaderLen := t.MAD.Class.DataOffset() - decode.RMPPPayloadOffset
	header := decode.RMPP{Type: decode.RMPPData, Segment: decode.SegmentNumber(n), First: n == 1, Last: n == t.Segments()}
	if header.First {
		header.LengthOrWindow = uint32(len(t.Payload) + t.Segments()*classHeaderLen)
	} else if header.Last {
		header.LengthOrWindow = uint32(len(data) + classHeaderLen)
	}
	return t.send(t.From, header, data, tweaks)
}

// Burst sends the segments from first to last, and returns the frame of the first.
func (t *Transfer) Burst(first, last int) pcaps.FrameNumber {
	frame := t.Data(first)
	for n := first + 1; n <= last; n++ {
		t.Data(n)
	}
	return frame
}

// Ack has the receiver acknowledge a segment and grant a window.
func (t *Transfer) Ack(n, window int, tweaks ...func(*decode.RMPP)) pcaps.FrameNumber {
	return t.send(t.To, decode.RMPP{Type: decode.RMPPAck, Segment: decode.SegmentNumber(n), LengthOrWindow: uint32(window)}, nil, tweaks)
}

// Turn has the sender of a request grant the first window of the answer, with an ACK of segment 0.
func (t *Transfer) Turn(window int) pcaps.FrameNumber {
	return t.send(t.From, decode.RMPP{Type: decode.RMPPAck, LengthOrWindow: uint32(window)}, nil, nil)
}

// Stop has the receiver stop the transfer for lack of resources.
func (t *Transfer) Stop() pcaps.FrameNumber {
	return t.send(t.To, decode.RMPP{Type: decode.RMPPStop, Status: decode.RMPPOutOfResources}, nil, nil)
}

// Abort has either end abort the transfer.
func (t *Transfer) Abort(from *Host, status decode.RMPPStatus) pcaps.FrameNumber {
	return t.send(from, decode.RMPP{Type: decode.RMPPAbort, Status: status}, nil, nil)
}

// Complete runs the whole transfer with Linux's windows, and returns the frame of the last ACK.
func (t *Transfer) Complete() pcaps.FrameNumber {
	const grant = 64
	for sent, window := 0, 1; ; {
		t.Burst(sent+1, min(window, t.Segments()))
		if sent = min(window, t.Segments()); sent == t.Segments() {
			return t.Ack(sent, window)
		}
		window += grant
		t.Ack(sent, window)
	}
}

func (t *Transfer) send(from *Host, header decode.RMPP, data []byte, tweaks []func(*decode.RMPP)) pcaps.FrameNumber {
	header.Version, header.Active = 1, true
	for _, tweak := range tweaks {
		tweak(&header)
	}
	mad, to := t.MAD, t.To
	if from == t.To {
		mad.Method ^= decode.MethodResponseBit
		to = t.From
	}
	return from.Send(to, mad, &header, t.Header, gopacket.Payload(data))
}
