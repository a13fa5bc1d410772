package rules_test

import (
	"net/netip"
	"testing"
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/internal/dev/scenario"
	"github.com/madcap/madcap/pcaps"
)

func TestAStaleLIDWhoseMoveWasNotSeen(t *testing.T) {
	// The server is at LID 9, and says so. The client sends to LID 4.
	start := func(n net) (old *scenario.Host) {
		old, n.server.LID = n.server.At(4), 9
		n.server.ARPRequest(n.client.IP)
		return old
	}
	ping := func(n net, to *scenario.Host) {
		n.repeat(3, 500*time.Millisecond, func() pcaps.FrameNumber { return n.client.SendIP(to) })
	}
	const noMADs = "capture-no-mads note 1"
	tell(t, infiniBand, []story{
		{"an ARP reply names the port", func(n net) { n.client.ARPReply(start(n)) }, "lid-stale error 1, " + noMADs, says("still sends to LID 4, but 10.0.0.4 is at LID 9", "does not show the move", "down and up")},
		{"IP packets do", func(n net) { ping(n, start(n)) }, "lid-stale error 3, " + noMADs, nil},
		{"one IP packet is not enough", func(n net) { n.client.SendIP(start(n)) }, noMADs, nil},
		{"a REQ does", func(n net) { n.client.Dial(start(n), 7471).REQ() }, "lid-stale error 1", says("connect again")},
		{"LID 4 is a gateway's", func(n net) {
			old := start(n)
			ping(n, old)
			n.Port(4, 0x99).SendIP(n.client)
			ping(n, old)
		}, noMADs, nil},
		{"LID 4 has an heir with another queue pair", func(n net) {
			old, heir := start(n), n.Port(4, 0x99)
			heir.IP, heir.IPoIBQPN = netip.MustParseAddr("10.0.0.99"), 0x448
			heir.ARPRequest(n.client.IP)
			ping(n, old)
		}, "lid-stale error 3, " + noMADs, says("reach 10.0.0.99 instead")},
		{"REQs fail, and the next path has another LID", func(n net) {
			n.repeat(4, cmTimeout, n.dial().REQ)
			n.Wait(cmTimeout)
			n.resolve(n.server.At(9))
		}, "lid-stale error 1, lid-changed note 1", says("at some time before #6")},
		{"the address has moved from a host that is gone", func(n net) {
			old := start(n)
			n.server.ARPRequest(n.server.IP)
			ping(n, old)
		}, noMADs, nil},
		{"the sender knew of a move before the capture did", func(n net) {
			next := start(n)
			n.Wait(time.Minute)
			n.client.ARPReply(next)
			next.ARPRequest(n.client.IP)
		}, noMADs + ", lid-changed note 1", nil},
		{"a port behind a router", func(n net) {
			start(n)
			far := n.server.At(20)
			far.Prefix, n.client.GRH = 0xfec0<<48|2, true
			ping(n, far)
		}, noMADs, nil},
	})
}

func TestTheVictimsOfAStaleLID(t *testing.T) {
	tell(t, infiniBand, []story{
		{"a queue pair that was set up without the CM", func(n net) {
			old := n.moveServer()
			n.Wait(2 * time.Second)
			n.resend(n.client.Queue(old, 0x11, 0x12), decode.OpSendOnly, 7, ackTimeout)
		}, "lid-stale error 8, lid-changed note 1", nil},
		{"one that had failed long before the move", func(n net) {
			n.resend(n.lone(), decode.OpSendOnly, 7, ackTimeout)
			old := n.moveServer()
			n.Wait(2 * time.Second)
			n.client.SendIP(old)
		}, "rc-retries error 1, lid-stale error 1, lid-changed note 1", nil},
		{"an attempt that ended before the new LID showed", func(n net) {
			old := n.server.At(4)
			n.repeat(4, cmTimeout, n.dial().REQ)
			n.Wait(30 * time.Second)
			next := n.dial()
			next.REQ()
			n.server.At(9).ARPRequest(n.client.IP)
			n.Wait(cmTimeout)
			next.REQ()
			n.client.SendIP(old)
		}, "lid-stale error 2, lid-changed note 1", nil},
		{"two senders", func(n net) {
			old := n.moveServer()
			n.Wait(2 * time.Second)
			n.client.SendIP(old)
			n.Port(7, 0x71).SendIP(old)
		}, "lid-stale error 2, lid-changed note 1", says("and 1 other still send to")},
		{"a LID that the SA has just given is no suspect", func(n net) {
			n.resolve(n.server)
			n.repeat(4, cmTimeout, n.dial().REQ)
		}, "cm-unanswered error 1", says("Likeliest first: 10.0.0.4 (LID 4) is down")},
		{"one that it gave long ago is", func(n net) {
			n.resolve(n.server)
			n.Wait(time.Hour)
			n.repeat(4, cmTimeout, n.dial().REQ)
		}, "cm-unanswered error 1", says("Likeliest first: LID 4 is an old address")},
	})
}

func TestWhyALIDWentStale(t *testing.T) {
	const stale = "lid-stale error 1, lid-changed note 1"
	// move renumbers the server, and has tell send the client what it sends.
	move := func(n net, tell func(set *scenario.Exchange, info *decode.PortInfo)) {
		s, old := swept(n), n.server.At(4)
		n.server.ARPReply(n.client)
		n.Wait(time.Minute)
		s.sm.Discover(n.client, toClient)
		s.sm.Assign(n.server, toServer, 9)
		info := n.client.PortInfo(s.sm)
		set := s.sm.SMP(n.client, toClient, decode.MethodSet, decode.AttrPortInfo, info)
		set.MAD.Modifier = 1
		tell(set, info)
		n.Wait(2 * time.Second)
		n.client.SendIP(old)
	}
	plainSet := func(set *scenario.Exchange, _ *decode.PortInfo) { set.Do() }
	tell(t, infiniBand, []story{
		{"no ClientReregister", func(n net) { move(n, plainSet) }, stale, says("had no ClientReregister", "no_clients_rereg", "still sends")},
		{"the adapter lacks it", func(n net) {
			move(n, func(set *scenario.Exchange, info *decode.PortInfo) { info.CapabilityMask = 0x48; set.Do() })
		}, stale, says("lacks the ClientReregister capability")},
		{"the Set is lost", func(n net) {
			move(n, func(set *scenario.Exchange, info *decode.PortInfo) { info.ClientReregister = true; set.Request() })
		}, stale, says("got no answer", "likely lost")},
		{"no Set arrives", func(n net) { move(n, func(*scenario.Exchange, *decode.PortInfo) {}) }, stale, says("no Set(PortInfo) to it follows")},
		{"it has healed", func(n net) { move(n, plainSet); n.client.SendIP(n.server) }, stale, says("sent to LID 4 after", "It is over")},
	})
}

func TestWhatIsNoStaleLID(t *testing.T) {
	tell(t, infiniBand, []story{
		{"a REQ holds its sender's own old LID", func(n net) {
			s, c := swept(n), n.dial()
			s.sm.Assign(n.client, toClient, 12)
			n.Wait(2 * time.Second)
			c.Establish()
		}, "lid-changed note 1", nil},
		{"an alias GUID shares its port's LID", func(n net) {
			swept(n)
			alias := n.Port(4, 0x99)
			alias.GRH = true
			for range 2 {
				n.client.Dial(n.server, 7471).Establish()
				n.Wait(2 * time.Second)
				alias.Dial(n.client, 7471).Establish()
				n.Wait(2 * time.Second)
			}
		}, "", nil},
		{"a path to a multicast group has no SLID", func(n net) {
			n.path().Do(&decode.PathRecord{SGID: n.client.GID(), DGID: broadcastGroup, DLID: 0xc000})
		}, "", nil},
		{"a service is down, and its host moves much later", func(n net) {
			n.resolve(n.server)
			n.refuse(1, 0, 8)
			n.Wait(time.Minute)
			n.resolve(n.server.At(9))
		}, "cm-rejected error 1, lid-changed note 1", nil},
		{"but a new path right after the refusal explains it", func(n net) {
			n.resolve(n.server)
			n.Wait(time.Minute)
			n.refuse(1, 0, 8)
			n.resolve(n.server.At(9))
		}, "lid-stale error 1, lid-changed note 1", says("reached the LID's new owner", "between 0.000 s (#2)")},
	})
}
