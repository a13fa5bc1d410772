package scenario

import (
	"bytes"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/pcaps"
)

// SMP prepares an SMP that is directed along a route, or LID-routed if the route is nil. It enters
// each hop by port 1.
func (h *Host) SMP(to *Host, route decode.Route, method decode.Method, attribute decode.Attribute, body ...Layer) *Exchange {
	e := h.Ask(to, decode.ClassSubnet, method, attribute, body...)
	if route != nil {
		e.MAD.Class, e.Route, e.ReturnRoute, e.HopPointer = decode.ClassSubnetDirected, route, bytes.Repeat([]byte{1}, len(route)), 1
	}
	return e
}

// Discover asks a port for its NodeInfo, NodeDescription and PortInfo, and returns the last answer's frame.
func (h *Host) Discover(port *Host, route decode.Route) pcaps.FrameNumber {
	h.SMP(port, route, decode.MethodGet, decode.AttrNodeInfo).Do(port.NodeInfo())
	h.SMP(port, route, decode.MethodGet, decode.AttrNodeDescription).Do(&decode.NodeDescription{Text: []byte(port.Name)})
	get := h.SMP(port, route, decode.MethodGet, decode.AttrPortInfo)
	get.MAD.Modifier = port.number()
	return get.Do(port.PortInfo(h))
}

// Assign gives a port a LID, and returns the frame that confirms it. The port's LID field follows.
func (h *Host) Assign(port *Host, route decode.Route, lid decode.LID) pcaps.FrameNumber {
	set := h.SMP(port, route, decode.MethodSet, decode.AttrPortInfo, port.At(lid).PortInfo(h))
	set.MAD.Modifier = port.number()
	set.Request()
	port.LID = lid
	return set.Answer()
}

// Trap prepares a generic trap to the subnet manager. Its answer is the TrapRepress.
func (h *Host) Trap(sm *Host, notice decode.Notice) *Exchange {
	return h.Ask(sm, decode.ClassSubnet, decode.MethodTrap, decode.AttrNotice, h.issue(notice))
}

// Report prepares the SA's report of a generic notice to a subscriber.
func (h *Host) Report(subscriber *Host, notice decode.Notice) *Exchange {
	notice.IssuerGID = h.GID()
	return h.AskSA(subscriber, decode.MethodReport, decode.AttrNotice, 0, h.issue(notice))
}

func (h *Host) issue(notice decode.Notice) *decode.Notice {
	notice.Generic, notice.Producer = true, uint32(h.Type)
	if notice.IssuerLID == 0 {
		notice.IssuerLID = h.LID
	}
	return &notice
}

// AskPath prepares a query for the path to a port's GID. Answer it with [Host.PathTo].
func (h *Host) AskPath(sa, to *Host) *Exchange {
	return h.AskSA(sa, decode.MethodGet, decode.AttrPathRecord, decode.PathDGID|decode.PathSGID, &decode.PathRecord{SGID: h.GID(), DGID: to.GID()})
}

// PathTo returns the record of the path to a port.
func (h *Host) PathTo(to *Host) *decode.PathRecord {
	const exactly, mtu2048, rate10 = 2, 4, 3
	return &decode.PathRecord{
		SGID: h.GID(), DGID: to.GID(), SLID: h.LID, DLID: to.LID, Reversible: true, PKey: defaultPKey,
		MTUSelector: exactly, MTU: mtu2048, RateSelector: exactly, Rate: rate10, LifetimeSelector: exactly, Lifetime: 18,
	}
}

// number is the port that holds the node's LID.
func (h *Host) number() uint32 {
	if h.Type == decode.NodeSwitch {
		return 0
	}
	return 1
}

// NodeInfo returns what the node answers through its port 1.
func (h *Host) NodeInfo() *decode.NodeInfo {
	info := &decode.NodeInfo{
		BaseVersion: 1, ClassVersion: 1, Type: h.Type, Ports: 1, LocalPort: 1,
		SystemGUID: h.NodeGUID, NodeGUID: h.NodeGUID, PortGUID: h.GUID,
	}
	if h.Type == decode.NodeSwitch {
		info.Ports = 36
	}
	return info
}

// PortInfo returns the state of the port when it is active under a subnet manager.
func (h *Host) PortInfo(sm *Host) *decode.PortInfo {
	const linkUp, width4x, qdr, mtu2048 = 5, 2, 4, 4
	return &decode.PortInfo{
		Prefix: decode.DefaultPrefix, LID: h.LID, LMC: h.LMC, MasterSMLID: sm.LID, LocalPort: 1,
		State: decode.PortActive, PhysicalState: linkUp, WidthActive: width4x, SpeedActive: qdr, NeighborMTU: mtu2048,
	}
}

// NodeRecord returns the SA's entry for the port.
func (h *Host) NodeRecord() *decode.NodeRecord {
	return &decode.NodeRecord{LID: h.LID, Info: *h.NodeInfo(), Description: decode.NodeDescription{Text: []byte(h.Name)}}
}
