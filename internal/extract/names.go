package extract

import (
	"encoding/binary"
	"slices"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/pcaps"
)

// namer gives each frame of an extract the names that no earlier one has told.
type namer struct {
	// named holds the ports that have a name, by GUID.
	named map[decode.GUID]*flow.Port
	told  map[decode.GUID]bool
	at    map[address]decode.GUID
}

// address is where a packet goes on InfiniBand.
type address struct {
	lid   decode.LID
	route string
}

func newNamer(subnet flow.Fabric) *namer {
	n := &namer{named: map[decode.GUID]*flow.Port{}, told: map[decode.GUID]bool{}, at: map[address]decode.GUID{}}
	for i := range subnet.Ports {
		if p := &subnet.Ports[i]; p.Name != "" {
			n.named[p.GUID] = p
		}
	}
	return n
}

func (n *namer) names(step *flow.Step) (names []pcaps.PortName) {
	p := step.Packet
	if p.Transport != decode.InfiniBand || p.Content < decode.ContentData {
		return nil
	}
	tell := func(role pcaps.Role, port flow.Port) {
		n.told[port.GUID] = true
		names = append(names, pcaps.PortName{Role: role, GUID: uint64(port.GUID), NodeGUID: uint64(port.NodeGUID), Name: port.Name})
	}
	for i, end := range []*flow.Endpoint{&step.Src, &step.Dst} {
		port := flow.Port{GUID: end.GUID, NodeGUID: end.NodeGUID, Name: end.Name}
		if final := n.named[end.GUID]; final != nil {
			port = *final
		} else if end.Name == "" {
			port = flow.Port{}
		}
		if where := (address{end.LID, end.Route}); n.at[where] != port.GUID {
			n.at[where] = port.GUID
			tell([]pcaps.Role{pcaps.Sender, pcaps.Receiver}[i], port)
		}
	}
	// Every layout has its GUIDs on a border of 4 bytes.
	bytes := slices.Concat(p.Payload[:min(len(p.Payload), decode.MADLen)&^3], p.SGID[:], p.DGID[:])
	for ; len(bytes) >= 8 && len(n.named) > 0; bytes = bytes[4:] {
		guid := decode.GUID(binary.BigEndian.Uint64(bytes))
		if guid == 0 {
			continue // most of a MAD, and much quicker to tell than to look up
		}
		if port := n.named[guid]; port != nil && !n.told[port.GUID] {
			tell(pcaps.Mentioned, *port)
		}
	}
	return names
}
