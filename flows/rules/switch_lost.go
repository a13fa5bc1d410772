package rules

import (
	"fmt"
	"slices"

	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/internal/text"
)

var switchLost = &check.Rule{
	Name:     "switch-lost",
	Severity: flow.Error,
	Summary:  "All of a switch's links go down at once.",
	Explanation: "The switch lost power, restarted or hung. It is an error if that cuts hosts off, and otherwise a warning. Its links, and " +
		"the requests that failed behind it, are part of this one finding. It takes a capture at the subnet manager.",
	Advice:   "Check the switch's power, and read its uptime and log.",
	Events:   []check.Handler{check.On(switchLostEvent)},
	Causes:   []*check.Cause{newCause(89, behindLostSwitchTest, behindLostSwitchWords, append(lostOnTheWay, check.Refusal)...)},
	Sweeps:   true,
	Describe: switchLostWords,
}

// lostSwitch is the subject of all the losses of one switch.
type lostSwitch struct{ *flow.Port }

func lossSeverity(loss *fact.SwitchLoss) flow.Severity {
	if len(loss.Hosts) == 0 {
		return flow.Warning
	}
	return flow.Error
}

func switchLostEvent(loss *fact.SwitchLoss) *check.Hit {
	h := &check.Hit{Subject: lostSwitch{loss.Switch}, At: loss.Links[0].Since(), Severity: lossSeverity(loss), Evidence: framesOf(loss.Back, loss.Reset), Detail: loss}
	for _, o := range loss.Links {
		h.Frames = append(h.Frames, o.Trap.Frame, o.Down.Frame)
		h.Evidence = append(h.Evidence, o.LastUp.Frame)
	}
	return h
}

func lossBehind(v victim) *fact.SwitchLoss {
	ends := []*flow.Port{v.to.Port, v.from.Port}
	if v.Symptom == check.Refusal {
		ends = []*flow.Port{refusedPath(v).To, refusedPath(v).From}
	} else if o := outageOnTheWay(v); o != nil {
		return o.Loss
	}
	for _, p := range ends {
		if loss := v.Outages.Behind(p, v.firstTry(), v.lastTry()); loss != nil {
			return loss
		}
	}
	return nil
}

func behindLostSwitchTest(v victim) check.Verdict {
	loss := lossBehind(v)
	if loss == nil {
		return impossible
	}
	verdict := proven(lostSwitch{loss.Switch}, "its links were down", loss.Links[0].Down)
	verdict.Severity, verdict.Detail = lossSeverity(loss), loss
	return verdict
}

func behindLostSwitchWords(v victim) (claim, next string) {
	return "the switch " + portName(lossBehind(v).Switch) + " was lost", "Check that switch's power."
}

func switchLostWords(g *check.Group) check.Text {
	loss := slices.Concat(g.Examples, g.Victims.Examples)[0].Detail.(*fact.SwitchLoss)
	name, since := portName(loss.Switch), loss.Links[0].Since()
	var links []string
	for _, o := range loss.Links {
		links = append(links, fmt.Sprintf("%s (%s)", cableOf(g.Capture, o.Ends), cite(o.Down)))
	}
	span := fmt.Sprintf("from %s on", seconds(since))
	if loss.Back.Seen() {
		span = fmt.Sprintf("from %s to %s", seconds(since), seconds(loss.Back))
	}
	cutOff := when(loss.Hosts != nil, ", which cut off %s", text.Count(len(loss.Hosts), "host"))
	w := check.Text{
		Title: fmt.Sprintf("Switch %s was lost %s%s", name, span, cutOff),
		Seen: sentences(fmt.Sprintf("Every link to it went down: %s.", someNames(links)),
			when(loss.Switches != nil, "Behind it lie %s.", someNames(portNames(loss.Switches))),
			when(loss.Hosts != nil, "That cut off %s, %s.", someNames(portNames(loss.Hosts)), span),
			when(loss.Back.Seen(), "It was back at %s%s.", cite(loss.Back), when(loss.Reset.Seen(), ", without a LID (%s)", cite(loss.Reset))), sufferers(g)),
		Means: "The switch lost power, restarted or hung: that many cables seldom fail together.",
		Next:  "Check the power supplies and fans of " + name + ". If it is a managed switch, read its uptime and log.",
	}
	switch {
	case loss.Stranded:
		w.Title = fmt.Sprintf("Switch %s lost its links to all other switches %s%s", name, span, cutOff)
		w.Means = "Its uplinks were pulled or disabled, or all the switches at their other ends lost power. The capture point is on the small side."
		w.Next = "Check the uplinks of " + name + ", and the power of the switches that they lead to."
	case loss.Reset.Seen():
		w.Means = "The switch restarted, as it came back without its LID. Its cables are not at fault."
	case loss.With != nil:
		w.Means = fmt.Sprintf("%s was lost at the same time, and the two lead to the same part of the fabric. Likely all of that lost power.", portName(loss.With))
		w.Next = fmt.Sprintf("Check the power feed that %s and %s share.", name, portName(loss.With))
	case len(loss.Links) == 1:
		w.Means, w.Unknown = "The switch lost power or restarted, or the one cable that led to it failed.", "Which of the two it was."
		w.Next = "Check the power of " + name + ", and that cable."
	}
	w.Means = sentences(w.Means, when(loss.Hosts == nil && loss.With == nil, "No host depends on it alone, but traffic over it stopped until the routes were changed."))
	if g.Hits > 1 {
		w.Title = fmt.Sprintf("Switch %s was lost %d times%s", name, g.Hits, cutOff)
		w.Table = g.Table(func(h *check.Hit) []string {
			loss := h.Detail.(*fact.SwitchLoss)
			return []string{seconds(h.At), cite(h.At), when(loss.Back.Seen(), "%s", seconds(loss.Back)), fmt.Sprint(len(loss.Hosts))}
		}, "FROM", "FRAME", "TO", "HOSTS CUT OFF")
	}
	return w
}
