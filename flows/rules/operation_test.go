package rules_test

import (
	"testing"
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/internal/dev/scenario"
	"github.com/madcap/madcap/pcaps"
)

// pod is three leaves with three hosts each, and two spines on their ports 4 and 5.
type pod struct {
	net
	*scenario.Tree
}

// inPod plays a story on a pod that no sweep has seen yet, and inSweptPod after one.
func inPod(play func(pod)) func(net) {
	return func(n net) { play(pod{n, n.Tree(3, 3, 2)}) }
}

func inSweptPod(play func(pod)) func(net) {
	return inPod(func(p pod) {
		p.sweep()
		play(p)
	})
}

func (p pod) sweep() {
	p.Sweep()
	p.Wait(5 * time.Second)
}

func (p pod) cable(node string, port uint8) *scenario.Cable { return p.Nodes[node].Cables[port] }

// poll prepares a request for a port's counters.
func (p pod) poll(node string) *scenario.Exchange {
	return p.SM.Ask(p.Nodes[node].Host, decode.ClassPerf, decode.MethodGet, decode.AttrPortCounters, &decode.PortCounters{})
}

// read gives one reading after another of a port, 10 s apart.
func (p pod) read(node string, port uint8, readings ...decode.PortCounters) {
	for _, c := range readings {
		c.PortSelect = port
		p.poll(node).Do(&c)
		p.Wait(10 * time.Second)
	}
}

// lose sends a request three times, with no answer.
func (p pod) lose(e *scenario.Exchange) {
	p.repeat(3, 200*time.Millisecond, e.Request)
	p.Wait(200 * time.Millisecond)
}

type counters = decode.PortCounters

func TestPortCounters(t *testing.T) {
	wide := func(p pod, capable uint32, symbolErrors ...uint64) {
		leaf := p.Nodes["leaf2"].Host
		p.SM.Ask(leaf, decode.ClassPerf, decode.MethodGet, decode.AttrClassPortInfo).Do(&decode.ClassPortInfo{CapabilityMask2: capable})
		for _, n := range symbolErrors {
			p.SM.Ask(leaf, decode.ClassPerf, decode.MethodGet, decode.AttrPortCountersExtended).Do(&decode.PortCountersExtended{PortSelect: 4, SymbolErrors: n})
			p.Wait(10 * time.Second)
		}
	}
	tell(t, infiniBand, []story{
		{"errors rise", inSweptPod(func(p pod) { p.read("leaf2", 4, counters{SymbolErrors: 100}, counters{SymbolErrors: 600}) }),
			"port-errors warning 1", says("leaf2[4] - spine1[2], 50 a second", "perfquery -R 102 4")},
		{"at both ends, with a trap", inSweptPod(func(p pod) {
			p.read("leaf2", 4, counters{}, counters{RcvErrors: 5})
			p.read("spine1", 2, counters{}, counters{LinkErrorRecoveries: 1})
			p.Nodes["leaf2"].Trap(p.SM.Host, decode.Notice{Trap: decode.TrapLinkIntegrity, LID: 102, Port: 4}).Do()
		}), "port-errors warning 2", says("PortRcvErrors", "LinkErrorRecoveryCounter", "1 trap")},
		{"without a sweep", inPod(func(p pod) { p.read("leaf2", 4, counters{}, counters{RcvErrors: 5}) }), "port-errors warning 1", says("LID 102[4]", "iblinkinfo")},
		{"a retry over that cable", inSweptPod(func(p pod) {
			p.read("host5", 1, counters{})
			e := p.poll("host5")
			p.repeat(2, time.Second, e.Request)
			e.Answer(&counters{PortSelect: 1, SymbolErrors: 900})
		}), "port-errors warning 1", says("1 request to host5 needed a retry")},
		{"old errors", inSweptPod(func(p pod) { p.read("leaf2", 4, counters{SymbolErrors: 900}, counters{SymbolErrors: 900}) }), "", nil},
		{"cleared", inSweptPod(func(p pod) {
			p.read("leaf2", 4, counters{SymbolErrors: 900}, counters{SymbolErrors: 20}, counters{SymbolErrors: 20})
		}), "", nil},
		{"cleared after each reading", inSweptPod(func(p pod) {
			for range 2 {
				p.read("leaf2", 4, counters{SymbolErrors: 900})
				clearing := p.poll("leaf2")
				clearing.MAD.Method = decode.MethodSet
				clearing.Do(&counters{PortSelect: 4})
			}
		}), "port-errors warning 1", says("rose by 900")},
		{"a few symbol errors", inSweptPod(func(p pod) { p.read("leaf2", 4, counters{}, counters{SymbolErrors: 2}) }), "", nil},
		{"one reboot", inSweptPod(func(p pod) {
			p.read("leaf2", 1, counters{}, counters{LinkDowned: 2, SymbolErrors: 300, XmitDiscards: 9})
		}), "", nil},
		{"down again and again", inSweptPod(func(p pod) {
			p.read("leaf2", 1, counters{}, counters{LinkDowned: 1}, counters{LinkDowned: 2}, counters{LinkDowned: 3})
		}), "port-errors warning 1", says("LinkDownedCounter of leaf2[1] rose by 3")},
		{"the sum over a switch", inSweptPod(func(p pod) { p.read("leaf2", decode.AllPorts, counters{}, counters{SymbolErrors: 900}) }), "", nil},
		{"a clean sum is a first reading", inSweptPod(func(p pod) {
			p.read("leaf2", decode.AllPorts, counters{}, counters{SymbolErrors: 900})
			p.read("leaf2", 4, counters{SymbolErrors: 900})
		}), "port-errors warning 1", says("leaf2[4] rose by 900")},
		{"saturated", inSweptPod(func(p pod) { p.read("leaf2", 4, counters{SymbolErrors: 65535}, counters{SymbolErrors: 65535}) }), "port-errors note 1", says("saturated")},
		{"discards", inSweptPod(func(p pod) { p.read("leaf2", 1, counters{}, counters{XmitDiscards: 50}) }), "port-errors warning 1", says("drops packets on their way out to host4[1]")},
		{"damage from another link", inSweptPod(func(p pod) { p.read("leaf2", 4, counters{}, counters{RcvRemotePhysicalErrors: 50}) }), "port-errors note 1", says("an earlier link")},
		{"wide counters", inSweptPod(func(p pod) { wide(p, decode.Perf2ExtendedErrors, 70000, 90000) }), "port-errors warning 1", says("rose by 20000")},
		{"bytes where an agent has no wide counters", inSweptPod(func(p pod) { wide(p, 0, 70000, 90000) }), "", nil},
		{"congestion", inSweptPod(func(p pod) { p.read("leaf3", 1, counters{}, counters{XmitWait: 4e8}) }), "port-congested note 1", says("leaf3[1] is congested towards host7")},
		{"a few waits", inSweptPod(func(p pod) { p.read("leaf3", 1, counters{}, counters{XmitWait: 40}) }), "", nil},
	})
}

func TestLinkRates(t *testing.T) {
	const width1x = 1
	edr := func(p pod, hosts ...string) {
		for _, host := range hosts {
			p.cable(host, 1).Speed = decode.SpeedEDR
		}
		p.sweep()
	}
	group := decode.MCMemberRecord{MGID: decode.GID{0xff, 0x12, 0x40, 0x1b, 15: 1}, MLID: 0xc001, PKey: 0xffff, MTU: 4, Rate: 17, JoinState: 1}
	join := func(p pod, host string, g decode.MCMemberRecord) *scenario.Exchange {
		g.PortGID = p.Nodes[host].GID()
		return p.Nodes[host].AskSA(p.SM.Host, decode.MethodSet, decode.AttrMCMemberRecord, decode.MCMemberPKey, &g)
	}
	refuse := func(e *scenario.Exchange) {
		e.Request()
		e.Fail(decode.StatusSAInvalidRequest)
	}
	refuseMember := func(p pod, keys ...decode.PKey) {
		p.Nodes["host9"].PKeys = keys
		p.sweep()
		join(p, "host2", group).Do()
		refuse(join(p, "host9", group))
	}
	tell(t, infiniBand, []story{
		{"all alike", inSweptPod(func(p pod) { p.sweep() }), "", nil},
		{"narrower than it was", inSweptPod(func(p pod) { p.cable("leaf2", 4).Width = width1x; p.sweep() }), "link-degraded warning 1", says("runs at 1x HDR, not 4x HDR", "It was 4x HDR")},
		{"slower than its like", inPod(func(p pod) { edr(p, "host8") }), "link-degraded warning 1", says("leaf3[2] - host8[1] runs at 4x EDR")},
		{"a class of slower hosts", inPod(func(p pod) { edr(p, "host7", "host8", "host9") }), "link-degraded note 3", says("3 links run at 4x EDR")},
		{"three that were faster", inSweptPod(func(p pod) { edr(p, "host7", "host8", "host9") }), "link-degraded warning 1, link-degraded warning 1, link-degraded warning 1", nil},
		{"an older adapter", inPod(func(p pod) { p.cable("host8", 1).Best = decode.SpeedEDR; edr(p, "host8") }), "link-degraded note 1", nil},
		{"hosts slower than the trunks", inPod(func(p pod) { edr(p, "host1", "host2", "host3", "host4", "host5", "host6", "host7", "host8", "host9") }), "", nil},
		{"slow while it boots", inSweptPod(func(p pod) {
			edr(p, "host8")
			p.cable("host8", 1).Speed = decode.SpeedHDR
			p.sweep()
		}), "link-degraded note 1", says("ran at 4x EDR for")},
		{"too slow for a group", inPod(func(p pod) {
			p.cable("host9", 1).Width = width1x
			p.sweep()
			join(p, "host2", group).Do()
			refuse(join(p, "host9", group))
		}), "link-degraded warning 1", says("refused 1 join of host9", "needs 200 Gb/s")},
		{"too small for a group", inSweptPod(func(p pod) {
			large := group
			large.MTU = 5
			join(p, "host2", large).Do()
			refuse(join(p, "host9", large))
		}), "mad-status warning 1", says("it takes 2048 bytes, and the group has 4096")},
		{"a full member is refused", inPod(func(p pod) { refuseMember(p, 0xffff) }), "mad-status warning 1", says("1B12", "OpenSM runs with -W", "1B14", "=both")},
		{"one that is a limited member too", inPod(func(p pod) { refuseMember(p, 0xffff, 0x7fff) }), "mad-status warning 1", says("Likely the port asks for other values", "1B12", "1B1A")},
	})
}

func TestLinksAndSwitchesThatGoDown(t *testing.T) {
	switchOff := func(p pod, name string, off bool) {
		p.SetDown(off, p.Nodes[name].AllCables()...)
		p.sweep()
	}
	tell(t, infiniBand, []story{
		{"a leaf", inSweptPod(func(p pod) {
			switchOff(p, "leaf2", true)
			p.lose(p.poll("host5"))
			asked := p.Nodes["host2"].AskPath(p.SM.Host, p.Nodes["host5"].Host)
			asked.Request()
			asked.Fail(decode.StatusSANoRecords)
			switchOff(p, "leaf2", false)
		}), "switch-lost error 1, routes-changed note 2", says("cut off host4, host5 and host6, from 5.0", "1 request to host5 got no answer", "1 request for a path")},
		{"a spine", inSweptPod(func(p pod) { switchOff(p, "spine2", true) }), "switch-lost warning 1, routes-changed note 1", says("spine2 was lost from 5.0")},
		{"three restarts are no flapping cables", inSweptPod(func(p pod) {
			for range 3 {
				switchOff(p, "leaf2", true)
				switchOff(p, "leaf2", false)
			}
		}), "switch-lost error 3, routes-changed note 6", says("was lost 3 times")},
		{"the uplinks of the manager's own leaf", inSweptPod(func(p pod) { p.SetDown(true, p.cable("leaf1", 4), p.cable("leaf1", 5)); p.sweep() }),
			"switch-lost error 1", says("leaf1 lost its links to all other switches", "6 hosts")},
		{"one of two uplinks", inSweptPod(func(p pod) { p.SetDown(true, p.cable("leaf2", 4)); p.sweep() }), "link-changed note 1, routes-changed note 1", nil},
		{"a directed route over it", inSweptPod(func(p pod) {
			p.SetDown(true, p.cable("leaf2", 4))
			p.lose(p.SMP(p.Nodes["host5"], decode.MethodGet, decode.AttrPortInfo, 1))
			p.sweep()
		}), "link-changed warning 1, routes-changed note 1", says("spine1[2] - leaf2[4] went down, which cost 1 request")},
		{"a LID routed over it", inSweptPod(func(p pod) {
			p.SetDown(true, p.cable("leaf2", 4))
			p.lose(p.poll("host4"))
			p.sweep()
		}), "link-changed warning 1, routes-changed note 1", says("1 request to host4")},
		{"a request that went another way", inSweptPod(func(p pod) {
			p.SetDown(true, p.cable("leaf2", 4))
			p.lose(p.poll("host8"))
			p.sweep()
		}), "mad-unanswered warning 1, link-changed note 1, routes-changed note 1", nil},
		{"a request that failed long before", inSweptPod(func(p pod) {
			p.lose(p.poll("host4"))
			p.Wait(10 * time.Second)
			p.SetDown(true, p.cable("host4", 1))
			p.sweep()
		}), "mad-unanswered warning 1, link-changed note 1", nil},
	})
}

func TestRoutes(t *testing.T) {
	misroute := func(p pod, sw string, lid decode.LID, port uint8) {
		p.Nodes[sw].Wrong[lid] = port
		p.sweep()
	}
	tell(t, infiniBand, []story{
		{"a dead end", inPod(func(p pod) { misroute(p, "leaf3", 5, decode.NoRoute) }), "route-broken warning 1", says("host5 (LID 5) cannot be reached: leaf3 has no route", "adaptive routing")},
		{"a loop that costs a request", inPod(func(p pod) { misroute(p, "spine1", 8, 1); p.lose(p.poll("host8")) }), "route-broken error 1", says("loops between leaf1 and spine1")},
		{"the way back", inPod(func(p pod) { misroute(p, "leaf3", 1, 2); p.lose(p.poll("host9")) }), "route-broken error 1", says("leaf3 sends its LID to host8")},
		{"read by a tool", inPod(func(p pod) {
			p.Discover()
			var table decode.LinearForwardingTable
			table.Ports = [64]uint8{1: 1, 2: 2, 3: 2, 4: 4, 5: 4, 6: 4, 7: 4, 8: 4, 9: 4}
			e := p.SMP(p.Nodes["leaf1"], decode.MethodGet, decode.AttrLinearForwardingTable, 0)
			e.MAD.TID += 1 << 32
			e.Do(&table)
		}), "route-broken warning 1", says("host3 (LID 3) cannot be reached: leaf1 sends its LID to host2")},
		{"mended", inPod(func(p pod) {
			misroute(p, "leaf3", 5, decode.NoRoute)
			clear(p.Nodes["leaf3"].Wrong)
			p.sweep()
		}), "route-broken warning 1", says("could not be reached", "mended at")},
		{"mended at once", inPod(func(p pod) {
			p.Nodes["leaf3"].Wrong[5] = decode.NoRoute
			p.Sweep()
			clear(p.Nodes["leaf3"].Wrong)
			p.sweep()
		}), "", nil},
		{"no route between the spines", inPod(func(p pod) { misroute(p, "spine1", 122, decode.NoRoute) }), "", nil},
		{"a host that the manager has dropped", inSweptPod(func(p pod) { p.Nodes["host8"].Mute = true; p.sweep() }), "", nil},
		{"the capture ends in mid-update", inSweptPod(func(p pod) {
			p.Nodes["spine1"].Wrong[8] = 1
			p.WriteTable(p.Nodes["spine1"], p.Discover())
		}), "", nil},
		{"the capture loses packets", inPod(func(p pod) {
			p.Discover()
			e := p.SMP(p.Nodes["leaf3"], decode.MethodGet, decode.AttrNodeDescription, 0)
			p.Unseen(func() { e.Request() })
			e.Answer(&decode.NodeDescription{Text: []byte("leaf3")})
			misroute(p, "leaf3", 5, decode.NoRoute)
		}), "capture-gap note 1", nil},
		{"the capture lacks a whole sweep", inSweptPod(func(p pod) {
			p.Nodes["leaf1"].Wrong[4] = 5
			p.Unseen(p.sweep)
			p.Nodes["spine1"].Wrong[4] = 1 // a loop only with the entry that leaf1 had before
			p.WriteTable(p.Nodes["spine1"], p.Discover())
			p.Wait(5 * time.Second)
			p.sweep()
		}), "routes-changed note 2", nil},
		{"another way", inSweptPod(func(p pod) { misroute(p, "leaf1", 4, 5) }), "routes-changed note 1", says("the routes to 1 LID")},
		{"all over one spine", inSweptPod(func(p pod) {
			p.Nodes["leaf1"].Wrong = map[decode.LID]uint8{4: 5, 6: 5, 8: 5}
			p.sweep()
		}), "routes-changed note 1", says("lopsided", "leaf1[5] then carried 6")},
	})
}

func TestPartitions(t *testing.T) {
	members := func(p pod, keys map[string]decode.PKey) {
		for host, key := range keys {
			p.Nodes[host].PKeys = []decode.PKey{0x7fff, key}
		}
		p.sweep()
	}
	ask := func(p pod, key decode.PKey) *scenario.Exchange {
		const byPKey = 1 << 13
		e := p.Nodes["host2"].AskPath(p.SM.Host, p.Nodes["host6"].Host)
		if key != 0 {
			e.SA.ComponentMask |= byPKey
			e.Body[0].(*decode.PathRecord).PKey = key
		}
		e.Request()
		return e
	}
	tell(t, infiniBand, []story{
		{"not a member", inPod(func(p pod) {
			members(p, map[string]decode.PKey{"host2": 0x8010})
			ask(p, 0x8010).Fail(decode.StatusSANoRecords)
		}),
			"partition-denied error 1", says("host6 is not in partition 0x0010", "no path from host2 to host6")},
		{"the asker is no member, and the other end unknown", inPod(func(p pod) {
			members(p, map[string]decode.PKey{"host2": 0x8020})
			p.Nodes["host6"].GUID++
			ask(p, 0x8010).Fail(decode.StatusSANoRecords)
		}), "partition-denied error 1", says("host2 is not in partition 0x0010", "no path from host2 to fe80:")},
		{"it is a member, and the other end unknown", inPod(func(p pod) {
			members(p, map[string]decode.PKey{"host2": 0x8010})
			p.Nodes["host6"].GUID++
			ask(p, 0x8010).Fail(decode.StatusSANoRecords)
		}), "mad-status warning 1", says("Likeliest first: the two share no partition")},
		{"no path in the default partition", inPod(func(p pod) { ask(p, 0xffff).Fail(decode.StatusSANoRecords) }),
			"mad-status warning 1", says("Likeliest first: the other port is down")},
		{"both limited", inPod(func(p pod) {
			members(p, map[string]decode.PKey{"host2": 0x10, "host6": 0x10})
			ask(p, 0x8010).Fail(decode.StatusSANoRecords)
		}), "partition-denied error 1", says("both limited members")},
		{"nothing in common", inPod(func(p pod) {
			members(p, map[string]decode.PKey{"host2": 0x8010, "host6": 0x8020})
			ask(p, 0).Fail(decode.StatusSANoRecords)
		}), "partition-denied error 1", says("share no partition")},
		{"an empty table of paths", inPod(func(p pod) {
			members(p, map[string]decode.PKey{"host2": 0x8010, "host6": 0x8020})
			e := p.Nodes["host2"].AskPath(p.SM.Host, p.Nodes["host6"].Host)
			e.MAD.Method = decode.MethodGetTable
			e.Request()
			e.MAD.Method = decode.MethodGetTableResp
			const headerOnly = 20
			p.SM.Send(p.Nodes["host2"].Host, e.MAD, &decode.RMPP{Version: 1, Type: decode.RMPPData, Active: true, First: true, Last: true, Segment: 1, LengthOrWindow: headerOnly}, &decode.SA{})
		}), "partition-denied error 1", says("share no partition")},
		{"put right afterwards", inPod(func(p pod) {
			members(p, map[string]decode.PKey{"host2": 0x8010})
			ask(p, 0x8010).Fail(decode.StatusSANoRecords)
			members(p, map[string]decode.PKey{"host6": 0x8010})
		}), "partition-denied error 1", nil},
		{"limited members that ask for nothing", inPod(func(p pod) { members(p, map[string]decode.PKey{"host2": 0x10, "host6": 0x10}) }), "", nil},
		{"one full member is enough", inPod(func(p pod) {
			members(p, map[string]decode.PKey{"host2": 0x8010, "host6": 0x10})
			ask(p, 0x8010).Fail(decode.StatusSANoRecords)
		}), "mad-status warning 1", nil},
	})
}

func TestKeys(t *testing.T) {
	const right, wrong = 0x5ec2e7, 0xbad
	smp := func(p pod, key decode.Secret) *scenario.Exchange {
		e := p.SM.SMP(p.Nodes["host5"].Host, nil, decode.MethodGet, decode.AttrNodeInfo, p.Nodes["host5"].NodeInfo())
		e.MKey = key
		return e
	}
	protected := func(play func(pod)) func(net) {
		return inPod(func(p pod) {
			p.MKey = right
			p.sweep()
			play(p)
		})
	}
	query := func(p pod, key decode.Secret) *scenario.Exchange {
		e := p.Nodes["host2"].AskPath(p.SM.Host, p.Nodes["host6"].Host)
		e.SA.SMKey = key
		return e
	}
	path := func(p pod, key decode.Secret) pcaps.FrameNumber {
		p.Wait(2 * time.Second)
		return query(p, key).Do(p.Nodes["host2"].PathTo(p.Nodes["host6"].Host))
	}
	tell(t, infiniBand, []story{
		{"another M_Key", protected(func(p pod) { p.lose(smp(p, wrong)) }), "key-mismatch error 1", says("from this host to host5 have the wrong M_Key")},
		{"no key, to a port that is alive", protected(func(p pod) { p.lose(smp(p, 0)); p.read("host5", 1, counters{}) }), "key-mismatch error 1", nil},
		{"no key, to a port that may have died", protected(func(p pod) { p.lose(smp(p, 0)) }), "mad-unanswered warning 1", says("the M_Key is wrong")},
		{"the right key", protected(func(p pod) { p.lose(smp(p, right)) }), "mad-unanswered warning 1", nil},
		{"a port that answers any key", protected(func(p pod) { smp(p, wrong).Do() }), "", nil},
		{"another SM_Key", inSweptPod(func(p pod) { query(p, wrong).Request(); path(p, right) }), "key-mismatch error 1", says("wrong SM_Key", "1A04")},
		{"an SM_Key whose answer was not captured", inSweptPod(func(p pod) { query(p, right).Request(); path(p, 0); path(p, right) }), "", nil},
	})
}

func TestSwitchesLostTogether(t *testing.T) {
	lose := func(p pod, names ...string) {
		for _, name := range names {
			p.SetDown(true, p.Nodes[name].AllCables()...)
		}
		p.sweep()
	}
	linked := func(p pod) {
		p.Nodes["leaf2"].Plug(6, p.Nodes["leaf3"], 6)
		p.sweep()
	}
	tell(t, infiniBand, []story{
		{"two that are cabled to each other", inPod(func(p pod) { linked(p); lose(p, "leaf2", "leaf3") }),
			"switch-lost error 1, switch-lost error 1, routes-changed note 1", says("leaf3 was lost at the same time", "power feed")},
		{"two that are not", inSweptPod(func(p pod) { lose(p, "leaf2", "leaf3") }),
			"switch-lost error 1, switch-lost error 1, routes-changed note 1", says("power supplies and fans of leaf2", "power supplies and fans of leaf3")},
	})
}

func TestSlowSweeps(t *testing.T) {
	hangAll := func(p pod, timeout time.Duration, nodes ...string) {
		p.Discover()
		var asked []*scenario.Exchange
		for _, node := range nodes {
			asked = append(asked, p.SMP(p.Nodes[node], decode.MethodGet, decode.AttrPortInfo, 1))
		}
		for range 4 {
			for _, e := range asked {
				e.Request()
			}
			p.Wait(timeout)
		}
		p.SMP(p.Nodes["host2"], decode.MethodSet, decode.AttrPKeyTable, 0, &decode.PKeyTable{}).Do()
	}
	hang := func(p pod, node string, timeout time.Duration) {
		p.Discover()
		p.repeat(4, timeout, p.SMP(p.Nodes[node], decode.MethodGet, decode.AttrPortInfo, 1).Request)
		p.Wait(timeout)
		p.SMP(p.Nodes["host2"], decode.MethodSet, decode.AttrPKeyTable, 0, &decode.PKeyTable{}).Do()
	}
	tell(t, infiniBand, []story{
		{"a host", inSweptPod(func(p pod) { hang(p, "host8", 500*time.Millisecond) }), "sweep-slow warning 1", says("waited 2.000 s for host8", "kernel log")},
		{"a switch", inSweptPod(func(p pod) { hang(p, "spine2", 500*time.Millisecond) }), "sweep-slow warning 1", says("managed switch")},
		{"a switch and the hosts behind it", inSweptPod(func(p pod) { hangAll(p, 500*time.Millisecond, "leaf3", "host7", "host8") }),
			"sweep-slow warning 3", says("for leaf3", "3 requests to leaf3, host7 and host8")},
		{"each for under a second", inSweptPod(func(p pod) { hangAll(p, 200*time.Millisecond, "host7", "leaf3", "host8") }),
			"mad-unanswered warning 1", says("Likeliest first: leaf3", "2 requests to host7 and host8")},
		{"a switch and a host elsewhere", inSweptPod(func(p pod) { hangAll(p, 500*time.Millisecond, "leaf3", "host5") }),
			"sweep-slow warning 1, sweep-slow warning 1", nil},
		{"under a second", inSweptPod(func(p pod) { hang(p, "host8", 200*time.Millisecond) }), "mad-unanswered warning 1", nil},
		{"a late answer", inSweptPod(func(p pod) {
			p.Discover()
			e := p.SMP(p.Nodes["host8"], decode.MethodSet, decode.AttrPKeyTable, 0, &decode.PKeyTable{})
			e.Request()
			p.Wait(1500 * time.Millisecond)
			e.Answer()
		}), "sweep-slow warning 1", says("waited 1.500 s")},
		{"the manager computes its routes", inSweptPod(func(p pod) {
			found := p.Discover()
			p.Wait(10 * time.Second)
			p.WriteTable(p.Nodes["leaf1"], found)
		}), "", nil},
	})
}
