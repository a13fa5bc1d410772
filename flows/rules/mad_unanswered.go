package rules

import (
	"fmt"
	"slices"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/text"
)

var madUnanswered = &check.Rule{
	Name:     "mad-unanswered",
	Severity: flow.Warning,
	Summary:  "A request is sent 3 or more times, or the kernel tap sees it time out, and it gets no answer in time.",
	Explanation: "The retries prove that the requester heard nothing. Equal requests to the SA count as retries although each has a new " +
		"TID, and an answer long after the last try is none. The finding names the causes that the capture leaves open, and those " +
		"that it rules out. During a subnet manager's first sweep it is a note.",
	Advice:   "Follow the finding's next step, which tells the open causes apart.",
	Replaces: []string{"mad-retry"},
	Kinds:    exchanges,
	Flow:     unansweredRequest,
	Causes:   slices.Concat(silenceCauses, delayCauses, []*check.Cause{newCause(79, behindSilentSwitch, describeSilentSwitch, check.Silence)}),
	Describe: madUnansweredWords,
}

func unansweredRequest(c *check.Case) *check.Hit {
	if !facts(c).Wait.Failed() {
		return nil
	}
	return duringFirstSweep(c, silenceHit(c, perAgent(c)))
}

func behindSilentSwitch(v victim) check.Verdict {
	if w := silentSwitchBefore(v); w != nil {
		return proven(subject{to: w.Node.Identity()}, "", w.First)
	}
	return impossible
}

func describeSilentSwitch(victim) (claim, next string) {
	return "a switch on its route does not answer either", ""
}

// perAgent is the subject of who was asked: a port, or the subnet manager on it.
func perAgent(c *check.Case) subject {
	s := subject{to: facts(c).Parties[flow.Responder].Identity()}
	switch e := c.Exchange; {
	case e.Class == decode.ClassSA && e.Method != decode.MethodReport:
		s.text = "SA"
	case e.Class.IsSMP() && e.Attribute == decode.AttrSMInfo:
		s.text = "SM"
	}
	return s
}

// duringFirstSweep makes a note of a hit that a starting subnet manager explains.
func duringFirstSweep(c *check.Case, h *check.Hit) *check.Hit {
	if duringStartup(c) {
		h.Subject, h.Severity = subject{text: "first sweep"}, flow.Note
	}
	return h
}

func madUnansweredWords(g *check.Group) check.Text {
	if g.Hits == 0 {
		return check.Text{
			Title: "Requests through a silent switch went unanswered", Seen: sufferers(g),
			Means: "A switch on their route did not answer either, so likely it or the link to it is down.", Next: "Look for it with `iblinkinfo`.",
		}
	}
	c := firstCase(g)
	v := victimOf(g.Examples[0], g.Capture)
	wait, answer := v.wait(), c.Exchange.Answer
	means, next := suspicion(g.Suspects)
	evidence := framesOf(wait.PeerHeard)
	if wait.Silence != nil {
		evidence = framesOf(wait.PeerHeard, wait.Silence.Back)
	}
	return check.Text{
		Title: fmt.Sprintf("%s left %s unanswered", v.peer(), text.Count(g.Count, "request")),
		Seen: sentences(fmt.Sprintf("%s was sent %s%s and got no answer%s.", c.Exchange.Name(), tries(wait.Retries), when(facts(c).NewTIDs, ", each time with a new TID,"),
			when(answer.Seen(), " until %s after the last try (%s)", elapsed(wait.Last, answer), cite(answer))), gaveUp(c), signsOfLife(v),
			when(g.Victims.Hits > 0, "Behind it, %s", sufferers(g))),
		Table:    waitTable(g),
		Means:    sentences(means, when(v.asksSA() && g.Severity > flow.Note, "The requester sees a timeout, status -110.")),
		Unknown:  when(facts(c).NewTIDs && !wait.PeerHeard.Seen(), "Whether the capture shows both directions: a poll whose answers it lacks looks the same."),
		Next:     next,
		Evidence: evidence,
	}
}

// waitTable lists the messages that went unanswered.
func waitTable(g *check.Group) *flow.Table {
	return g.Table(func(h *check.Hit) []string {
		v := victimOf(h, g.Capture)
		wait, message := v.wait(), "data request"
		if e := v.exchange(); e != nil {
			message = e.Name()
		} else if wait.Message != 0 {
			message = cmMessage(wait.Message)
		}
		return []string{seconds(h.At), citeAll(sends(wait.Retries)...), message, fmt.Sprint(wait.Count + 1)}
	}, "TIME", "FRAMES", "REQUEST", "TRIES")
}
