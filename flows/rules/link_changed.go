package rules

import (
	"fmt"
	"slices"

	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/internal/text"
)

const downsForFlapping = 3

var linkChanged = &check.Rule{
	Name:     "link-changed",
	Severity: flow.Note,
	Summary:  "A link goes down or up.",
	Explanation: "It shows in PortInfo, or only in a switch's trap 128. It is a warning if one link goes down 3 times, each within 10 " +
		"minutes of the last, or if requests that were routed over it failed. It is an error if connections did. Every change makes the " +
		"subnet manager sweep. The links of a switch that was lost are part of switch-lost.",
	Advice:   "For a link that keeps flapping, reseat or replace the cable, or disable the port.",
	Events:   []check.Handler{check.On(linkChangedEvent)},
	Causes:   []*check.Cause{newCause(88, linkDownTest, linkDownWords, append(lostOnTheWay, check.Refusal)...)},
	Sweeps:   true,
	Describe: linkChangedWords,
}

func isFlapping(l *fact.LinkChange) bool { return l.Downs.Count-l.Excused >= downsForFlapping }

func linkSubject(l *fact.LinkChange) subject {
	if isFlapping(l) {
		return subject{to: l.Ends[0].Party, number: uint64(l.Ends[0].Number)}
	}
	return subject{burst: l.Burst}
}

func linkChangedEvent(l *fact.LinkChange) *check.Hit {
	if l.Excused > 0 && l.Excused == l.Downs.Count {
		return nil
	}
	h := &check.Hit{
		Subject: linkSubject(l), At: l.First, Frames: slices.Concat(l.Downs.Frames, l.Ups.Frames), Evidence: l.Evidence,
		Count: max(1, l.Downs.Count+l.Ups.Count), Order: uint64(l.Ends[0].Number),
	}
	if isFlapping(l) {
		h.Severity = flow.Warning
	}
	return h
}

func linkChangedWords(g *check.Group) check.Text {
	var l *fact.LinkChange
	if g.Victims.Hits > 0 {
		l = g.Victims.Examples[0].Detail.(*fact.Outage).Change
	} else {
		l = check.Events[fact.LinkChange](g)[0]
	}
	arguments := portArguments(g.Capture, l.Ends)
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
	if fact.IsSwitch(l.Ends[0].Port) && fact.IsSwitch(l.Ends[1].Port) && (g.Hits <= 1 || g.Victims.Hits > 0) {
		w.Means = "The cable was pulled or is bad, or a port was disabled. Traffic over the link stops until the subnet manager has routed around it."
	}
	switch {
	case isFlapping(l):
		w.Means = "The link keeps flapping: likely a bad cable or transceiver" + when(!fact.IsSwitch(l.Ends[0].Port) || !fact.IsSwitch(l.Ends[1].Port), ", or a host that reboots over and over") +
			". Each time the subnet manager sweeps."
		w.Next = "Reseat or replace the cable. Until then take the port out with `ibportstate " + arguments + " disable`."
	case g.Victims.Hits > 0:
		w.Next = "If this was not planned, check that cable, and its counters with `perfquery " + arguments + "`."
	case g.Hits > 1:
		w.Title = fmt.Sprintf("%d links changed state", g.Hits)
		w.Seen = fmt.Sprintf("Links went down or up %d times, from %s on.", g.Count, cite(l.First))
	case l.Ends[0].Number == 0:
		w.Seen, w.Unknown = fmt.Sprintf("The switch sent trap 128 (%s).", cite(l.First)), "Which of its links it was: no PortInfo shows the change."
	}
	if g.Victims.Hits > 0 {
		linkVictimsWords(&w, g)
	}
	return w
}

func linkVictimsWords(w *check.Text, g *check.Group) {
	first := g.Victims.Examples[0].Detail.(*fact.Outage)
	var others []string
	for _, h := range g.Victims.Examples {
		o := h.Detail.(*fact.Outage)
		if other := fmt.Sprintf("%s (%s)", linkName(g, o.Change), cite(o.Down)); o.Change != first.Change && !slices.Contains(others, other) {
			others = append(others, other)
		}
	}
	if others != nil {
		w.Title = fmt.Sprintf("%s and %s%s went down", linkName(g, first.Change), when(partial(g), "at least "), text.Count(len(others), "more link"))
	}
	w.Title += ", which cost " + text.Count(g.Victims.Hits, "request")
	w.Seen = sentences(when(first.Trap.Seen(), "A trap reported it at %s (%s).", seconds(first.Trap), cite(first.Trap)), w.Seen,
		when(others != nil, "Also down: %s.", namesAmong(g, others)), sufferers(g), "Each had to cross a link that was down.")
}

func linkName(g *check.Group, l *fact.LinkChange) string {
	if l.Ends[0].Number == 0 {
		return "A link of " + nameIn(g.Capture, l.Ends[0].Party)
	}
	return cableOf(g.Capture, l.Ends)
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
