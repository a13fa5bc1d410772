package scenario

import (
	"fmt"
	"maps"
	"slices"

	"github.com/madcap/madcap/decode"
)

// Tree is a subnet of two levels, as its manager on host1 sees it. A leaf has its hosts on the first
// ports and then the spines, and a spine has leafN on port N. All links are 4x HDR.
type Tree struct {
	SM    *Node
	Nodes map[string]*Node
	// MKey goes into each SMP.
	MKey decode.Secret
}

// Node is a host or a switch of a Tree.
type Node struct {
	*Host
	Cables map[uint8]*Cable
	// Wrong overrides entries of a switch's forwarding table.
	Wrong map[decode.LID]uint8
	PKeys []decode.PKey
	// Mute has the next sweep pass the node over.
	Mute bool
	// Route and back are the way of the latest sweep to the node, and the ports by which that entered each hop.
	Route, back decode.Route
}

// Cable joins two nodes.
type Cable struct {
	Down  bool
	Width decode.LinkWidth
	Speed decode.LinkSpeed
	// Best is the fastest that its ports support.
	Best    decode.LinkSpeed
	nodes   [2]*Node
	numbers [2]uint8
}

func (c *Cable) far(from *Node) (*Node, uint8) {
	if c.nodes[0] == from {
		return c.nodes[1], c.numbers[1]
	}
	return c.nodes[0], c.numbers[0]
}

// Tree adds a subnet. Hosts have the LIDs from 1 on, leaves from 101 and spines from 121.
func (s *Capture) Tree(leaves, hostsPerLeaf, spines int) *Tree {
	t := &Tree{Nodes: map[string]*Node{}}
	add := func(h *Host, kind string, n int) *Node {
		node := &Node{Host: h.Named(fmt.Sprint(kind, n)), Cables: map[uint8]*Cable{}, Wrong: map[decode.LID]uint8{}, PKeys: []decode.PKey{defaultPKey}}
		t.Nodes[node.Name] = node
		return node
	}
	for n := 1; n <= spines; n++ {
		add(s.Switch(decode.LID(120+n), decode.GUID(0xf000+n)), "spine", n)
	}
	for l := 1; l <= leaves; l++ {
		leaf := add(s.Switch(decode.LID(100+l), decode.GUID(0xe000+l)), "leaf", l)
		for port := 1; port <= hostsPerLeaf; port++ {
			n := (l-1)*hostsPerLeaf + port
			leaf.Plug(uint8(port), add(s.Port(decode.LID(n), decode.GUID(n<<4+1)), "host", n), 1)
		}
		for n := 1; n <= spines; n++ {
			leaf.Plug(uint8(hostsPerLeaf+n), t.Nodes[fmt.Sprint("spine", n)], uint8(l))
		}
	}
	t.SM = t.Nodes["host1"]
	return t
}

// Plug lays a cable.
func (n *Node) Plug(number uint8, far *Node, farNumber uint8) *Cable {
	const width4x = 2
	c := &Cable{Width: width4x, Speed: decode.SpeedHDR, Best: decode.SpeedHDR, nodes: [2]*Node{n, far}, numbers: [2]uint8{number, farNumber}}
	n.Cables[number], far.Cables[farNumber] = c, c
	return c
}

// SetDown pulls cables, or puts them back. Each switch at their ends that still has a link sends a trap.
func (t *Tree) SetDown(down bool, cables ...*Cable) {
	for _, c := range cables {
		c.Down = down
	}
	for _, c := range cables {
		for _, n := range c.nodes {
			if n.Type == decode.NodeSwitch && slices.ContainsFunc(n.AllCables(), func(c *Cable) bool { return !c.Down }) {
				n.Trap(t.SM.Host, decode.Notice{Trap: decode.TrapLinkChange, LID: n.LID}).Do()
			}
		}
	}
}

// AllCables lists the cables by port.
func (n *Node) AllCables() (cables []*Cable) {
	for _, number := range slices.Sorted(maps.Keys(n.Cables)) {
		cables = append(cables, n.Cables[number])
	}
	return cables
}

// SMP prepares an SMP along the route of the latest sweep.
func (t *Tree) SMP(to *Node, method decode.Method, attribute decode.Attribute, modifier uint32, body ...Layer) *Exchange {
	e := t.SM.SMP(to.Host, to.Route, method, attribute, body...)
	e.ReturnRoute, e.MAD.Modifier, e.MKey = to.back, modifier, t.MKey
	return e
}

// Sweep finds the nodes, and sets their P_Keys, the forwarding tables and last the hosts' LIDs.
func (t *Tree) Sweep() {
	found := t.Discover()
	for _, n := range found {
		var table decode.PKeyTable
		copy(table.Keys[:], n.PKeys)
		t.SMP(n, decode.MethodSet, decode.AttrPKeyTable, 0, &table).Do()
	}
	for _, n := range found {
		if n.Type == decode.NodeSwitch {
			t.WriteTable(n, found)
		}
	}
	for _, n := range found {
		if n.Type != decode.NodeSwitch {
			t.SMP(n, decode.MethodSet, decode.AttrPortInfo, 1, t.portInfo(n, 1)).Do()
		}
	}
}

// Discover asks every node that it can reach for its links, and returns those nodes.
func (t *Tree) Discover() (found []*Node) {
	t.SM.Route, t.SM.back = nil, nil
	for queue := []*Node{t.SM}; len(queue) > 0; queue = queue[1:] {
		from := queue[0]
		for _, number := range slices.Sorted(maps.Keys(from.Cables)) {
			n, entered := from.Cables[number].far(from)
			if from.Cables[number].Down || n == t.SM || n.Mute || len(from.back) > 0 && number == from.back[len(from.back)-1] {
				continue
			}
			way := Node{Host: n.Host, Route: append(slices.Clone(from.Route), number), back: append(slices.Clone(from.back), entered)}
			info := n.NodeInfo()
			info.LocalPort = entered
			t.SMP(&way, decode.MethodGet, decode.AttrNodeInfo, 0).Do(info)
			if !slices.Contains(found, n) {
				n.Route, n.back = way.Route, way.back
				t.describe(n)
				found, queue = append(found, n), append(queue, n)
			}
		}
	}
	return found
}

func (t *Tree) describe(n *Node) {
	t.SMP(n, decode.MethodGet, decode.AttrNodeDescription, 0).Do(&decode.NodeDescription{Text: []byte(n.Name)})
	if n.Type == decode.NodeSwitch {
		t.SMP(n, decode.MethodGet, decode.AttrPortInfo, 0).Do(n.PortInfo(t.SM.Host))
	}
	for _, number := range slices.Sorted(maps.Keys(n.Cables)) {
		t.SMP(n, decode.MethodGet, decode.AttrPortInfo, uint32(number)).Do(t.portInfo(n, number))
	}
}

func (t *Tree) portInfo(n *Node, number uint8) *decode.PortInfo {
	const mtu2048 = 4
	c, info := n.Cables[number], n.PortInfo(t.SM.Host)
	info.WidthActive, info.ExtendedSpeedActive, info.ExtendedSpeedSupported, info.MTUCap = c.Width, uint8(c.Speed>>4), decode.ExtendedSpeeds(c.Best>>3-1), mtu2048
	if c.Down {
		info.State = decode.PortDown
	}
	return info
}

// WriteTable sets a switch's routes to the manager and to some nodes. It spreads them over the shortest ways by LID.
func (t *Tree) WriteTable(sw *Node, to []*Node) {
	var blocks [2]decode.LinearForwardingTable
	for i := range blocks {
		copy(blocks[i].Ports[:], slices.Repeat([]uint8{decode.NoRoute}, len(blocks[i].Ports)))
	}
	set := func(lid decode.LID, port uint8) { blocks[lid/64].Ports[lid%64] = port }
	for _, n := range append(slices.Clone(to), t.SM) {
		hops, ways := n.distances(), []uint8{}
		for _, number := range slices.Sorted(maps.Keys(sw.Cables)) {
			if far, _ := sw.Cables[number].far(sw); !sw.Cables[number].Down && hops[far] == hops[sw]-1 {
				ways = append(ways, number)
			}
		}
		if n == sw {
			ways = []uint8{0}
		}
		set(n.LID, ways[int(n.LID)%len(ways)])
	}
	for lid, port := range sw.Wrong {
		set(lid, port)
	}
	for i := range blocks {
		t.SMP(sw, decode.MethodSet, decode.AttrLinearForwardingTable, uint32(i), &blocks[i]).Do()
	}
}

// distances gives the number of links to each node, counted from 1.
func (n *Node) distances() map[*Node]int {
	hops := map[*Node]int{n: 1}
	for queue := []*Node{n}; len(queue) > 0; queue = queue[1:] {
		for _, c := range queue[0].Cables {
			if far, _ := c.far(queue[0]); !c.Down && hops[far] == 0 {
				hops[far] = hops[queue[0]] + 1
				queue = append(queue, far)
			}
		}
	}
	return hops
}
