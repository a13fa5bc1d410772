package pcaps

import (
	"bytes"
	"fmt"
	"strings"
)

// PortName names an InfiniBand port that a frame has to do with. It is stored as a comment of the frame.
type PortName struct {
	Role           Role
	GUID, NodeGUID uint64
	// Name may hold any characters.
	Name string
}

// Role is what a port has to do with a frame. The address of a Sender or Receiver is that port's
// until a later frame says otherwise, or no known port's if GUID is 0.
type Role string

// The roles.
const (
	Sender    Role = "sender"
	Receiver  Role = "receiver"
	Mentioned Role = "mentioned"
)

const (
	namePrefix = "madcap: "
	nameFormat = namePrefix + "%s port 0x%016x of node 0x%016x"
	nameJoint  = " is "
	// mostNames bounds the names of one frame. A MAD has room for fewer GUIDs.
	mostNames = 64
)

func (w *Writer) appendNames(o *Origin) {
	if o.Details == nil {
		return
	}
	for _, n := range o.Details.Names[:min(len(o.Details.Names), mostNames)] {
		w.appendOption(optionComment, append(fmt.Appendf(nil, nameFormat, n.Role, n.GUID, n.NodeGUID), nameJoint+storedName(n.Name)...))
	}
}

func (p *parser) readNames(f *Frame, options []byte) {
	var names []PortName
	for code, value := range p.options(options) {
		if code != optionComment || !bytes.HasPrefix(value, []byte(namePrefix)) || len(names) == mostNames {
			continue
		}
		port, name, _ := strings.Cut(string(value), nameJoint)
		n := PortName{Name: storedName(name)}
		if _, err := fmt.Sscanf(port, nameFormat, &n.Role, &n.GUID, &n.NodeGUID); err == nil {
			names = append(names, n)
		}
	}
	if names != nil {
		f.Origin = f.Origin.WithNames(names)
	}
}

// WithNames returns the origin with these names in place of any that it had.
func (o Origin) WithNames(names []PortName) Origin {
	var details Details
	if o.Details != nil {
		details = *o.Details
	} else if names == nil {
		return o
	}
	details.Names = names
	o.Details = &details
	return o
}
