package fabric

import (
	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/text"
)

// PortName returns the name of the port with a GUID, or "".
func (s *Subnet) PortName(guid decode.GUID) string {
	if p := s.ports[guid]; p != nil && p.Name != "" {
		return p.Name
	}
	return text.Printable(s.names[guid])
}

// Port returns the port with a GUID, or nil.
func (s *Subnet) Port(guid decode.GUID) *flow.Port { return s.ports[guid].public() }
