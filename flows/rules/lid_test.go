package rules_test

import (
	"net/netip"
	"slices"
	"testing"
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/internal/dev/scenario"
	"github.com/madcap/madcap/pcaps"
)

var toClient, toServer, toThird = decode.Route{1, 2}, decode.Route{1, 4}, decode.Route{1, 7}

// subnet is a net as the subnet manager's port sees it, after a sweep.
type subnet struct {
	net
	sm, third *scenario.Host
}

func swept(n net) subnet {
	s := subnet{n, n.Port(1, 0x11), n.Port(7, 0x0002c90300000071).Named("host07")}
	s.sm.Discover(n.Switch(3, 0x30).Named("leaf"), decode.Route{1})
	s.sm.Discover(n.client, toClient)
	s.sm.Discover(n.server, toServer)
	s.sm.Discover(s.third, toThird)
	return s
}

// resolve has the client ask the SA at LID 1 for the path to a port.
func (n net) resolve(to *scenario.Host) {
	n.client.AskPath(n.Port(1, 0x11), to).Do(n.client.PathTo(to))
}

// moveServer moves the server from LID 4 to 9 as an ordinary host sees it, and returns what the client remembers.
func (n net) moveServer() (old *scenario.Host) {
	n.server.ARPReply(n.client)
	n.resolve(n.server)
	n.Wait(time.Minute)
	old, n.server.LID = n.server.At(4), 9
	n.server.ARPRequest(n.client.IP)
	return old
}

func TestStaleLIDAtAHost(t *testing.T) {
	const moved = "lid-changed note 1"
	sendIP := func(n net, to *scenario.Host) {
		n.repeat(3, time.Second, func() pcaps.FrameNumber { return n.client.SendIP(to) })
	}
	tell(t, infiniBand, []story{
		{"IPoIB goes on to the old LID", func(n net) { old := n.moveServer(); n.Wait(2 * time.Second); sendIP(n, old) },
			"lid-stale error 3, " + moved, says("still sends to LID 4", "moved to LID 9", "3 packets", "No port seen holds LID 4", "between 0.000 s (#3) and 60.000 s (#4)")},
		{"even after a new path", func(n net) { old := n.moveServer(); n.resolve(n.server); n.Wait(2 * time.Second); sendIP(n, old) },
			"lid-stale error 3, " + moved, says("The SA gave", "#6")},
		{"it follows the move", func(n net) { n.moveServer(); n.Wait(2 * time.Second); sendIP(n, n.server) }, moved, nil},
		{"within the grace", func(n net) { old := n.moveServer(); n.Wait(900 * time.Millisecond); n.client.SendIP(old) }, moved, nil},
		{"a late packet with the old SLID", func(n net) {
			old := n.moveServer()
			old.ARPRequest(n.client.IP)
			n.Wait(2 * time.Second)
			sendIP(n, n.server)
		}, moved, nil},
		{"it does not excuse later ones", func(n net) {
			old := n.moveServer()
			old.SendIP(n.client)
			n.Wait(2 * time.Second)
			sendIP(n, old)
		}, "lid-stale error 3, " + moved, nil},
		{"the LID has a new owner that was not seen", func(n net) {
			n.moveServer()
			n.Wait(2 * time.Second)
			n.client.Ask(n.Port(4, 0x99), decode.ClassPerf, decode.MethodGet, 0x12).Do()
		}, moved, nil},
		{"IPoIB reaches the new owner", func(n net) {
			old := n.moveServer()
			heir := n.Port(4, 0x99)
			heir.IP = netip.MustParseAddr("10.0.0.99")
			heir.ARPRequest(n.client.IP)
			n.Wait(2 * time.Second)
			sendIP(n, old)
		}, "lid-stale error 3, " + moved, says("now belongs to 10.0.0.99")},
		{"a GRH names the port", func(n net) {
			old := n.moveServer()
			n.resolve(n.Port(4, 0x99))
			n.Wait(2 * time.Second)
			n.client.GRH = true
			n.client.Ask(old, decode.ClassPerf, decode.MethodGet, 0x12).Request()
		}, "lid-stale error 1, " + moved, nil},
		{"a REQ reaches the heir", func(n net) {
			old, heir := n.moveServer(), n.Port(4, 0x99)
			n.Wait(2 * time.Second)
			misdirect(n.client.Dial(old, 7471), heir)
		}, "lid-stale error 1, " + moved, says("reach GUID 0x0000000000000099 instead", "Its REQ was refused")},
		{"only the refusal shows the move", func(n net) {
			n.resolve(n.server)
			n.Wait(time.Minute)
			misdirect(n.dial(), n.Port(4, 0x99))
		}, "lid-stale error 1", says("Its REQ was refused")},
		{"reason 12 from the right port", func(n net) { n.resolve(n.server); misdirect(n.dial(), n.server) }, "cm-rejected error 1", says("P_Key")},
		{"an unanswered REQ", func(n net) {
			old := n.moveServer()
			n.Wait(2 * time.Second)
			n.repeat(4, cmTimeout, n.client.Dial(old, 7471).REQ)
		}, "lid-stale error 4, " + moved, nil},
		{"the path in a LAP", func(n net) {
			n.moveServer()
			n.Wait(2 * time.Second)
			n.dial().Establish().LAP(decode.Path{LocalLID: 2, RemoteLID: 4, LocalGID: n.client.GID(), RemoteGID: n.server.GID()})
		}, "lid-stale error 1, " + moved, says("LAP")},
		{"a connection survives the move", func(n net) {
			c := n.dial().Establish()
			n.server.LID = 9
			c.Close(n.server)
		}, "", nil},
		{"the SA is out of date", func(n net) { n.resolve(n.moveServer()) }, "lid-stale error 1, " + moved, says("The SA still gives LID 4")},
		{"the port has moved back, and answers there", func(n net) {
			old := n.moveServer()
			n.Wait(time.Minute)
			n.resolve(old)
			n.client.SendIP(old)
			old.SendIP(n.client)
		}, moved, nil},
		{"it may have moved back in an hour", func(n net) { old := n.moveServer(); n.Wait(time.Hour); n.resolve(old) }, moved + ", " + moved, nil},
		{"it was asked before the change", func(n net) {
			n.server.ARPReply(n.client)
			e, path := n.client.AskPath(n.Port(1, 0x11), n.server), n.client.PathTo(n.server)
			e.Request()
			n.server.LID = 9
			n.server.ARPRequest(n.client.IP)
			e.Answer(path)
		}, moved, nil},
		{"an LMC that no PortInfo gave", func(n net) {
			n.client.LID, n.server.LID = 16, 32
			n.resolve(n.server)
			n.server.At(34).ARPReply(n.client)
			n.Wait(2 * time.Second)
			sendIP(n, n.server)
		}, "", nil},
		{"an LMC from a PortInfo of an unknown port", func(n net) {
			n.server.LID, n.server.LMC = 8, 2
			e := n.client.SMP(n.server, nil, decode.MethodGet, decode.AttrPortInfo)
			e.MAD.Modifier = 1
			e.Do(n.server.PortInfo(n.Port(1, 0x11)))
			n.resolve(n.server)
			n.server.At(11).ARPReply(n.client)
			n.Wait(2 * time.Second)
			sendIP(n, n.server)
		}, "", nil},
		{"a host at an odd LID rules an LMC out", func(n net) {
			n.client.LID, n.server.LID = 21, 10
			n.resolve(n.server)
			n.Wait(time.Minute)
			n.resolve(n.server.At(12))
			n.Wait(2 * time.Second)
			sendIP(n, n.server)
		}, "lid-stale error 3, " + moved, nil},
		{"one answer gives a port several LIDs", func(n net) {
			n.server.LID = 8
			e := n.client.AskSA(n.Port(1, 0x11), decode.MethodGetTable, decode.AttrPathRecord, decode.PathDGID, n.client.PathTo(n.server))
			e.Request()
			e.Table(n.client.PathTo(n.server), n.client.PathTo(n.server.At(9)), n.client.PathTo(n.server.At(10)), n.client.PathTo(n.server.At(11))).Complete()
			n.Wait(2 * time.Second)
			sendIP(n, n.server)
		}, "", nil},
		{"a GRH names an heir that was not seen", func(n net) {
			n.moveServer()
			n.Wait(2 * time.Second)
			n.client.GRH = true
			sendIP(n, n.Port(4, 0x99))
		}, moved, nil},
		{"two routers to one port", func(n net) {
			far := decode.NewGID(0xfec0<<48|7, 0x99)
			for _, router := range []decode.LID{20, 40} {
				n.client.AskPath(n.Port(1, 0x11), n.server).Do(&decode.PathRecord{SGID: n.client.GID(), SLID: 2, DGID: far, DLID: router})
			}
			n.Wait(2 * time.Second)
			sendIP(n, n.Port(20, 0x20))
		}, "", nil},
	})
	tell(t, roce, []story{{"no LID rule runs on RoCE", func(n net) {
		for _, lid := range []decode.LID{4, 9, 4} {
			c := n.dial()
			c.Request.Primary.LocalLID, c.Request.Primary.RemoteLID = 2, lid
			c.Establish()
			n.Wait(2 * time.Second)
		}
	}, "", nil}})
}

// misdirect sends a REQ that a port refuses with reason 12, naming itself.
func misdirect(c *scenario.Attempt, refuser *scenario.Host) {
	c.REQ()
	c.Server = refuser
	gid := refuser.GID()
	c.Send(refuser, decode.AttrREJ, &decode.REJ{CommIDs: decode.CommIDs{RemoteID: c.Request.LocalID}, Reason: 12, InfoLength: 16, Info: gid[:]})
}

func TestLIDsAtTheSubnetManager(t *testing.T) {
	swap := func(n net, pause time.Duration) {
		s := swept(n)
		s.sm.Assign(s.server, toServer, 7)
		n.Wait(pause)
		s.sm.Assign(s.third, toThird, 4)
		n.Wait(time.Minute)
		s.sm.Discover(s.server, toServer)
	}
	tell(t, infiniBand, []story{
		{"a swap", func(n net) { swap(n, 0) }, "lid-changed note 2", says("host04 4 7", "host07 7 4")},
		{"a slow swap", func(n net) { swap(n, 5*time.Second) }, "lid-changed note 2", nil},
		{"the capture ends in mid-swap", func(n net) { s := swept(n); s.sm.Assign(s.server, toServer, 7) }, "lid-changed note 1", nil},
		{"the capture loses half of it", func(n net) {
			s := swept(n)
			s.counters().Do()
			s.counters().Answer()
			s.sm.Assign(s.server, toServer, 7)
			n.Unseen(func() { s.sm.Assign(s.third, toThird, 4) })
			n.Wait(time.Minute)
			s.sm.Discover(s.server, toServer)
		}, "capture-gap note 1, lid-changed note 1", nil},
		{"a swap out of sight", func(n net) {
			s := swept(n)
			s.server.LID, s.third.LID = 7, 4
			s.sm.Discover(s.server, toServer)
			s.sm.Discover(s.third, toThird)
		}, "lid-changed note 2", nil},
		{"the second port of a swap is first seen in its middle", func(n net) {
			s, fourth := swept(n), n.Port(9, 0x99)
			s.sm.Assign(s.server, toServer, 9)
			s.sm.Discover(fourth, decode.Route{1, 9})
			s.sm.Assign(fourth, decode.Route{1, 9}, 4)
		}, "lid-changed note 2", nil},
		{"a new adapter takes the place and LID of the old", func(n net) { swept(n).sm.Discover(n.Port(7, 0x99), toThird) }, "", nil},
		{"the LID of a port that was reset", func(n net) {
			s := swept(n)
			s.sm.Discover(s.third.At(0), toThird)
			s.sm.Assign(s.server, toServer, 7)
			n.Wait(5 * time.Second)
			s.sm.Discover(s.client, toClient)
		}, "lid-changed note 1", nil},
		{"a Set overtakes two answers", func(n net) {
			s := swept(n)
			old := s.server.At(4)
			node, port := s.sm.SMP(old, nil, decode.MethodGet, decode.AttrNodeInfo), s.sm.SMP(old, toServer, decode.MethodGet, decode.AttrPortInfo)
			node.Request()
			port.Request()
			s.sm.Assign(s.server, toServer, 9)
			node.Answer(old.NodeInfo())
			port.Answer(old.PortInfo(s.sm))
			n.Wait(2 * time.Second)
			s.client.SendIP(s.server)
		}, "lid-changed note 1", nil},
		{"a late packet from a LID that the capture never saw", func(n net) {
			sm, old := n.Port(1, 0x11), n.server.At(4)
			sm.SMP(n.server, toServer, decode.MethodGet, decode.AttrNodeInfo).Do(n.server.NodeInfo())
			sm.Assign(n.server, toServer, 9)
			old.ARPReply(n.client)
			n.Wait(2 * time.Second)
			n.client.SendIP(n.server)
		}, "", nil},
		{"a host's other port inherits the LID", func(n net) {
			s := swept(n)
			s.sm.Assign(s.server, toServer, 9)
			e := s.sm.SMP(s.third, toThird, decode.MethodGet, decode.AttrPortInfo)
			e.MAD.Modifier = 2
			e.Do(s.third.At(4).PortInfo(s.sm))
			n.Wait(2 * time.Second)
			s.client.SendIP(n.Port(4, 0x72))
		}, "lid-changed note 1", nil},
		{"a LID-routed Set that is answered from the new LID", func(n net) {
			sm, old := n.Port(1, 0x11), n.server.At(4)
			sm.Discover(n.server, nil)
			sm.Assign(n.server, nil, 9)
			n.Wait(2 * time.Second)
			n.repeat(3, time.Second, func() pcaps.FrameNumber { return n.client.SendIP(old) })
		}, "lid-stale error 3, capture-gap note 1, lid-changed note 1", nil},
		{"a Set leaves a duplicate", func(n net) {
			s := swept(n)
			s.sm.Assign(s.server, toServer, 7)
			n.Wait(5 * time.Second)
			s.sm.Discover(s.client, toClient)
		}, "lid-duplicate error 1, lid-changed note 1", says("host07 and host04 both have LID 7")},
		{"a Get reveals one", func(n net) { s := swept(n); s.sm.Discover(n.Port(7, 0x99), decode.Route{1, 9}) }, "lid-duplicate error 1", nil},
		{"a later sweep does", func(n net) {
			s := swept(n)
			n.Wait(time.Hour)
			s.sm.Discover(n.Port(7, 0x99), decode.Route{1, 9})
			s.sm.Discover(s.third, toThird)
		}, "lid-duplicate error 1", nil},
		{"the LID of a port long gone", func(n net) {
			s := swept(n)
			n.Wait(time.Hour)
			s.sm.Discover(n.Port(7, 0x99), decode.Route{1, 9})
		}, "", nil},
		{"an SA answer proves none", func(n net) { swept(n); n.Wait(2 * time.Second); n.resolve(n.Port(7, 0x99)) }, "", nil},
		{"a host's other port", func(n net) {
			s := swept(n)
			e := s.sm.SMP(s.server, toServer, decode.MethodGet, decode.AttrPortInfo)
			e.MAD.Modifier = 2
			e.Do(s.server.At(7).PortInfo(s.sm))
		}, "", nil},
		{"an LMC range", func(n net) {
			n.server.LID, n.server.LMC = 8, 2
			s := swept(n)
			s.resolve(n.server.At(10))
			n.server.At(11).ARPReply(n.client)
			n.Wait(2 * time.Second)
			n.client.SendIP(n.server.At(9))
		}, "", nil},
		{"a reused LID", func(n net) {
			s := swept(n)
			s.counters().Do()
			s.sm.Assign(s.server, toServer, 9)
			s.sm.Assign(s.third, toThird, 4)
			n.Wait(2 * time.Second)
			s.client.Ask(s.third, decode.ClassPerf, decode.MethodGet, 0x12).Do()
		}, "lid-changed note 2, lid-reused note 1", says("passed from host04 to host07")},
		{"looked up afresh", func(n net) {
			s := swept(n)
			s.counters().Do()
			s.sm.Assign(s.server, toServer, 9)
			s.sm.Assign(s.third, toThird, 4)
			n.Wait(2 * time.Second)
			s.resolve(s.third)
			s.client.Ask(s.third, decode.ClassPerf, decode.MethodGet, 0x12).Do()
		}, "lid-changed note 2", nil},
		{"only the SA's answer shows the new owner", func(n net) {
			n.resolve(n.server)
			n.Wait(time.Minute)
			n.client.AskSA(n.Port(1, 0x11), decode.MethodGet, decode.AttrNodeRecord, decode.NodeRecordLID, &decode.NodeRecord{LID: 4}).Do(n.Port(4, 0x99).NodeRecord())
		}, "lid-reused note 1", nil},
		{"a table that contradicts itself", func(n net) {
			e := n.client.AskSA(n.Port(1, 0x11), decode.MethodGetTable, decode.AttrNodeRecord, 0)
			e.Request()
			e.Table(n.server.NodeRecord(), n.Port(4, 0x99).NodeRecord(), n.Port(0xc001, 0x98).NodeRecord(), &decode.NodeRecord{LID: 5}).Complete()
		}, "bad-record note 3", says("gives LID 4 to port 0x0000000000000099", "not unicast", "port GUID 0x0000000000000000")},
		{"a table whose sender uses a number twice", func(n net) {
			e := n.client.AskSA(n.Port(1, 0x11), decode.MethodGetTable, decode.AttrNodeRecord, 0)
			e.Request()
			table := e.Table(slices.Repeat([]scenario.Layer{n.server.NodeRecord()}, 9)...)
			table.Data(1, func(h *decode.RMPP) { h.LengthOrWindow = 0 })
			table.Ack(1, 65)
			table.Data(2)
			for i := 3; i <= table.Segments(); i++ {
				table.Data(i, func(h *decode.RMPP) { h.Segment-- })
			}
			table.Ack(table.Segments()-1, 65)
		}, "rmpp-conflict error 1, rmpp-bad-length error 1, rmpp-retransmit warning 1", nil},
	})
}

func TestRenumberingIsOneFinding(t *testing.T) {
	const ports = 10000
	n := infiniBand()
	sm := n.Port(1, 0x11)
	for _, shift := range []decode.LID{0, 1} {
		for i := range ports {
			port, route := n.Port(decode.LID(10+i), decode.GUID(0x1000+2*i)), decode.Route{1, byte(1 + i/200), byte(1 + i%200)}
			if shift == 0 {
				sm.Discover(port, route)
			} else {
				sm.Assign(port, route, port.LID+shift)
			}
		}
	}
	findings := analyze(n.Capture).Findings()
	if len(findings) != 1 || findings[0].Rule != "lid-changed" || findings[0].Count != ports || len(findings[0].Table.Rows) != ports {
		t.Errorf("got %d findings; the first is %s with a count of %d", len(findings), findings[0].Rule, findings[0].Count)
	}
}
