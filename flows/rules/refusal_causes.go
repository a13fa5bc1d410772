package rules

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/internal/ulp"
	"github.com/madcap/madcap/pcaps"
)

// refusalCauses tell apart why nothing listens. Any other reason says all that the capture knows.
var refusalCauses = []*check.Cause{
	newCause(60, serviceStopped, func(v victim) (string, string) {
		return "the service had stopped listening", "Read its log on " + v.peer() + " for that time."
	}, check.Refusal),
	newCause(55, startedLate, func(victim) (string, string) {
		return "the service was not listening yet", "Start the service before its clients, or have them retry."
	}, check.Refusal),
	newCause(50, neverListened, func(victim) (string, string) { return "the service is not running, or not set up for RDMA", "" }, check.Refusal),
	newCause(40, wrongPort, func(v victim) (string, string) { return v.sender() + " has the wrong port or address", "" }, check.Refusal),
}

// outage returns the refusals that a REQ to nobody is part of, or nil.
func (v victim) outage() *fact.Refusals {
	if conn := v.connection(); conn != nil && (conn.Refusal.Reason == decode.RejectInvalidServiceID || conn.Refusal.SIDRStatus == decode.SIDRNoService) {
		return v.flow.Refusals
	}
	return nil
}

func serviceStopped(v victim) check.Verdict {
	if o := v.outage(); o != nil && o.Before.Seen() {
		return proven(nil, "")
	}
	return impossible
}

func startedLate(v victim) check.Verdict {
	if o := v.outage(); o != nil && !o.Before.Seen() && o.Back.Seen() {
		return proven(nil, "")
	}
	return impossible
}

func neverListened(v victim) check.Verdict {
	o := v.outage()
	return openIf(o != nil && !o.Back.Seen())
}

func wrongPort(v victim) check.Verdict {
	o := v.outage()
	if o != nil && (o.Before.Seen() || o.Back.Seen()) {
		return ruledOut("the same service accepted a connection", cmp.Or(o.Before, o.Back))
	}
	return openIf(o != nil)
}

func noListener(c *check.Case, suspects []check.Suspect) (means, next string) {
	server, over := who(c, flow.Responder), facts(c).Refusals != nil && facts(c).Refusals.Back.Seen()
	where := cmp.Or(when(c.Dst.Port == 0, "on that service ID"), "for RDMA on that port")
	means = fmt.Sprintf("%s is reachable, but nothing there listens %s.", server, where)
	if over {
		means = fmt.Sprintf("%s was reachable, but nothing there listened %s.", server, where)
	}
	if len(suspects) > 0 {
		why, step := claimsAndSteps(suspects)
		means, next = sentences(means, why), step
	}
	switch fix := ulp.ListenerOf(ulp.RequestOf(c.Connection)).Fix; {
	case over && next != "":
		return means, next
	case fix != "":
		return means, sentences("On "+server+", "+strings.TrimSuffix(fix, ".")+".", next)
	case c.Dst.Port == 0:
		return means, "Check that the service runs on " + server + " and that the client has its service ID right."
	}
	return means, sentences(fmt.Sprintf("On %s run `rdma resource show cm_id` and look for LISTEN on port %d.", server, c.Dst.Port), next)
}

// serviceHistory says when a service that had no listener last accepted a connection, and when it did again.
func serviceHistory(first, last *check.Case) string {
	frames := serviceMarks(first, last)
	return sentences(when(frames[0].Seen(), "The service last accepted a connection at %s (%s), and refused from %s on.", seconds(frames[0]), cite(frames[0]), seconds(first.Connection.Refusal.Mark)),
		when(frames[1].Seen() && frames[1] != recovery(last).Mark, "It accepted another client at %s (%s).", seconds(frames[1]), cite(frames[1])))
}

func serviceMarks(first, last *check.Case) (marks [2]pcaps.Mark) {
	if o := facts(first).Refusals; o != nil && first.Connection.Refusal.Reason == decode.RejectInvalidServiceID {
		marks[0] = o.Before
	}
	if o := facts(last).Refusals; o != nil && last.Connection.Refusal.Reason == decode.RejectInvalidServiceID {
		marks[1] = o.Back
	}
	return marks
}

func serviceFrames(first, last *check.Case) []pcaps.FrameNumber {
	marks := serviceMarks(first, last)
	return framesOf(marks[:]...)
}
