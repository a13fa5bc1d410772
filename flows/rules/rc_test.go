package rules_test

import (
	"testing"
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/internal/dev/scenario"
	"github.com/madcap/madcap/pcaps"
)

func (n net) resend(q *scenario.Queue, op decode.Opcode, repeats int, pause time.Duration) {
	q.Request(op)
	for range repeats {
		n.Wait(pause)
		q.Resend()
	}
}

func TestDataQueuePairs(t *testing.T) {
	const ackTimeout = 500 * time.Millisecond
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
		{"three repeats", func(n net) { fail(n, 1, 3) }, "rc-retries warning 1", says("192.0.2.2 sent one", "RDMA READ 4 times", "status 12")},
		{"two lost connections", func(n net) { fail(n, 2, 6); n.dial().Establish() }, "rc-retries warning 2", nil},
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
		}, "rc-retries warning 1", says("remote access error", "status 10")},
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
			n.resend(n.client.Queue(n.server, 0x11, 0x12), decode.OpSendOnly, 7, ackTimeout)
		}, "rc-retries warning 1, capture-no-mads note 1", says("QPN 0x12", "some other way")},
		{"no CM, a fatal NAK", func(n net) {
			q := n.client.Queue(n.server, 0x11, 0x12)
			q.Request(decode.OpWriteOnly)
			q.Respond(scenario.NAKAccess)
		}, "rc-retries warning 1, capture-no-mads note 1", says("192.0.2.2 answered a request of 192.0.2.1")},
		{"no CM, a long run of quick resends", func(n net) {
			n.resend(n.client.Queue(n.server, 0x11, 0x12), decode.OpSendOnly, 7, 500*time.Microsecond)
		}, "rc-retries warning 1, capture-no-mads note 1", nil},
		{"no CM, four copies of each packet", func(n net) {
			q := n.client.Queue(n.server, 0x11, 0x12)
			n.resend(q, decode.OpSendOnly, 3, 0)
			n.resend(q, decode.OpSendOnly, 3, 0)
		}, "capture-no-mads note 1", nil},
		{"no CM, a program that runs again with the same PSN", func(n net) {
			for range 6 {
				q := n.client.Queue(n.server, 0x11, 0x12)
				q.PSN = 0
				q.Request(decode.OpSendOnly)
				q.Respond(scenario.ACK)
				n.Wait(time.Second)
			}
		}, "capture-no-mads note 1", nil},
		{"two versions of RoCE", func(n net) {
			old := n.RoCEv1("192.0.2.3")
			old.Queue(n.server, 0x11, 0x12).Request(decode.OpSendOnly)
			n.server.Queue(old, 0x12, 0x11).Request(decode.OpSendOnly)
		}, "capture-no-mads note 1, roce-mismatch note 1", says("192.0.2.3 sends RoCE v1 and 192.0.2.2 sends RoCE v2, to each other")},
	})
}
