package rules_test

import (
	"strings"
	"testing"
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/internal/dev/scenario"
	"github.com/madcap/madcap/pcaps"
)

const cmTimeout = 4300 * time.Millisecond

func (n net) refuse(times int, pause time.Duration, reason decode.RejectReason, private ...byte) {
	n.repeat(times, pause, func() pcaps.FrameNumber {
		c := n.dial()
		c.REQ()
		return c.REJ(reason, private...)
	})
}

func lustreRefusal(why byte) []byte { return []byte{0x91, 0x1b, 0xe9, 0x0b, 0x12, 0, why} }

const lustrePort = 987

func (n net) refuseLustre(why byte) {
	c := n.client.Dial(n.server, lustrePort)
	c.REQ()
	c.REJ(28, lustreRefusal(why)...)
}

func TestRefusals(t *testing.T) {
	tell(t, roce, []story{
		{"a clean connection", func(n net) { n.dial().Establish().Close(n.server) }, "", nil},
		{"no listener", func(n net) { n.refuse(1, 0, 8) }, "cm-rejected error 1", says("reason 8, invalid service ID", "REJECTED status 8", "port 7471")},
		{"two refusals are no loop", func(n net) { n.refuse(2, time.Second, 8) }, "cm-rejected error 2", nil},
		{"three are", func(n net) { n.refuse(3, time.Second, 8) }, "cm-reject-loop error 3", says("3 attempts", "[1 2 3 4 5 6]")},
		{"a loop with two REQs missing", func(n net) {
			for range 2 {
				n.dial().REJ(8)
				n.refuse(2, time.Second, 8)
			}
		}, "cm-reject-loop error 6", says("port 7471")},
		{"two services refuse twice each", func(n net) { n.refuse(2, 0, 8); n.refuseLustre(2); n.refuseLustre(2) }, "cm-rejected error 2, cm-rejected error 2", nil},
		{"a slow loop outlasts its flows", func(n net) { n.refuse(4, 4*time.Minute, 8) }, "cm-reject-loop error 4", nil},
		{"refusals over 5 minutes apart", func(n net) { n.refuse(3, 301*time.Second, 8) }, "cm-rejected error 3", nil},
		{"ten thousand refusals", func(n net) { n.refuse(10000, 50*time.Millisecond, 8) }, "cm-reject-loop error 10000", nil},
		{"a loop that recovers", func(n net) {
			n.refuse(3, time.Second, 28, []byte("busy")...)
			n.Wait(4 * time.Minute)
			n.dial().Establish()
		}, "cm-reject-loop warning 3", says(`"busy"`, "was accepted (#8)")},
		{"a success breaks the row", func(n net) {
			n.refuse(2, time.Second, 8)
			n.dial().Establish()
			n.refuse(2, time.Second, 8)
		}, "cm-rejected error 4", nil},
		{"so does one whose RTU was not captured", func(n net) {
			n.refuse(2, time.Second, 8)
			c := n.dial()
			c.REQ()
			c.REP()
			c.Close(n.client)
			n.refuse(2, time.Second, 8)
		}, "cm-rejected error 4", nil},
		{"accepted afresh under another comm ID", func(n net) {
			c := n.dial()
			c.REQ()
			c.MRA(n.server)
			c.REJ(28)
			n.Wait(cmTimeout)
			c.Reply.LocalID++
			c.Establish().Close(n.server)
		}, "cm-slow warning 1", nil},
		{"three clients are refused once each", func(n net) {
			for _, ip := range []string{"192.0.2.3", "192.0.2.4", "192.0.2.5"} {
				net{n.Capture, n.RoCE(ip), n.server}.refuse(1, 0, 8)
			}
		}, "cm-rejected error 3", says("3 clients -> 192.0.2.2")},
		{"a retransmission is not a new attempt", func(n net) {
			c := n.dial()
			n.repeat(3, cmTimeout, func() pcaps.FrameNumber { c.REQ(); return c.REJ(8) })
		}, "cm-rejected error 1, cm-retransmit warning 4", nil},
		{"a repeated REQ is judged afresh", func(n net) {
			c := n.dial()
			c.REQ()
			c.REJ(8)
			n.Wait(cmTimeout)
			c.Establish()
		}, "cm-retransmit warning 1", nil},
		{"a refused REP", func(n net) {
			c := n.dial()
			c.REQ()
			c.REP()
			c.RejectREP(28)
		}, "cm-rejected error 1", says("192.0.2.1 refused the REP")},
		{"a redirect", func(n net) { n.refuse(3, time.Second, 24) }, "cm-rejected note 3", says("no fault")},
		{"a withdrawn REQ", func(n net) { c := n.dial(); c.REQ(); c.Withdraw() }, "cm-rejected note 1", says("withdrew")},
		{"a refused lookup", func(n net) { l := n.client.Lookup(n.server, 7174); l.REQ(); l.REP(1) }, "cm-rejected error 1", says("no such service", "UNREACHABLE status 1")},
		{"a lookup", func(n net) { l := n.client.Lookup(n.server, 7174); l.REQ(); l.REP(0) }, "", nil},
		{"NVMe-oF says why", func(n net) {
			c := n.client.Dial(n.server, 4420)
			c.Private, c.Request.InitiatorDepth = []byte{0, 0, 0, 0, 32, 0, 31, 0}, 1
			c.REQ()
			c.REJ(28, 0, 0, 8, 0)
		}, "cm-rejected error 1", says("NVMe-oF admin queue refused: invalid ORD; the REQ asked for initiator depth 1")},
		{"Lustre negotiates", func(n net) { n.refuseLustre(7); n.client.Dial(n.server, lustrePort).Establish() }, "cm-rejected note 1", says("negotiation")},
		{"it does so before the capture began", func(n net) {
			n.client.Dial(n.server, lustrePort).REJ(28, lustreRefusal(7)...)
			n.client.Dial(n.server, lustrePort).Establish()
		}, "cm-rejected note 1", nil},
		{"Lustre fails to", func(n net) { n.refuseLustre(7) }, "cm-rejected error 1", nil},
		{"private data stays text", func(n net) { n.refuse(1, 0, 28, []byte("go away \x1b[2J now")...) }, "cm-rejected error 1", says("hex 676f2061776179201b")},
	})
}

func TestEveryReasonHasWords(t *testing.T) {
	for reason := decode.RejectReason(1); reason <= 36; reason++ {
		n := roce()
		n.refuse(1, 0, reason)
		f := analyze(n.Capture).Findings()[0]
		undefined := reason == 34 || reason == 36
		if strings.Contains(f.Means, "does not define") != undefined || strings.Contains(f.Means+f.Next, "%") {
			t.Errorf("reason %d: %s %s", reason, f.Means, f.Next)
		}
	}
}

func TestStaleConnection(t *testing.T) {
	reuse := func(n net, old *scenario.Attempt) {
		c := n.dial()
		c.Request.QPN = old.Request.QPN
		c.REQ()
		c.REJ(10)
	}
	tell(t, roce, []story{
		{"cleaned up", func(n net) {
			old := n.dial().Establish()
			n.Wait(time.Hour)
			reuse(n, old)
			old.Close(n.server)
		}, "cm-stale-connection error 1", says("belongs to cm-1", "cleaned up", "#6")},
		{"kept", func(n net) {
			old := n.dial().Establish()
			reuse(n, old)
			reuse(n, old)
		}, "cm-stale-connection error 2", says("keeps the old connection")},
		{"the old connection began before the capture", func(n net) {
			old := n.dial()
			n.Unseen(func() { old.Establish() })
			reuse(n, old)
			old.Close(n.server)
		}, "cm-stale-connection error 1", says("cleaned up", "does not show its start")},
		{"a QPN reused after a clean close", func(n net) {
			old := n.dial().Establish()
			old.Close(n.client)
			c := n.dial()
			c.Request.QPN = old.Request.QPN
			c.Establish()
		}, "", nil},
	})
}

func TestRace(t *testing.T) {
	race := func(n net, winnerConnects bool, private ...byte) {
		loser, winner := n.client.Dial(n.server, lustrePort), n.server.Dial(n.client, lustrePort)
		loser.REQ()
		winner.REQ()
		loser.REJ(28, private...)
		if winnerConnects {
			winner.REP()
			winner.RTU()
		}
		n.Wait(2 * time.Second)
	}
	tell(t, roce, []story{
		{"one wins", func(n net) { race(n, true) }, "cm-race note 1", says("which connected")},
		{"one wins, three times", func(n net) { race(n, true); race(n, true); race(n, true) }, "cm-race note 3", nil},
		{"the winner never connects", func(n net) {
			for range 3 {
				race(n, false, lustreRefusal(1)...)
			}
		}, "cm-reject-loop error 3", says("never connects")},
		{"Lustre says so", func(n net) { n.refuseLustre(1) }, "cm-race note 1", nil},
		{"no listener is no race", func(n net) { n.server.Dial(n.client, 7471).Establish(); n.refuse(1, 0, 8) }, "cm-rejected error 1", nil},
		{"an old connection is no rival", func(n net) {
			n.server.Dial(n.client, 7471).Establish()
			n.Wait(time.Minute)
			n.refuse(1, 0, 28)
		}, "cm-rejected error 1", nil},
		{"dialling back after a refusal is no race", func(n net) { n.refuse(1, 0, 28); n.server.Dial(n.client, 7471).Establish() }, "cm-rejected error 1", nil},
		{"the loser turns down its own REP", func(n net) {
			loser := n.dial()
			loser.REQ()
			n.server.Dial(n.client, 7471).Establish()
			loser.REP()
			loser.RejectREP(28)
		}, "cm-race note 1", says("192.0.2.1 refused")},
		{"both are refused", func(n net) {
			a, b := n.dial(), n.server.Dial(n.client, 7471)
			a.REQ()
			b.REQ()
			a.REJ(28)
			b.REJ(28)
		}, "cm-rejected error 1, cm-rejected error 1", nil},
	})
}

func TestSilences(t *testing.T) {
	tell(t, roce, []story{
		{"one retry proves nothing", func(n net) { n.repeat(2, cmTimeout, n.dial().REQ) }, "cm-retransmit warning 1", nil},
		{"a dead path", func(n net) { n.repeat(16, cmTimeout, n.dial().REQ) }, "cm-unanswered error 1", says("192.0.2.2 is down", "saw UNREACHABLE, status -110")},
		{"giving up is no answer", func(n net) { c := n.dial(); n.repeat(3, cmTimeout, c.REQ); c.Withdraw() }, "cm-unanswered error 1", says("gave up")},
		{"answered on the fourth try", func(n net) {
			c := n.dial()
			n.repeat(4, cmTimeout, c.REQ)
			c.REP()
			c.RTU()
		}, "cm-retransmit warning 3", nil},
		{"a full backlog", func(n net) {
			other, ignored := n.RoCE("192.0.2.3"), []*scenario.Attempt{n.dial(), n.dial(), n.dial()}
			for range 3 {
				for _, c := range ignored {
					c.REQ()
				}
				n.Wait(time.Second)
				other.Dial(n.server, 7471).Establish()
				n.Wait(cmTimeout)
			}
		}, "cm-unanswered error 3", says("answered other requests", "listen backlog on 192.0.2.2 is full")},
		{"a backlog that lets one through at once", func(n net) {
			ignored := []*scenario.Attempt{n.dial(), n.dial(), n.dial()}
			send := func() pcaps.FrameNumber { ignored[0].REQ(); ignored[1].REQ(); return ignored[2].REQ() }
			send()
			n.RoCE("192.0.2.3").Dial(n.server, 7471).Establish()
			n.Wait(cmTimeout)
			n.repeat(3, cmTimeout, send)
		}, "cm-unanswered error 3", says("later one at #4")},
		{"a server that dies in a burst", func(n net) {
			burst := []*scenario.Attempt{n.dial(), n.dial(), n.dial(), n.dial()}
			send := func() pcaps.FrameNumber { burst[1].REQ(); burst[2].REQ(); return burst[3].REQ() }
			burst[0].REQ()
			send()
			burst[0].REP()
			burst[0].RTU()
			n.Wait(cmTimeout)
			n.repeat(2, cmTimeout, send)
		}, "peer-silent error 3", nil},
		{"one request was waiting before the peer died", func(n net) {
			open := []*scenario.Attempt{n.dial(), n.dial(), n.dial(), n.dial()}
			open[0].REQ()
			n.Wait(time.Second)
			n.dial().Establish()
			n.repeat(3, cmTimeout, func() pcaps.FrameNumber { open[0].REQ(); open[1].REQ(); open[2].REQ(); return open[3].REQ() })
		}, "peer-silent error 4", nil},
		{"a DREP after a short announced timeout", func(n net) {
			c := n.dial()
			c.Request.RemoteCMTimeout = 16
			c.Establish().DREQ(n.client)
			n.Wait(400 * time.Millisecond)
			c.DREP(n.server)
		}, "cm-slow warning 1", nil},
		{"no RTU", func(n net) { c := n.dial(); c.REQ(); n.repeat(3, cmTimeout, c.REP) }, "cm-unanswered error 1", says("192.0.2.2 sent its REP 3 times")},
		{"data stands in for the RTU", func(n net) {
			c := n.dial()
			c.REQ()
			c.REP()
			c.Queue(n.client).Request(decode.OpSendOnly)
			n.Wait(time.Minute)
			c.Close(n.client)
		}, "", nil},
		{"no DREP", func(n net) {
			c := n.dial().Establish()
			n.repeat(3, cmTimeout, func() pcaps.FrameNumber { return c.DREQ(n.client) })
		}, "cm-unanswered error 1", says("DREQ 3 times")},
		{"a removed device", func(n net) {
			open := []*scenario.Attempt{n.dial().Establish(), n.dial().Establish()}
			n.Wait(time.Second)
			attempt := n.dial()
			n.repeat(3, cmTimeout, func() pcaps.FrameNumber { open[0].DREQ(n.client); open[1].DREQ(n.client); return attempt.REQ() })
		}, "peer-silent error 3", says("192.0.2.2 stopped answering", "last heard at #5")},
		{"a peer that comes back in time", func(n net) {
			n.dial().Establish()
			attempts := []*scenario.Attempt{n.dial(), n.dial(), n.dial()}
			n.repeat(3, cmTimeout, func() pcaps.FrameNumber { attempts[0].REQ(); attempts[1].REQ(); return attempts[2].REQ() })
			for _, c := range attempts {
				c.REP()
				c.RTU()
			}
		}, "cm-retransmit warning 6", nil},
		{"a slow application", func(n net) {
			c := n.dial()
			n.repeat(2, cmTimeout, c.REQ)
			c.MRA(n.server)
			n.Wait(20 * time.Second)
			c.REP()
			c.RTU()
		}, "cm-slow warning 1", says("application on 192.0.2.2 was slow")},
		{"an application that has not answered yet", func(n net) {
			c := n.dial()
			n.repeat(2, cmTimeout, c.REQ)
			c.MRA(n.server)
		}, "cm-slow warning 1", says("still neither accepted nor refused")},
		{"an application that is stuck, while its kernel answers each REQ with an MRA", func(n net) {
			c := n.dial()
			c.REQ()
			n.Wait(cmTimeout)
			n.repeat(4, 66*time.Second, func() pcaps.FrameNumber { c.REQ(); return c.MRA(n.server) })
		}, "cm-unanswered error 1", says("never accepted or refused")},
		{"connecting in under a second", func(n net) { c := n.dial(); c.REQ(); n.Wait(990 * time.Millisecond); c.REP(); c.RTU() }, "", nil},
		{"a late DREP", func(n net) {
			c := n.dial().Establish()
			c.DREQ(n.client)
			n.Wait(5 * time.Second)
			c.DREP(n.server)
		}, "cm-slow warning 1", says("the timeout is 4.295 s")},
		{"a DREP within the timeout", func(n net) { c := n.dial().Establish(); c.DREQ(n.client); n.Wait(3 * time.Second); c.DREP(n.server) }, "", nil},
		{"a timestamp that lies an hour back", func(n net) {
			n.dial().Establish()
			c := n.dial()
			n.Wait(-time.Hour)
			c.REQ()
			n.Wait(time.Hour)
			c.REP()
			c.RTU()
		}, "capture-clock note 1", nil},
	})
}

func TestSequenceAndMismatch(t *testing.T) {
	tell(t, roce, []story{
		{"an RTU after a refusal", func(n net) { c := n.dial(); c.REQ(); c.REJ(8); c.RTU() }, "cm-rejected error 1, cm-bad-sequence warning 1", says("had been refused at #2")},
		{"an RTU from the server", func(n net) {
			c := n.dial()
			c.REQ()
			c.REP()
			c.Send(n.server, decode.AttrRTU, &decode.RTU{CommIDs: c.IDs(n.server)})
		}, "cm-bad-sequence warning 1", nil},
		{"a second, different REP", func(n net) { c := n.dial(); c.REQ(); c.REP(); c.Reply.QPN++; c.REP() }, "cm-bad-sequence warning 1", nil},
		{"a DREQ with the wrong QPN", func(n net) { c := n.dial().Establish(); c.Reply.QPN++; c.DREQ(n.client) }, "cm-bad-sequence warning 1", says("but the receiver's is")},
		{"it is repeated, as its receiver drops it", func(n net) {
			c := n.dial().Establish()
			c.Reply.QPN++
			n.repeat(3, cmTimeout, func() pcaps.FrameNumber { return c.DREQ(n.client) })
		}, "cm-unanswered error 1, cm-bad-sequence warning 1", nil},
		{"a DREQ that names no QPN", func(n net) { c := n.dial().Establish(); c.Reply.QPN = 0; c.Close(n.client) }, "", nil},
		{"an RTU after its sender's DREQ", func(n net) { c := n.dial().Establish(); c.Close(n.client); n.Wait(time.Second); c.RTU() },
			"cm-bad-sequence warning 1", says("with the DREQ at #4")},
		{"a LAP after the end", func(n net) { c := n.dial().Establish(); c.Close(n.server); n.Wait(time.Second); c.LAP(decode.Path{}) },
			"cm-bad-sequence warning 1", nil},
		{"an MRA for each of two LAPs", func(n net) {
			c := n.dial().Establish()
			n.repeat(2, time.Second, func() pcaps.FrameNumber {
				c.LAP(decode.Path{})
				c.Send(n.server, decode.AttrMRA, &decode.MRA{CommIDs: c.IDs(n.server), Answered: decode.AnsweredOther})
				return c.APR(0)
			})
		}, "", nil},
		{"a REP that the capture missed", func(n net) {
			c := n.dial()
			c.REQ()
			n.Unseen(func() { c.REP() })
			c.RTU()
			c.Close(n.client)
		}, "capture-gap note 1", says("the REP")},
		{"crossed DREQs", func(n net) {
			c := n.dial().Establish()
			c.DREQ(n.client)
			c.DREQ(n.server)
			c.DREP(n.server)
			c.DREP(n.client)
		}, "", nil},
		{"two hosts choose one comm ID", func(n net) {
			c := n.dial()
			c.Reply.LocalID = c.Request.LocalID
			c.Establish().Close(n.server)
			d := n.RoCE("192.0.2.3").Dial(n.server, 7471)
			d.Request.LocalID = c.Request.LocalID
			d.Establish().Close(n.server)
		}, "", nil},
		{"two path migrations", func(n net) {
			c := n.dial().Establish()
			n.repeat(2, time.Second, func() pcaps.FrameNumber { c.LAP(decode.Path{SL: 1}); return c.APR(0) })
		}, "", nil},
		{"a repeated LAP", func(n net) {
			c := n.dial().Establish()
			n.repeat(2, cmTimeout, func() pcaps.FrameNumber { return c.LAP(decode.Path{SL: 1}) })
		}, "cm-retransmit warning 1", says("LAP")},
		{"too many reads", func(n net) {
			c := n.dial()
			c.Request.ResponderResources, c.Reply.InitiatorDepth = 4, 16
			c.Establish()
		}, "cm-mismatch warning 1", says("responder resources 4", "initiator depth 16")},
		{"as many as allowed", func(n net) {
			c := n.dial()
			c.Request.ResponderResources, c.Reply.InitiatorDepth = 16, 16
			c.Establish()
		}, "", nil},
		{"spare responder resources", func(n net) {
			c := n.dial()
			c.Request.InitiatorDepth, c.Reply.ResponderResources = 0, 4
			c.Establish()
		}, "", nil},
	})
}

func TestWhoIsOneRequester(t *testing.T) {
	tell(t, infiniBand, []story{
		{"the first REQ names the server", func(n net) { n.refuse(2, time.Second, 8) }, "cm-rejected error 2", nil},
		{"each try from another LID of its range", func(n net) {
			n.client.LID, n.client.LMC = 8, 2
			swept(n)
			for lid := range decode.LID(3) {
				net{n.Capture, n.client.At(8 + lid), n.server}.refuse(1, 0, 8)
			}
		}, "cm-reject-loop error 3", nil},
		{"three clients behind one router", func(n net) {
			for guid := range decode.GUID(3) {
				c := n.Port(20, 0x100+2*guid).Dial(n.server, 7471)
				c.Request.Primary.LocalLID, c.Request.Primary.RemoteLID = decode.PermissiveLID, decode.PermissiveLID
				c.REQ()
				c.REJ(8)
			}
		}, "cm-rejected error 3", nil},
		{"a repeat with another TID", func(n net) {
			c := n.dial()
			n.repeat(3, cmTimeout, func() pcaps.FrameNumber { c.TID++; return c.REQ() })
		}, "cm-unanswered error 1", nil},
		{"a comm ID used again after a close", func(n net) {
			c := n.dial().Establish()
			c.Close(n.client)
			c.TID++
			c.Establish()
		}, "", nil},
	})
}
