package rules

import (
	"cmp"
	"fmt"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/text"
)

var madStatus = &check.Rule{
	Name:     "mad-status",
	Severity: flow.Warning,
	Summary:  "An answer carries an error status.",
	Explanation: "The everyday ones are notes: no records, unsupported attribute, a redirect, and a refusal to leave a group or to join " +
		"one that nobody has created. Any other refused multicast join is a warning that names the group, the port and what it asked " +
		"for, since it is the usual reason why IPoIB stays down.",
	Advice:   "Read the status. For the SA, the subnet manager's log gives the details.",
	Kinds:    exchanges,
	Flow:     madStatusHit,
	Describe: madStatusWords,
}

func madStatusHit(c *check.Case) *check.Hit {
	e := c.Exchange
	if c.Outcome != flow.ErrorStatus {
		return nil
	}
	h := &check.Hit{Subject: subject{number: uint64(e.Status), text: e.Name() + e.Subject}, At: e.Answer}
	if everydayStatus(c) {
		h.Severity = flow.Note
	}
	return h
}

func madStatusWords(g *check.Group) check.Text {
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
	case facts(c).Join != nil && e.Method == decode.MethodSet:
		joinWords(&w, c)
	case g.Severity == flow.Note:
		w.Means, w.Next = "This is an everyday answer: the responder does not have what was asked for.", "Nothing needs doing, unless the requester depends on it."
	case e.Status&decode.StatusBusy != 0 || e.Class == decode.ClassSA && e.Status == decode.StatusSANoResources:
		w.Means = responder + " is too busy to serve the request."
	}
	return w
}

func everydayStatus(c *check.Case) bool {
	e := c.Exchange
	switch {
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

func isBroadcastGroup(mgid decode.GID) bool {
	return mgid[2] == 0x40 && mgid[3] == 0x1b && mgid.GUID() == 0xffffffff
}

func joinWords(w *check.Text, c *check.Case) {
	join, asked := facts(c).Join, &facts(c).Join.Asked
	broadcast := isBroadcastGroup(asked.MGID)
	wishes := []string{fmt.Sprintf("join state %d", asked.JoinState)}
	var conflicts []string
	group := cmp.Or(join.Group, asked)
	compare := func(component decode.ComponentMask, name string, wanted, actual fmt.Stringer) {
		if join.Mask.Has(component) {
			wishes = append(wishes, fmt.Sprint(name, " ", wanted))
			if wanted != actual {
				conflicts = append(conflicts, fmt.Sprint(name, " ", actual))
			}
		}
	}
	compare(decode.MCMemberPKey, "P_Key", asked.PKey|0x8000, group.PKey|0x8000)
	compare(decode.MCMemberQKey, "Q_Key", asked.QKey, group.QKey)
	compare(decode.MCMemberMTU, "MTU", asked.MTU, group.MTU)
	compare(decode.MCMemberRate, "rate", asked.Rate, group.Rate)
	w.Title = fmt.Sprintf("%s may not join %s %v", who(c, flow.Requester), cmp.Or(when(broadcast, "the IPoIB broadcast group"), "multicast group"), asked.MGID)
	w.Seen = sentences(fmt.Sprintf("Port %v asked to join %v with %s. The SA refused with status %v, %s (%s).", asked.PortGID.GUID(), asked.MGID,
		text.List(wishes), c.Exchange.Status, c.Exchange.Status.Describe(decode.ClassSA), cite(c.Exchange.Answer)),
		when(conflicts != nil, "Another join shows that the group has %s.", text.List(conflicts)))
	w.Means = "The port likely cannot meet the group's MTU or rate, or is not in its partition."
	w.Next = "Compare `saquery MCMemberRecord` with the port's `ibstat` and with partitions.conf. OpenSM logs ERR 1B12."
	if c.Exchange.Status == decode.StatusSATooFewComponents {
		w.Means = "The group does not exist, and the request does not say enough to create it."
		w.Next = cmp.Or(when(broadcast, "Give the partition the ipoib flag in partitions.conf."), "Nothing needs doing if the group has no receiver yet.")
	}
	w.Means = sentences(w.Means, when(broadcast, "IPoIB on that port stays down; its log says \"multicast join failed\", status -22."))
}
