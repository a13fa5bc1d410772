package rules_test

import (
	"strings"
	"testing"
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/internal/dev/scenario"
)

func TestSubnetManagers(t *testing.T) {
	poll := func(n net, sm *scenario.Host, state decode.SMState) {
		n.client.SMP(sm, nil, decode.MethodGet, decode.AttrSMInfo).Do(&decode.SMInfo{GUID: sm.GUID, State: state})
	}
	handOver := func(from, to *scenario.Host, state decode.SMState) {
		e := from.SMP(to, nil, decode.MethodSet, decode.AttrSMInfo, &decode.SMInfo{GUID: from.GUID, State: decode.SMMaster})
		e.MAD.Modifier = decode.SMHandover
		e.Do(&decode.SMInfo{GUID: to.GUID, State: state})
	}
	// configure has a subnet manager some hops away tell the client where the SM is.
	configure := func(n net, sm *scenario.Host, via uint8) {
		for _, e := range []*scenario.Exchange{
			sm.SMP(n.client, decode.Route{1, 5, 2}, decode.MethodGet, decode.AttrNodeInfo, n.client.NodeInfo()),
			sm.SMP(n.client, decode.Route{1, 5, 2}, decode.MethodSet, decode.AttrPortInfo, n.client.PortInfo(sm)),
		} {
			e.HopPointer, e.ReturnRoute = 3, decode.Route{1, via, 1}
			e.Do()
		}
	}
	with := func(play func(n net, a, b *scenario.Host)) func(net) {
		return func(n net) { play(n, n.Port(1, 0x11), n.Port(16, 0x91)) }
	}
	tell(t, infiniBand, []story{
		{"a master and a standby", with(func(n net, a, b *scenario.Host) {
			poll(n, a, decode.SMMaster)
			poll(n, b, decode.SMStandby)
			poll(n, a, decode.SMMaster)
		}), "", nil},
		{"a handover", with(func(n net, a, b *scenario.Host) {
			poll(n, a, decode.SMMaster)
			handOver(a, b, decode.SMMaster)
			poll(n, a, decode.SMMaster)
			poll(n, a, decode.SMStandby)
		}), "sm-changed note 1", says("handed the subnet over at #3")},
		{"a handover of which only the answer was captured", with(func(n net, a, b *scenario.Host) {
			poll(n, a, decode.SMMaster)
			e := a.SMP(b, nil, decode.MethodSet, decode.AttrSMInfo)
			e.MAD.Modifier = decode.SMHandover
			e.Answer(&decode.SMInfo{GUID: b.GUID, State: decode.SMMaster})
			poll(n, a, decode.SMMaster)
		}), "sm-changed note 1", nil},
		{"a handover to a master", with(func(n net, a, b *scenario.Host) { poll(n, b, decode.SMMaster); handOver(a, b, decode.SMMaster) }), "sm-conflict error 1", nil},
		{"a handover by a master known only by its LID", with(func(n net, a, b *scenario.Host) {
			configure(n, a, 1)
			e := a.SMP(b, decode.Route{1, 5, 2}, decode.MethodSet, decode.AttrSMInfo, &decode.SMInfo{GUID: a.GUID, State: decode.SMMaster})
			e.MAD.Modifier, e.HopPointer = decode.SMHandover, 3
			e.Do(&decode.SMInfo{GUID: b.GUID, State: decode.SMDiscovering})
		}), "", nil},
		{"two masters", with(func(n net, a, b *scenario.Host) {
			for range 3 {
				poll(n, a, decode.SMMaster)
				poll(n, b, decode.SMMaster)
				n.Wait(10 * time.Second)
			}
		}), "sm-conflict error 1", says("LID 1", "LID 16")},
		{"two masters, polled every five minutes", with(func(n net, a, b *scenario.Host) {
			for range 2 {
				poll(n, a, decode.SMMaster)
				poll(n, b, decode.SMMaster)
				n.Wait(5 * time.Minute)
			}
		}), "sm-conflict error 1, sm-changed note 1", nil},
		{"a failover and, much later, back", with(func(n net, a, b *scenario.Host) {
			for _, sm := range []*scenario.Host{a, b, a} {
				poll(n, sm, decode.SMMaster)
				n.Wait(time.Minute)
			}
		}), "sm-changed note 2", says("changed 2 times, last to")},
		{"two masters keep setting the SM LID", with(func(n net, a, b *scenario.Host) {
			for range 2 {
				configure(n, a, 1)
				configure(n, b, 2)
			}
		}), "sm-conflict error 1", nil},
		{"a takeover seen only in PortInfo", with(func(n net, a, b *scenario.Host) { configure(n, a, 1); configure(n, b, 2) }), "sm-changed note 1", says("from LID 1 to LID 16")},
		{"the same master renumbered", with(func(n net, a, _ *scenario.Host) { configure(n, a, 1); configure(n, a.At(16), 1) }), "", nil},
		{"requests go on to the old master", with(func(n net, a, b *scenario.Host) {
			configure(n, a, 1)
			configure(n, b, 2)
			n.Wait(2 * time.Second)
			n.repeat(4, time.Second, n.client.AskPath(a, n.server).Request)
		}), "lid-stale error 4, sm-changed note 1", says("still sends SA requests to LID 1, but the master is at LID 16")},
		{"they take the new one up in the end", with(func(n net, a, b *scenario.Host) {
			poll(n, a, decode.SMMaster)
			n.Wait(time.Minute)
			poll(n, b, decode.SMMaster)
			n.Wait(2 * time.Second)
			n.repeat(4, time.Second, n.client.AskPath(a, n.server).Request)
			n.client.AskPath(b, n.server).Do(n.client.PathTo(n.server))
		}), "lid-stale error 4, sm-changed note 1", says("sent SA requests to LID 1 after", "It is over")},
		{"only SMInfo shows the takeover that they miss", with(func(n net, a, b *scenario.Host) {
			poll(n, a, decode.SMMaster)
			n.Wait(time.Minute)
			poll(n, b, decode.SMMaster)
			n.Wait(2 * time.Second)
			n.repeat(4, time.Second, n.client.AskPath(a, n.server).Request)
		}), "lid-stale error 4, sm-changed note 1", nil},
		{"only its answers showed the old master", with(func(n net, a, b *scenario.Host) {
			n.resolve(n.server)
			n.Wait(time.Minute)
			configure(n, b, 2)
			n.Wait(2 * time.Second)
			n.repeat(4, time.Second, n.client.AskPath(a, n.server).Request)
		}), "lid-stale error 4", nil},
		{"the new master's SA lists itself", with(func(n net, a, b *scenario.Host) {
			for _, sm := range []*scenario.Host{a, b} {
				n.client.AskSA(sm, decode.MethodGet, decode.AttrSMInfoRecord, 0).Do(&decode.SMInfoRecord{LID: sm.LID, Info: decode.SMInfo{GUID: sm.GUID, State: decode.SMMaster}})
				n.Wait(time.Minute)
			}
		}), "sm-changed note 1", nil},
		{"requests follow the new one", with(func(n net, a, b *scenario.Host) {
			configure(n, a, 1)
			configure(n, b, 2)
			n.client.AskPath(a, n.server).Request()
			n.Wait(2 * time.Second)
			n.client.AskPath(b, n.server).Do(n.client.PathTo(n.server))
		}), "sm-changed note 1", nil},
	})
}

func TestLinks(t *testing.T) {
	// show has the switch, after a trap if there is one, report the state of its port 4.
	show := func(s subnet, trap bool, state decode.PortState) {
		leaf := s.Switch(3, 0x30)
		if trap {
			leaf.Trap(s.sm, decode.Notice{Trap: decode.TrapLinkChange, IssuerLID: 3, LID: 3}).Do()
		}
		s.sm.SMP(leaf, decode.Route{1}, decode.MethodGet, decode.AttrNodeInfo).Do(leaf.NodeInfo())
		e := s.sm.SMP(leaf, decode.Route{1}, decode.MethodGet, decode.AttrPortInfo)
		e.MAD.Modifier = 4
		e.Do(&decode.PortInfo{State: state})
	}
	flap := func(n net, times int, pause time.Duration) {
		s := swept(n)
		show(s, false, decode.PortActive)
		for range times {
			show(s, true, decode.PortDown)
			show(s, true, decode.PortActive)
			n.Wait(pause)
		}
	}
	tell(t, infiniBand, []story{
		{"steady", func(n net) { flap(n, 0, 0) }, "", nil},
		{"down and up", func(n net) { flap(n, 1, 0) }, "link-changed note 2", says("leaf[4] - host04[1] went down and came back")},
		{"flapping", func(n net) { flap(n, 3, time.Minute) }, "link-changed warning 6", says("went down 3 times")},
		{"a reboot every hour", func(n net) { flap(n, 3, time.Hour) }, "link-changed note 2, link-changed note 2, link-changed note 2", nil},
		{"down and up between two sweeps", func(n net) { s := swept(n); show(s, false, decode.PortActive); show(s, true, decode.PortInit) }, "link-changed note 2", nil},
		{"the new far end is named, though the old one was found first", func(n net) {
			s := swept(n)
			show(s, false, decode.PortActive)
			show(s, true, decode.PortDown)
			s.sm.Discover(s.server, toThird)
			show(s, false, decode.PortActive)
			s.sm.Discover(s.third, toServer)
		}, "link-changed note 2", says("leaf[4] - host04[1] went down, and now leads to host07[1]")},
		{"a trap alone", func(n net) { show(swept(n), true, decode.PortActive) }, "link-changed note 1", says("trap 128")},
		{"after a trap a route may lead elsewhere", func(n net) {
			s := swept(n)
			show(s, true, decode.PortActive)
			e := s.sm.SMP(s.third, toServer, decode.MethodGet, decode.AttrPortInfo)
			e.Do(s.third.PortInfo(s.sm))
		}, "link-changed note 1", nil},
	})
}

func TestASecondPortHasItsNodesName(t *testing.T) {
	for _, describedFirst := range []bool{true, false} {
		n := infiniBand()
		second := n.Port(5, n.server.GUID+1)
		second.NodeGUID = n.server.NodeGUID
		identify := func(port *scenario.Host, number uint8) {
			info := port.NodeInfo()
			info.Ports, info.LocalPort = 2, number
			n.client.SMP(port, nil, decode.MethodGet, decode.AttrNodeInfo).Do(info)
		}
		describe := func() {
			n.client.SMP(n.server, nil, decode.MethodGet, decode.AttrNodeDescription).Do(&decode.NodeDescription{Text: []byte("host04")})
		}
		identify(n.server, 1)
		if describedFirst {
			describe()
		}
		identify(second, 2)
		if !describedFirst {
			describe()
		}
		c := n.client.Dial(second, 7471)
		c.REQ()
		c.REJ(decode.RejectInvalidServiceID)
		if title := analyze(n.Capture).Findings()[0].Title; !strings.Contains(title, "host04") {
			t.Errorf("%q lacks the name", title)
		}
	}
}
