package check_test

import (
	"fmt"

	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
)

var smallMTU = &check.Rule{
	Name:        "small-mtu",
	Severity:    flow.Note,
	Summary:     "A connection has a path MTU under 4096.",
	Explanation: "Small packets cost bandwidth.",
	Advice:      "Turn jumbo frames on.",
	Kinds:       []flow.Kind{flow.CM},
	Ordinary:    true, // without it, the rule is asked only about flows with something unusual
	Flow: func(c *check.Case) *check.Hit {
		if !c.Connection.REQ.Seen() || c.Connection.Request.MTU.Bytes() >= 4096 {
			return nil
		}
		return &check.Hit{Subject: c.Dst.Address()} // one finding for each server
	},
	Describe: func(g *check.Group) check.Text {
		first := g.Examples[0].Case
		return check.Text{
			Title: fmt.Sprintf("%d connections to %v have a small MTU", g.Count, first.Dst),
			Seen:  fmt.Sprintf("The first asks for %v bytes.", first.Connection.Request.MTU),
		}
	},
}

// A rule on healthy flows.
func Example_flow() {
	run("cm-sequential-5.pcap", smallMTU)
	// Output: small-mtu-1: 5 connections to 192.0.2.2 have a small MTU
}
