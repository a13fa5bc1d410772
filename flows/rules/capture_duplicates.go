package rules

import (
	"fmt"

	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/internal/text"
)

var captureDuplicates = &check.Rule{
	Name:     "capture-duplicates",
	Severity: flow.Note,
	Summary:  "The capture shows packets more than once.",
	Explanation: "`tcpdump -i any` and mirror ports show a packet at each interface that it crosses. A copy of a MAD has the same PSN and " +
		"content within 10 ms, while a real resend has a new PSN. Data packets count as copies only where that path's MADs are copied too.",
	Advice:   "Nothing is lost. For a smaller file, capture on one interface.",
	Events:   []check.Handler{check.On(captureDuplicatesEvent)},
	Describe: captureDuplicatesWords,
}

func captureDuplicatesEvent(c *fact.Copies) *check.Hit {
	return &check.Hit{At: c.First, Frames: c.Frames, Count: c.Count}
}

func captureDuplicatesWords(g *check.Group) check.Text {
	return check.Text{
		Title: "The capture shows packets more than once",
		Seen:  fmt.Sprintf("%s of %d repeat an earlier one, with the same PSN, within 10 ms.", text.Count(g.Count, "frame"), g.Capture.Summary().Frames),
		Means: "They are the capture's own copies, as from `-i any` or a mirror port, and were not counted as retransmissions.",
		Next:  "Nothing is lost. For a smaller file, name one interface and not `any`. " + betterCapture(g),
	}
}
