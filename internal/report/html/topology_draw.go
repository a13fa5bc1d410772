package html

import (
	"fmt"
	"slices"
	"strings"

	"github.com/madcap/madcap/internal/text"
)

// topologyStyle holds the sizes of one way to draw a subnet.
type topologyStyle struct {
	// column is the least room for a hub, and widest the most that its box takes.
	column, widest, hubHeight, levelGap px
	// compact stands the names of hubs upright, and makes each host a small square.
	compact bool
}

var (
	roomy   = topologyStyle{column: 170, widest: 240, hubHeight: 38, levelGap: 60}
	compact = topologyStyle{column: 29, widest: 22, hubHeight: 60, levelGap: 110, compact: true}
)

var topologyLegend = []legendEntry{
	{"hub", "switch"}, {"host", "host"}, {"moved", "changed LID"}, {"master", "master subnet manager"}, {"absent", "gone or cut off"},
	{string(down), "link down"}, {string(faulty), "errors rise"}, {string(slow), "link slow"}, {string(wasDown), "link was down"},
}

// fitTopology draws a subnet with as much detail as the page has room for, or returns nil if it has no links.
func fitTopology(r *renderer, t *topology) *drawing {
	const mostRoomyHosts, tallestHub = 24, 230
	if len(t.levels) == 0 {
		return nil
	}
	style := roomy
	crowded := slices.ContainsFunc(t.levels[0], func(h *hub) bool { return len(h.hosts) > mostRoomyHosts })
	if crowded || px(t.widestLevel())*roomy.column > pageWidth {
		style = compact
		for _, h := range slices.Concat(t.levels...) {
			style.hubHeight = max(style.hubHeight, min(textWidth(h.Label)+charWidth, tallestHub))
		}
	}
	for _, everyHost := range []bool{true, false} {
		if d := t.draw(style, everyHost); len(fit(r, "drawing", []*drawing{d}, topologyBytes)) > 0 {
			return d
		}
	}
	return &drawing{Caption: "The subnet is too large to draw."}
}

func (t *topology) widestLevel() (hubs int) {
	for _, level := range t.levels {
		hubs = max(hubs, len(level))
	}
	return hubs
}

// draw leaves out the hosts that nothing happened to, unless everyHost is set.
func (t *topology) draw(s topologyStyle, everyHost bool) *drawing {
	d := &drawing{Width: max(pageWidth, px(t.widestLevel())*s.column), Label: "The switches, hosts and links of the subnet"}
	for depth, level := range t.levels {
		for i, h := range level {
			h.x, h.y = d.Width*(px(i)+0.5)/px(len(level)), px(len(t.levels)-1-depth)*(s.hubHeight+s.levelGap)+30
		}
	}
	t.drawTrunks(d, s)
	for _, level := range t.levels {
		room := d.Width / px(len(level))
		for _, h := range level {
			hosts := h.hosts
			if !everyHost {
				hosts = slices.DeleteFunc(slices.Clone(hosts), func(h host) bool { return h.tone() == "" })
			}
			if s.compact {
				d.compactHub(h, hosts, s, room)
			} else {
				d.roomyHub(h, hosts, s, min(s.widest, room-14))
			}
		}
	}
	for _, entry := range topologyLegend {
		if slices.ContainsFunc(d.Shapes, func(s shape) bool { return slices.Contains(strings.Fields(s.Class), entry.Class) }) {
			d.Legend = append(d.Legend, legendEntry{"node " + entry.Class, entry.Text})
		}
	}
	d.Caption = "As the capture last shows it."
	if s.compact {
		d.Caption += " Each square is a host, below its switch in the order of the ports: point at it for its name."
	}
	if !everyHost {
		d.Caption += " Hosts are drawn only if they are marked."
	}
	if t.unlinked > 0 {
		d.Caption += " Not drawn: " + text.Count(t.unlinked, "port") + " whose links were not seen."
	}
	return d
}

// drawTrunks bends those with trouble, so that each shows beside the cables that run parallel to it.
func (t *topology) drawTrunks(d *drawing, s topologyStyle) {
	bends := map[trouble]px{down: 14, faulty: -14, slow: 28, wasDown: -28}
	course := func(trunk trunk) string {
		upper, lower, bend := trunk.a, trunk.b, bends[trunk.trouble]
		if upper.y > lower.y {
			upper, lower = lower, upper
		}
		switch {
		case upper.y == lower.y:
			return fmt.Sprintf("M%v %vQ%v %v %v %v", upper.x, upper.y, (upper.x+lower.x)/2, upper.y-55+bend/2, lower.x, lower.y)
		case bend != 0:
			return fmt.Sprintf("M%v %vQ%v %v %v %v", upper.x, upper.y+s.hubHeight, (upper.x+lower.x)/2+bend, (upper.y+s.hubHeight+lower.y+bend)/2, lower.x, lower.y)
		}
		return line(upper.x, upper.y+s.hubHeight, lower.x, lower.y)
	}
	var plain strings.Builder
	for _, trunk := range t.trunks {
		if trunk.trouble == sound {
			plain.WriteString(course(trunk))
		}
	}
	class := "cable"
	if s.compact {
		class = "cable thin"
	}
	d.path(class, plain.String())
	for _, trunk := range t.trunks {
		if trunk.trouble != sound {
			d.path("cable "+string(trunk.trouble), course(trunk))
			d.last().Tip = strings.Join(t.tips[trunk], "; ")
		}
	}
}

func (p *port) tone() (classes string) {
	if p.Moved() {
		classes += " moved"
	}
	if p.master {
		classes += " master"
	}
	if p.Absence != "" {
		classes += " absent"
	}
	return classes
}

func (h host) tone() string {
	if h.trouble != sound {
		return h.port.tone() + " " + string(h.trouble)
	}
	return h.port.tone()
}

// node draws the box of a port, which leads to its row in the table.
func (d *drawing) node(class string, p *port, x, y, w, h px) {
	d.Shapes = append(d.Shapes, shape{Class: "node " + class, Path: box(x, y, w, h), Tip: p.Label + ", LID " + p.LIDs, Link: p.Anchor})
	if p.Absence != "" {
		d.last().Tip += "; " + p.Absent()
	}
	d.Height = max(d.Height, y+h+4)
}

func (d *drawing) roomyHub(h *hub, hosts []host, s topologyStyle, width px) {
	const indent, rowHeight, boxHeight = 34, 27, 22
	left := h.x - width/2
	d.node("hub"+h.tone(), h.port, left, h.y, width, s.hubHeight)
	d.text("over strong middle", h.x, h.y+16, shorten(h.Label, width-10))
	d.text("over faint middle", h.x, h.y+31, "LID "+h.LIDs)
	for i, host := range hosts {
		y, lids := h.y+s.hubHeight+10+px(i)*rowHeight, "LID "+host.LIDs
		d.path("cable", fmt.Sprintf("M%v %vV%vH%v", left+8, max(h.y+s.hubHeight, y+boxHeight/2-rowHeight), y+boxHeight/2, left+indent))
		d.text("faint small end", left+indent-4, y+8, fmt.Sprint(host.socket))
		d.node("host"+host.tone(), host.port, left+indent, y, width-indent, boxHeight)
		d.text("over", left+indent+6, y+15, shorten(host.Label, width-indent-18-textWidth(lids)))
		d.text("over faint end", left+width-6, y+15, lids)
	}
}

func (d *drawing) compactHub(h *hub, hosts []host, s topologyStyle, room px) {
	const cell, mostAcross = 12, 12
	d.node("hub"+h.tone(), h.port, h.x-s.widest/2, h.y, s.widest, s.hubHeight)
	d.last().Tip += fmt.Sprintf("; links to hosts: %d; neighbouring switches: %d", len(h.hosts), len(h.neighbours))
	d.Shapes = append(d.Shapes, shape{Class: "over middle", X: h.x + 4, Y: h.y + s.hubHeight/2, Text: shorten(h.Label, s.hubHeight-4), Upright: true})
	across := min(mostAcross, int((room-4)/cell))
	for i, host := range hosts {
		x := h.x + (px(i%across)-px(min(across, len(hosts)))/2)*cell + 1
		d.node("host"+host.tone(), host.port, x, h.y+s.hubHeight+6+px(i/across)*cell, cell-2, cell-2)
	}
}
