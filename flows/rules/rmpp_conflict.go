package rules

import (
	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/rmpp"
)

var rmppConflict = &check.Rule{
	Name:     "rmpp-conflict",
	Severity: flow.Error,
	Summary:  "An RMPP segment is resent with other data.",
	Explanation: "A resent segment must be the same. The receiver keeps whichever copy comes first, so it can deliver a mix of two " +
		"messages without an error. A new transfer that reuses the TID of a finished one does not count.",
	Advice: "Check that the sender leaves its buffer alone until the send completes, and gives each open transfer its own TID.",
	Kinds:  transfers,
	Flow:   onViolation(rmpp.Conflict),
	Describe: violationWords(rmpp.Conflict,
		"%[1]s changed the data in mid-transfer or uses one TID for two, so the delivered message may be a mix of both.",
		"On %[1]s, check that the buffer is left alone until the send completes, and that each open transfer has its own TID."),
}
