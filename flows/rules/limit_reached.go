package rules

import (
	"cmp"
	"fmt"

	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fact"
)

var limitReached = &check.Rule{
	Name:     "limit-reached",
	Severity: flow.Warning,
	Summary:  "The capture needs more state than madcap keeps, so the results are partial.",
	Explanation: "Everything that input can grow has a limit, set above what real fabrics bring. Past it the oldest state is shed, and " +
		"this finding says what that cost.",
	Advice:   "Split the capture by time or by host, and analyze the parts.",
	Events:   []check.Handler{check.On(limitReachedEvent)},
	Describe: limitReachedWords,
}

func limitReachedEvent(l *fact.LimitReached) *check.Hit {
	h := &check.Hit{Subject: subject{text: l.Of}, At: l.First}
	if l.Harmless {
		h.Severity = flow.Note
	}
	return h
}

func limitReachedWords(g *check.Group) check.Text {
	l := check.Events[fact.LimitReached](g)[0]
	return check.Text{
		Title: fmt.Sprintf("More than %d %s", l.Size, l.Of),
		Seen:  fmt.Sprintf("The limit was first reached at %s.", cmp.Or(cite(l.First), "the start")),
		Means: "The results are partial: " + l.Cost + ".",
		Next:  "Split the capture (`editcap -i SECONDS`), or filter it by host, and analyze the parts.",
	}
}
