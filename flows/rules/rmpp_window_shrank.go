package rules

import (
	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/rmpp"
)

var rmppWindowShrank = &check.Rule{
	Name:     "rmpp-window-shrank",
	Severity: flow.Warning,
	Summary:  "A later RMPP ACK lowers the window.",
	Explanation: "A window that was granted cannot be taken back. Linux takes such an ACK for an old one and ignores all of it, so the " +
		"sender may stall until its timeout. An old ACK that merely arrives late does not count.",
	Advice: "Fix the receiver: NewWindowLast must never fall. To slow a sender down, stop raising it.",
	Kinds:  transfers,
	Flow:   onViolation(rmpp.WindowShrank),
	Describe: violationWords(rmpp.WindowShrank,
		"%[1]s takes back a window that it had granted.",
		"In the RMPP receiver on %[1]s, keep NewWindowLast from falling, in the final ACK too."),
}
