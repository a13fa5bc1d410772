package flows_test

import (
	"fmt"
	"net/netip"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/dev/scenario"
	"github.com/madcap/madcap/internal/dev/testenv"
)

func linkSet(f flow.Fabric) []string {
	names := map[decode.GUID]string{}
	for _, p := range f.Ports {
		names[p.GUID] = p.Name
	}
	var links []string
	for _, l := range f.Links {
		a, b := fmt.Sprintf("%s[%d]", names[l.A.GUID], l.A.Number), fmt.Sprintf("%s[%d]", names[l.B.GUID], l.B.Number)
		links = append(links, fmt.Sprint(min(a, b), " ", max(a, b), " ", l.Width, l.Speed))
	}
	slices.Sort(links)
	return links
}

func TestLinksEqualThoseOfIbnetdiscover(t *testing.T) {
	topology, err := os.ReadFile(testenv.Sample(t, "ib-healthy.ibnetdiscover.txt"))
	if err != nil {
		t.Fatal(err)
	}
	nodeLine := regexp.MustCompile(`^(?:Switch|Ca)\s.*# "([^"]+)"`)
	linkLine := regexp.MustCompile(`^\[(\d+)\].*?"\[(\d+)\].*"([^"]+)" lid \d+ (\w+)`)
	var node string
	var want []string
	for line := range strings.Lines(string(topology)) {
		if m := nodeLine.FindStringSubmatch(line); m != nil {
			node = m[1]
		} else if m := linkLine.FindStringSubmatch(line); m != nil {
			a, b := node+"["+m[1]+"]", m[3]+"["+m[2]+"]"
			want = append(want, min(a, b)+" "+max(a, b)+" "+strings.Replace(m[4], "x", "x ", 1))
		}
	}
	slices.Sort(want)
	if want = slices.Compact(want); len(want) != 25 {
		t.Fatalf("read %d links from the tool's output", len(want))
	}
	frames := sample(t, "ib-healthy.pcap.gz")
	if diff := cmp.Diff(want, linkSet(analyze(frames, flows.Options{}).Fabric())); diff != "" {
		t.Errorf("from the sweep:\n%s", diff)
	}
	const firstSAQuery, lastSAQuery = 867, 934
	if diff := cmp.Diff(want, linkSet(analyze(frames[firstSAQuery-1:lastSAQuery], flows.Options{}).Fabric())); diff != "" {
		t.Errorf("from the SA's tables alone:\n%s", diff)
	}
}

func TestALargeFatTree(t *testing.T) {
	a := analyze(sample(t, "large/ib-healthy-648-hosts.pcap.gz"), flows.Options{})
	fabric, types := a.Fabric(), map[decode.NodeType]int{}
	for _, p := range fabric.Ports {
		types[p.Type]++
	}
	if types[decode.NodeSwitch] != 54 || types[decode.NodeHost] != 648 || len(fabric.Links) != 1296 || len(a.Findings()) != 0 {
		t.Errorf("ports %v, %d links, findings %q", types, len(fabric.Links), alarms(a, flow.Note))
	}
}

func TestLIDHistory(t *testing.T) {
	for name, want := range map[string]string{
		"ib-stale-lid.pcap.gz":       "host15 [22 17], host10 [17 22], host07 [14 64]",
		"ib-stale-sa-answer.pcap.gz": "host03 [9 99 9]",
		"ib-duplicate-lid.pcap.gz":   "host12 [19 14 19]",
		"ib-healthy-lmc2.pcap.gz":    "",
		"ib-healthy-restart.pcap.gz": "",
	} {
		var moved []string
		for _, p := range analyze(sample(t, name), flows.Options{}).Fabric().Ports {
			var lids []decode.LID
			for _, b := range p.History {
				lids = append(lids, b.LID)
			}
			if len(lids) != 1 {
				moved = append(moved, fmt.Sprint(p.Name, " ", lids))
			}
		}
		if got := strings.Join(moved, ", "); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestManagersOverTime(t *testing.T) {
	for name, want := range map[string]string{
		"ib-handover.pcap.gz":     "host01: master 5, standby 5; host09: discovering 10, master 10",
		"ib-failover.pcap.gz":     "host01: master 10, not active 10; host09: discovering 5, standby 5, master 5",
		"ib-subnet-merge.pcap.gz": "host01: master 10; bhost01: master 5, standby 5",
	} {
		var managers []string
		for _, m := range analyze(sample(t, name), flows.Options{}).Fabric().Managers {
			var states []string
			for _, s := range m.History {
				if s.Priority != 0 {
					states = append(states, fmt.Sprint(s.State, " ", s.Priority))
				}
			}
			managers = append(managers, m.Name+": "+strings.Join(slices.Compact(states), ", "))
		}
		if got := strings.Join(managers, "; "); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestABadRecordLeavesTheRestIntact(t *testing.T) {
	s := scenario.New()
	sa, host, a, b := s.Port(1, 0x11), s.Port(2, 0x21), s.Port(4, 0x41).Named("a"), s.Port(5, 0x51).Named("b")
	e := host.AskSA(sa, decode.MethodGetTable, decode.AttrNodeRecord, 0)
	e.Request()
	e.Table(a.NodeRecord(), s.Port(4, 0x99).NodeRecord(), a.At(6).NodeRecord(), &decode.NodeRecord{LID: 5}, b.NodeRecord()).Complete()
	var got []string
	for _, p := range analyze(s.Frames, flows.Options{}).Fabric().Ports {
		got = append(got, fmt.Sprint(p.Name, p.LID))
	}
	if !slices.Equal(got, []string{"a4", "b5"}) {
		t.Errorf("got %v", got)
	}
}

func TestNamesAndAddresses(t *testing.T) {
	s := scenario.New()
	sm, a, b := s.Port(1, 0x11), s.Port(4, 0x41).Named("evil\x1b[2J"), s.Port(5, 0x51).Named("on the wire")
	sm.Discover(a, decode.Route{1, 4})
	sm.Discover(b, decode.Route{1, 5})
	a.ARPRequest(b.IP)
	a.IP = netip.MustParseAddr("2001:db8::4")
	a.Solicit(netip.MustParseAddr("2001:db8::5"))
	ports := analyze(s.Frames, flows.Options{Names: map[decode.GUID]string{b.NodeGUID: "from the map"}}).Fabric().Ports
	if got := fmt.Sprint(ports[0].Name, ports[0].IPs, ports[1].Name); got != `evil\x1b[2J[10.0.0.4 2001:db8::4]from the map` {
		t.Errorf("got %s", got)
	}
}

// BenchmarkPorts discovers a subnet and then moves every port. Time and memory a port should stay level.
func BenchmarkPorts(b *testing.B) {
	for _, ports := range []int{1000, 4000, 16000, int(decode.MaxUnicastLID)} {
		b.Run(fmt.Sprint(ports), func(b *testing.B) {
			s := scenario.New()
			sm := s.Port(1, 0x11)
			for _, assign := range []bool{false, true} {
				for i := range ports {
					port, route := s.Port(decode.LID(1+i), decode.GUID(0x1000+2*i)), decode.Route{1, byte(1 + i/250), byte(1 + i%250)}
					if assign {
						sm.Assign(port, route, decode.LID(1+(i+1)%ports))
					} else {
						sm.Discover(port, route)
					}
				}
			}
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			for b.Loop() {
				a := analyze(s.Frames, flows.Options{})
				if len(a.Fabric().Ports) != ports || alarms(a, flow.Note) != "lid-changed" {
					b.Fatal(alarms(a, flow.Note))
				}
			}
			runtime.ReadMemStats(&after)
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*ports), "ns/port")
			b.ReportMetric(float64(after.TotalAlloc-before.TotalAlloc)/float64(b.N*ports), "B/port")
		})
	}
}
