package pcaps

import (
	"fmt"
	"strconv"
	"strings"
)

// A frame's Origin is stored in standard options: the name and the description of its interface, and
// the flags and a comment of its packet block. Only an interface with such a description gives one.
const (
	optionName        optionCode = 2 // if_name
	optionDescription optionCode = 3 // if_description
	optionFlags       optionCode = 2 // epb_flags

	placeFormat    = "madcap: point %d, subnet %d"
	syntheticWords = ", kernel tap with made-up headers"
	processPrefix  = "sent by pid "
	directionMask  = 3
	// maxNameLen bounds the names of interfaces and processes.
	maxNameLen = 255
)

// place is the part of an Origin that all frames of an interface share.
type place struct {
	name      string
	point     uint16
	subnet    uint8
	synthetic bool
}

func (o *Origin) place() place { return place{o.Interface(), o.Point, o.Subnet, o.Synthetic} }

func storedName(name string) string {
	return strings.ToValidUTF8(name[:min(len(name), maxNameLen)], "?")
}

func (w *Writer) appendPlace(p place) {
	if p.name != "" {
		w.appendOption(optionName, []byte(storedName(p.name)))
	}
	description := fmt.Appendf(nil, placeFormat, p.point, p.subnet)
	if p.synthetic {
		description = append(description, syntheticWords...)
	}
	w.appendOption(optionDescription, description)
}

func (w *Writer) appendSender(o *Origin) {
	if o.Direction != UnknownDirection {
		var flags [4]byte
		le.PutUint32(flags[:], uint32(o.Direction))
		w.appendOption(optionFlags, flags[:])
	}
	if d := o.Details; d != nil && d.PID != 0 {
		w.appendOption(optionComment, fmt.Appendf(nil, "%s%d %s", processPrefix, d.PID, storedName(d.Process)))
	}
}

// interfaceOrigin returns nil for an interface that madcap did not describe.
func interfaceOrigin(name, description string) *Origin {
	o := &Origin{Details: &Details{Interface: storedName(name)}}
	description, o.Synthetic = strings.CutSuffix(description, syntheticWords)
	if _, err := fmt.Sscanf(description, placeFormat, &o.Point, &o.Subnet); err != nil {
		return nil
	}
	return o
}

func (p *parser) readOrigin(f *Frame, shared *Origin, options []byte) {
	f.Origin = *shared
	for code, value := range p.options(options) {
		switch {
		case code == optionFlags && len(value) == 4:
			if d := Direction(p.order.uint32(value) & directionMask); d <= Outbound {
				f.Origin.Direction = d
			}
		case code == optionComment:
			sender, found := strings.CutPrefix(string(value), processPrefix)
			number, name, _ := strings.Cut(sender, " ")
			if pid, err := strconv.ParseUint(number, 10, 32); found && err == nil {
				f.Origin.Details = &Details{Interface: shared.Interface(), Process: storedName(name), PID: uint32(pid)}
			}
		}
	}
	if f.LinkType == LinkExportedPDU {
		f.Origin.Details = &Details{Interface: shared.Interface(), Event: parseEvent(f.Data)}
	}
}
