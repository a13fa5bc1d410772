package pcaps

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"time"
)

// Event is something other than a packet that a host's kernel told the tap. It has a frame of its own.
type Event struct {
	Kind EventKind `json:"event"`
	// LID and SMLID are the port's after a port event, on InfiniBand.
	LID   uint16 `json:"lid,omitempty"`
	SMLID uint16 `json:"sm_lid,omitempty"`
	// Class and TID name the MAD that an event of a send is about.
	Class  uint8      `json:"class,omitempty"`
	TID    uint64     `json:"tid,omitempty,string"`
	Status SendStatus `json:"status,omitempty"`
	// Timeout is how long the sender waited after its last try.
	Timeout time.Duration `json:"timeout_ns,omitempty"`
}

// EventKind says what happened. More kinds may be added.
type EventKind string

// The events of a port.
const (
	TapStarted       EventKind = "tap-started"
	PortActive       EventKind = "port-active"
	PortDown         EventKind = "port-down" // no longer active
	LIDChange        EventKind = "lid-change"
	SMChange         EventKind = "sm-change"
	ClientReregister EventKind = "client-reregister"
	PKeyChange       EventKind = "pkey-change"
	DeviceFailed     EventKind = "device-failed"
	DeviceRemoved    EventKind = "device-removed"
)

// The events of a send.
const (
	// SendFailed has the status with which the kernel ended the send.
	SendFailed EventKind = "send-failed"
	// SendStranded is a MAD that was sent, or waited for its answer, while its port was down or gone.
	SendStranded EventKind = "send-stranded"
	// SendUnaddressed stands in for a MAD that was left out, as its destination was set before the tap began.
	SendUnaddressed EventKind = "send-unaddressed"
)

var portEventWords = map[EventKind]string{
	TapStarted:       "is watched",
	PortActive:       "is active",
	PortDown:         "is down",
	LIDChange:        "has a new LID",
	SMChange:         "has a new subnet manager",
	ClientReregister: "was told to reregister",
	PKeyChange:       "has a new P_Key table",
	DeviceFailed:     "had a fatal error",
	DeviceRemoved:    "was removed",
}

// OfPort reports whether the event is one of a port, and not of one send.
func (e *Event) OfPort() bool { return portEventWords[e.Kind] != "" }

// String gives the words that follow the port's name, such as "is down".
func (e *Event) String() string {
	mad := fmt.Sprintf("a MAD of class %#02x with TID %#016x", e.Class, e.TID)
	switch {
	case e.OfPort() && e.LID != 0:
		return fmt.Sprintf("%s (LID %d, SM at LID %d)", portEventWords[e.Kind], e.LID, e.SMLID)
	case e.OfPort():
		return portEventWords[e.Kind]
	case e.Kind == SendFailed && e.Status == SendTimedOut:
		return fmt.Sprintf("gave up on %s, %v after its last try", mad, e.Timeout)
	case e.Kind == SendFailed:
		return fmt.Sprintf("failed to send %s: status %d", mad, e.Status)
	case e.Kind == SendStranded:
		return "was down or gone for " + mad
	case e.Kind == SendUnaddressed:
		return "sent " + mad + " to an unknown address"
	}
	return fmt.Sprintf("reports %q", e.Kind)
}

// The tags of LinkExportedPDU, from Wireshark's wsutil/exported_pdu_tlvs.h.
const (
	tagEnd       = 0
	tagDissector = 12

	eventSchema = 1
)

type storedEvent struct {
	Schema int `json:"schema"`
	// Text is for those who read it in Wireshark.
	Text string `json:"text"`
	Event
}

// Frame returns the frame of an event at a port. Its data is JSON, wrapped so that Wireshark shows it.
func (e Event) Frame(at time.Time, port Origin) Frame {
	port.Details = &Details{Interface: port.Interface(), Event: &e}
	var data []byte
	tag := func(code uint16, value string) {
		data = binary.BigEndian.AppendUint16(data, code)
		data = binary.BigEndian.AppendUint16(data, uint16(padded(len(value))))
		data = append(append(data, value...), make([]byte, padded(len(value))-len(value))...)
	}
	tag(tagDissector, "json")
	tag(tagEnd, "")
	body, _ := json.Marshal(storedEvent{eventSchema, port.Interface() + " " + e.String(), e}) // it holds nothing that can fail
	data = append(data, body...)
	return Frame{Time: at, LinkType: LinkExportedPDU, Data: data, WireLength: len(data), Origin: port}
}

// parseEvent returns nil unless data is that of an event's frame.
func parseEvent(data []byte) *Event {
	for len(data) >= optionHeaderLen {
		code, n := binary.BigEndian.Uint16(data), int(binary.BigEndian.Uint16(data[2:]))
		data = data[min(optionHeaderLen+n, len(data)):]
		if code == tagEnd {
			break
		}
	}
	var stored storedEvent
	if json.Unmarshal(data, &stored) != nil || stored.Schema != eventSchema {
		return nil
	}
	return &stored.Event
}
