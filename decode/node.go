package decode

// NodeType is the kind of a node.
type NodeType uint8

// The kinds of node.
const (
	NodeHost NodeType = iota + 1
	NodeSwitch
	NodeRouter
)

var nodeTypeNames = map[NodeType]string{0: "unknown", NodeHost: "host", NodeSwitch: "switch", NodeRouter: "router"}

func (t NodeType) String() string { return nameOr(nodeTypeNames, t, "type %d") }

// NodeInfo identifies a node, and the port through which it was asked.
type NodeInfo struct {
	base
	BaseVersion  uint8
	ClassVersion uint8
	Type         NodeType
	Ports        uint8
	SystemGUID   GUID
	NodeGUID     GUID
	PortGUID     GUID
	PartitionCap uint16
	DeviceID     uint16
	Revision     uint32
	LocalPort    uint8
	VendorID     uint32
}

func (n *NodeInfo) layout(w wire) int {
	u8(w, 0, &n.BaseVersion)
	u8(w, 1, &n.ClassVersion)
	u8(w, 2, &n.Type)
	u8(w, 3, &n.Ports)
	u64(w, 4, &n.SystemGUID)
	u64(w, 12, &n.NodeGUID)
	u64(w, 20, &n.PortGUID)
	u16(w, 28, &n.PartitionCap)
	u16(w, 30, &n.DeviceID)
	u32(w, 32, &n.Revision)
	u8(w, 36, &n.LocalPort)
	u24(w, 37, &n.VendorID)
	return 40
}

// NodeDescription is the name that a node gives itself.
type NodeDescription struct {
	base
	Text []byte // ends at its first zero byte
}

func (n *NodeDescription) layout(w wire) int {
	const size = 64
	cString(w, 0, size, &n.Text)
	return size
}

// NodeRecordLID selects the LID of a NodeRecord or a PortInfoRecord.
const NodeRecordLID ComponentMask = 1

// NodeRecord is the SA's entry for a port of a node.
type NodeRecord struct {
	base
	LID         LID
	Info        NodeInfo
	Description NodeDescription
}

func (n *NodeRecord) layout(w wire) int {
	u16(w, 0, &n.LID)
	n.Info.layout(w.from(4))
	return 44 + n.Description.layout(w.from(44))
}
