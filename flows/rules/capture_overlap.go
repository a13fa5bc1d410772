package rules

import (
	"fmt"

	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/internal/text"
)

var captureOverlap = &check.Rule{
	Name:     "capture-overlap",
	Severity: flow.Warning,
	Summary:  "Files that were read as pieces of one capture overlap in time and hold the same packets.",
	Explanation: "They are captures of one run from different places. Read one after the other, a packet in both looks like a retry, and " +
		"events come in the wrong order. A file that comes through a pipe is not tested.",
	Advice: "Put them on one clock with `madcap merge`, and analyze the result.",
	Events: []check.Handler{check.On(func(o *fact.Overlap) *check.Hit { return &check.Hit{At: o.At} })},
	Describe: func(g *check.Group) check.Text {
		o := check.Events[fact.Overlap](g)[0]
		return check.Text{
			Title: "The files are not pieces of one capture, so other findings may be false",
			Seen:  fmt.Sprintf("%s and %s hold the same packets, and time steps back at #%d.", text.Printable(o.Earlier), text.Printable(o.Later), o.First),
			Means: "They were taken in different places during one run. Read one after the other, a packet in both looks like a retry, " +
				"and events come in the wrong order.",
			Next: "Put them on one clock with `madcap merge FILE... -w all.pcapng`, and analyze that.",
		}
	},
}
