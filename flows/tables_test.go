package flows_test

import (
	"fmt"
	"runtime"
	"testing"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/dev/scenario"
)

// fullTables feeds an analyzer a sweep that writes every forwarding table of a tree of switches. Each has three
// hosts with 19 LIDs between them, so 2,000 switches hold 40,000. The last switch drops LID 32.
func fullTables(switches int, a *flows.Analyzer) {
	const fanOut, firstDown, hostPort, lidsEach = 12, 4, 2, 20
	s := scenario.New()
	sm := s.Port(1, 0x11)
	send := func(to *scenario.Host, route decode.Route, method decode.Method, attribute decode.Attribute, modifier int, body scenario.Layer) {
		e := sm.SMP(to, route, method, attribute, body)
		e.MAD.Modifier = uint32(modifier)
		e.Do()
		for i := range s.Frames {
			s.Frames[i].Number = 0
			a.Add(&s.Frames[i])
		}
		s.Frames = s.Frames[:0]
	}
	// owner gives the switch of each LID, and exit the port that leads to it there.
	top := 32 + switches*lidsEach
	owner, exit := make([]int, top+64), make([]uint8, top+64)
	for lid := range exit {
		exit[lid] = decode.NoRoute
	}
	exit[1] = 1
	next := 32
	routes, nodes := make([]decode.Route, switches), make([]*scenario.Host, switches)
	for i := range switches {
		routes[i] = decode.Route{1}
		if i > 0 {
			routes[i] = append(append(decode.Route{}, routes[(i-1)/fanOut]...), uint8(firstDown+(i-1)%fanOut))
		}
		nodes[i] = s.Switch(decode.LID(top-1-i), 1<<32+decode.GUID(i))
		owner[nodes[i].LID], exit[nodes[i].LID] = i, 0
		sm.Discover(nodes[i], routes[i])
	}
	for _, lmc := range []uint8{4, 1, 0} {
		for i := range switches {
			port := map[uint8]uint8{4: hostPort, 1: hostPort + 1, 0: firstDown + fanOut}[lmc]
			host := s.Port(decode.LID(next), 2<<32+decode.GUID(2*next))
			host.LMC = lmc
			route := append(append(decode.Route{}, routes[i]...), port)
			sm.Discover(host, route)
			for range 1 << lmc {
				owner[next], exit[next] = i, port
				next++
			}
		}
	}
	for i := range switches {
		for block := range (top + 63) / 64 {
			var table decode.LinearForwardingTable
			for j := range table.Ports {
				lid := 64*block + j
				port := exit[lid]
				for at := owner[lid]; at != i && port != decode.NoRoute; at = (at - 1) / fanOut {
					if at == 0 {
						port = 1
						break
					}
					port = uint8(firstDown + (at-1)%fanOut)
				}
				if lid == 32 && i == switches-1 {
					port = decode.NoRoute
				}
				table.Ports[j] = port
			}
			send(nodes[i], routes[i], decode.MethodSet, decode.AttrLinearForwardingTable, block, &table)
		}
	}
	send(nodes[0], routes[0], decode.MethodSet, decode.AttrPKeyTable, 0, &decode.PKeyTable{})
}

func TestTheOneWrongEntryInFullTablesIsFound(t *testing.T) {
	a := flows.New(flows.Options{})
	fullTables(40, a)
	a.Close()
	if got := a.Findings(); len(got) != 1 || got[0].Rule != "route-broken" || got[0].Count != 1 {
		t.Errorf("got %+v", got)
	}
	if route := a.Route(32, 32+39*16); route.Outcome != flow.Delivered || len(route.Hops) != 3 {
		t.Errorf("got %+v", route)
	}
}

// BenchmarkCheckFullTables times the check at the end of the sweep, for each entry, and gives the memory then in use.
func BenchmarkCheckFullTables(b *testing.B) {
	for _, switches := range []int{500, 1000, 2000} {
		b.Run(fmt.Sprint(switches, " switches"), func(b *testing.B) {
			var memory runtime.MemStats
			for range b.N {
				b.StopTimer()
				a := flows.New(flows.Options{})
				fullTables(switches, a)
				runtime.GC()
				runtime.ReadMemStats(&memory)
				b.StartTimer()
				a.Close()
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*switches*switches*20), "ns/entry")
			b.ReportMetric(float64(memory.HeapAlloc)/1e6, "MB")
		})
	}
}
