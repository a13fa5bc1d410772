package rules_test

import (
	"testing"
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/internal/dev/scenario"
	"github.com/madcap/madcap/pcaps"
)

// ackTimeout is what a local ACK timeout of 17 gives.
const ackTimeout = 540 * time.Millisecond

// lone returns a queue pair that was set up without the CM.
func (n net) lone() *scenario.Queue { return n.client.Queue(n.server, 0x11, 0x12) }

// persist repeats the last request, and has the peer react to each try if it does.
func (n net) persist(q *scenario.Queue, repeats int, react func()) {
	for range repeats {
		if react != nil {
			react()
		}
		n.Wait(ackTimeout)
		q.Resend()
	}
}

func (n net) resend(q *scenario.Queue, op decode.Opcode, repeats int, pause time.Duration) {
	q.Request(op)
	for range repeats {
		n.Wait(pause)
		q.Resend()
	}
}

func TestDataQueuePairs(t *testing.T) {
	fail := func(n net, times, repeats int) {
		for range times {
			c := n.dial().Establish()
			n.resend(c.Queue(n.server), decode.OpReadRequest, repeats, ackTimeout)
			c.Close(n.server)
			n.Wait(3 * time.Minute)
		}
	}
	tell(t, roce, []story{
		{"two repeats", func(n net) { fail(n, 1, 2) }, "", nil},
		{"three repeats", func(n net) { fail(n, 1, 3) }, "rc-retries error 1", says("192.0.2.2 sent one 64-byte RDMA READ 4 times", "never went through")},
		{"two lost connections", func(n net) { fail(n, 2, 6); n.dial().Establish() }, "rc-retries error 2", nil},
		{"three, each dialled again", func(n net) { fail(n, 3, 6); n.dial().Establish() }, "cm-reconnect-loop error 3", says("3 connections failed")},
		{"reconnects without trouble", func(n net) { fail(n, 5, 0) }, "", nil},
		{"answered in the end", func(n net) {
			q := n.dial().Establish().Queue(n.client)
			n.resend(q, decode.OpWriteOnly, 3, ackTimeout)
			q.Respond(scenario.ACK)
		}, "rc-retries warning 1", says("acknowledged in the end")},
		{"quick resends where MADs are not copied", func(n net) {
			n.resend(n.dial().Establish().Queue(n.client), decode.OpSendOnly, 4, 0)
		}, "rc-retries warning 1", nil},
		{"copies where they are", func(n net) {
			c := n.dial()
			n.Copy(c.REQ())
			c.REP()
			c.RTU()
			n.resend(c.Queue(n.client), decode.OpSendOnly, 4, 0)
		}, "capture-duplicates note 5", nil},
		{"a fatal NAK", func(n net) {
			q := n.dial().Establish().Queue(n.client)
			q.Request(decode.OpWriteOnly)
			q.Respond(scenario.NAKAccess)
		}, "rc-retries error 1", says("64-byte RDMA WRITE", "remote access error", "status 10")},
		{"a sequence NAK", func(n net) {
			q := n.dial().Establish().Queue(n.client)
			q.Request(decode.OpWriteOnly)
			q.Respond(scenario.NAKSequence)
			q.Resend()
			q.Respond(scenario.ACK)
		}, "", nil},
		{"a run of RNR NAKs", func(n net) {
			q := n.dial().Establish().Queue(n.client)
			q.Request(decode.OpSendOnly)
			n.repeat(3, 0, func() pcaps.FrameNumber { q.Respond(scenario.RNR); return q.Resend() })
		}, "rc-retries warning 1", says("3 RNR NAKs", "no receive buffer")},
		{"one RNR NAK a request", func(n net) {
			q := n.dial().Establish().Queue(n.client)
			for range 5 {
				q.Request(decode.OpSendOnly)
				q.Respond(scenario.RNR)
				q.Resend()
				q.Respond(scenario.ACK)
			}
		}, "", nil},
		{"resends after the peer has disconnected", func(n net) {
			c := n.dial().Establish()
			c.DREQ(n.server)
			n.resend(c.Queue(n.client), decode.OpSendOnly, 4, ackTimeout)
		}, "", nil},
		{"no CM, no answer", func(n net) {
			n.resend(n.lone(), decode.OpSendOnly, 7, ackTimeout)
		}, "rc-retries error 1, capture-no-mads note 1", says("QPN 0x12", "status 12", "another GID index", "sent 8 packets to 192.0.2.2 (no acknowledgement seen)")},
		{"no CM, a fatal NAK", func(n net) {
			q := n.lone()
			q.Request(decode.OpWriteOnly)
			q.Respond(scenario.NAKAccess)
		}, "rc-retries error 1, capture-no-mads note 1", says("192.0.2.2 answered one 64-byte RDMA WRITE of 192.0.2.1")},
		{"no CM, a long run of quick resends", func(n net) {
			n.resend(n.lone(), decode.OpSendOnly, 7, 500*time.Microsecond)
		}, "rc-retries warning 1, capture-no-mads note 1", nil},
		{"no CM, four copies of each packet", func(n net) {
			q := n.lone()
			n.resend(q, decode.OpSendOnly, 3, 0)
			n.resend(q, decode.OpSendOnly, 3, 0)
		}, "capture-no-mads note 1", nil},
		{"no CM, a program that runs again with the same PSN", func(n net) {
			for range 6 {
				q := n.lone()
				q.PSN = 0
				q.Request(decode.OpSendOnly)
				q.Respond(scenario.ACK)
				n.Wait(time.Second)
			}
		}, "capture-no-mads note 1", nil},
		{"no CM, it runs again at a timer's pace", func(n net) {
			for run := range 9 {
				q := n.lone()
				n.repeat(20-run, 0, func() pcaps.FrameNumber { return q.Send(nil) })
				n.Wait(ackTimeout)
			}
		}, "capture-no-mads note 1", nil},
		{"no CM, it runs again and reads other memory", func(n net) {
			for run := range uint32(6) {
				q := n.lone()
				q.Request(decode.OpReadRequest, &decode.RETH{Address: 0x10000, RKey: 0x200 + run, Length: 64})
				q.Answer(make([]byte, 64))
				n.Wait(ackTimeout)
			}
		}, "capture-no-mads note 1", nil},
		{"no CM, the answers to its second run are lost", func(n net) {
			first, second := n.lone(), n.lone()
			first.Request(decode.OpReadRequest, &decode.RETH{Address: 0x20000, RKey: 0x200, Length: 64})
			first.Answer(make([]byte, 64))
			n.Wait(ackTimeout)
			second.Request(decode.OpReadRequest)
			n.persist(second, 4, func() { second.Answer(make([]byte, 64)) })
		}, "rc-retries warning 1, capture-no-mads note 1", says("5 times", "do not reach 192.0.2.1")},
		{"no CM, it runs again after longer than any timer", func(n net) {
			n.repeat(6, 70*time.Second, func() pcaps.FrameNumber { return n.lone().Send(nil) })
		}, "capture-no-mads note 1", nil},
		{"no CM, the acknowledgements of several requests are lost", func(n net) {
			for range 6 {
				q := n.lone()
				n.repeat(5, 0, func() pcaps.FrameNumber { return q.Request(decode.OpSendOnly) })
				q.Respond(scenario.ACK)
				n.Wait(ackTimeout)
			}
		}, "rc-retries warning 1, capture-no-mads note 1", says("do not reach 192.0.2.1")},
		{"a server dies under three clients", func(n net) {
			var queues []*scenario.Queue
			for i, ip := range []string{"192.0.2.3", "192.0.2.4", "192.0.2.5"} {
				queues = append(queues, n.RoCE(ip).Queue(n.server, 0x11, decode.QPN(0x20+i)))
				queues[i].Send(nil)
			}
			n.failTogether(queues, 64)
		}, "rc-retries error 3, capture-no-mads note 1", says("192.0.2.5 64-byte")},
		{"an empty request, where others have passed", func(n net) {
			q := n.dial().Establish().Queue(n.client)
			q.Send([]byte{})
			n.Wait(5 * time.Second)
			q.Transfer(decode.OpSendOnly, 0)
			n.persist(q, 3, nil)
		}, "rc-retries warning 1", says("Likeliest first: 192.0.2.2 is down", "an earlier one went through")},
		{"no CM, every acknowledgement is lost", func(n net) {
			q := n.lone()
			q.Request(decode.OpSendOnly)
			n.persist(q, 5, func() { q.Respond(scenario.ACK) })
			q.Respond(scenario.ACK)
		}, "rc-retries warning 1, capture-no-mads note 1", says("packets from 192.0.2.2 do not reach 192.0.2.1")},
		{"one direction is dead, and both ends repeat", func(n net) {
			out, back := n.lone(), n.server.Queue(n.client, 0x12, 0x11)
			back.PSN = 0x500000
			out.Request(decode.OpSendOnly)
			back.Request(decode.OpSendOnly)
			n.persist(out, 5, func() { back.Respond(scenario.ACK); n.Wait(ackTimeout); back.Resend() })
		}, "rc-retries warning 2, capture-no-mads note 1", says("packets from 192.0.2.1 do not reach 192.0.2.2")},
		{"lost answers, until one arrives", func(n net) {
			q := n.dial().Establish().Queue(n.client)
			q.Request(decode.OpReadRequest)
			n.persist(q, 4, func() { q.Respond(scenario.ACK) })
			q.Respond(scenario.ACK)
			n.Wait(time.Minute)
			q.Send(nil)
		}, "rc-retries warning 1", says("went through in the end")},
		{"a small retry count", func(n net) {
			c := n.dial()
			c.Request.RetryCount = 1
			n.resend(c.Establish().Queue(n.client), decode.OpSendOnly, 1, ackTimeout)
		}, "rc-retries error 1", says("No retry is left")},
		{"its one retry is answered", func(n net) {
			c := n.dial()
			c.Request.RetryCount = 1
			q := c.Establish().Queue(n.client)
			n.resend(q, decode.OpSendOnly, 1, ackTimeout)
			q.Respond(scenario.ACK)
		}, "", nil},
		{"writes that overtake each other", func(n net) {
			q := n.dial().Establish().Queue(n.client)
			for _, psn := range []decode.PSN{1, 3, 2, 5, 4, 7, 6, 9, 8} {
				q.PSN = psn
				q.Request(decode.OpWriteOnly)
			}
		}, "", nil},
		{"an empty request", func(n net) {
			q := n.lone()
			q.Transfer(decode.OpSendOnly, 0)
			n.persist(q, 3, nil)
		}, "rc-retries warning 1, capture-no-mads note 1", says("0-byte SEND", "packets with no payload")},
		{"link-local GIDs", func(n net) {
			n.resend(n.RoCEv1("fe80::1").Queue(n.RoCEv1("fe80::2"), 0x11, 0x12), decode.OpSendOnly, 3, ackTimeout)
		}, "rc-retries warning 1, capture-no-mads note 1", says("wrong GID index", "link-local", "RoCEv1")},
		{"iWARP", func(n net) { n.client.MPARequest(n.server) }, "capture-no-mads note 1", says("This is iWARP")},
		{"many talkers and no MAD", func(n net) {
			for _, ip := range []string{"192.0.2.3", "192.0.2.4", "192.0.2.5"} {
				n.RoCE(ip).Queue(n.server, 0x11, 0x12).Send(nil)
			}
		}, "capture-no-mads note 1", says("192.0.2.5 192.0.2.2 1 acknowledged")},
	})
	tell(t, infiniBand, []story{
		{"a limited member", func(n net) {
			q := n.lone()
			q.PKey = 0x7fff
			n.resend(q, decode.OpWriteOnly, 3, ackTimeout)
		}, "rc-retries warning 1, capture-no-mads note 1", says("P_Key 0x7fff", "limited member of that partition too", "0xffff")},
		{"DC", func(n net) {
			q := n.lone()
			q.DC = true
			n.resend(q, decode.OpWriteOnly, 7, ackTimeout)
		}, "rc-retries error 1, capture-no-mads note 1", says("64-byte DC RDMA WRITE 8 times")},
		{"DC, answered in the end", func(n net) {
			q := n.lone()
			q.DC = true
			n.resend(q, decode.OpReadRequest, 3, ackTimeout)
			q.Respond(scenario.ACK)
		}, "rc-retries warning 1, capture-no-mads note 1", says("acknowledged in the end")},
		{"DC initiators that share a target and a PSN", func(n net) {
			for qpn := range decode.QPN(8) {
				q := n.client.Queue(n.server, 0x20+qpn, 0x12)
				q.DC = true
				q.Request(decode.OpSendOnly)
				n.Wait(ackTimeout)
			}
		}, "capture-no-mads note 1", nil},
	})
}

func TestNAKs(t *testing.T) {
	notReady := func(n net, c *scenario.Attempt, from *scenario.Host, op decode.Opcode, naks int) *scenario.Queue {
		q := c.Establish().Queue(from)
		q.Request(op)
		n.persist(q, naks-1, func() { q.Respond(scenario.RNR) })
		q.Respond(scenario.RNR)
		return q
	}
	allowing := func(n net, retries uint8) *scenario.Attempt {
		c := n.dial()
		c.Reply.RNRRetryCount = retries
		return c
	}
	reads := func(n net, answered bool) {
		c := n.dial()
		c.Request.InitiatorDepth, c.Reply.ResponderResources = 16, 16
		q := c.Establish().Queue(n.client)
		for range 4 {
			q.Request(decode.OpReadRequest)
			if answered {
				q.Respond(scenario.ACK)
			}
		}
		q.Request(decode.OpReadRequest)
		q.Respond(scenario.NAKInvalid)
	}
	tell(t, roce, []story{
		{"no RNR retry is allowed", func(n net) { notReady(n, allowing(n, 0), n.client, decode.OpSendOnly, 1) },
			"rc-retries error 1", says("The REP (#2) gives an RNR retry count of 0", "status 13")},
		{"a cut REP still states it", func(n net) { notReady(n, allowing(n, 0), n.client, decode.OpSendOnly, 1); n.Snap(128) },
			"rc-retries error 1, capture-truncated note 3", nil},
		{"one that is cut before it", func(n net) { notReady(n, allowing(n, 0), n.client, decode.OpSendOnly, 1); n.Snap(112) },
			"capture-truncated note 3", nil},
		{"the REP's count does not bind the server", func(n net) { notReady(n, allowing(n, 0), n.server, decode.OpSendOnly, 1) }, "", nil},
		{"the program has set another count", func(n net) {
			q := notReady(n, allowing(n, 0), n.client, decode.OpSendOnly, 1)
			q.Resend()
			q.Respond(scenario.ACK)
		}, "", nil},
		{"the RNR retries run out", func(n net) { notReady(n, allowing(n, 3), n.client, decode.OpSendOnly, 4) }, "rc-retries error 1", says("only 3 retries")},
		{"one is left", func(n net) { notReady(n, allowing(n, 3), n.client, decode.OpSendOnly, 3) }, "rc-retries warning 1", nil},
		{"a write that is paged in", func(n net) { notReady(n, n.dial(), n.client, decode.OpWriteOnly, 4) }, "rc-retries warning 1", says("paged out")},
		{"a long write with immediate data starts again after each NAK", func(n net) {
			q := n.dial().Establish().Queue(n.client)
			const writeLastImmediate = 0x09
			for start := q.PSN; len(n.Frames) < 15; q.PSN = start {
				q.Request(decode.OpWriteFirst)
				q.Request(writeLastImmediate)
				q.Respond(scenario.RNR)
				n.Wait(ackTimeout)
			}
		}, "rc-retries warning 1", says("4 RNR NAKs", "no receive buffer")},
		{"too many reads in flight", func(n net) { reads(n, false) }, "rc-retries error 1", says("5 reads were in flight", "offered 16")},
		{"more reads than were offered", func(n net) {
			q := n.dial().Establish().Queue(n.client)
			q.Request(decode.OpReadRequest)
			q.Request(decode.OpReadRequest)
			q.Respond(scenario.NAKInvalid)
		}, "rc-retries error 1", says("192.0.2.1 sends more reads at once")},
		{"one server is not ready for two clients", func(n net) {
			notReady(n, allowing(n, 0), n.client, decode.OpSendOnly, 1)
			n.client = n.RoCE("192.0.2.3")
			notReady(n, allowing(n, 0), n.client, decode.OpSendOnly, 1)
		}, "rc-retries error 2", says("192.0.2.3 64-byte SEND")},
		{"one read at a time", func(n net) { reads(n, true) }, "rc-retries error 1", says("allows remote reads")},
	})
}

func TestDamagedData(t *testing.T) {
	damaged := func(n net, q *scenario.Queue, every int) {
		first := len(n.Frames)
		n.resend(q, decode.OpSendOnly, 7, ackTimeout)
		for i := first; i < len(n.Frames); i += every {
			n.Frames[i].Data[70] ^= 1
		}
	}
	tell(t, roce, []story{
		{"every try", func(n net) { damaged(n, n.dial().Establish().Queue(n.client), 1) }, "bad-icrc error 1", says("arrives damaged")},
		{"some tries", func(n net) { damaged(n, n.dial().Establish().Queue(n.client), 2) }, "rc-retries error 1", nil},
		{"a sender with no correct ICRC", func(n net) { damaged(n, n.lone(), 1) },
			"rc-retries error 1, capture-no-mads note 1", says("Likeliest first: the packets are damaged")},
	})
}

func TestRoCEVersions(t *testing.T) {
	mixed := func(n net) (out, back *scenario.Queue) {
		n.client.Transport = decode.RoCEv1
		back = n.server.Queue(n.client, 0x12, 0x11)
		back.PSN = 0x500000
		return n.lone(), back
	}
	tell(t, roce, []story{
		{"they answer each other", func(n net) {
			out, back := mixed(n)
			out.Send(nil)
			back.Send(nil)
		}, "capture-no-mads note 1", says("(acknowledged)")},
		{"they did, and then a request fails", func(n net) {
			out, _ := mixed(n)
			out.Send(nil)
			n.resend(out, decode.OpSendOnly, 3, ackTimeout)
		}, "rc-retries warning 1, capture-no-mads note 1", nil},
		{"they did, and then the other end's request fails", func(n net) {
			out, back := mixed(n)
			out.Send(nil)
			n.resend(back, decode.OpSendOnly, 3, ackTimeout)
		}, "rc-retries warning 1, capture-no-mads note 1", nil},
		{"they connected, and then a REQ fails", func(n net) {
			mixed(n)
			n.dial().Establish()
			n.repeat(4, 4*time.Second, n.dial().REQ)
		}, "cm-unanswered error 1", nil},
		{"neither answers", func(n net) {
			out, back := mixed(n)
			back.Request(decode.OpSendOnly)
			out.Request(decode.OpSendOnly)
			n.persist(out, 7, func() { back.Resend() })
		}, "roce-mismatch error 2, capture-no-mads note 1", says("192.0.2.1 sends RoCE v1", "192.0.2.2 sends RoCE v2")},
		{"one ignores the other's answers", func(n net) {
			out, _ := mixed(n)
			out.Request(decode.OpSendOnly)
			n.persist(out, 7, func() { out.Respond(scenario.ACK) })
		}, "roce-mismatch error 1, capture-no-mads note 1", nil},
		{"a REP in the other version is ignored", func(n net) {
			mixed(n)
			c := n.dial()
			n.repeat(4, 4*time.Second, func() pcaps.FrameNumber { c.REQ(); return c.REP() })
		}, "roce-mismatch error 1", nil},
		{"the peer uses the other version with a third host", func(n net) {
			out, _ := mixed(n)
			n.RoCE("192.0.2.3").Queue(n.server, 0x21, 0x22).Send(nil)
			n.resend(out, decode.OpSendOnly, 3, ackTimeout)
		}, "rc-retries warning 1, capture-no-mads note 1", says("does not take RoCEv1")},
	})
}
