package rules

import (
	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
)

// Package compare makes this rule's findings, as it needs two captures.
var lostInTransit = &check.Rule{
	Name:     "lost-in-transit",
	Severity: flow.Warning,
	Summary:  "`madcap compare` finds a packet that left one place and never reached the other.",
	Explanation: "A packet outside the time that both captures cover is not lost, nor is one whose answer shows that it arrived. The " +
		"finding gives the direction, and what the loss cost.",
	Advice: "Look at the drop counters of the devices between the two capture points, in that direction.",
}
