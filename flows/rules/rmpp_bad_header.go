package rules

import (
	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/rmpp"
)

var rmppBadHeader = &check.Rule{
	Name:     "rmpp-bad-header",
	Severity: flow.Error,
	Summary:  "The version, type or status in an RMPP header is illegal.",
	Explanation: "The version is 1 and the type is 1 to 4. The status is 0 in DATA and ACK, 1 in STOP, and 118 to 127 in ABORT. Linux " +
		"drops any other packet and answers ABORT 125, 121 or 124.",
	Advice: "Fix the sender. If it does not mean to use RMPP, it must leave the Active flag clear.",
	Kinds:  transfers,
	Flow:   onViolation(rmpp.BadHeader),
	Describe: violationWords(rmpp.BadHeader,
		"%[1]s fills in the RMPP header wrongly, or sets the Active flag by accident.",
		"On %[1]s, check that the MAD is zeroed before it is filled in, and that Active is set only for RMPP."),
}
