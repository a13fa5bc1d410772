package rules

import (
	"fmt"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/internal/text"
)

var captureTruncated = &check.Rule{
	Name:     "capture-truncated",
	Severity: flow.Note,
	Summary:  "The snap length cut MADs.",
	Explanation: "The fields that survive are used. Private data, payloads, directed routes and the ICRC may be missing. Data packets " +
		"that are cut after their headers do no harm, and are not reported.",
	Advice:   "Capture with a snap length of 400 bytes or more.",
	Events:   []check.Handler{check.On(captureTruncatedEvent)},
	Describe: captureTruncatedWords,
}

func captureTruncatedEvent(c *fact.CutMADs) *check.Hit {
	return &check.Hit{At: c.First, Frames: c.Frames, Count: c.Count}
}

func captureTruncatedWords(g *check.Group) check.Text {
	const throughReturnPath = 200 // of a route with 7 hops
	c := check.Events[fact.CutMADs](g)[0]
	return check.Text{
		Title: "The snap length cut " + text.Count(g.Count, "MAD"),
		Seen:  fmt.Sprintf("As few as %d of a MAD's 256 bytes were kept.", c.Shortest),
		Means: sentences("The fields that survive were used. Private data, payloads and ICRCs could not be examined.",
			when(transportOf(g) == decode.InfiniBand && c.Shortest < throughReturnPath, "Directed-route SMPs without their return path tell nothing about LIDs.")),
		Next: betterCapture(g),
	}
}
