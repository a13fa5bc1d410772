package flows

import (
	"maps"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fabric"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/flows/internal/hosts"
	"github.com/madcap/madcap/internal/text"
	"github.com/madcap/madcap/pcaps"
)

// mostKeptNames bounds the names that are taken from a capture's comments.
const mostKeptNames = 1 << 17

// namedSubnet is the subnet with the names that an extract has kept. The packets that told them are not in it.
type namedSubnet struct {
	*fabric.Subnet
	// byGUID is shared with the Subnet. It starts as given, the user's own.
	byGUID, given map[decode.GUID]string
	byHost        map[hosts.ID]pcaps.PortName
}

func newNames(given map[decode.GUID]string) namedSubnet {
	n := namedSubnet{byGUID: map[decode.GUID]string{}, given: given, byHost: map[hosts.ID]pcaps.PortName{}}
	maps.Copy(n.byGUID, given)
	return n
}

// keep takes the names that come with a packet.
func (n *namedSubnet) keep(p *fact.Packet, names []pcaps.PortName) {
	for _, kept := range names {
		guid := decode.GUID(kept.GUID)
		for _, name := range []string{n.given[decode.GUID(kept.NodeGUID)], n.given[guid]} {
			if name != "" {
				kept.Name = name
			}
		}
		kept.Name = text.Printable(kept.Name)
		if kept.Name != "" && len(n.byGUID) < len(n.given)+mostKeptNames {
			n.byGUID[guid] = kept.Name
		}
		switch kept.Role {
		case pcaps.Sender:
			n.byHost[p.Src.Host] = kept
		case pcaps.Receiver:
			n.byHost[p.Dst.Host] = kept
		}
	}
}

// Name fills in the address and name of a party.
func (n *namedSubnet) Name(party fact.Party, e *flow.Endpoint) {
	n.Subnet.Name(party, e)
	if len(n.byHost) == 0 || e.Name != "" {
		return
	}
	if kept := n.byHost[party.Host]; e.GUID == 0 || e.GUID == decode.GUID(kept.GUID) {
		e.GUID, e.NodeGUID, e.Name = decode.GUID(kept.GUID), decode.GUID(kept.NodeGUID), kept.Name
	}
}

// PortName returns the name that the port with a GUID is known by so far, or "".
func (a *Analyzer) PortName(guid decode.GUID) string { return a.subnet.PortName(guid) }
