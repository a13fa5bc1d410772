package rules

import (
	"fmt"
	"slices"

	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/internal/text"
)

// hintsForOneSided is more signs of a silent direction than the start or end of a capture usually gives.
const hintsForOneSided = 3

var captureOneSided = &check.Rule{
	Name:     "capture-one-sided",
	Severity: flow.Note,
	Summary:  "The capture holds only one direction.",
	Explanation: "One end reacts to packets of the other, of which the capture holds none. A mirror port that copies one direction does " +
		"that, as does a bond, or the filter `udp port 4791` on the parent of a VLAN.",
	Advice:   "Capture both directions.",
	Events:   []check.Handler{check.On(captureOneSidedEvent)},
	Describe: captureOneSidedWords,
}

func captureOneSidedEvent(u *fact.Unseen) *check.Hit {
	if u.Heard || u.CertainCount == 0 && u.LikelyCount < hintsForOneSided {
		return nil
	}
	return unseenHit(slices.Concat(u.Certain, u.Likely), u.CertainCount+u.LikelyCount)
}

func captureOneSidedWords(g *check.Group) check.Text {
	u := check.Events[fact.Unseen](g)[0]
	m := slices.Concat(u.Certain, u.Likely)[0]
	w := check.Text{
		Title: "The capture holds nothing from " + nameIn(g.Capture, u.From) + when(g.Hits > 1, " and %s", text.Count(g.Hits-1, "other")),
		Seen:  sentences(fmt.Sprintf("At %s the capture lacks %s.", cite(m.Mark), m.What), when(g.Count > 1, "It lacks %d such packets.", g.Count)),
		Means: "Only one direction was captured. What that end sent, refusals included, cannot be seen.",
		Next:  betterCapture(g) + " On a mirror port, copy both directions; on a bond, capture on the bond.",
	}
	if m.Hint {
		w.Means = "Either only one direction was captured, or that end does not answer and the requests were not retried."
	}
	return w
}
