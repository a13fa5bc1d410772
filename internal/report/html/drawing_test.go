package html

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/dev/scenario"
	"github.com/madcap/madcap/internal/dev/testenv"
)

func TestChartOfALostSegment(t *testing.T) {
	page, _ := write(t, testenv.Sample(t, "rmpp-lost-segment-100k.pcap"))
	for class, want := range map[string]int{"dots": 463, "dots resent": 64, "dots acks": 38, "dots halo": 1} {
		if got := strings.Count(captures(`class="`+class+`" d="([^"]*)"`, page)[0], "M"); got != want {
			t.Errorf("%d points of class %q, want %d", got, class, want)
		}
	}
	wantAll(t, page, `class="window"`, ">2.018 s</text>", ">2.018 s with no ACK</")
}

func TestChartClaimsNoWindowThatItDoesNotKnow(t *testing.T) {
	chart := func(window int) string {
		s := scenario.New()
		transfer := s.RoCE("192.0.2.1").Transfer(s.RoCE("192.0.2.2"), make([]byte, 1000))
		if transfer.Data(1); window > 0 {
			transfer.Ack(1, window)
		}
		transfer.Burst(2, 5)
		page, _ := write(t, s.File(t))
		return page
	}
	if strings.Contains(chart(0), `class="window"`) {
		t.Error("a window is drawn, though no ACK was captured")
	}
	edges := func(page string) int { return strings.Count(captures(`class="edge" d="([^"]*)"`, page)[0], "M") }
	if inside, above := edges(chart(5)), edges(chart(65)); above != inside-1 {
		t.Errorf("%d edges for a window in the chart, and %d for one above it", inside, above)
	}
}

func TestPointsStayFewAndEven(t *testing.T) {
	var p points
	const count = 100_001
	for i := range int64(count) {
		p.add(point{segment: i})
	}
	all := p.all()
	if len(all) > mostPoints+1 || len(all) < mostPoints/2 || all[len(all)-1].segment != count-1 {
		t.Fatalf("kept %d points, up to %v", len(all), all[len(all)-1])
	}
	for i, kept := range all[:len(all)-1] {
		if kept.segment != int64(i)<<p.halvings {
			t.Fatalf("point %d is segment %d", i, kept.segment)
		}
	}
}

func TestTimelineOfAnyLength(t *testing.T) {
	for _, length := range []time.Duration{0, 1, time.Microsecond, 1551 * time.Millisecond, 72 * time.Hour, 55 * 365 * 24 * time.Hour, math.MaxInt64} {
		traffic := newTraffic(length)
		traffic.all[len(traffic.all)-1]++
		var labels []string
		for _, s := range traffic.draw(nil).Shapes {
			if strings.HasSuffix(s.Text, " s") && s.X >= chartLeft && s.X <= chartRight {
				labels = append(labels, s.Text)
			}
		}
		if len(labels) == 0 || len(labels) > 12 || len(slices.Compact(slices.Clone(labels))) < len(labels) || len(traffic.all) > 201 {
			t.Errorf("%v has %d bars and the labels %q", length, len(traffic.all), labels)
		}
	}
}

// fatTree cables every leaf to every spine.
func fatTree(spines, leaves, hostsEach int) (f flow.Fabric) {
	add := func(name string, number int, kind decode.NodeType) flow.LinkEnd {
		n := len(f.Ports) + 1
		f.Ports = append(f.Ports, flow.Port{GUID: decode.GUID(n), LID: decode.LID(n), Name: fmt.Sprint(name, number), Type: kind})
		return flow.LinkEnd{GUID: decode.GUID(n)}
	}
	var tops []flow.LinkEnd
	for i := range spines {
		tops = append(tops, add("spine", i, decode.NodeSwitch))
	}
	for i := range leaves {
		leaf := add("leaf", i, decode.NodeSwitch)
		for _, spine := range tops {
			f.Links = append(f.Links, flow.Link{A: leaf, B: spine})
		}
		for j := range hostsEach {
			f.Links = append(f.Links, flow.Link{A: leaf, B: add("host", i*hostsEach+j, decode.NodeHost)})
		}
	}
	return f
}

func TestTopologyDrawsEachPortInAPlaceOfItsOwn(t *testing.T) {
	backToBack := fatTree(0, 1, 1)
	backToBack.Ports[0].Type = decode.NodeHost
	for _, subnet := range []flow.Fabric{backToBack, fatTree(2, 4, 4), fatTree(0, 1, 36), fatTree(3, 3, 0), fatTree(18, 36, 18)} {
		d := newFabric(newRenderer(), subnet, time.Second).Topology
		type rectangle struct{ x, y, w, h float64 }
		var boxes []rectangle
		for _, s := range d.Shapes {
			if s.Link == "" {
				continue
			}
			var b rectangle
			if _, err := fmt.Sscanf(s.Path, "M%g %gh%gv%g", &b.x, &b.y, &b.w, &b.h); err != nil {
				t.Fatal(err)
			}
			overlaps := slices.ContainsFunc(boxes, func(o rectangle) bool { return b.x < o.x+o.w && o.x < b.x+b.w && b.y < o.y+o.h && o.y < b.y+b.h })
			if overlaps || b.x < 0 || px(b.x+b.w) > d.Width || px(b.y+b.h) > d.Height {
				t.Fatalf("%d ports: %s is misplaced at %v", len(subnet.Ports), s.Tip, b)
			}
			boxes = append(boxes, b)
		}
		if len(boxes) != len(subnet.Ports) || d.Wide() {
			t.Errorf("%d boxes for %d ports, %v wide", len(boxes), len(subnet.Ports), d.Width)
		}
	}
}

func TestHugeSubnetSaysWhatItLeavesOut(t *testing.T) {
	subnet := fatTree(8, 400, 32)
	last := &subnet.Ports[len(subnet.Ports)-1]
	last.History = []flow.Binding{{LID: 60000}, {LID: last.LID}}
	r := newRenderer()
	var part strings.Builder
	if err := r.templates.ExecuteTemplate(&part, "fabric", newFabric(r, subnet, time.Second)); err != nil {
		t.Fatal(err)
	}
	if part.Len() > portBytes+topologyBytes+3*tableBytes {
		t.Errorf("it takes %d bytes", part.Len())
	}
	wantAll(t, part.String(), "Hosts are drawn only if they are marked", "Ports left out: ", "Rows left out: ",
		"<title>"+last.Name+", LID", `id="port-`+last.GUID.String())
}
