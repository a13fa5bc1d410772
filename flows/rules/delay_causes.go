package rules

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/text"
	"github.com/madcap/madcap/pcaps"
)

// delayCauses are those that have no finding of their own. Every rule for a late or retried MAD lists them.
var delayCauses = []*check.Cause{
	newCause(92, inFirstSweep, describeFirstSweep, check.Delay, check.Silence),
	newCause(65, func(v victim) check.Verdict { return openIf(v.asksSMInfo() && !v.delay().passed()) }, describeBusyManager, check.Delay),
	newCause(60, lostAfterCapture, describeLateLoss, check.Delay),
	newCause(55, lostUnseen, describeUnseenLoss, check.Delay),
	newCause(50, slowPeer, describeSlowPeer, check.Delay),
	newCause(40, lostOnce, describeLoss, check.Delay),
}

// delay is the Detail of a hit with that symptom: a message whose answer was long in coming.
type delay struct {
	message string
	flow.Retries
	// answer may not have come yet. mra is the request for more time, and timeout the sender's, if known.
	answer, mra pcaps.Mark
	timeout     time.Duration
}

// prompt is how soon after a try an answer counts as the one to that try.
const prompt = 100 * time.Millisecond

// passed reports whether the answer was in the capture before the message was repeated.
func (d *delay) passed() bool { return d.Count > 0 && d.answer.Seen() && d.answer.Frame < d.Last.Frame }

// heldUp reports whether the answer came on its own time, and not in reply to a try.
func (d *delay) heldUp() bool {
	return d.mra.Seen() || d.answer.Frame > d.Last.Frame && d.answer.At-cmp.Or(d.Last, d.First).At > max(prompt, d.timeout/10)
}

func (v victim) delay() *delay {
	d, _ := v.Detail.(*delay)
	return cmp.Or(d, new(delay))
}

// firstSweep is how long after setting a port up a subnet manager may take to serve its first request.
const firstSweep = 30 * time.Second

// duringStartup reports whether a request went to an SA that was about to start answering.
func duringStartup(c *check.Case) bool {
	s := facts(c).Startup
	if s == nil || !s.Answer.Seen() || c.Exchange.Answer.Seen() && facts(c).Wait.Failed() {
		return false
	}
	if !s.Set.Seen() {
		return c.Exchange.Retries.Count == 1 && facts(c).Join != nil && s.Answer.At-c.First.At < time.Second
	}
	return s.Answer.At-s.Set.At < firstSweep && s.Answer.At-c.First.At < firstSweep
}

func inFirstSweep(v victim) check.Verdict {
	if v.exchange() == nil || !duringStartup(v.Case) {
		return impossible
	}
	if s := v.flow.Startup; s.Set.Seen() {
		return proven(nil, "it had just set a port up, and the SA's first answer came afterwards", s.Set, s.Answer)
	}
	return undecided
}

func describeFirstSweep(victim) (claim, next string) {
	return "the subnet manager was in its first sweep, during which OpenSM ignores SA requests", "Nothing needs doing."
}

func describeBusyManager(v victim) (claim, next string) {
	return "the subnet manager on " + v.peer() + " was starting or in a sweep", ""
}

func lostAfterCapture(v victim) check.Verdict {
	if d := v.delay(); d.passed() && senderRenumbered(v).Standing == check.Impossible {
		return proven(nil, "the request was repeated after it had passed the capture point", d.answer)
	}
	return impossible
}

func describeLateLoss(v victim) (claim, next string) {
	return "the answer was lost on its way to " + v.sender() + ", or came too late", findLoss(v.flow.Transport)
}

func lostUnseen(v victim) check.Verdict {
	d := v.delay()
	wait := d.answer.At - d.First.At
	return openIf(d.Count == 0 && !d.mra.Seen() && d.message != "DREQ" && wait > d.timeout*9/10 && wait < d.timeout*11/10)
}

func describeUnseenLoss(v victim) (claim, next string) {
	return fmt.Sprintf("a first answer was lost before the capture point, as the wait matches the CM timeout of %s", text.Duration(v.delay().timeout)), findLoss(v.flow.Transport)
}

func slowPeer(v victim) check.Verdict {
	switch d := v.delay(); {
	case d.mra.Seen():
		return proven(nil, "its kernel had the message, and asked for more time with an MRA", d.mra)
	case d.heldUp():
		return undecided
	}
	return impossible
}

func describeSlowPeer(v victim) (claim, next string) {
	switch {
	case v.exchange() != nil:
		return v.peer() + " was slow to answer", "Look at its load."
	case v.delay().message == "DREQ":
		return "the application on " + v.peer() + " was slow to disconnect, as the DREP waits for its rdma_disconnect", "Look at what that application does when its peer disconnects."
	}
	return "the application on " + v.peer() + " was slow to answer", "Look at what that application does before it accepts."
}

func lostOnce(v victim) check.Verdict {
	d := v.delay()
	if d.mra.Seen() {
		return ruledOut("an MRA came back for it", d.mra)
	}
	return openIf(d.Count > 0 && !v.startingUp() || d.message == "DREQ")
}

func (v victim) startingUp() bool { return v.exchange() != nil && duringStartup(v.Case) }

func describeLoss(v victim) (claim, next string) {
	return "the " + cmp.Or(v.delay().message, "request") + " or its answer was lost", findLoss(v.flow.Transport)
}

// cmDelay returns the wait for the answer to one side's message.
func cmDelay(c *check.Case, message decode.Attribute, by flow.Side) *delay {
	conn := c.Connection
	d := &delay{message: cmMessage(message), timeout: conn.Request.LocalCMTimeout.Duration()}
	var refusal pcaps.Mark
	if conn.Refusal != nil {
		refusal = conn.Refusal.Mark
	}
	switch message {
	case decode.AttrREQ, decode.AttrSIDRREQ:
		d.First, d.answer = conn.REQ, cmp.Or(conn.REP, refusal)
	case decode.AttrREP:
		d.First, d.answer = conn.REP, cmp.Or(conn.RTU, refusal)
	case decode.AttrDREQ:
		d.First, d.answer = conn.DREQ, conn.DREP
	}
	if conn.MRA.Frame > d.First.Frame && d.First.Seen() && message != decode.AttrDREQ && (!d.answer.Seen() || conn.MRA.Frame < d.answer.Frame) {
		d.mra = conn.MRA
	}
	if i := slices.IndexFunc(conn.Repeats, func(r flow.Repeat) bool { return r.Message == message && r.By == by }); i >= 0 {
		d.Retries = conn.Repeats[i].Retries
	}
	return d
}
