package rules

import (
	"cmp"
	"fmt"

	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/pcaps"
)

var smChanged = &check.Rule{
	Name:     "sm-changed",
	Severity: flow.Note,
	Summary:  "Another subnet manager becomes master.",
	Explanation: "It was handed the subnet, or took over when the master stopped answering. Ports are told the new SM LID and join their " +
		"multicast groups again. A master that only gets a new LID is not reported.",
	Advice:   "If it was not planned, read the old master's log.",
	Events:   []check.Handler{check.On(smChangedEvent)},
	Describe: smChangedWords,
}

func smChangedEvent(c *fact.MasterChange) *check.Hit {
	return &check.Hit{At: c.Mark, Evidence: []pcaps.FrameNumber{c.Earlier.Frame, c.Handover.Frame}}
}

func smChangedWords(g *check.Group) check.Text {
	c := check.Events[fact.MasterChange](g)[0]
	from, to := managerName(c.Old), managerName(c.New)
	w := check.Text{
		Title: fmt.Sprintf("The master subnet manager changed from %s to %s", from, to),
		Seen: sentences(fmt.Sprintf("%s was master at %s.", from, cite(c.Earlier)), when(c.Handover.Seen(), "It handed the subnet over at %s.", cite(c.Handover)),
			cmp.Or(when(c.Stated, "%s says that it is master at %s.", to, cite(c.Mark)), fmt.Sprintf("A PortInfo names %s as the SM at %s.", to, cite(c.Mark)))),
		Table: g.Table(func(h *check.Hit) []string {
			c := h.Event.(*fact.MasterChange)
			return []string{seconds(c.Mark), cite(c.Mark), managerName(c.Old), managerName(c.New)}
		}, "TIME", "FRAME", "FROM", "TO"),
		Means: "Likely the old master stopped and a standby took over, or it was handed over out of the capture's sight. SA requests must now go to the new LID.",
		Next:  "If this was not planned, read the log of the subnet manager on " + from + ".",
	}
	if c.Handover.Seen() {
		w.Means = "This was an orderly handover, as to a subnet manager of higher priority. SA requests must now go to the new LID."
	}
	if g.Hits > 1 {
		last := g.Last.Event.(*fact.MasterChange)
		w.Title = fmt.Sprintf("The master subnet manager changed %d times, last to %s", g.Hits, managerName(last.New))
		if c.Handover.Seen() != last.Handover.Seen() {
			w.Means = "Not each change shows a handover. Where none does, likely the master stopped and a standby took over. SA requests must go to the new LID."
		}
		w.Next = "If this was not planned, read the logs of the subnet managers, first that on " + managerName(last.Old) + "."
	}
	return w
}

func managerName(m *flow.Manager) string {
	name := cmp.Or(m.Name, when(m.GUID != 0, "GUID %v", m.GUID))
	if name == "" {
		return fmt.Sprint("LID ", m.LID)
	}
	return name + when(m.LID != 0, " (LID %d)", m.LID)
}
