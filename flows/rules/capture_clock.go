package rules

import (
	"fmt"

	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/internal/text"
)

var captureClock = &check.Rule{
	Name:     "capture-clock",
	Severity: flow.Note,
	Summary:  "The timestamps step back by more than a second.",
	Explanation: "madcap keeps the order of the frames, and lets the step cost no time. Files whose names differ only in numbers are " +
		"read in the order of those, even where their times say otherwise, unless they are a ring of `tcpdump -W`.",
	Advice: "Allow for the step when you compare with a log. Give captures from different hosts to `madcap merge`.",
	Events: []check.Handler{check.On(func(s *fact.ClockStep) *check.Hit { return &check.Hit{At: s.First, Count: s.Count} })},
	Describe: func(g *check.Group) check.Text {
		step := check.Events[fact.ClockStep](g)[0]
		return check.Text{
			Title: "The capture's clock steps back",
			Seen: sentences(fmt.Sprintf("The timestamp of %s lies %s before those ahead of it.", cite(step.First), text.Duration(step.By)),
				when(step.Count > 1, "There are %d such steps.", step.Count)),
			Means: "The host's clock was set back, or captures were joined that do not follow each other. The frames were analyzed in " +
				"their order, so a time that spans the step may be too short.",
			Next: "Allow for the step when you compare with a log. If these are captures from different hosts, give them to `madcap merge`.",
		}
	},
}
