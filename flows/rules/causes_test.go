package rules_test

import (
	"testing"
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/internal/dev/scenario"
	"github.com/madcap/madcap/pcaps"
)

func TestTheCausesOfSilence(t *testing.T) {
	ignore := func(n net, port uint16) {
		c := n.client.Dial(n.server, port)
		n.repeat(3, cmTimeout, func() pcaps.FrameNumber { n.RoCE("192.0.2.3").Dial(n.server, port).Establish(); return c.REQ() })
	}
	withdraw := func(n net, times int, wait time.Duration) {
		n.repeat(times, time.Second, func() pcaps.FrameNumber { c := n.dial(); c.REQ(); n.Wait(wait); return c.Withdraw() })
	}
	waitForData := func(n net, repeats ...int) {
		var queues []*scenario.Queue
		for range repeats {
			queues = append(queues, n.dial().Establish().Queue(n.client))
		}
		for i, q := range queues {
			n.Wait(time.Second)
			n.resend(q, decode.OpSendOnly, repeats[i], time.Second)
		}
	}
	tell(t, roce, []story{
		{"a live server is not down", func(n net) { ignore(n, 7471) }, "cm-unanswered error 1", says("That 192.0.2.2 is down, or its RDMA port is: it sent other packets", "max_backlog")},
		{"a kernel listener has no backlog", func(n net) { ignore(n, lustrePort) }, "cm-unanswered error 1", says("Likely the request or its answer is dropped", "only programs have a backlog")},
		{"a DREQ waits for the application", func(n net) {
			c := n.dial().Establish()
			n.repeat(3, cmTimeout, func() pcaps.FrameNumber { return c.DREQ(n.client) })
		}, "cm-unanswered error 1", says("Likeliest first: the application on 192.0.2.2", "rdma_disconnect")},
		{"an MRA proves that the REP arrived", func(n net) {
			c := n.dial()
			c.REQ()
			c.REP()
			n.repeat(4, cmTimeout, func() pcaps.FrameNumber { c.REP(); return c.MRA(n.client) })
		}, "cm-unanswered error 1", says("The cause is that the application on 192.0.2.1", "dropped on the way: an MRA came back")},
		{"attempts withdrawn before the first resend", func(n net) { withdraw(n, 3, 2*time.Second) }, "cm-unanswered error 3", says("gave up after 2.000 s")},
		{"only two of them", func(n net) { withdraw(n, 2, 2*time.Second) }, "cm-rejected note 2", nil},
		{"withdrawn at once", func(n net) { withdraw(n, 3, 0) }, "cm-rejected note 3", nil},
		{"a success between them", func(n net) { withdraw(n, 2, 2*time.Second); n.dial().Establish(); withdraw(n, 2, 2*time.Second) }, "cm-rejected note 4", nil},
		{"one server ignores two clients", func(n net) {
			a, b := n.dial(), n.RoCE("192.0.2.3").Dial(n.server, 7471)
			n.repeat(3, cmTimeout, func() pcaps.FrameNumber { a.REQ(); return b.REQ() })
		}, "cm-unanswered error 2", says("2 clients -> 192.0.2.2")},
		{"data waits for a host that reboots", func(n net) { waitForData(n, 3, 3, 1); n.dial().Establish() }, "peer-silent error 3", says("did not answer from", "heard again", "data request")},
		{"two requests are repeated once", func(n net) { waitForData(n, 1, 1) }, "", nil},
	})
	tell(t, infiniBand, []story{
		{"a router's answers say nothing of the host behind it", func(n net) {
			far := func(guid decode.GUID) *scenario.Attempt {
				host := n.Port(9, guid)
				host.Prefix, host.GRH, n.client.GRH = 0xfec0<<48|2, true, true
				c := n.client.Dial(host, 7471)
				c.Request.Primary.LocalLID, c.Request.Primary.RemoteLID = decode.PermissiveLID, decode.PermissiveLID
				return c
			}
			c := far(0x91)
			n.repeat(3, cmTimeout, func() pcaps.FrameNumber { far(0x92).Establish(); return c.REQ() })
		}, "cm-unanswered error 1", says("fec0:0:0:2::91 (through LID 9) is down", "the router at LID 9")},
		{"a port answers all but SMInfo", func(n net) {
			n.client.Discover(n.server, toServer)
			n.repeat(3, 200*time.Millisecond, n.client.SMP(n.server, toServer, decode.MethodGet, decode.AttrSMInfo).Request)
			n.client.Discover(n.server, toServer)
		}, "mad-unanswered warning 1", says("The cause is that the subnet manager on host04")},
		{"a port answers all but one attribute", func(n net) {
			n.counters().Do()
			n.repeat(3, time.Second, n.client.Ask(n.server, decode.ClassPerf, decode.MethodGet, 0x36).Request)
			n.Wait(1200 * time.Millisecond)
			n.counters().Do()
		}, "mad-unanswered warning 1", says("Likeliest first: LID 4 drops this kind of request")},
		{"it is back only much later", func(n net) {
			n.counters().Do()
			n.repeat(3, time.Second, n.counters().Request)
			n.Wait(time.Minute)
			n.counters().Do()
		}, "mad-unanswered warning 1", says("Likeliest first: LID 4 or its RDMA port was down")},
		{"a lossy link is no dead host", func(n net) {
			for range 2 {
				e := n.counters()
				n.repeat(2, time.Second, e.Request)
				e.Answer()
			}
			for range 3 {
				n.repeat(3, time.Second, n.counters().Request)
			}
		}, "mad-retry warning 2, mad-unanswered warning 3", says("Likeliest first: the way to LID 4 loses many packets")},
		{"a wrong Q_Key", func(n net) {
			n.client.Datagram(n.server, decode.GeneralQP, decode.DETH{QKey: 1}, &decode.MAD{BaseVersion: 1, Class: decode.ClassPerf, Method: decode.MethodGet})
		}, "mad-malformed error 1", says("Q_Key")},
	})
}

// path is a query of the client's to the SA, which is the server.
func (n net) path() *scenario.Exchange { return n.client.AskPath(n.server, n.server) }

func (n net) answerPath(e *scenario.Exchange) {
	e.Answer(n.client.PathTo(n.server))
}

func (n net) servePath() pcaps.FrameNumber { return n.path().Do(n.client.PathTo(n.server)) }

func TestTheSubnetManagersHealth(t *testing.T) {
	unserved := func(e *scenario.Exchange) {
		e.Request()
		e.Fail(decode.StatusUnsupportedAttribute)
	}
	gone := func(n net) {
		n.servePath()
		n.Wait(time.Second)
		n.repeat(3, time.Second, func() pcaps.FrameNumber { unserved(n.path()); return 0 })
	}
	smInfo := func(n net, to *scenario.Host) *scenario.Exchange {
		return n.client.SMP(to, nil, decode.MethodGet, decode.AttrSMInfo)
	}
	retry := func(n net, tries int, pause, then time.Duration) {
		e := n.path()
		n.repeat(tries, pause, e.Request)
		n.Wait(then)
		n.answerPath(e)
	}
	tell(t, infiniBand, []story{
		{"the manager has exited", func(n net) {
			gone(n)
			n.repeat(3, time.Second, n.client.AskSA(n.server, decode.MethodGetTable, decode.AttrNodeRecord, 0).Request)
		}, "sm-absent error 3", says("No subnet manager runs on", "last real answer before was at 0.000 s (#2)")},
		{"it is started again", func(n net) { gone(n); n.Wait(time.Second); n.servePath() }, "sm-absent error 3", says("ran on", "It is back")},
		{"the SA lacks one attribute", func(n net) {
			n.repeat(3, 5*time.Second, func() pcaps.FrameNumber {
				unserved(n.client.AskSA(n.server, decode.MethodSet, decode.AttrInformInfo, 0))
				n.Wait(5 * time.Second)
				return n.servePath()
			})
		}, "mad-status note 3", nil},
		{"SMInfo at a port that never was a manager", func(n net) { unserved(smInfo(n, n.server)) }, "mad-status note 1", nil},
		{"SMInfo at the master's", func(n net) {
			smInfo(n, n.server).Do(&decode.SMInfo{GUID: n.server.GUID, State: decode.SMMaster})
			n.Wait(10 * time.Second)
			unserved(smInfo(n, n.server))
		}, "sm-absent error 1", nil},

		{"an answer long after the last try", func(n net) { n.servePath(); retry(n, 4, 200*time.Millisecond, 30*time.Second) }, "sa-stalled error 1", says("stalled for 30.6 s", "long after the last try")},
		{"after more than a minute", func(n net) { n.servePath(); retry(n, 4, 200*time.Millisecond, 90*time.Second) }, "sa-stalled error 1, capture-gap note 1", nil},
		{"the capture lost an answer, and later a request", func(n net) { n.servePath(); n.path().Request(); n.Wait(2 * time.Minute); n.answerPath(n.path()) }, "capture-gap note 1", nil},
		{"the queue starts with a request from before the capture", func(n net) {
			e := n.path()
			n.repeat(4, 200*time.Millisecond, e.Request)
			n.Wait(20 * time.Second)
			earlier := n.path()
			earlier.MAD.TID = 1
			n.answerPath(earlier)
			n.answerPath(e)
		}, "sa-stalled error 1", nil},
		{"a short stall", func(n net) { n.servePath(); retry(n, 2, time.Second, 500*time.Millisecond) }, "sa-stalled warning 1", nil},
		{"a retry that is answered at once", func(n net) { n.servePath(); retry(n, 2, time.Second, 0) }, "mad-retry warning 1", nil},
		{"one slow answer", func(n net) { n.servePath(); retry(n, 1, 0, 2*time.Second) }, "", nil},

		{"a retry in the first sweep", func(n net) { n.server.Assign(n.client, toClient, 2); retry(n, 2, 300*time.Millisecond, 0) }, "mad-retry note 1", says("first sweep")},
		{"a long first sweep, and a slow answer", func(n net) { n.server.Assign(n.client, toClient, 2); retry(n, 2, time.Second, 200*time.Millisecond) }, "mad-retry note 1", nil},
		{"one after the SA has answered", func(n net) {
			n.server.Assign(n.client, toClient, 2)
			n.servePath()
			retry(n, 2, 300*time.Millisecond, 0)
		}, "mad-retry warning 1", nil},

		{"each try with a new TID", func(n net) { n.repeat(3, time.Second, func() pcaps.FrameNumber { return n.path().Request() }) }, "mad-unanswered warning 1", says("3 times", "new TID")},
		{"a poll that is answered", func(n net) { n.repeat(3, time.Second, n.servePath) }, "", nil},
		{"several threads ask at once", func(n net) {
			n.servePath()
			n.repeat(3, time.Millisecond, func() pcaps.FrameNumber { return n.path().Request() })
		}, "", nil},
	})
}

func TestTheReasonsForRefusals(t *testing.T) {
	refuseJoin := func(n net, group decode.GID, status decode.Status) {
		e := join(n.client, n.server, group, 4)
		e.Request()
		e.Fail(status)
	}
	setPort := func(n net, state decode.PortState) {
		e := n.client.SMP(n.server, toServer, decode.MethodSet, decode.AttrPortInfo, &decode.PortInfo{State: state})
		e.Request()
		e.Fail(decode.StatusBadValue)
	}
	tell(t, infiniBand, []story{
		{"no such group", func(n net) { refuseJoin(n, broadcastGroup, decode.StatusSATooFewComponents) }, "mad-status warning 1", says("ipoib flag", "1B11")},
		{"no free MLID", func(n net) { refuseJoin(n, broadcastGroup, decode.StatusSANoResources) }, "mad-status warning 1", says("MLID", "1B19")},
		{"MTU, rate or partition", func(n net) { refuseJoin(n, broadcastGroup, decode.StatusSAInvalidRequest) }, "mad-status warning 1", says("1B12", "1B14")},
		{"no P_Key yet", func(n net) {
			group := broadcastGroup
			group[4], group[5] = 0x80, 0
			refuseJoin(n, group, decode.StatusSATooFewComponents)
		}, "mad-status warning 1", says("0x8000 is invalid")},
		{"a port is active already", func(n net) { setPort(n, decode.PortActive) }, "", nil},
		{"another value is refused", func(n net) { setPort(n, 0) }, "mad-status warning 1", nil},
		{"a test tool", func(n net) {
			for attribute := range decode.Attribute(5) {
				e := n.client.Ask(n.server, decode.ClassPerf, decode.MethodGet, 0x10+attribute)
				e.Request()
				e.Fail(decode.StatusBadValue)
			}
		}, "mad-status warning 5", says("5 different requests")},
	})
	tell(t, roce, []story{
		{"the next try is accepted", func(n net) { n.refuse(1, 0, 8); n.dial().Establish() }, "cm-rejected warning 1", says("was not listening yet", "wrong port or address: the same service accepted")},
		{"a service stops", func(n net) { n.dial().Establish(); n.Wait(time.Second); n.refuse(3, time.Second, 8) }, "cm-reject-loop error 3", says("last accepted a connection at 0.000 s (#2)", "had stopped listening")},
		{"one client loops, and another tries once", func(n net) {
			net{n.Capture, n.RoCE("192.0.2.3"), n.server}.refuse(1, 0, 8)
			n.refuse(3, time.Second, 8)
		}, "cm-reject-loop error 4", says("2 clients")},
		{"bursts", func(n net) { n.repeat(4, 10*time.Second, func() pcaps.FrameNumber { n.refuse(3, 0, 8); return 0 }) }, "cm-reject-loop error 12", says("in bursts of 3, every 10.0 s")},
		{"a back-off", func(n net) {
			for i := range 5 {
				n.refuse(1, 0, 8)
				n.Wait(time.Second << i)
			}
		}, "cm-reject-loop error 5", says("pauses growing from 1.000 s to 8.000 s")},
		{"NFS has its own fix", func(n net) { c := n.client.Dial(n.server, 20049); c.REQ(); c.REJ(8) }, "cm-rejected error 1", says("nfsd")},
	})
}

func TestCrossedConnects(t *testing.T) {
	const rdsPort = 18634
	refuseRDS := func(n net) {
		n.repeat(4, 100*time.Millisecond, func() pcaps.FrameNumber { c := n.client.Dial(n.server, rdsPort); c.REQ(); return c.REJ(28, 1) })
	}
	tell(t, roce, []story{
		{"each listens on its own port", func(n net) {
			winner, loser := n.client.Dial(n.server, 40001), n.server.Dial(n.client, 51002)
			winner.REQ()
			loser.REQ()
			loser.REJ(28)
			winner.REP()
			winner.RTU()
		}, "cm-race note 1", nil},
		{"a connection to another service is up already", func(n net) { n.server.Dial(n.client, 2049).Establish(); n.refuse(1, 0, 28) }, "cm-rejected error 1", nil},
		{"RDS is refused until the other end connects", func(n net) { refuseRDS(n); n.server.Dial(n.client, rdsPort).Establish() }, "cm-race note 4", says("were connected at #10")},
		{"the other end never does", refuseRDS, "cm-reject-loop error 4", nil},
	})
}

func TestAFirstConnectionClosedEarly(t *testing.T) {
	queues := func(n net, port uint16, from, to int) (made []*scenario.Attempt) {
		for queue := from; queue < to; queue++ {
			c := n.client.Dial(n.server, port)
			if port == 4420 {
				c.Private = []byte{0, 0, byte(queue), 0, 32, 0, 31, 0}
			}
			made = append(made, c.Establish())
			n.Wait(200 * time.Millisecond)
		}
		return made
	}
	session := func(n net, port uint16, after int, closer *scenario.Host) {
		made := queues(n, port, 0, 3)
		made[0].Close(n.server)
		for _, c := range append(made[1:], queues(n, port, 3, 3+after)...) {
			c.Close(closer)
		}
	}
	tell(t, roce, []story{
		{"NVMe-oF's admin queue", func(n net) { session(n, 4420, 1, n.client) }, "cm-closed-early warning 1", says("--keep-alive-tmo", "2 more connections")},
		{"the target is removed, and the host dials again", func(n net) {
			for _, c := range queues(n, 4420, 0, 3) {
				c.Close(n.server)
			}
			queues(n, 4420, 0, 1)
		}, "", nil},
		{"a discovery connection stays open", func(n net) { queues(n, 4420, 0, 1); session(n, 4420, 1, n.client) }, "cm-closed-early warning 1", says("closed cm-4")},
		{"the server closes that one", func(n net) {
			discovery := queues(n, 4420, 0, 1)[0]
			queues(n, 4420, 0, 4)
			discovery.Close(n.server)
			queues(n, 4420, 4, 8)
		}, "", nil},
		{"sooner than any keep-alive time", func(n net) { queues(n, 4420, 0, 2)[0].Close(n.server); queues(n, 4420, 2, 3) }, "", nil},
		{"after the last queue was made", func(n net) { session(n, 4420, 0, n.server) }, "", nil},
		{"another protocol gives up", func(n net) { session(n, 7471, 3, n.client) }, "cm-closed-early warning 1", nil},
		{"the first connection only swaps addresses", func(n net) {
			first, second := n.dial().Establish(), n.dial().Establish()
			first.Close(n.server)
			for _, c := range append(queues(n, 7471, 2, 6), second) {
				c.Close(n.client)
			}
		}, "", nil},
		{"a server closes each when it is done", func(n net) { session(n, 7471, 3, n.server) }, "", nil},
	})
}

func TestOneGUIDOnTwoHosts(t *testing.T) {
	reuse := func(n net, idOffset decode.CommID, oldAnswers bool) {
		old, twin := n.dial().Establish(), n.RoCE("192.0.2.3")
		twin.NodeGUID = n.server.NodeGUID
		c := n.client.Dial(twin, 7471)
		c.Reply.QPN, c.Reply.LocalID = old.Reply.QPN, old.Reply.LocalID+idOffset
		c.REQ()
		c.REP()
		c.RejectREP(10)
		old.DREQ(n.client)
		if oldAnswers {
			old.DREP(n.server)
		}
	}
	tell(t, roce, []story{
		{"both answer", func(n net) { reuse(n, 1<<28, true) }, "guid-duplicate error 1", says("192.0.2.2 and 192.0.2.3 both have GUID")},
		{"one host has two addresses", func(n net) { reuse(n, 1, true) }, "cm-stale-connection error 1", says("come from one kernel")},
		{"a host came back at another address", func(n net) { reuse(n, 1<<28, false) }, "cm-stale-connection error 1", nil},
	})
	sendFrom := func(n net, lids ...decode.LID) {
		for _, lid := range lids {
			n.server.At(lid).ARPRequest(n.client.IP)
			n.Wait(15 * time.Second)
		}
	}
	tell(t, infiniBand, []story{
		{"two LIDs in turn", func(n net) { sendFrom(n, 4, 9, 4, 9) }, "guid-duplicate error 1, capture-no-mads note 1, lid-changed note 3", nil},
		{"a move and a move back", func(n net) { sendFrom(n, 4, 9, 4) }, "capture-no-mads note 1, lid-changed note 2", nil},
	})
}

func TestWhatElseASilenceShows(t *testing.T) {
	withdraw := func(n net, after time.Duration) {
		n.repeat(4, time.Second, func() pcaps.FrameNumber {
			c := n.dial()
			c.REQ()
			n.Wait(after)
			return c.Withdraw()
		})
	}
	tell(t, roce, []story{
		{"a DREQ after data that got no answer", func(n net) {
			c := n.dial().Establish()
			n.resend(c.Queue(n.client), decode.OpSendOnly, 7, ackTimeout)
			n.repeat(4, 4*time.Second, func() pcaps.FrameNumber { return c.DREQ(n.client) })
		}, "rc-retries error 1, cm-unanswered error 1", says("did not acknowledge data either")},
		{"a short timeout, and a peer that is never heard", func(n net) { withdraw(n, 500*time.Millisecond) }, "cm-unanswered error 4", nil},
		{"the peer was heard before", func(n net) { n.dial().Establish(); withdraw(n, 500*time.Millisecond) }, "cm-rejected note 4", nil},
		{"attempts that are cancelled at once", func(n net) { withdraw(n, time.Millisecond) }, "cm-rejected note 4", nil},
		{"the peer comes up", func(n net) { withdraw(n, 2*time.Second); n.dial().Establish() }, "cm-unanswered error 4", says("as in a reboot; the request")},
	})
	dialAsLimited := func(n net) *scenario.Attempt {
		c := n.dial()
		c.Request.PKey = 0x7fff
		return c
	}
	tell(t, infiniBand, []story{
		{"a limited member dials", func(n net) { n.repeat(4, 4*time.Second, dialAsLimited(n).REQ) }, "cm-unanswered error 1", says("limited member", "0x7fff")},
		{"and is accepted", func(n net) { dialAsLimited(n).Establish() }, "", nil},
	})
}

func TestFaultsThatHeal(t *testing.T) {
	staleReply := func(n net) {
		c := n.dial()
		c.REQ()
		c.REP()
		c.RejectREP(decode.RejectStaleConnection)
	}
	tell(t, roce, []story{
		{"a stale REP, and then a connection", func(n net) { staleReply(n); n.dial().Establish() }, "cm-stale-connection warning 1", says("It is over")},
		{"every REP is stale", func(n net) { staleReply(n); staleReply(n); staleReply(n) }, "cm-stale-connection error 3", nil},
	})
	askInVain := func(n net, times int) {
		n.servePath()
		for range times {
			n.path().Request()
			n.Wait(2 * time.Second)
		}
		n.servePath()
	}
	tell(t, infiniBand, []story{
		{"the sixth TID is answered", func(n net) { askInVain(n, 5) }, "mad-retry warning 1", says("6 times", "That cost 10.0 s")},
		{"three threads ask, and each is answered", func(n net) {
			asked := []*scenario.Exchange{n.path(), n.path(), n.path()}
			for _, e := range asked {
				e.Request()
				n.Wait(250 * time.Millisecond)
			}
			for _, e := range asked {
				n.answerPath(e)
			}
		}, "", nil},
		{"a poll whose one answer the capture lacks", func(n net) { askInVain(n, 1) }, "", nil},
	})
}
