package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/internal/text"
)

var sweepSlow = &check.Rule{
	Name:     "sweep-slow",
	Severity: flow.Warning,
	Summary:  "A sweep waits over a second for a node.",
	Explanation: "A subnet manager ends each stage of a sweep only when every request is answered or given up, so one node holds up all " +
		"others. The requests to that node, and through it, are part of this finding, unless a link that went down or a wrong key explains them.",
	Advice:   "Find out why that node does not answer. Until then, disable its port.",
	Events:   []check.Handler{check.On(lateAnswerEvent)},
	Causes:   []*check.Cause{newCause(80, heldUpSweepTest, heldUpSweepWords, check.Silence, check.Delay)},
	Sweeps:   true,
	Describe: sweepSlowWords,
}

// lateAnswerEvent takes a wait without retries. Any other is told through the requests that were repeated.
func lateAnswerEvent(w *fact.SweepWait) *check.Hit {
	if w.Retried || w.For <= fact.SlowWait {
		return nil
	}
	return &check.Hit{Subject: w.Node.Identity(), At: w.First, Frames: framesOf(w.Last), Detail: w}
}

func heldUpSweepTest(v victim) check.Verdict {
	if v.directedRoute() == "" {
		return impossible
	}
	w := cmp.Or(silentSwitchBefore(v), v.Sweeps.Slow(v.to, v.firstTry()))
	if w == nil || w.For <= fact.SlowWait {
		return impossible
	}
	verdict := proven(w.Node.Identity(), "the sweep waited "+text.Duration(w.For), w.Sweep)
	verdict.Detail = w
	return verdict
}

// silentSwitchBefore returns the wait for the first switch on the victim's route that the sweep gave up on too, or nil.
func silentSwitchBefore(v victim) *fact.SweepWait {
	if v.directedRoute() == "" {
		return nil
	}
	for _, exit := range v.Topology.Walk(v.directedRoute()) {
		if w := v.Sweeps.GivenUp(fact.Party{Port: exit.Port}, v.firstTry()); w != nil {
			return w
		}
	}
	return nil
}

func heldUpSweepWords(v victim) (claim, next string) {
	return v.peer() + " holds up the sweep", "Find out why it does not answer."
}

func sweepSlowWords(g *check.Group) check.Text {
	var waits []*fact.SweepWait
	for _, h := range slices.Concat(g.Examples, g.Victims.Examples) {
		if w := h.Detail.(*fact.SweepWait); !slices.Contains(waits, w) {
			waits = append(waits, w)
		}
	}
	worst := slices.MaxFunc(waits, func(a, b *fact.SweepWait) int { return cmp.Compare(a.For, b.For) })
	node := endpoint(g.Capture, worst.Node)
	name := node.Label()
	w := check.Text{
		Title: fmt.Sprintf("A sweep waited %s for %s", text.Duration(worst.For), name),
		Seen: sentences(fmt.Sprintf("The sweep from %s on asked %s for %s at %s, and waited %s for it in all.", cite(worst.Sweep), inline(node),
			worst.Asked.Name(decode.ClassSubnet), cite(worst.First), text.Duration(worst.For)), sufferers(g)),
		Means: "Its management agent hangs or is overloaded, or the way to it loses packets or has just gone down. Meanwhile no link or host elsewhere is set up" +
			when(worst.Failed, ", and the subnet manager may drop the node from the routes") + ".",
		Next: "Read the kernel log of " + name + " for adapter or firmware errors.",
	}
	switch {
	case node.GUID == 0:
		w.Next = walkRoute(node)
	case fact.IsSwitch(view(g.Capture).Topology.Port(node.GUID)):
		w.Next = "If " + name + " is a managed switch, read its log and its CPU load. Restart it only if its link is sound."
	}
	// The first two numbers of a route lead to the first switch.
	if exits := view(g.Capture).Topology.Walk(node.Route); len(exits) > 0 && len(exits) == strings.Count(node.Route, ",")-1 {
		w.Next = fmt.Sprintf("Check its link with `perfquery %s`. %s", portArguments(g.Capture, [2]fact.Socket{exits[len(exits)-1]}), w.Next)
	}
	if len(waits) > 1 {
		w.Title = fmt.Sprintf("%d sweeps waited up to %s for %s", len(waits), text.Duration(worst.For), name)
		if partial(g) {
			w.Title = fmt.Sprintf("At least %d sweeps waited for %s, one of them %s", len(waits), name, text.Duration(worst.For))
		}
		var rows [][]string
		for _, wait := range waits {
			rows = append(rows, []string{seconds(wait.Sweep), cite(wait.First), wait.Asked.Name(decode.ClassSubnet), text.Duration(wait.For)})
		}
		w.Table = boundedTable(rows, "SWEEP", "FRAME", "ASKED FOR", "WAITED")
	}
	return w
}
