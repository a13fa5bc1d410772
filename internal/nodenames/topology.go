package nodenames

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/text"
)

// The lines of ibnetdiscover, after its ibnetdiscover.c. Blanks may have become other blanks.
var (
	// Switch 36 "S-0002c903001e0040" # "leaf4" base port 0 lid 11 lmc 0
	nodeLine = regexp.MustCompile(`^(?:Switch|Ca|Hca|Rt)\s+(\d+)\s+"([SHR])-([[:xdigit:]]{16})"(?:\s*#\s*"(.*)"(?:.*\slid\s+(\d+)\s+lmc\s+(\d+))?)?`)
	// [1](2c90300100031) "S-0002c903001e0010"[3] # lid 9 lmc 0 "leaf1" lid 3 4xSDR
	linkLine = regexp.MustCompile(`^\[(\d+)\](?:\[ext\s+\d+\])?\s*(?:\(([[:xdigit:]]+)\))?\s*"([SHR])-([[:xdigit:]]{16})"\[(\d+)\](?:\[ext\s+\d+\])?\s*(?:\(([[:xdigit:]]+)\))?` +
		`(?:\s*#\s*(?:lid\s+(\d+)\s+lmc\s+(\d+)\s*)?(?:"(.*)"\s*lid\s+(\d+)\s*)?(?:(\d+x)(\w+))?)?`)
	// With --ports: CA 34 1 0x0002c90303c000c1 4x HDR - SW 16 3 0x0002c90303ce0040 ( 'host12' - 'leaf4' )
	portLine = regexp.MustCompile(`^(SW|CA|RT)\s+(\d+)\s+(\d+)\s+0x([[:xdigit:]]{16})\s+(\S+)\s+(\S+)\s+` +
		`(?:-\s+(SW|CA|RT)\s+(\d+)\s+(\d+)\s+0x([[:xdigit:]]{16})\s+\(\s*'(.*)'\s+-\s+'(.*)'\s*\)|'(.*)')`)
	// With --list, and from ibnodes: Ca : 0x0002c90303c000c0 ports 1 devid 0x0 vendid 0x0 "host12"
	listLine = regexp.MustCompile(`^(?:Switch|Ca|Rt|Router)\s*:\s*0x([[:xdigit:]]{16})\s+ports\s[^"]*"(.*)"`)
	// switchguid=0x2c903001e0040(2c903001e0040)
	switchGUIDLine = regexp.MustCompile(`^switchguid=0x([[:xdigit:]]+)\(([[:xdigit:]]+)\)`)
	// brokenLine starts as a line of a link does.
	brokenLine = regexp.MustCompile(`^(\[\d+\][\s(\["]|(SW|CA|RT)\s+\d+\s+\d+\s+0x)`)
)

var nodeTypes = map[string]decode.NodeType{
	"S": decode.NodeSwitch, "SW": decode.NodeSwitch, "H": decode.NodeHost, "CA": decode.NodeHost, "R": decode.NodeRouter, "RT": decode.NodeRouter,
}

func isTopology(lines []string) bool {
	return slices.ContainsFunc(lines, func(line string) bool {
		return nodeLine.MatchString(line) || portLine.MatchString(line) || listLine.MatchString(line)
	})
}

// topology is what the lines so far have shown.
type topology struct {
	names map[decode.GUID]string
	ports map[decode.GUID]*flow.Port
	// switchPorts gives the port GUID of a switch by its node GUID.
	switchPorts map[decode.GUID]decode.GUID
	// links holds each link under both its ends.
	links map[flow.LinkEnd]flow.Link
	// node is the one whose links are being listed.
	node flow.Port
}

// parseTopology passes over what else a terminal's log holds. Of several runs in one file, the last counts.
func parseTopology(lines []string) (*File, error) {
	first := 0
	t := topology{map[decode.GUID]string{}, map[decode.GUID]*flow.Port{}, map[decode.GUID]decode.GUID{}, map[flow.LinkEnd]flow.Link{}, flow.Port{}}
	for i, line := range lines {
		if m := switchGUIDLine.FindStringSubmatch(line); m != nil {
			t.switchPorts[hex(m[1])] = hex(m[2])
		} else if strings.HasPrefix(line, "# Topology file") && isTopology(lines[i:]) {
			first = i
		}
	}
	for i, line := range lines[first:] {
		if !t.take(line) && brokenLine.MatchString(line) {
			return nil, fmt.Errorf("line %d is cut short or was changed: save the output of ibnetdiscover again", first+i+1)
		}
	}
	// A whole run ends with a host. In a file that ends with a switch, the rest of its links may have been cut off.
	if t.node.Type == decode.NodeSwitch {
		t.add(t.node).Down = nil
	}
	return &File{Names: t.names, Fabric: t.fabric()}, nil
}

func (t *topology) take(line string) bool {
	if m := nodeLine.FindStringSubmatch(line); m != nil {
		t.node = flow.Port{Type: nodeTypes[m[2]], NodeGUID: hex(m[3]), Name: m[4], LID: number[decode.LID](m[5]), LMC: number[uint8](m[6])}
		if t.node.Type == decode.NodeSwitch {
			p := t.add(t.node)
			p.Down = nil
			for n := range number[uint8](m[1]) {
				p.Down = append(p.Down, n+1)
			}
		}
		return true
	}
	if m := linkLine.FindStringSubmatch(line); m != nil && t.node.Type != 0 {
		near := t.node
		near.GUID, near.LID, near.LMC = hex(m[2]), cmp.Or(number[decode.LID](m[7]), near.LID), max(number[uint8](m[8]), near.LMC)
		far := flow.Port{Type: nodeTypes[m[3]], NodeGUID: hex(m[4]), GUID: hex(m[6]), Name: m[9], LID: number[decode.LID](m[10])}
		t.connect(near, m[1], far, m[5], m[11], m[12])
		return true
	}
	if m := portLine.FindStringSubmatch(line); m != nil {
		near := flow.Port{Type: nodeTypes[m[1]], LID: number[decode.LID](m[2]), GUID: hex(m[4]), Name: m[11] + m[13]}
		if m[7] != "" {
			t.connect(near, m[3], flow.Port{Type: nodeTypes[m[7]], LID: number[decode.LID](m[8]), GUID: hex(m[10]), Name: m[12]}, m[9], m[5], m[6])
		} else if near.Type == decode.NodeSwitch {
			p := t.add(near)
			p.Down = append(p.Down, number[uint8](m[3]))
		}
		return true
	}
	if m := listLine.FindStringSubmatch(line); m != nil {
		t.name(hex(m[1]), m[2])
		return true
	}
	return false
}

func (t *topology) name(guid decode.GUID, name string) string {
	if name = strings.TrimSpace(name); name != "" && guid != 0 {
		t.names[guid] = text.Printable(name)
	}
	return t.names[guid]
}

// add merges what one line says of a port into what is known of it.
func (t *topology) add(seen flow.Port) *flow.Port {
	guid := cmp.Or(seen.GUID, t.switchPorts[seen.NodeGUID], seen.NodeGUID)
	p := t.ports[guid]
	if p == nil {
		p = &flow.Port{GUID: guid, Type: seen.Type}
		t.ports[guid] = p
	}
	t.name(seen.NodeGUID, seen.Name)
	p.Name, p.NodeGUID, p.LID, p.LMC = t.name(guid, seen.Name), cmp.Or(seen.NodeGUID, p.NodeGUID), cmp.Or(seen.LID, p.LID), max(seen.LMC, p.LMC)
	return p
}

func (t *topology) connect(near flow.Port, nearNumber string, far flow.Port, farNumber, width, speed string) {
	end := func(seen flow.Port, socket string) flow.LinkEnd {
		p := t.add(seen)
		if p.Type != decode.NodeSwitch {
			p.Number = number[uint8](socket)
		}
		return flow.LinkEnd{GUID: p.GUID, Number: number[uint8](socket)}
	}
	l := flow.Link{A: end(near, nearNumber), B: end(far, farNumber), State: decode.PortActive, Width: code[decode.LinkWidth](width), Speed: code[decode.LinkSpeed](speed)}
	if known, listed := t.links[l.B]; listed && known.A == l.B && known.B == l.A {
		return
	}
	// A port has one cable. Where lines disagree, as those of two runs with --ports may, the last counts.
	for _, end := range []flow.LinkEnd{l.A, l.B} {
		if old, listed := t.links[end]; listed {
			delete(t.links, old.A)
			delete(t.links, old.B)
		}
	}
	t.links[l.A], t.links[l.B] = l, l
}

func (t *topology) fabric() (f flow.Fabric) {
	for end, l := range t.links {
		if end == l.A {
			f.Links = append(f.Links, l)
		}
	}
	slices.SortFunc(f.Links, func(x, y flow.Link) int {
		return cmp.Or(cmp.Compare(x.A.GUID, y.A.GUID), cmp.Compare(x.A.Number, y.A.Number))
	})
	for _, guid := range slices.Sorted(maps.Keys(t.ports)) {
		p := t.ports[guid]
		p.Down = slices.DeleteFunc(p.Down, func(n uint8) bool {
			_, cabled := t.links[flow.LinkEnd{GUID: guid, Number: n}]
			return cabled
		})
		f.Ports = append(f.Ports, *p)
	}
	return f
}

// hex and number give 0 for a field that a line lacks.
func hex(s string) decode.GUID {
	n, _ := strconv.ParseUint(s, 16, 64)
	return decode.GUID(n)
}

func number[N ~uint8 | ~uint16](s string) N {
	n, _ := strconv.ParseUint(s, 10, 16)
	return N(n)
}

// code returns the width or speed with a name, or 0.
func code[C decode.LinkWidth | decode.LinkSpeed](name string) C {
	for _, c := range []C{1, 2, 4, 8, 16, 32, 64, 128, C(decode.SpeedXDR)} {
		if strings.EqualFold(fmt.Sprint(c), name) {
			return c
		}
	}
	return 0
}
