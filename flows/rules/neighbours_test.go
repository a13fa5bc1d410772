package rules_test

import (
	"net/netip"
	"testing"
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/internal/dev/scenario"
	"github.com/madcap/madcap/pcaps"
)

func (n net) ask(asker *scenario.Host, target netip.Addr, times int) {
	n.repeat(times, time.Second, func() pcaps.FrameNumber {
		if asker.Transport == decode.InfiniBand {
			return asker.ARPRequest(target)
		}
		return asker.AskMAC(target)
	})
}

// twin returns another port with the server's address.
func (n net) twin() *scenario.Host {
	if n.server.Transport != decode.InfiniBand {
		return n.RoCE(n.server.IP.String())
	}
	twin := n.Port(5, 0x0002c90300000051)
	twin.IP = n.server.IP
	return twin
}

func TestUnansweredNeighbours(t *testing.T) {
	for _, fresh := range []func() net{roce, roceIPv6} {
		third := func(n net) *scenario.Host { return n.RoCE(n.server.IP.Next().String()) }
		nobody := func(n net) netip.Addr { return n.server.IP.Next().Next() }
		tell(t, fresh, []story{
			{"nobody answers", func(n net) { n.ask(n.client, n.server.IP, 3) },
				"neighbour-unanswered warning 1, capture-no-mads note 1", says("3 times", "ADDR_ERROR", "until the peer's address is resolved")},
			{"the third is answered", func(n net) { n.ask(n.client, n.server.IP, 3); n.server.TellMAC(n.client); n.dial().Establish() }, "", nil},
			{"the ninth is", func(n net) { n.ask(n.client, n.server.IP, 9); n.server.TellMAC(n.client); n.dial().Establish() },
				"neighbour-unanswered warning 1", says("did not answer", "until #10")},
			{"questions a minute apart", func(n net) {
				n.dial().Establish()
				n.repeat(5, time.Minute, func() pcaps.FrameNumber { return n.client.AskMAC(n.server.IP) })
			}, "", nil},
			{"probes for a duplicate", func(n net) {
				n.dial().Establish()
				prober := *n.client
				prober.IP = map[bool]netip.Addr{true: netip.IPv4Unspecified(), false: netip.IPv6Unspecified()}[n.client.IP.Is4()]
				n.ask(&prober, n.client.IP, 3)
			}, "", nil},
			{"a stranger asks", func(n net) { n.ask(third(n), nobody(n), 6); n.dial().Establish() }, "", nil},
			{"a client asks, on the server's link", func(n net) {
				n.dial().Establish()
				third(n).Dial(n.server, 7471).Establish()
				n.ask(n.client, nobody(n), 6)
			}, "", nil},
			{"the server asks, on its own link", func(n net) {
				n.dial().Establish()
				third(n).Dial(n.server, 7471).Establish()
				n.ask(n.server, nobody(n), 6)
			}, "neighbour-unanswered warning 1", nil},
			{"REQs go unanswered, and then ARP", func(n net) {
				n.repeat(4, 4*time.Second, n.dial().REQ)
				n.ask(n.client, n.server.IP, 3)
			}, "neighbour-unanswered error 1", says("A REQ of")},
			{"a peer falls silent, and then ARP fails", func(n net) {
				n.dieUnder(3, 64)
				n.ask(n.client, n.server.IP, 3)
			}, "peer-silent error 3, neighbour-unanswered warning 1", says("does not answer for its address either")},
			{"it may be either's link", func(n net) { n.dial().Establish(); n.ask(n.client, nobody(n), 6) }, "neighbour-unanswered note 1", nil},
		})
	}
	tell(t, infiniBand, []story{
		{"IPoIB", func(n net) {
			n.server.ARPRequest(n.client.IP)
			n.client.ARPReply(n.server)
			n.server.SendIP(n.client)
			n.ask(n.client, n.server.IP, 4)
		}, "neighbour-unanswered warning 1, capture-no-mads note 1", says("had been heard at #1")},
		{"IPoIB, a third host's broadcasts", func(n net) {
			n.dial().Establish()
			n.ask(n.Port(5, 0x51), netip.MustParseAddr("10.0.0.9"), 6)
		}, "", nil},
	})
}

func TestNeighboursWithoutAnSA(t *testing.T) {
	sa := func(n net) *scenario.Host { return n.Port(1, 0x11) }
	turnAway := func(n net, asker *scenario.Host) {
		e := asker.AskPath(sa(n), n.client)
		e.Request()
		e.Fail(decode.StatusUnsupportedAttribute)
	}
	// The client has the server's address, and has lost it again.
	met := func(n net) {
		n.server.ARPReply(n.client)
		n.resolve(n.server)
		n.Wait(time.Minute)
	}
	tell(t, infiniBand, []story{
		{"the target is refused its path", func(n net) {
			met(n)
			n.repeat(3, time.Second, func() pcaps.FrameNumber { defer turnAway(n, n.server); return n.client.ARPRequest(n.server.IP) })
		}, "sm-absent error 3", says("10.0.0.4 could not answer when 10.0.0.2 asked")},
		{"it replies once the SA is back", func(n net) {
			met(n)
			turnAway(n, n.client)
			n.ask(n.client, n.server.IP, 6)
			n.resolve(n.server)
			n.server.ARPReply(n.client)
		}, "sm-absent error 1", nil},
		{"it replies once the SA wakes", func(n net) {
			met(n)
			e := n.client.AskPath(sa(n), n.server)
			n.repeat(3, time.Second, e.Request)
			n.ask(n.client, n.server.IP, 6)
			e.Answer(n.client.PathTo(n.server))
			n.server.ARPReply(n.client)
		}, "sa-stalled error 1", says("could not answer")},
		{"it may be down as well", func(n net) {
			met(n)
			turnAway(n, n.client)
			n.ask(n.client, n.server.IP, 6)
			n.resolve(n.server)
		}, "sm-absent error 1, neighbour-unanswered warning 1", says("Whether 10.0.0.4 is up at all")},
		{"the asker has a new LID", func(n net) {
			met(n)
			n.client.ARPRequest(n.server.IP)
			n.server.ARPReply(n.client)
			n.Wait(time.Minute)
			n.client.LID = 12
			n.resolve(n.server)
			n.Port(7, 0x71).SendIP(n.client)
			n.ask(n.client, n.server.IP, 6)
		}, "neighbour-unanswered warning 1, lid-changed note 1", says("likely 10.0.0.4 replies to the old one", "On 10.0.0.4 take the IPoIB")},
		{"a standby takes over", func(n net) {
			met(n)
			turnAway(n, n.client)
			n.Wait(20 * time.Second)
			n.Port(9, 0x91).Assign(n.client, toClient, n.client.LID)
		}, "sm-absent error 1", says("ran on LID 1", "The master is now at LID 9")},
		{"the capture starts just before a manager does", func(n net) {
			turnAway(n, n.client)
			sa(n).Assign(n.client, toClient, n.client.LID)
			n.resolve(n.server)
		}, "sm-absent error 1", nil},
	})
}

func TestStaleMACs(t *testing.T) {
	tell(t, roce, []story{
		{"REQs to the old MAC", func(n net) {
			c, heir := n.dial(), n.twin()
			c.REQ()
			heir.AskMAC(heir.IP)
			n.Wait(time.Second)
			n.repeat(4, 4*time.Second, c.REQ)
			n.client.Dial(heir, 7471).Establish()
		}, "mac-stale error 1", says("still sent to its old MAC", "announced MAC 02:00:00:00:00:05 at #2")},
		{"data to the old MAC", func(n net) {
			q, heir := n.dial().Establish().Queue(n.client), n.twin()
			heir.AskMAC(heir.IP)
			n.resend(q, decode.OpSendOnly, 7, ackTimeout)
		}, "mac-stale error 1", says("still sends")},
		{"the old MAC still works", func(n net) {
			q, heir := n.dial().Establish().Queue(n.client), n.twin()
			heir.AskMAC(heir.IP)
			n.repeat(4, time.Second, func() pcaps.FrameNumber { return q.Send(nil) })
			n.resend(q, decode.OpSendOnly, 7, ackTimeout)
		}, "rc-retries error 1", nil},
		{"a router's MAC", func(n net) {
			q, behind := n.dial().Establish().Queue(n.client), n.twin()
			behind.AskMAC(netip.MustParseAddr("192.0.2.254"))
			n.resend(q, decode.OpSendOnly, 7, ackTimeout)
		}, "rc-retries error 1", nil},
	})
}

func TestDuplicateAddresses(t *testing.T) {
	answerTwice := func(n net) {
		n.client.ARPRequest(n.server.IP)
		n.server.ARPReply(n.client)
		n.twin().ARPReply(n.client)
	}
	tell(t, infiniBand, []story{
		{"the wrong port refuses", func(n net) {
			answerTwice(n)
			c := n.dial()
			c.REQ()
			c.REJ(decode.RejectConsumer)
		}, "ip-duplicate error 1", says("LID 4", "LID 5", "arp_ignore", "was refused")},
		{"the right one accepts", func(n net) { answerTwice(n); n.dial().Establish() }, "ip-duplicate warning 1", nil},
	})
	tell(t, roce, []story{
		{"a takeover just after a reply", func(n net) {
			heir := n.twin()
			n.server.TellMAC(n.client)
			heir.AskMAC(heir.IP)
			heir.TellMAC(n.client)
			n.client.Dial(heir, 7471).Establish()
		}, "", nil},
	})
	for _, fresh := range []func() net{roce, roceIPv6} {
		tell(t, fresh, []story{
			{"two replies", func(n net) { n.server.TellMAC(n.client); n.twin().TellMAC(n.client); n.dial().Establish() }, "ip-duplicate warning 1", nil},
			{"one reply, shown twice", func(n net) { n.Copy(n.server.TellMAC(n.client)); n.dial().Establish() }, "", nil},
			{"an address that moves", func(n net) {
				heir := n.twin()
				n.server.TellMAC(n.client)
				n.Wait(5 * time.Second)
				heir.TellMAC(n.client)
				n.client.Dial(heir, 7471).Establish()
			}, "", nil},
			{"an address that RDMA does not use", func(n net) {
				n.server.TellMAC(n.client)
				n.twin().TellMAC(n.client)
				n.client.Dial(n.RoCE(n.server.IP.Next().String()), 7471).Establish()
			}, "ip-duplicate note 1", nil},
		})
	}
}

func TestNAT(t *testing.T) {
	// translate rewrites the last byte of an address in each of the client's packets.
	translate := func(n net, at int) {
		for i := range n.Frames {
			n.Frames[i].Data[at] += 90
		}
	}
	const source, destination = 29, 33
	tell(t, roce, []story{
		{"the source", func(n net) { n.repeat(4, 4*time.Second, n.dial().REQ); translate(n, source) },
			"roce-nat error 4", says("come from 192.0.2.91 but name 192.0.2.1 inside")},
		{"the destination", func(n net) { n.repeat(4, 4*time.Second, n.dial().REQ); translate(n, destination) },
			"roce-nat error 4", says("go to 192.0.2.92 but name 192.0.2.2 inside")},
		{"an anonymized capture", func(n net) {
			n.dial().Establish()
			n.dial().Establish()
			translate(n, source)
			translate(n, destination)
		}, "bad-icrc note 6", nil},
	})
}
