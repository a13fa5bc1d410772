package rules

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/text"
)

var madStatus = &check.Rule{
	Name:     "mad-status",
	Severity: flow.Warning,
	Summary:  "An answer carries an error status.",
	Explanation: "The everyday ones are notes: no records but for a path, unsupported attribute, a redirect, and a refusal to leave a group or to join " +
		"one that nobody has created. Any other refused multicast join is a warning that names the group, the port and the reason, " +
		"since it is the usual cause of an IPoIB interface that stays down. Four or more different refusals of one requester are one finding.",
	Advice:   "Read the status. For the SA, the subnet manager's log gives the details.",
	Kinds:    exchanges,
	Series:   variedRefusals,
	Flow:     errorStatus,
	Causes:   slices.Concat(joinCauses, pathCauses),
	Describe: madStatusWords,
}

// variedRefusals gathers one requester's refusals, the everyday ones apart. Each new kind scores.
var variedRefusals = &check.Series{Proof: 4, Place: func(c *check.Case) check.Place {
	f := facts(c)
	if !isRefused(c) || lacksPath(c) || isJoin(c) && isBroadcastGroup(f.Join.Asked.MGID) {
		return check.Place{}
	}
	p := check.Place{Key: subject{from: f.Parties[flow.Requester].Identity(), text: fmt.Sprint(everydayStatus(c))}, At: c.Exchange.Answer}
	if f.NewRefusal {
		p.Score = 1
	}
	return p
}}

// isRefused leaves out a port that is told to go Active and is so already, which OpenSM takes as no error.
func isRefused(c *check.Case) bool {
	return c.Outcome == flow.ErrorStatus && (!facts(c).Activates || c.Exchange.Status != decode.StatusBadValue)
}

func errorStatus(c *check.Case) *check.Hit {
	e := c.Exchange
	if !isRefused(c) {
		return nil
	}
	h := &check.Hit{Subject: subject{number: uint64(e.Status), text: e.Name() + e.Subject}, At: e.Answer, Symptom: check.Refusal, Until: e.Answer}
	if lacksPath(c) {
		h.Subject = subject{from: facts(c).Parties[flow.Requester].Identity(), text: "no path"}
	}
	if run := c.Run(variedRefusals); run.Proven() {
		h.Subject = run
	}
	if everydayStatus(c) {
		h.Severity = flow.Note
	}
	return h
}

func madStatusWords(g *check.Group) check.Text {
	if run, ok := g.Subject.(*check.Run); ok {
		return variedRefusalWords(g, run)
	}
	c := firstCase(g)
	e, responder := c.Exchange, who(c, flow.Responder)
	status := e.Status.Describe(e.Class)
	w := check.Text{
		Title: fmt.Sprintf("%s: %s", e.Name(), status),
		Seen:  fmt.Sprintf("%s answered %s with status %v, %s (%s).", responder, who(c, flow.Requester), e.Status, status, cite(e.Answer)),
		Table: g.Table(func(h *check.Hit) []string {
			return []string{seconds(h.At), cite(h.At), h.Case.Src.String(), h.Case.Dst.String()}
		}, "TIME", "FRAME", "ASKED BY", "ANSWERED BY"),
		Means: responder + " received the request and refused it.",
		Next:  "Look at the request with `madcap show`" + when(e.Class == decode.ClassSA, ", and read the subnet manager's log") + ".",
	}
	switch {
	case isJoin(c):
		joinWords(&w, c, g.Suspects)
	case lacksPath(c):
		missingPathWords(&w, g)
	case g.Severity == flow.Note:
		w.Means, w.Next = "This is an everyday answer: the responder does not have what was asked for.", "Nothing needs doing, unless the requester depends on it."
	case e.Status&decode.StatusBusy != 0 || e.Class == decode.ClassSA && e.Status == decode.StatusSANoResources:
		w.Means = responder + " is too busy to serve the request."
	}
	return w
}

func variedRefusalWords(g *check.Group, run *check.Run) check.Text {
	requester := who(firstCase(g), flow.Requester)
	w := check.Text{
		Title: fmt.Sprintf("%s had %d different requests refused", requester, run.Score),
		Seen:  fmt.Sprintf("%s of it were refused within %s.", text.Count(g.Count, "request"), elapsed(g.Examples[0].At, g.Last.At)),
		Table: g.Table(func(h *check.Hit) []string {
			e := h.Case.Exchange
			return []string{cite(h.At), e.Name(), e.Status.Describe(e.Class)}
		}, "FRAME", "REQUEST", "STATUS"),
		Means: "So many kinds point at the requester: likely a test or scanning tool, or a program that builds its requests wrongly.",
		Next:  "Find the program on " + requester + " that sends them. `madcap flows --rule mad-status` lists them all.",
	}
	if g.Severity == flow.Note {
		w.Means, w.Next = "These are everyday answers: the responders do not have what was asked for.", "Nothing needs doing, unless the requester depends on it."
	}
	return w
}

func everydayStatus(c *check.Case) bool {
	e := c.Exchange
	switch {
	case lacksPath(c):
		return false
	case facts(c).Join != nil && e.Method == decode.MethodSet:
		// IPoIB tries to join every group that it sends to. Only the broadcast group has to exist.
		return e.Status == decode.StatusSATooFewComponents && !isBroadcastGroup(facts(c).Join.Asked.MGID)
	case facts(c).Join != nil:
		return true
	case !e.Request.Seen() && e.Class == decode.ClassSA && e.Attribute == decode.AttrMCMemberRecord:
		return e.Method == decode.MethodDelete|decode.MethodResponseBit || e.Status == decode.StatusSATooFewComponents
	case e.Class == decode.ClassSA && (e.Status == decode.StatusSANoRecords || e.Status == decode.StatusSAPrioritySuggested):
		return true
	}
	return e.Status == decode.StatusUnsupportedAttribute || e.Status == decode.StatusRedirect
}

func joinWords(w *check.Text, c *check.Case, suspects []check.Suspect) {
	asked := &facts(c).Join.Asked
	broadcast := isBroadcastGroup(asked.MGID)
	wishes, _ := joinWishes(facts(c).Join)
	w.Title = fmt.Sprintf("%s may not join %s %v", who(c, flow.Requester), cmp.Or(when(broadcast, "the IPoIB broadcast group"), "multicast group"), asked.MGID)
	w.Seen = fmt.Sprintf("Port %v asked to join %v with %s. The SA refused with status %v, %s (%s).", asked.PortGID.GUID(), asked.MGID,
		text.List(wishes), c.Exchange.Status, c.Exchange.Status.Describe(decode.ClassSA), cite(c.Exchange.Answer))
	if len(suspects) > 0 {
		w.Means, w.Next = suspicion(suspects)
	}
	w.Means = sentences(w.Means, when(broadcast, "IPoIB on that port stays down; its log says \"multicast join failed\", status -22."))
}
