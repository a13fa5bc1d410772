package rules

import (
	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/rmpp"
)

var rmppBadAck = &check.Rule{
	Name:     "rmpp-bad-ack",
	Severity: flow.Error,
	Summary:  "An RMPP ACK lies past the last segment, or its window is below its segment.",
	Explanation: "An ACK names the last segment that arrived in order, and a window that ends at or above it. A Linux sender fails the " +
		"send and answers ABORT 123 or 122.",
	Advice: "Fix the receiver. NewWindowLast is a segment number, not a count of segments.",
	Kinds:  transfers,
	Flow:   onViolation(rmpp.BadAck),
	Describe: violationWords(rmpp.BadAck,
		"%[1]s builds its ACKs wrongly.",
		"In the RMPP receiver on %[1]s, check that an ACK names the last segment that arrived in order, and that "+
			"NewWindowLast is a segment number at or above it, not a count."),
}
