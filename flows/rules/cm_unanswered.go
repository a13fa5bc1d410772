package rules

import (
	"fmt"
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/text"
)

var cmUnanswered = &check.Rule{
	Name:     "cm-unanswered",
	Severity: flow.Error,
	Summary:  "A REQ, REP or DREQ is sent 3 or more times and never answered.",
	Explanation: "Attempts that the application withdraws after a second or more with no answer, or 200 ms if the peer was " +
		"never heard, count as tries of one request. The " +
		"finding names the causes that the capture leaves open, and those that it rules out. When the retries run out, after " +
		"about 100 s with RDMA-CM, the application sees UNREACHABLE, status -110.",
	Advice:   "Follow the finding's next step, which tells the open causes apart.",
	Replaces: []string{"cm-retransmit", "cm-rejected"},
	Kinds:    connections,
	Series:   withdrawals,
	Flow:     unansweredMessage,
	Causes:   silenceCauses,
	Describe: cmUnansweredWords,
}

// withdrawals gathers the attempts of one requester that it gave up with no answer. Each send scores.
var withdrawals = &check.Series{
	Proof: seriesProof,
	Place: func(c *check.Case) check.Place {
		if !gaveUpWaiting(c) {
			return check.Place{}
		}
		return check.Place{Key: facts(c).Dial(), At: c.Last, Score: 1 + facts(c).Wait.Count}
	},
	Follow: func(c *check.Case, runs check.Runs) {
		if rep := c.Connection.REP; rep.Seen() {
			if run := runs.Find(facts(c).Dial(), rep); run != nil && rep.Frame > run.Last.Frame {
				runs.End(run)
			}
		}
	},
}

func gaveUpWaiting(c *check.Case) bool {
	w, patience := &facts(c).Wait, time.Second
	if !w.PeerHeard.Seen() {
		patience = 200 * time.Millisecond // a peer that was never heard is not just slow
	}
	return c.Outcome == flow.Abandoned && w.First.Seen() && !c.Connection.MRA.Seen() && c.Last.At-w.First.At >= patience
}

// silenceHit is the hit of a flow whose wait was in vain.
func silenceHit(c *check.Case, about any) *check.Hit {
	w := &facts(c).Wait
	h := &check.Hit{Subject: about, At: w.First, Frames: w.Frames, Evidence: framesOf(w.Lossy, w.LossyBefore), Symptom: check.Silence, Side: w.By, Until: w.Last}
	if !h.At.Seen() {
		h.At = c.First
	}
	if c.Outcome == flow.Abandoned {
		h.Until = c.Last
	}
	return h
}

func unansweredMessage(c *check.Case) *check.Hit {
	f := facts(c)
	if !f.Wait.Failed() && !c.Run(withdrawals).Proven() {
		return nil
	}
	// Whoever stays silent has one problem, however many wait for it.
	about := subject{to: f.Parties[f.Wait.By.Other()].Identity(), number: uint64(c.Connection.Request.ServiceID), text: cmMessage(f.Wait.Message) + routedName(f)}
	return silenceHit(c, about)
}

func cmUnansweredWords(g *check.Group) check.Text {
	c := firstCase(g)
	v := victimOf(g.Examples[0], g.Capture)
	wait := v.wait()
	sent := tries(wait.Retries)
	if wait.Acknowledged.Seen() {
		sent = fmt.Sprintf("%d times in %s (%s)", wait.Count+1, elapsed(wait.First, wait.Last), citeAll(sends(wait.Retries)...))
	}
	means, next := suspicion(g.Suspects)
	return check.Text{
		Title: dialledByAll(g),
		Seen: sentences(fmt.Sprintf("%s sent its %s %s and got no answer.", v.sender(), cmMessage(wait.Message), sent), gaveUp(c), signsOfLife(v),
			when(c.Outcome == flow.Abandoned, "The application gave up after %s (%s).", elapsed(wait.First, c.Last), cite(c.Last)), others(g, "attempt")),
		Means:    sentences(means, applicationSaw(c)),
		Next:     next,
		Evidence: framesOf(wait.PeerHeard, wait.PeerAnswered),
	}
}

// signsOfLife says what was heard from a peer that did not answer.
func signsOfLife(v victim) string {
	wait := v.wait()
	switch other, heard := v.answeredOthers(), v.heardMeanwhile(); {
	case v.routed():
		return ""
	case wait.Acknowledged.Seen():
		return fmt.Sprintf("%s had acknowledged it with an MRA (%s).", v.peer(), cite(wait.Acknowledged))
	case other.Seen():
		return fmt.Sprintf("Meanwhile %s answered other requests, such as the later one at %s.", v.peer(), cite(other))
	case heard.Seen():
		return fmt.Sprintf("Meanwhile %s sent other packets (%s).", v.peer(), cite(heard))
	}
	var again string
	if wait.Silence != nil && wait.Silence.Back.Seen() {
		again = fmt.Sprintf("%s (%s)", seconds(wait.Silence.Back), cite(wait.Silence.Back))
	}
	switch {
	case wait.PeerHeard.Seen():
		return fmt.Sprintf("%s was last heard at %s%s.", v.peer(), cite(wait.PeerHeard), when(again != "", ", and again at %s", again))
	case again != "":
		return fmt.Sprintf("%s was first heard at %s.", v.peer(), again)
	}
	if v.Case != nil && v.Case.Local != nil {
		return fmt.Sprintf("No MAD from %s reached this host's kernel.", v.peer())
	}
	return fmt.Sprintf("No RDMA packet came from %s.", v.peer())
}

// applicationSaw says what a CM message that got no answer cost, as the logs would show it.
func applicationSaw(c *check.Case) string {
	wait, waited := &facts(c).Wait, facts(c).Wait.Last.At-facts(c).Wait.First.At
	event := "UNREACHABLE, status -110 (ETIMEDOUT)"
	if wait.Message == decode.AttrDREQ {
		event = "DISCONNECTED, status -110"
	}
	switch allowed := int(c.Connection.Request.MaxCMRetries); {
	case c.Outcome == flow.Abandoned:
		return "The application timed out or exited before the CM's retries ran out."
	case allowed > 0 && wait.Count >= allowed:
		return fmt.Sprintf("After about %s the application saw %s.", text.Duration(waited+waited/time.Duration(wait.Count)), event)
	}
	return fmt.Sprintf("It had cost %s by the last try; when the retries run out the application sees %s.", text.Duration(waited), event)
}
