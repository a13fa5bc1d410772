package rules_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/dev/scenario"
	"github.com/madcap/madcap/pcaps"
)

func TestWhatIsOneFlow(t *testing.T) {
	for _, st := range []story{
		{name: "a connection outlives the LIDs of both its ends", want: "[{cm closed 1}]", play: func(n net) {
			c := n.dial().Establish()
			n.client.LID, n.server.LID = 8, 9
			c.Close(n.server)
		}},
		{name: "so does one that is made after another has", want: "[{cm closed 2}]", play: func(n net) {
			for _, lid := range []decode.LID{8, 10} {
				c := n.dial().Establish()
				n.client.LID, n.server.LID = lid, lid+1
				c.Close(n.server)
			}
		}},
		{name: "a trap that was repressed is over", want: "[{mad answered 3}]", play: func(n net) {
			e := n.client.Trap(n.server, decode.Notice{Trap: decode.TrapCapabilityChange})
			n.repeat(3, time.Second, func() pcaps.FrameNumber { return e.Do() })
		}},
		{name: "a Baseboard answer is a Send", want: "[{mad answered 1}]", play: func(n net) {
			mad := decode.MAD{Class: decode.ClassBaseboard, Method: decode.MethodSend, Attribute: 0x20, TID: 5}
			n.client.Send(n.server, mad)
			mad.Modifier = 1
			n.server.Send(n.client, mad)
		}},
	} {
		n := infiniBand()
		st.play(n)
		if got := fmt.Sprint(analyze(n.Capture).Summary().Flows); got != st.want {
			t.Errorf("%s: got %s, want %s", st.name, got, st.want)
		}
	}
}

func TestOnlyDataAnswersARead(t *testing.T) {
	for _, withData := range []bool{false, true} {
		n := roce()
		c := n.dial().Establish()
		q := c.Queue(n.client)
		q.Request(decode.OpReadRequest)
		n.repeat(3, time.Second, q.Resend)
		if withData {
			q.Respond(scenario.ACK)
		} else {
			n.server.Packet(n.client, decode.BTH{Opcode: decode.OpAcknowledge, DestQP: c.Request.QPN, PSN: c.Reply.StartingPSN}, &decode.AETH{Syndrome: scenario.ACK})
		}
		answered := !withData
		a := flows.New(flows.Options{OnFlow: func(f *flow.Flow) { answered = f.Connection.Data.Answered }})
		if err := a.Read(n.Reader()); err != nil {
			t.Fatal(err)
		}
		a.Close()
		if answered != withData {
			t.Errorf("with data %v: answered is %v", withData, answered)
		}
	}
}

func TestWhatTheTrackersBelieve(t *testing.T) {
	disconnectXRC := func(n net, named decode.QPN) {
		c := n.dial()
		c.Reply.QPN, c.Reply.EECN = 0, 0x55
		c.Establish().Reply.QPN = named
		c.Close(n.client)
	}
	askAgain := func(n net, returnRoute decode.Route) {
		get := swept(n).sm.SMP(n.server, toServer, decode.MethodGet, decode.AttrPortInfo)
		get.ReturnRoute = returnRoute
		n.Wait(time.Minute)
		get.Do(n.server.At(9).PortInfo(n.Port(1, 0x11)))
	}
	useAfterSwap := func(n net, pause time.Duration) {
		s := swept(n)
		n.counters().Do()
		s.sm.Assign(n.server, toServer, 9)
		s.sm.Assign(s.third, toThird, 4)
		n.Wait(pause)
		n.client.Ask(s.third, decode.ClassPerf, decode.MethodGet, 0x12).Do()
	}
	tell(t, infiniBand, []story{
		{"an XRC REP has its QPN in the EECN", func(n net) { disconnectXRC(n, 0x66) }, "cm-bad-sequence warning 1", says("is 0x55")},
		{"a DREQ names that QPN", func(n net) { disconnectXRC(n, 0x55) }, "", nil},
		{"an answer by another return path is another port's", func(n net) { askAgain(n, decode.Route{1, 2}) }, "", nil},
		{"by the same path it is a move", func(n net) { askAgain(n, decode.Route{1, 1}) }, "lid-changed note 1", nil},
		{"the SA contradicts a fresh report", func(n net) { swept(n); n.resolve(n.server.At(9)) }, "bad-record note 1", says("just after it reported LID 4")},
		{"it was asked before that report", func(n net) {
			e := n.client.AskPath(n.Port(1, 0x11), n.server)
			e.Request()
			swept(n)
			e.Answer(n.client.PathTo(n.server.At(9)))
		}, "", nil},
		{"a packet in flight reaches a LID's new owner", func(n net) { useAfterSwap(n, 0) }, "lid-changed note 2", nil},
		{"a later one does", func(n net) { useAfterSwap(n, 2*time.Second) }, "lid-changed note 2, lid-reused note 1", nil},
	})
}

func TestOverloadIsMeasuredAgainstTheBestSeconds(t *testing.T) {
	n := infiniBand()
	n.load(10, 100*time.Millisecond, 0)
	n.load(10, 100*time.Millisecond, 0)
	n.load(10, time.Millisecond, 0)
	n.load(400, 150*time.Millisecond, 10)
	if f := analyze(n.Capture).Findings(); len(f) == 0 || f[0].Rule != "sa-overload" {
		t.Errorf("got %+v", f)
	}
}
