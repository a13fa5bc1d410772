package rules

import (
	"fmt"
	"slices"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/internal/text"
	"github.com/madcap/madcap/pcaps"
)

var smAbsent = &check.Rule{
	Name:     "sm-absent",
	Severity: flow.Error,
	Summary:  "Status 0x000c to an SA query or SMInfo shows that no subnet manager runs where hosts ask.",
	Explanation: "When a subnet manager exits and its host stays up, the kernel there answers every Get and Set for it with " +
		"\"unsupported attribute\", and other requests time out. Connections that are up and cached paths keep working; new ones fail. " +
		"It does not fire while the SA there answers other queries, nor for SMInfo at a port that is not known as the master's.",
	Advice:   "Start the subnet manager, and run a standby on another host.",
	Events:   []check.Handler{check.On(noManagerThere)},
	Causes:   []*check.Cause{newCause(93, duringAbsence, describeAbsence, check.Refusal, check.Silence, unresolved)},
	Describe: absenceWords,
}

// hostsAskThere leaves out a look at SMInfo on a port that never was the master's.
func hostsAskThere(a *fact.Absence) bool {
	return !a.Withdrawn && (a.OfSA || a.WasMaster || a.Before.Seen() || a.AtSMLID)
}

func noManagerThere(a *fact.Absence) *check.Hit {
	if !hostsAskThere(a) {
		return nil
	}
	return &check.Hit{Subject: a, At: a.First, Frames: a.Frames, Count: a.Count, Evidence: framesOf(a.Before, a.Back)}
}

func duringAbsence(v victim) check.Verdict {
	if u := v.question(); u != nil {
		a, _ := v.SAOutage(u.First, u.Last)
		if a == nil || a.Before.Frame > u.First.Frame || !repliedOnReturn(u, a.Back) && !refusedMeanwhile(a, u) {
			return impossible
		}
		return proven(a, "")
	}
	sa := v.SA(v.to)
	if sa == nil || !v.asksSA() && !v.asksSMInfo() || v.Symptom == check.Refusal && v.exchange().Status != decode.StatusUnsupportedAttribute {
		return impossible
	}
	for _, a := range sa.Absences {
		if hostsAskThere(a) && v.At.Frame > a.Before.Frame && (!a.Back.Seen() || v.At.Frame < a.Back.Frame) {
			return proven(a, "")
		}
	}
	return impossible
}

// refusedMeanwhile reports whether the target of a question was among those that the SA turned away while it was asked.
func refusedMeanwhile(a *fact.Absence, u *fact.Unresolved) bool {
	return a.Requesters[u.To.Host] && slices.ContainsFunc(sends(a.Retries), func(n pcaps.FrameNumber) bool { return n > u.First.Frame && n < u.Last.Frame })
}

func describeAbsence(v victim) (claim, next string) {
	return "no subnet manager runs on " + v.peer(), "On " + v.peer() + " read why it exited (/var/log/opensm.log)."
}

func absenceWords(g *check.Group) check.Text {
	a := g.Subject.(*fact.Absence)
	host := nameIn(g.Capture, a.At)
	span := fmt.Sprintf("at %s (%s)", seconds(a.First), cite(a.First))
	if a.Count > 1 {
		span = fmt.Sprintf("from %s (%s) to %s, and served none meanwhile", seconds(a.First), cite(a.First), seconds(a.Last))
	}
	w := check.Text{
		Title: "No subnet manager runs on " + host + ", where hosts ask for it",
		Seen: sentences(fmt.Sprintf("It answered %s of %s with status 0x000c, unsupported attribute, %s.",
			text.Count(a.Count, "request"), text.Count(len(a.Requesters), "port"), span),
			when(a.Before.Seen(), "Its last real answer before was at %s (%s).", seconds(a.Before), cite(a.Before)),
			when(a.Back.Seen(), "It served requests again from %s (%s).", seconds(a.Back), cite(a.Back)), failedLookups(g)),
		Means: "The subnet manager has exited and its host is up: that status is the kernel's. New connections fail with ROUTE_ERROR -22, " +
			"and IPoIB logs \"multicast join failed\", status -22. Cached paths keep working.",
		Next: "On " + host + " read why it exited (`systemctl status opensm`, /var/log/opensm.log) and start it. Run a standby on another host.",
	}
	if master, at := view(g.Capture).SMLID(), endpoint(g.Capture, a.At).LID; master != 0 && at.IsUnicast() && master != at && !a.Back.Seen() {
		w.Title = "No subnet manager ran on " + host + ", where hosts asked for it"
		w.Means = "The subnet manager had exited while its host stayed up: that status is the kernel's. Those who asked there got no path and no join."
		w.Next = fmt.Sprintf("The master is now at LID %d. On %s read why the old one exited (/var/log/opensm.log).", master, host)
	}
	if a.Back.Seen() {
		w.Title = fmt.Sprintf("No subnet manager ran on %s for at least %s", host, elapsed(a.First, a.Last))
		if a.Count == 1 {
			w.Title = fmt.Sprintf("No subnet manager ran on %s at %s", host, seconds(a.First))
		}
		w.Means = "The subnet manager had exited while its host stayed up: that status is the kernel's. Meanwhile a new connection fails with ROUTE_ERROR -22, " +
			"and an IPoIB join with status -22."
		w.Next = "It is back. On " + host + " read why it exited (/var/log/opensm.log), and run a standby on another host."
	}
	return w
}
