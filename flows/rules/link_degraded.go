package rules

import (
	"fmt"

	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/internal/text"
)

var linkDegraded = &check.Rule{
	Name:     "link-degraded",
	Severity: flow.Warning,
	Summary:  "A link is narrower or slower than it was, or than its like.",
	Explanation: "Links between switches are compared with each other, and so are those of hosts. It is a note if a whole class of links is " +
		"slower, if an end supports no more, or if a host's link was slow only for a while, as some are while the host boots.",
	Advice:   "Reseat or replace the cable, and see that neither port has been limited.",
	Events:   []check.Handler{check.On(slowLinkEvent)},
	Causes:   []*check.Cause{newCause(84, slowForGroupTest, slowForGroupWords, check.Refusal), newCause(83, smallForGroupTest, smallForGroupWords, check.Refusal)},
	Sweeps:   true,
	Describe: linkDegradedWords,
}

func slowLinkEvent(l *fact.SlowLink) *check.Hit {
	h := &check.Hit{Subject: l, At: l.Seen, Evidence: framesOf(l.WasSeen, l.Healed)}
	switch {
	case l.ByDesign:
		h.Subject, h.Severity = [2]flow.LinkRate{l.Rate, l.Usual}, flow.Note
	case l.Healed.Seen() && !fact.IsSwitch(l.Ends[1].Port):
		h.Severity = flow.Note
	}
	return h
}

func linkDegradedWords(g *check.Group) check.Text {
	l, single := g.Subject.(*fact.SlowLink)
	if !single {
		return slowClassWords(g)
	}
	cable, full := cableOf(g.Capture, l.Ends), l.Usual
	if l.WasSeen.Seen() {
		full = l.Was
	}
	w := check.Text{
		Title: fmt.Sprintf("%s runs at %v, not %v", cable, l.Rate, full),
		Seen: sentences(fmt.Sprintf("It reports %v (%s).", l.Rate, cite(l.Seen)), when(l.WasSeen.Seen(), "It was %v at %s.", l.Was, cite(l.WasSeen)),
			when(l.Others > 0, "%s of its kind run at %v.", text.Count(l.Others, "link"), l.Usual), when(l.Healed.Seen(), "It had its full rate again at %s.", cite(l.Healed))),
		Means: fmt.Sprintf("It carries %v of %v Gb/s, and holds up all that is routed over it. Likely a bad or loose cable made it train lower, or a port was limited.",
			l.Rate.Gbps(), full.Gbps()),
		Next: fmt.Sprintf("See with `smpquery portinfo %s`, and at the other end, whether the full width and speed are enabled. If they are, reseat or replace the cable.", portArguments(g.Capture, l.Ends)),
	}
	if l.Healed.Seen() {
		w.Title = fmt.Sprintf("%s ran at %v for %s, not %v", cable, l.Rate, elapsed(l.Seen, l.Healed), full)
		w.Means = "The link trained lower for a while: " + when(!fact.IsSwitch(l.Ends[1].Port), "its host was booting, or ") + "the cable is loose or was reseated."
		w.Next = "If that was not planned, watch its error counters (`ibqueryerrors`)."
	}
	if g.Victims.Hits > 0 {
		v := victimOf(g.Victims.Examples[0], g.Capture)
		group, _, _ := refusedJoin(v)
		w.Seen = sentences(w.Seen, fmt.Sprintf("The SA refused %s of %s to group %v, which needs %v (%s).",
			text.Count(g.Victims.Hits, "join"), v.sender(), group.MGID, group.Rate, cite(v.At)))
		w.Means = sentences(w.Means, "The port is too slow for the group"+when(isBroadcastGroup(group.MGID), ", so IPoIB stays down on it")+".")
	}
	return w
}

func slowClassWords(g *check.Group) check.Text {
	l := check.Events[fact.SlowLink](g)[0]
	w := check.Text{
		Title: fmt.Sprintf("%d links run at %v, and most at %v", g.Hits, l.Rate, l.Usual),
		Seen:  fmt.Sprintf("%s reports %v (%s), and %s of its kind %v.", cableOf(g.Capture, l.Ends), l.Rate, cite(l.Seen), text.Count(l.Others, "link"), l.Usual),
		Table: g.Table(func(h *check.Hit) []string {
			return []string{cite(h.At), cableOf(g.Capture, h.Event.(*fact.SlowLink).Ends)}
		}, "FRAME", "LINK"),
		Means: "Likely older hardware, or links that were built so.",
		Next:  "If one of them should be faster, reseat or replace its cable.",
	}
	if g.Hits == 1 {
		w.Title = fmt.Sprintf("%s runs at %v, and most links at %v", cableOf(g.Capture, l.Ends), l.Rate, l.Usual)
	}
	return w
}
