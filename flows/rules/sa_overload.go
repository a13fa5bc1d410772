package rules

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/flows/internal/hosts"
	"github.com/madcap/madcap/internal/text"
)

var saOverload = &check.Rule{
	Name:     "sa-overload",
	Severity: flow.Warning,
	Summary:  "The SA's latency and retries rise with its request rate.",
	Explanation: "The seconds in which 5% or more of the requests were repeated, or a few were and answers were slow, are compared with the SA's " +
		"best seconds. It fires if " +
		"they have twice the rate and 4 times the median latency (10 ms at least), or mostly no answers. With no quiet second to compare " +
		"with, it takes 100 requests a second and a median of 100 ms. Retries add to the load, so an overload feeds itself.",
	Advice:   "Find out why the top requesters ask so much, stagger job starts, or cache paths with ibacm.",
	Events:   []check.Handler{check.On(saOverloadEvent)},
	Causes:   []*check.Cause{newCause(91, duringOverload, func(victim) (string, string) { return "the SA was overloaded", "" }, check.Silence, check.Delay)},
	Describe: saOverloadWords,
}

func isOverloaded(sa *fact.SALoad) bool {
	busy, calm := &sa.Busy, &sa.Calm
	if busy.Retried < 5 {
		return false
	}
	median := busy.Latency.Percentile(50)
	if calm.Seconds == 0 {
		return busy.Rate() >= 100 && median >= 100*time.Millisecond
	}
	slower := median >= max(10*time.Millisecond, 4*calm.Latency.Percentile(50))
	dropping := busy.Rate() >= 100 && 10*busy.Answered >= busy.Requests && 2*busy.Answered < busy.Requests
	return busy.Rate() >= max(10, 2*calm.Rate()) && (slower || dropping)
}

func saOverloadEvent(sa *fact.SALoad) *check.Hit {
	if !isOverloaded(sa) {
		return nil
	}
	return &check.Hit{Subject: sa, At: sa.Busy.First, Frames: sa.Busy.Retries, Count: sa.Busy.Retried}
}

func duringOverload(v victim) check.Verdict {
	if !v.asksSA() {
		return impossible
	}
	if sa := v.SA(v.to); sa != nil && sa.Load != nil && v.Case.First.At >= sa.Load.Busy.First.At && v.Case.First.At <= sa.Load.Busy.Until && isOverloaded(sa.Load) {
		return proven(sa.Load, "")
	}
	return impossible
}

func saOverloadWords(g *check.Group) check.Text {
	sa := g.Subject.(*fact.SALoad)
	busy, calm := &sa.Busy, &sa.Calm
	latency := func(l *fact.Load, percent int) string { return text.Duration(l.Latency.Percentile(percent)) }
	top := slices.SortedFunc(maps.Keys(busy.Requesters), func(a, b hosts.ID) int {
		return cmp.Or(cmp.Compare(busy.Requesters[b], busy.Requesters[a]), cmp.Compare(a, b))
	})
	const shown = 5
	table := &flow.Table{Columns: []string{"TOP REQUESTER", "REQUESTS", "SHARE"}, Omitted: max(0, len(top)-shown)}
	for _, host := range top[:min(len(top), shown)] {
		n := busy.Requesters[host]
		table.Rows = append(table.Rows, []string{nameOf(g.Capture, fact.Party{Host: host}), fmt.Sprint(n), percent(n, busy.Requests)})
	}
	return check.Text{
		Title: "The SA at " + nameIn(g.Capture, sa.SA) + " cannot keep up",
		Seen: sentences(fmt.Sprintf("For %d s from %s it was sent %d requests a second (peak %d). Latency was about %s at the median, %s at the 90th percentile and %s at the 99th; %s were repeated and %s went unanswered.",
			busy.Seconds, seconds(busy.First), busy.Rate(), busy.Peak, latency(busy, 50), latency(busy, 90), latency(busy, 99),
			percent(busy.Retried, busy.Requests), percent(busy.Requests-busy.Answered, busy.Requests)),
			when(calm.Seconds > 0, "At %d a second the median was %s.", calm.Rate(), latency(calm, 50))),
		Table: table,
		Means: "Requests queue up for longer than their timeout, and the retries add to the load. Applications see ROUTE_ERROR or a failed path query, status -110.",
		Next:  "Find out why the top requesters ask so much. Stagger job starts, cache paths with ibacm, or give the subnet manager a faster host.",
	}
}

func percent(part, whole int) string { return fmt.Sprintf("%.0f%%", 100*float64(part)/float64(whole)) }
