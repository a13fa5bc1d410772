package terminal

import (
	"encoding/hex"
	"fmt"
	"strings"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/report/fields"
)

const packetTime = "2006-01-02 15:04:05.000000"

// PacketHeadings writes the line above the packets.
func (s *Screen) PacketHeadings() {
	heading := s.Clock.Heading("TIME")
	if s.Clock.Wall() {
		heading = pad(heading, len(packetTime))
	}
	s.Line(s.paint(faint, fmt.Sprintf("%6s %8s  %s", "FRAME", heading, "PACKET")))
}

// Packet writes one line, unwrapped so that grep finds all of it.
func (s *Screen) Packet(step *flow.Step) {
	st := plain
	if step.Packet.Content == decode.ContentUndecoded {
		st = yellow
	}
	when := s.Clock.Cell(step.At)
	if s.Clock.Wall() {
		when = step.Raw.Time.In(s.Clock.Zone).Format(packetTime)
	}
	s.Line(fmt.Sprintf("%6d %8s  %s", step.Frame, when, s.paint(st, s.withNames(fields.Line(step)))))
}

// Layers writes every field of a packet, with as many on a line as fit.
func (s *Screen) Layers(layers []fields.Layer) {
	const nameWidth = len("PortInfoRecord ")
	for _, layer := range layers {
		var parts []string
		for _, f := range layer.Fields {
			part := f.Name + "=" + f.Value
			if width(part) < s.Width/2 {
				part = strings.ReplaceAll(part, " ", keepTogether)
			}
			parts = append(parts, part)
		}
		if layer.Cut {
			parts = append(parts, "(the rest was not captured)")
		}
		s.field(bodyIndent, nameWidth, layer.Name+" ", strings.Join(parts, "  "))
	}
}

// Bytes writes a hex dump, 16 bytes a line after their offset, and an empty line.
func (s *Screen) Bytes(data []byte) {
	for line := range strings.Lines(hex.Dump(data)) {
		s.Line(bodyIndent + strings.TrimSuffix(line[len("0000"):], "\n"))
	}
	s.Line("")
}
