package rules

import (
	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/rmpp"
)

var rmppBadSegment = &check.Rule{
	Name:     "rmpp-bad-segment",
	Severity: flow.Error,
	Summary:  "RMPP DATA has segment number 0, or lies past the last segment.",
	Explanation: "Segments count from 1 up to the one marked Last. Linux drops any other without an ABORT, so the sender is not told " +
		"and the message may lack data.",
	Advice: "Fix the sender's count of segments: look for an off-by-one, or a number in the wrong byte order.",
	Kinds:  transfers,
	Flow:   onViolation(rmpp.BadSegment),
	Describe: violationWords(rmpp.BadSegment,
		"%[1]s numbers its segments wrongly, so the data in that one is likely never delivered.",
		"In the RMPP sender on %[1]s, check that numbers start at 1, are big-endian, and end at the segment marked Last."),
}
