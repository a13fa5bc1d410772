package rules

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/ulp"
	"github.com/madcap/madcap/pcaps"
)

// silenceCauses are those that have no finding of their own. Every rule for a MAD that goes unanswered lists them.
var silenceCauses = []*check.Cause{
	newCause(70, askedForTime, describeStuckApplication, check.Silence),
	newCause(68, ignoresSMInfo, describeStoppedManager, check.Silence),
	newCause(66, senderRenumbered, describeRenumberedSender, check.Silence, check.Delay),
	newCause(60, awaitsDisconnect, describeNoDisconnect, check.Silence),
	newCause(58, lossyLink, describeLossyLink, check.Silence),
	newCause(59, limitedRequester, describeLimitedRequester, check.Silence),
	newCause(55, saSilent, describeSilentSA, check.Silence),
	newCause(57, agentSelective, describeSelectiveAgent, check.Silence),
	newCause(56, saSelective, describeSelectiveSA, check.Silence),
	newCause(50, peerDown, describeDownPeer, check.Silence),
	newCause(47, behindRouter, describeRouter, check.Silence),
	newCause(45, backlogFull(true), describeBacklog, check.Silence),
	newCause(42, noRDMAThere, describeNoRDMA, check.Silence),
	newCause(40, droppedOnTheWay, describeDrops, check.Silence),
	newCause(30, backlogFull(false), describeBacklog, check.Silence),
	newCause(25, agentStuck, describeAgent, check.Silence),
}

// awaited returns the CM message that went unanswered, or 0.
func (v victim) awaited() decode.Attribute { return v.wait().Message }

func (v victim) asksSA() bool {
	e := v.exchange()
	return e != nil && e.Class == decode.ClassSA && e.Method != decode.MethodReport
}

func (v victim) asksSMInfo() bool {
	e := v.exchange()
	return e != nil && e.Class.IsSMP() && e.Attribute == decode.AttrSMInfo
}

// answeredOthers returns a later request that the peer answered while the victim waited.
func (v victim) answeredOthers() pcaps.Mark {
	if w := v.wait(); w.PeerAnswered.Frame > w.First.Frame && !v.routed() {
		return w.PeerAnswered
	}
	return pcaps.Mark{}
}

func askedForTime(v victim) check.Verdict {
	if mra := v.wait().Acknowledged; mra.Seen() {
		return proven(nil, "its kernel had the message, and asked for more time with an MRA", mra)
	}
	return impossible
}

func describeStuckApplication(v victim) (claim, next string) {
	return "the application on " + v.peer() + " never accepted or refused the connection", "Look at what that application is stuck on."
}

// answeredJustBefore returns a request that the peer answered right before the one that it did not.
func (v victim) answeredJustBefore(within time.Duration) pcaps.Mark {
	if w := v.wait(); w.PeerAnswered.Seen() && w.PeerAnswered.At > w.First.At-within {
		return w.PeerAnswered
	}
	return pcaps.Mark{}
}

// heardAgain returns the packet that ended the peer's silence.
func (v victim) heardAgain() pcaps.Mark {
	if s := v.wait().Silence; s != nil {
		return s.Back
	}
	return pcaps.Mark{}
}

func ignoresSMInfo(v victim) check.Verdict {
	if !v.asksSMInfo() {
		return impossible
	}
	if other := v.answeredJustBefore(lastWords); other.Seen() && !v.wait().Lossy.Seen() {
		return proven(nil, "its port answers other requests", other)
	}
	return undecided
}

func describeStoppedManager(v victim) (claim, next string) {
	return "the subnet manager on " + v.peer() + " has stopped or hangs", "Read its log, and see which one is master now (`sminfo`)."
}

// senderRenumbered is about a LID that the subnet manager has not given, and so has no route to.
func senderRenumbered(v victim) check.Verdict {
	lid := v.from.Host.LID()
	if lid == 0 {
		return impossible
	}
	for _, p := range [...]*flow.Port{v.from.Port, v.Departure(lid).Port} {
		if p == nil || len(p.History) < 2 {
			continue
		}
		i := slices.IndexFunc(p.History[1:], func(b flow.Binding) bool { return b.LID == lid && b.Source == flow.FromPortInfo && b.Assigned == 0 })
		if i >= 0 && p.History[i].Frame < v.At.Frame && (len(p.History) == i+2 || p.History[i+2].Frame > v.At.Frame) {
			return undecided
		}
	}
	return impossible
}

func describeRenumberedSender(v victim) (claim, next string) {
	return fmt.Sprintf("the sender's own LID %d was set without the subnet manager, so answers cannot reach it", v.from.Host.LID()),
		"Make the subnet manager sweep (`pkill -HUP opensm`), and find what set the LID, such as ibportstate."
}

func awaitsDisconnect(v victim) check.Verdict {
	if v.awaited() != decode.AttrDREQ {
		return impossible
	}
	// An adapter acknowledges data whatever its application does.
	if data := dataWait(v.Case); data != nil && data.By == v.Side && data.Failed() && !v.heardMeanwhile().Seen() {
		return ruledOut("its adapter did not acknowledge data either", data.First, data.Last)
	}
	return undecided
}

func limitedRequester(v victim) check.Verdict {
	if v.awaited() != decode.AttrREQ || !v.native() || v.wait().Acknowledged.Seen() {
		return impossible
	}
	key := v.connection().Request.PKey
	return openIf(key != 0 && !key.IsFull() && !v.wait().PeerHeard.Seen())
}

func describeLimitedRequester(v victim) (claim, next string) {
	return bothLimited(v, v.connection().Request.PKey)
}

func describeNoDisconnect(v victim) (claim, next string) {
	return "the application on " + v.peer() + " is busy or stuck, as the DREP goes out only when it calls rdma_disconnect or destroys its ID",
		"See whether that application still runs and handles its DISCONNECTED event."
}

func saSilent(v victim) check.Verdict {
	if other := v.answeredOthers(); v.asksSA() && other.Seen() {
		return ruledOut("it answered a later request", other)
	}
	return openIf(v.asksSA() || v.exchange() != nil && v.exchange().Method == decode.MethodTrap)
}

func describeSilentSA(v victim) (claim, next string) {
	return "the subnet manager on " + v.peer() + " has stopped, hangs or is no longer master", "See which one is master (`sminfo`), and read its log."
}

func saSelective(v victim) check.Verdict {
	return openIf(v.asksSA() && (v.answeredOthers().Seen() || v.answeredJustBefore(time.Second).Seen() && v.heardAgain().Seen()))
}

func describeSelectiveSA(victim) (claim, next string) {
	return "the SA drops this request, as OpenSM does for a wrong SM_Key, a method that it lacks, or a queue of over 10 s",
		"Look in the subnet manager's log for ERR 1A04 (SM_Key) and ERR 1A02 (method)."
}

// agentSelective is about a node that answers right before a request and right after its sender has given up.
func agentSelective(v victim) check.Verdict {
	w, e := v.wait(), v.exchange()
	if e == nil || v.asksSA() || v.asksSMInfo() || e.Method == decode.MethodTrap || w.Lossy.Seen() {
		return impossible
	}
	const nextCommand = time.Second
	back := v.heardAgain()
	return openIf(v.answeredJustBefore(lastWords).Seen() && back.Seen() && back.At < w.Last.At+w.Pause()+nextCommand)
}

func describeSelectiveAgent(v victim) (claim, next string) {
	return v.peer() + " drops this kind of request, as it answered others just before and after", "Ask for the same again. If only that fails, its firmware lacks it."
}

func lossyLink(v victim) check.Verdict { return openIf(v.wait().Lossy.Seen()) }

func describeLossyLink(v victim) (claim, next string) {
	return fmt.Sprintf("the way to %s loses many packets, as other requests got through only after a retry (%s)", v.peer(), cite(v.wait().Lossy)), findLoss(v.flow.Transport)
}

func peerDown(v victim) check.Verdict {
	if heard := cmp.Or(v.wait().Acknowledged, v.heardMeanwhile()); heard.Seen() && !v.routed() {
		return ruledOut("it sent other packets meanwhile", heard)
	}
	return undecided
}

func describeDownPeer(v victim) (claim, next string) {
	if p := v.to.Port; p != nil && p.Type == decode.NodeSwitch {
		return v.peer() + " has lost power or its links", "Check its power, and its links from the neighbouring switches (`iblinkinfo`)."
	}
	if e := v.end(v.to, v.Side.Other()); e.Route != "" && v.to.Port == nil {
		return cmp.Or(e.Name, "the node at the end of "+v.peer()) + " is down, or a link on that route is", walkRoute(e)
	}
	if v.heardAgain().Seen() && !v.heardMeanwhile().Seen() {
		return v.peer() + " or its RDMA port was down for that time, as in a reboot", "On " + v.peer() + " read the kernel log from that time."
	}
	return v.peer() + " is down, or its RDMA port is", "On " + v.peer() + " check the port with `rdma link`, and read the kernel log from that time."
}

func walkRoute(e flow.Endpoint) string {
	return "Walk the route hop by hop with `smpquery -D nodeinfo " + cmp.Or(when(e.LID == 0 || e.LID == decode.PermissiveLID, "%s", e.Route), "ROUTE") + "` from the port that asked, or see `iblinkinfo`."
}

func behindRouter(v victim) check.Verdict { return openIf(v.routed()) }

func describeRouter(v victim) (claim, next string) {
	return fmt.Sprintf("the router at LID %d has no route to it, or back", v.to.Host.LID()), "Capture in the other subnet to see whether the REQ arrives."
}

// backlogFull is likelier than loss if the server is heard, and less likely if it is not.
func backlogFull(heard bool) func(victim) check.Verdict {
	return func(v victim) check.Verdict {
		conn := v.connection()
		if v.awaited() != decode.AttrREQ || !conn.Request.HasIPHeader && !conn.Request.Cut || heard != (v.heardMeanwhile().Seen() && !v.routed()) {
			return impossible
		}
		switch mra := v.wait().Acknowledged; {
		case mra.Seen():
			return ruledOut("it sent an MRA", mra)
		case ulp.ListenerOf(ulp.RequestOf(conn)).InKernel:
			return ruledOut("that service listens in the kernel, and only programs have a backlog")
		}
		return undecided
	}
}

func describeBacklog(v victim) (claim, next string) {
	return "the listen backlog on " + v.peer() + " is full, so that Linux drops the REQ without a word",
		"Check that the service accepts connections promptly, and raise its backlog (net.rdma_ucm.max_backlog caps it)."
}

func noRDMAThere(v victim) check.Verdict {
	return openIf(!v.native() && !v.wait().PeerHeard.Seen() && !v.heardAgain().Seen())
}

func describeNoRDMA(v victim) (claim, next string) {
	return "it has no RDMA device on that address, or one with another RoCE version", "On " + v.peer() + " look for that address in `ibv_devinfo -v`."
}

func droppedOnTheWay(v victim) check.Verdict {
	if mra := v.wait().Acknowledged; mra.Seen() {
		return ruledOut("an MRA came back for it", mra)
	}
	return openIf(!v.wait().Lossy.Seen())
}

func describeDrops(v victim) (claim, next string) {
	return "the request or its answer is dropped on the way", findLoss(v.flow.Transport)
}

func agentStuck(v victim) check.Verdict {
	return openIf(v.exchange() != nil && !v.asksSA() && !v.asksSMInfo() && v.exchange().Method != decode.MethodTrap && v.wait().PeerHeard.Seen())
}

func describeAgent(v victim) (claim, next string) {
	return fmt.Sprintf("its agent for %v requests is stuck or too busy", v.exchange().Class), ""
}
