package rules

import (
	"cmp"
	"fmt"

	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/internal/text"
)

var captureDamaged = &check.Rule{
	Name:        "capture-damaged",
	Severity:    flow.Warning,
	Summary:     "The file is cut or corrupt.",
	Explanation: "Everything before that point is analyzed. The capture tool was killed, the disk was full, a copy was interrupted, or Ctrl-C ended a pipe.",
	Advice:      "Copy the file again, and stop captures with Ctrl-C.",
	Events:      []check.Handler{check.On(captureDamagedEvent)},
	Describe:    captureDamagedWords,
}

func captureDamagedEvent(d *fact.Damage) *check.Hit {
	return &check.Hit{At: d.Last, Order: uint64(d.Offset)}
}

func captureDamagedWords(g *check.Group) check.Text {
	d := check.Events[fact.Damage](g)[0]
	file := func(d *fact.Damage) string { return text.Printable(cmp.Or(d.File, "The capture")) }
	if d.Interrupted && g.Count == 1 {
		return check.Text{
			Title: "The capture was interrupted",
			Seen:  fmt.Sprintf("The reading was stopped after %s, before the input had ended.", text.Count(uint64(d.After), "frame")),
			Means: "All before that point was analyzed. Flows that were open there may show as pending.",
			Next:  "To follow a pipe as it goes, use `madcap live -`.",
		}
	}
	return check.Text{
		Title: cmp.Or(when(g.Count > 1, "%d files are", g.Count), file(d)+" is") + " cut or corrupt",
		Seen:  fmt.Sprintf("At byte %d, after %s, %s.", d.Offset, text.Count(uint64(d.After), "frame"), d.Cause),
		Table: g.Table(func(h *check.Hit) []string {
			d := h.Event.(*fact.Damage)
			return []string{file(d), fmt.Sprint(d.Offset), d.Cause}
		}, "FILE", "BYTE", "DAMAGE"),
		Means: "All before that point was analyzed. Flows that were open there may show as pending.",
		Next:  "Copy the file again if the copy was interrupted. Stop a capture with Ctrl-C, so that its tool can finish the file.",
	}
}
