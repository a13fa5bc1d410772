package rules

import (
	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/rmpp"
)

var rmppBadFirst = &check.Rule{
	Name:        "rmpp-bad-first",
	Severity:    flow.Error,
	Summary:     "The RMPP First flag and segment number 1 do not go together.",
	Explanation: "Segment 1 must have the First flag, and no other may. Linux drops the segment and answers ABORT 120.",
	Advice:      "Fix the sender. A header that is reused for the next segment may keep its flags.",
	Kinds:       transfers,
	Flow:        onViolation(rmpp.BadFirst),
	Describe: violationWords(rmpp.BadFirst,
		"%[1]s builds its RMPP headers wrongly: segment 1 must have the First flag, and no other may.",
		"In the RMPP sender on %[1]s, check that the flags are set afresh for each segment."),
}
