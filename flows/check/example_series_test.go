package check_test

import (
	"fmt"

	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
)

var closedByClient = &check.Series{
	Proof: 5,
	Place: func(c *check.Case) check.Place {
		if c.Outcome != flow.Closed {
			return check.Place{}
		}
		return check.Place{Key: c.Src.Address(), At: c.Last, Score: 1}
	},
}

var churn = &check.Rule{
	Name:        "churn",
	Severity:    flow.Note,
	Summary:     "A client makes and closes 5 or more connections in a row.",
	Explanation: "Each costs a round of queue pair set-up.",
	Advice:      "Keep the connection open.",
	Kinds:       []flow.Kind{flow.CM},
	Ordinary:    true,
	Series:      closedByClient,
	Flow: func(c *check.Case) *check.Hit {
		if run := c.Run(closedByClient); run.Proven() {
			return &check.Hit{Subject: run}
		}
		return nil
	},
	Describe: func(g *check.Group) check.Text {
		return check.Text{Title: fmt.Sprintf("%v used up %d connections", g.Examples[0].Case.Src, g.Count), Seen: "Each was closed."}
	},
}

// A rule across flows.
func Example_series() {
	run("cm-sequential-5.pcap", churn)
	// Output: churn-1: 192.0.2.1 used up 5 connections
}
