package rules

import (
	"fmt"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/pcaps"
)

var lidChanged = &check.Rule{
	Name:     "lid-changed",
	Severity: flow.Note,
	Summary:  "A port moves to another LID.",
	Explanation: "LIDs move when a subnet manager starts without its guid2lid cache, runs with -r, or merges two subnets. Other hosts are " +
		"not told, so their cached paths go stale. Changes that follow each other within 5 minutes are one finding.",
	Advice:   "If the change was not meant, keep the guid2lid file, and share it between the subnet managers.",
	Examples: int(decode.MaxUnicastLID),
	Events:   []check.Handler{check.On(lidChangedEvent)},
	Describe: lidChangedWords,
}

func lidChangedEvent(c *flow.LIDChange) *check.Hit {
	return &check.Hit{Subject: subject{burst: c.Burst}, At: c.New.Mark, Evidence: append(bindingFrames(c.Old, c.New), spanStart(&c.Move).Frame), Order: uint64(c.Port.GUID)}
}

func lidChangedWords(g *check.Group) check.Text {
	c := check.Events[flow.LIDChange](g)[0]
	w := check.Text{
		Title: fmt.Sprintf("%s moved from LID %d to %d", portName(c.Port), c.Old.LID, c.New.LID),
		Seen:  fmt.Sprintf("%s had LID %d (%v, %s), then LID %d (%v, %s).", portAndGUID(c.Port), c.Old.LID, c.Old.Source, cite(c.Old.Mark), c.New.LID, c.New.Source, cite(c.New.Mark)),
		Table: g.Table(func(h *check.Hit) []string {
			c := h.Event.(*flow.LIDChange)
			return []string{seconds(h.At), cite(h.At), portName(c.Port), fmt.Sprint(c.Old.LID), fmt.Sprint(c.New.LID)}
		}, "TIME", "FRAME", "PORT", "FROM", "TO"),
		Means: "Whatever cached an old LID now reaches nobody, or the wrong port.",
		Next:  "`madcap fabric` gives each port's history. If this was not meant, check the subnet manager's guid2lid cache.",
	}
	if spanStart(&c.Move).Seen() {
		w.Seen += " It moved " + moveTime(&c.Move) + "."
	}
	if g.Count > 1 {
		w.Title = fmt.Sprintf("%d LID changes", g.Count)
		w.Seen = fmt.Sprintf("Ports were seen at another LID %d times within %s, from %s on.", g.Count, elapsed(c.New.Mark, g.Last.At), cite(c.New.Mark))
	}
	return w
}

// spanStart returns the last sign before a move whose moment the capture does not show.
func spanStart(m *flow.Move) pcaps.Mark {
	if m.New.Assigned != 0 {
		return pcaps.Mark{}
	}
	return m.LastAtOld
}

// moveTime gives "at #1374", or the span in which a move happened.
func moveTime(m *flow.Move) string {
	if from := spanStart(m); from.Seen() {
		return fmt.Sprintf("between %s (%s) and %s (%s)", seconds(from), cite(from), seconds(m.New.Mark), cite(m.New.Mark))
	}
	if m.New.Assigned == 0 {
		return "at some time before " + cite(m.New.Mark)
	}
	return "at " + cite(m.New.Mark)
}
