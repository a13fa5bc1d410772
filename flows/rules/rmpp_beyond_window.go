package rules

import (
	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/rmpp"
)

var rmppBeyondWindow = &check.Rule{
	Name:     "rmpp-beyond-window",
	Severity: flow.Error,
	Summary:  "An RMPP segment exceeds the granted window, which is 1 until the first ACK.",
	Explanation: "The proof is the reaction: a later ACK stops short of that segment and it is sent again, or the sender goes back to " +
		"segment 1. Without that the capture may have lost an ACK, which is a capture-gap. Linux drops such a segment without an " +
		"ABORT, so the transfer stalls until the sender's timeout. A checked build of the Windows driver can stop at an assertion.",
	Advice: "Fix the sender: it may send only segment 1 before the first ACK, and after it none above the latest NewWindowLast.",
	Kinds:  transfers,
	Flow:   onViolation(rmpp.BeyondWindow),
	Describe: violationWords(rmpp.BeyondWindow,
		"%[1]s ignores the window, so the segment was likely dropped and had to be sent again.",
		"Fix the RMPP sender on %[1]s: it may send only segment 1 before the first ACK, and then none above NewWindowLast."),
}
