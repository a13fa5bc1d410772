package rules_test

import (
	"testing"
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/internal/dev/scenario"
)

const mtu4096 decode.MTU = 5

func (n net) jumbo() *scenario.Attempt {
	c := n.dial()
	c.Request.MTU = mtu4096
	return c.Establish()
}

func roceIPv6() net {
	s := scenario.New()
	return net{s, s.RoCE("2001:db8::1"), s.RoCE("2001:db8::2")}
}

func (n net) failToTransfer(q *scenario.Queue, op decode.Opcode, size int) {
	q.Transfer(op, size)
	n.persist(q, 7, nil)
}

// dieUnder has the server acknowledge one write on each of some connections, and nothing after that.
func (n net) dieUnder(connections, size int) {
	var queues []*scenario.Queue
	for range connections {
		q := n.jumbo().Queue(n.client)
		q.Transfer(decode.OpWriteOnly, size)
		q.Respond(scenario.ACK)
		queues = append(queues, q)
	}
	n.failTogether(queues, size)
}

func (n net) failTogether(queues []*scenario.Queue, size int) {
	for _, q := range queues {
		q.Transfer(decode.OpWriteOnly, size)
	}
	for range 7 {
		n.Wait(ackTimeout)
		for _, q := range queues {
			q.Resend()
		}
	}
}

func TestPathMTU(t *testing.T) {
	write := func(n net) {
		c := n.jumbo()
		n.failToTransfer(c.Queue(n.client), decode.OpWriteOnly, 4096)
		c.Close(n.client)
	}
	tell(t, roce, []story{
		{"a large write", write, "path-mtu error 1", says("4156 bytes", "308 bytes", "ping -M do -s 4128 192.0.2.2")},
		{"on several queues at once", func(n net) {
			all := []*scenario.Attempt{n.jumbo(), n.jumbo(), n.jumbo()}
			n.failTogether([]*scenario.Queue{all[0].Queue(n.client), all[1].Queue(n.client), all[2].Queue(n.client)}, 4096)
			for _, c := range all {
				c.Close(n.client)
			}
		}, "path-mtu error 3", nil},
		{"the peer is not heard after the handshake", func(n net) {
			c := n.jumbo()
			n.failToTransfer(c.Queue(n.client), decode.OpWriteOnly, 4096)
			c.DREQ(n.client)
		}, "rc-retries error 1", says("does not carry packets of 4156 bytes; 192.0.2.2 is down", "ping -M do -s 4128")},
		{"nor after a small exchange", func(n net) {
			q := n.jumbo().Queue(n.client)
			q.Send(nil)
			n.failToTransfer(q, decode.OpWriteOnly, 4096)
		}, "rc-retries error 1", says("does not carry packets of 4156 bytes; 192.0.2.2 is down")},
		{"it is heard in the next handshake", func(n net) {
			for range 2 {
				n.failToTransfer(n.jumbo().Queue(n.client), decode.OpWriteOnly, 4096)
			}
		}, "path-mtu error 2", nil},
		{"the peer dies amid large writes", func(n net) { n.dieUnder(3, 4096) }, "peer-silent error 3", nil},
		{"it had one connection", func(n net) { n.dieUnder(1, 4096) }, "rc-retries error 1", says("Likeliest first: 192.0.2.2 is down")},
		{"a small one", func(n net) { n.failToTransfer(n.jumbo().Queue(n.client), decode.OpWriteOnly, 1024) }, "rc-retries error 1", nil},
		{"a large one has passed", func(n net) {
			q := n.jumbo().Queue(n.client)
			q.Send(make([]byte, 4096))
			n.failToTransfer(q, decode.OpWriteOnly, 4096)
		}, "rc-retries error 1", nil},
		{"large ones pass meanwhile on another queue", func(n net) {
			stuck, other := n.jumbo().Queue(n.client), n.jumbo().Queue(n.client)
			stuck.Transfer(decode.OpWriteOnly, 4096)
			n.persist(stuck, 7, func() { other.Send(make([]byte, 4096)) })
		}, "rc-retries error 1", says("a packet of that size had passed")},
		{"only small ones do", func(n net) {
			stuck, other := n.jumbo().Queue(n.client), n.jumbo().Queue(n.client)
			stuck.Transfer(decode.OpWriteOnly, 4096)
			n.persist(stuck, 7, func() { other.Send(nil) })
		}, "path-mtu error 1", nil},
		{"a lossy path loses the first large one too", func(n net) {
			q := n.jumbo().Queue(n.client)
			for _, repeats := range []int{2, 1, 1, 3} {
				q.Transfer(decode.OpWriteOnly, 4096)
				n.persist(q, repeats, nil)
				q.Respond(scenario.ACK)
				n.Wait(time.Second)
			}
		}, "rc-loss warning 4", nil},
		{"it loses the answers to large reads", func(n net) {
			q := n.jumbo().Queue(n.client)
			answer := func() { q.Answer(make([]byte, 4096)) }
			for _, repeats := range []int{2, 1, 1, 3} {
				q.Transfer(decode.OpReadRequest, 4096)
				n.persist(q, repeats, answer)
				answer()
				n.Wait(time.Second)
			}
		}, "rc-loss warning 3", says("a packet of that size had passed")},
		{"the first large one passes at its fourth try", func(n net) {
			large, small := n.jumbo().Queue(n.client), n.jumbo().Queue(n.client)
			large.Transfer(decode.OpWriteOnly, 4096)
			n.persist(large, 3, func() { small.Send(nil) })
			large.Respond(scenario.ACK)
		}, "rc-retries warning 1", nil},
		{"a tunnel is too narrow for 1024 bytes", func(n net) {
			for range 2 {
				c := n.dial().Establish()
				q := c.Queue(n.client)
				q.Send(nil)
				n.failToTransfer(q, decode.OpWriteOnly, 1024)
				c.Close(n.client)
			}
		}, "path-mtu error 2", says("1084 bytes", "raise the MTU")},
		{"no data passes at all", func(n net) {
			for range 2 {
				c := n.dial().Establish()
				n.failToTransfer(c.Queue(n.client), decode.OpWriteOnly, 1024)
				c.Close(n.client)
			}
		}, "rc-retries error 2", nil},
		{"the peer dies just after the handshake, and ARP fails", func(n net) {
			n.failToTransfer(n.jumbo().Queue(n.client), decode.OpWriteOnly, 4096)
			n.ask(n.client, n.server.IP, 3)
		}, "rc-retries error 1, neighbour-unanswered warning 1", says("The cause is that 192.0.2.2 is down")},
		{"the MTU is lowered under a connection", func(n net) {
			c := n.jumbo()
			q := c.Queue(n.client)
			q.Send(make([]byte, 4096))
			n.failToTransfer(q, decode.OpWriteOnly, 4096)
			c.Close(n.client)
			write(n)
			write(n)
		}, "path-mtu error 3", says("had passed before (#4)")},
		{"large ones pass on each new connection before it fails", func(n net) {
			for range 2 {
				c := n.jumbo()
				q := c.Queue(n.client)
				q.Send(make([]byte, 4096))
				n.failToTransfer(q, decode.OpWriteOnly, 4096)
				c.Close(n.client)
			}
		}, "rc-retries error 2", nil},
		{"one new connection fails on its first large one", func(n net) {
			n.jumbo().Queue(n.client).Send(make([]byte, 4096))
			write(n)
		}, "rc-retries error 1", nil},
		{"the capture starts at an answer that was lost", func(n net) {
			old := n.lone()
			n.Unseen(func() { old.Transfer(decode.OpReadRequest, 4096) })
			old.Answer(make([]byte, 4096))
			q := n.jumbo().Queue(n.client)
			q.Transfer(decode.OpReadRequest, 4096)
			n.persist(q, 7, func() { q.Answer(make([]byte, 4096)) })
		}, "path-mtu error 1", nil},
		{"the capture misses the first packet of some rounds", func(n net) {
			for i := range 3 {
				c := n.jumbo()
				first := c.Queue(n.client)
				first.Transfer(decode.OpWriteOnly, 4096)
				second := *first
				second.Transfer(decode.OpWriteOnly, 4096)
				for round := range 7 {
					n.Wait(ackTimeout)
					if round == 2+i {
						n.Unseen(func() { first.Resend() })
					} else {
						first.Resend()
					}
					second.Resend()
				}
				c.Close(n.client)
			}
		}, "path-mtu error 3", nil},
		{"the peer has been quiet for long", func(n net) {
			q := n.jumbo().Queue(n.client)
			n.Wait(time.Minute)
			n.failToTransfer(q, decode.OpWriteOnly, 4096)
		}, "rc-retries error 1", says("does not carry packets of 4156 bytes")},
		{"a small request is stuck too", func(n net) {
			large, small := n.jumbo().Queue(n.client), n.jumbo().Queue(n.client)
			small.Request(decode.OpSendOnly)
			large.Transfer(decode.OpWriteOnly, 4096)
			n.persist(large, 7, func() { small.Resend() })
		}, "rc-retries error 2", nil},
		{"reads that are answered in vain, again and again", func(n net) {
			for range 4 {
				c := n.jumbo()
				c.Queue(n.client).Send(make([]byte, 400))
				q := c.Queue(n.server)
				q.Transfer(decode.OpReadRequest, 4096)
				n.persist(q, 6, func() { q.Answer(make([]byte, 4096)) })
				c.Close(n.server)
			}
		}, "path-mtu error 4", says("from 192.0.2.1 do not reach 192.0.2.2", "One of 444 bytes passed", "4 connections")},
		{"a read that the responder cannot answer", func(n net) {
			q := n.jumbo().Queue(n.client)
			q.Transfer(decode.OpReadRequest, 10000)
			n.persist(q, 7, func() { q.Respond(scenario.RNR) })
		}, "path-mtu error 1", says("MTU of 192.0.2.2 is too small")},
		{"a read that is paged in", func(n net) {
			q := n.jumbo().Queue(n.client)
			q.Transfer(decode.OpReadRequest, 4096)
			n.persist(q, 4, func() { q.Respond(scenario.RNR) })
			q.Answer(make([]byte, 4096))
		}, "rc-retries warning 1", says("paged out")},
		{"a tunnel with a small MTU", func(n net) {
			q := n.dial().Establish().Queue(n.client)
			q.Transfer(decode.OpWriteOnly, 1024)
			q.Respond(scenario.NAKSequence)
			n.persist(q, 7, nil)
		}, "path-mtu error 1", says("1084 bytes")},
		{"no CM, small then large", func(n net) {
			q := n.lone()
			q.Send(nil)
			n.failToTransfer(q, decode.OpSendOnly, 2048)
		}, "rc-retries error 1, capture-no-mads note 1", says("Likeliest first: the path from 192.0.2.1 to 192.0.2.2 does not carry")},
		{"the capture starts after the handshake", func(n net) {
			var c *scenario.Attempt
			n.Unseen(func() { c = n.jumbo() })
			n.failToTransfer(c.Queue(n.client), decode.OpWriteOnly, 4096)
			c.Close(n.client)
		}, "path-mtu error 1", nil},
		{"no CM, nothing has passed", func(n net) { n.failToTransfer(n.lone(), decode.OpSendOnly, 4096) }, "rc-retries error 1, capture-no-mads note 1", nil},
	})
	tell(t, roceIPv6, []story{{"IPv6", write, "path-mtu error 1", says("4176 bytes", "ping -M do -s 4128 2001:db8::2")}})
	tell(t, infiniBand, []story{{"InfiniBand", write, "path-mtu error 1", says("4096 bytes", "saquery --src-to-dst 2:4")}})
}

func TestDataLoss(t *testing.T) {
	timeOut := func(n net, q *scenario.Queue, times int) {
		for range times {
			n.resend(q, decode.OpWriteOnly, 1, ackTimeout)
			q.Respond(scenario.ACK)
			q.Send(nil)
		}
	}
	drawNAKs := func(q *scenario.Queue) {
		for range 5 {
			q.Request(decode.OpWriteOnly)
			q.Respond(scenario.NAKSequence)
			q.Resend()
			q.Respond(scenario.ACK)
		}
	}
	tell(t, roce, []story{
		{"three timeouts", func(n net) { timeOut(n, n.dial().Establish().Queue(n.client), 3) }, "rc-loss warning 3", says("lost 1.620 s")},
		{"two", func(n net) { timeOut(n, n.dial().Establish().Queue(n.client), 2) }, "", nil},
		{"three in an hour", func(n net) {
			q := n.dial().Establish().Queue(n.client)
			for range 3 {
				timeOut(n, q, 1)
				n.Wait(20 * time.Minute)
			}
		}, "", nil},
		{"one hiccup on many queue pairs", func(n net) {
			var queues []*scenario.Queue
			for range 5 {
				q := n.dial().Establish().Queue(n.client)
				q.Request(decode.OpSendOnly)
				queues = append(queues, q)
			}
			n.Wait(ackTimeout)
			for _, q := range queues {
				q.Resend()
				q.Respond(scenario.ACK)
			}
		}, "", nil},
		{"sequence NAKs with no CM", func(n net) { drawNAKs(n.lone()) }, "rc-loss warning 5, capture-no-mads note 1", says("5 after a sequence NAK")},
		{"gaps in the answers to reads", func(n net) {
			q := n.dial().Establish().Queue(n.client)
			for range 3 {
				start := q.PSN
				q.Transfer(decode.OpReadRequest, 4096)
				q.PSN = start + 4
				q.Transfer(decode.OpReadRequest, 64)
				q.PSN = start + 3
				q.Transfer(decode.OpReadRequest, 1024)
				q.Answer(make([]byte, 1024))
				q.PSN = start + 5
			}
		}, "rc-loss warning 3", says("a gap in a read's answer")},
		{"a request then runs out of retries", func(n net) {
			q := n.dial().Establish().Queue(n.client)
			drawNAKs(q)
			n.resend(q, decode.OpWriteOnly, 7, ackTimeout)
		}, "rc-loss error 5", says("status 12")},
	})
}
