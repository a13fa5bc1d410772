package rules

import (
	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/rmpp"
)

var rmppBadLength = &check.Rule{
	Name:     "rmpp-bad-length",
	Severity: flow.Error,
	Summary:  "The first and last RMPP PayloadLength disagree, or an SA table ends inside a record.",
	Explanation: "PayloadLength counts the class header once for each segment. The first segment gives the total, or 0 for unknown, and " +
		"the last gives its own length. Linux reads only the last and never compares, so the application gets a wrong size unawares.",
	Advice: "Fix the sender's lengths. In an SA table, check that every record is padded to the AttributeOffset.",
	Kinds:  transfers,
	Flow:   onViolation(rmpp.BadLength),
	Describe: violationWords(rmpp.BadLength,
		"%[1]s states a wrong size, so the application at the other end may get a message that is cut or padded.",
		"In the RMPP sender on %[1]s, check that PayloadLength counts the class header once for each segment, and that "+
			"the records of a table are padded to the AttributeOffset."),
}
