package rules

import (
	"fmt"
	"slices"

	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fact"
)

const downsForFlapping = 3

var linkChanged = &check.Rule{
	Name:     "link-changed",
	Severity: flow.Note,
	Summary:  "A link goes down or up.",
	Explanation: "It shows in PortInfo, or only in a switch's trap 128. It is a warning if one link goes down 3 times, each within 10 " +
		"minutes of the last. Every change makes the subnet manager sweep.",
	Advice:   "For a link that keeps flapping, reseat or replace the cable, or disable the port.",
	Events:   []check.Handler{check.On(linkChangedEvent)},
	Describe: linkChangedWords,
}

func linkChangedEvent(l *fact.LinkChange) *check.Hit {
	h := &check.Hit{
		Subject: subject{number: uint64(l.Burst)}, At: l.First, Frames: slices.Concat(l.Downs.Frames, l.Ups.Frames), Evidence: l.Evidence,
		Count: max(1, l.Downs.Count+l.Ups.Count), Order: uint64(l.Ends[0].Number),
	}
	if l.Downs.Count >= downsForFlapping {
		h.Subject, h.Severity = subject{to: l.Ends[0].Party, number: uint64(l.Ends[0].Number)}, flow.Warning
	}
	return h
}

func linkChangedWords(g *check.Group) check.Text {
	l := check.Events[fact.LinkChange](g)[0]
	w := check.Text{
		Title: fmt.Sprintf("%s %s", linkName(g, l), linkStory(l)),
		Seen:  sentences(when(l.Downs.Count > 0, "It was down at %s.", citeAll(l.Downs.Frames...)), when(l.Ups.Count > 0, "It was up at %s.", citeAll(l.Ups.Frames...))),
		Table: g.Table(func(h *check.Hit) []string {
			l := h.Event.(*fact.LinkChange)
			return []string{seconds(h.At), citeAll(append(h.Frames, h.At.Frame)...), linkName(g, l), linkStory(l)}
		}, "TIME", "FRAMES", "LINK", "CHANGE"),
		Means: "A host rebooted, or a cable was moved or is bad. Traffic over the link stops until the subnet manager has swept.",
		Next:  "If this was not planned, check LinkDownedCounter and the symbol errors with `ibqueryerrors`.",
	}
	switch {
	case g.Severity == flow.Warning:
		w.Means = "The link keeps flapping: likely a bad cable or transceiver, or a host that reboots over and over. Each time the subnet manager sweeps."
		w.Next = "Reseat or replace the cable. Until then take the port out with `ibportstate LID PORT disable`."
	case g.Hits > 1:
		w.Title = fmt.Sprintf("%d links changed state", g.Hits)
		w.Seen = fmt.Sprintf("Links went down or up %d times, from %s on.", g.Count, cite(l.First))
	case l.Ends[0].Number == 0:
		w.Seen, w.Unknown = fmt.Sprintf("The switch sent trap 128 (%s).", cite(l.First)), "Which of its links it was: no PortInfo shows the change."
	}
	return w
}

func linkName(g *check.Group, l *fact.LinkChange) string {
	if l.Ends[0].Number == 0 {
		return "A link of " + nameIn(g.Capture, l.Ends[0].Party)
	}
	return fmt.Sprintf("%s[%d]", portName(l.Ends[0].Port), l.Ends[0].Number) + when(l.Ends[1].Port != nil, " - %s[%d]", portName(l.Ends[1].Port), l.Ends[1].Number)
}

func linkStory(l *fact.LinkChange) string {
	switch {
	case l.Ends[0].Number == 0:
		return "changed state"
	case l.Replugged.Port != nil:
		return fmt.Sprintf("went down, and now leads to %s[%d]", portName(l.Replugged.Port), l.Replugged.Number)
	case l.Downs.Count == 0:
		return "came up"
	}
	return "went down" + when(l.Downs.Count > 1, " %d times", l.Downs.Count) + when(l.Up, " and came back")
}
