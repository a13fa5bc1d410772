package rules

import (
	"cmp"
	"fmt"
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/pcaps"
)

var pathMTU = &check.Rule{
	Name:     "path-mtu",
	Severity: flow.Error,
	Summary:  "On a path where small packets pass, large ones or large answers never do.",
	Explanation: "A RoCE host takes its RDMA MTU from its own interface, and nothing finds out what the path carries. So the handshake " +
		"and small requests work, and the first large transfer hangs or fails with status 12. Storage clients dial again, and fail again. " +
		"The peer must be heard during the failure or just after, or else it may have died, and the finding is rc-retries. " +
		"If that size had passed before, it takes a new connection that fails on its first large packet too.",
	Advice:   "Give both hosts and every hop between them the same MTU. The finding has the `ping` that tests it.",
	Causes:   []*check.Cause{dataCause(70, testPathMTU, describePathMTU)},
	Describe: pathMTUWords,
}

// cannotSendAnswer reports a large read that draws only RNR NAKs, which is how soft-RoCE says that the answer does
// not fit its interface (read_reply in rxe_resp.c). Paging draws them too, but is soon over.
func (s stall) cannotSendAnswer() bool {
	return s.isRead() && s.NAK.IsRNR() && !s.Answered && s.Transport != decode.InfiniBand &&
		s.mayBeTooLarge() && s.Until.At-s.Since.At > time.Second
}

// mayBeTooLarge reports a request that needs jumbo frames, on a path that has not been seen to carry them.
func (s stall) mayBeTooLarge() bool {
	return s.failingPayload() > fact.StandardPayload && s.AsLarge.Payload <= fact.StandardPayload
}

// relapsed reports whether two connections in turn failed on their first packet of this size.
func (s stall) relapsed() bool { return s.Relapse != nil && s.Relapse.Seen() }

func testPathMTU(v victim, s stall) check.Verdict {
	unknownAnswer := s.isRead() && s.Payload == 0
	switch {
	case !s.Known || s.Payload <= fact.SmallPayload && (!unknownAnswer || s.Bytes <= fact.SmallPayload):
		return impossible
	case s.AsLarge.Seen() && !unknownAnswer && !s.relapsed():
		return ruledOut("a packet of that size had passed", s.AsLarge.Mark)
	case s.SmallStuck.Frame > s.Since.Frame:
		return ruledOut("a small request was stuck too", s.SmallStuck)
	case s.AckLost.Frame > s.Since.Frame && !s.isRead():
		return ruledOut("an acknowledgement was lost too", s.AckLost)
	}
	if arp := testUnresolved(v); arp.Standing == check.Proven {
		return check.Verdict{Standing: check.RuledOut, Why: "the peer does not answer for its address either", Frames: arp.Frames}
	}
	sign := smallPasses(v, s)
	if unknownAnswer && (s.Bytes <= fact.StandardPayload || s.AsLarge.Payload > fact.StandardPayload) || !sign.Seen() {
		return openIf(s.Payload > fact.StandardPayload || unknownAnswer && s.Bytes > fact.StandardPayload)
	}
	about := subject{from: s.from.Identity(), to: s.to.Identity()}
	if about.from.Host > about.to.Host {
		about.from, about.to = about.to, about.from
	}
	verdict := proven(about, "", sign, s.Smaller.Mark)
	verdict.Detail = sign
	return verdict
}

// smallPasses returns a packet which shows that the path was up for small packets, or nothing. What passed before
// the first failure does not, as the peer may have died just then.
func smallPasses(v victim, s stall) pcaps.Mark {
	during := func(m pcaps.Mark) bool { return m.At > s.Since.At+lastWords }
	c, drep := v.connection(), s.drep(v)
	// quickestFix is less than anyone takes to correct an MTU. What passes sooner by itself was mere loss.
	const quickestFix = 5 * time.Second
	switch {
	case s.Answered && !s.Again && s.Until.At-s.Since.At < quickestFix:
	case s.NAKs.Count > 0:
		return s.NAKs.Last
	case s.Overtaken.Seen():
		return s.Overtaken
	case s.Payload <= fact.StandardPayload:
		// Few paths are that narrow, so small data must pass on one connection after another that fails.
		if c != nil && !s.Answered && (s.Again || s.relapsed()) && s.PeerAnswered.Frame > c.REP.Frame {
			return drep
		}
	case s.answerLost():
		return s.Last
	case during(s.PeerAnswered):
		return s.PeerAnswered
	case c != nil && during(s.PeerHeard):
		return s.PeerHeard
	case s.Answered && !s.Again:
	case drep.Seen():
		return drep
	case s.Transport == decode.InfiniBand: // there the subnet manager checks the path, so more proof is needed
	case c != nil && s.relapsed():
		return c.REP
	}
	return pcaps.Mark{}
}

// The bytes of a packet besides its payload.
const (
	transportBytes = 12 + 4 // BTH and ICRC
	udpBytes       = 8      // as many as ping's header
	madPayload     = 8 + decode.MADLen
)

// packetSize gives the size that an MTU must allow: that of the IP packet, or on InfiniBand the data.
func packetSize(v victim, s stall, payload int) int {
	switch s.Transport {
	case decode.InfiniBand:
		return payload &^ 31
	case decode.RoCEv1:
		return 40 + transportBytes + payload
	}
	return ipHeaderBytes(v, s) + udpBytes + transportBytes + payload
}

func ipHeaderBytes(v victim, s stall) int {
	if endpoint(v.View, s.to).IP.Is4() {
		return 20
	}
	return 40
}

// largeEnds returns the sender and the receiver of the large packets.
func largeEnds(s stall) (from, to fact.Party) {
	if s.isRead() {
		return s.to, s.from
	}
	return s.from, s.to
}

// failingPayload is the size that does not pass. For a read on a lone queue pair it is the least that it can be.
func (s stall) failingPayload() int {
	if s.Payload == 0 {
		return min(s.Bytes, 2048)
	}
	return s.Payload
}

func describePathMTU(v victim, s stall) (claim, next string) {
	from, to := largeEnds(s)
	size := packetSize(v, s, s.failingPayload())
	claim = fmt.Sprintf("the path from %s to %s does not carry packets of %d bytes%s", nameIn(v.View, from), nameIn(v.View, to), size, when(s.Payload == 0, " or more"))
	src, dst := endpoint(v.View, from), endpoint(v.View, to)
	if s.Transport == decode.InfiniBand {
		return claim, fmt.Sprintf("Compare the program's path MTU with that of `saquery --src-to-dst %d:%d`, and with NeighborMTU (`smpquery portinfo`) on each hop of `ibtracert %[1]d %[2]d`.", src.LID, dst.LID)
	}
	return claim, fmt.Sprintf("On %s run `ping -M do -s %d %v`, which sends that size.", nameIn(v.View, from), size-ipHeaderBytes(v, s)-udpBytes, dst.IP)
}

func pathMTUWords(g *check.Group) check.Text {
	v := victimOf(worstOf(g.Victims.Examples), g.Capture)
	s := stallOf(v)
	claim, next := describePathMTU(v, s)
	from, to := largeEnds(s)
	size := packetSize(v, s, s.failingPayload())
	w := check.Text{
		Title: fmt.Sprintf("Large packets from %s do not reach %s", nameIn(g.Capture, from), nameIn(g.Capture, to)),
		Seen: sentences(suffering(g), fmt.Sprintf("%s needs packets of %d bytes%s. %s", map[bool]string{false: "The request", true: "The answer"}[s.isRead()],
			size, when(s.Payload == 0, " or more"), smallerPassed(v, s)),
			when(s.AsLarge.Seen() && s.Payload != 0, "That size had passed before (%s), so the path has changed.", cite(s.AsLarge.Mark))),
		Means: sentences("Likely "+claim+": the MTU of a hop or of the receiver is smaller.", s.consequence(v)),
		Next:  next,
	}
	if s.Transport != decode.InfiniBand {
		w.Next += " If it fails, " +
			cmp.Or(when(s.failingPayload() > fact.StandardPayload, "allow jumbo frames"), "raise the MTU") +
			" on both hosts and every switch port between them, or lower the MTU of both hosts to what the path carries."
	}
	if s.NAKs.Count > 0 {
		w.Means = fmt.Sprintf("Likely the MTU of %s is too small for the answer: soft-RoCE then sends an RNR NAK, though it had accepted that path MTU. The read never completes.", v.peer())
	}
	if stallOf(victimOf(g.Victims.Last, g.Capture)).Answered {
		w.Title = fmt.Sprintf("Large packets from %s did not reach %s for a time", nameIn(g.Capture, from), nameIn(g.Capture, to))
	}
	return w
}

func smallerPassed(v victim, s stall) string {
	sign := v.Detail.(pcaps.Mark)
	switch c := v.connection(); {
	case s.Smaller.Seen():
		return fmt.Sprintf("One of %d bytes passed (%s).", packetSize(v, s, s.Smaller.Payload), cite(s.Smaller.Mark))
	case c != nil:
		return fmt.Sprintf("The handshake's, of %d bytes, passed (%s).", packetSize(v, s, madPayload), citeAll(c.REQ.Frame, c.REP.Frame))
	}
	return fmt.Sprintf("Small ones, of under %d bytes, pass (%s).", packetSize(v, s, fact.SmallPayload+1), cite(sign))
}
