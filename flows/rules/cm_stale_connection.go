package rules

import (
	"fmt"
	"slices"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
)

var cmStaleConnection = &check.Rule{
	Name:     "cm-stale-connection",
	Severity: flow.Error,
	Summary:  "A connection is refused with reason 10: its QPN belongs to an older one.",
	Explanation: "One end has forgotten a connection that the other still holds, after a reboot or a lost DREQ, and uses its QPN again. " +
		"Linux refuses, then sends a DREQ for the old connection, so the next try works. Without that DREQ every try fails. " +
		"It is a warning if that try is seen to work.",
	Advice:   "If the cleanup DREQ followed, let the client retry. If not, restart the service that keeps the old connection.",
	Replaces: []string{"cm-rejected"},
	Kinds:    []flow.Kind{flow.CM},
	Series:   refusals,
	Flow:     cmStaleConnectionHit,
	Describe: cmStaleConnectionWords,
}

func cmStaleConnectionHit(c *check.Case) *check.Hit {
	r := c.Connection.Refusal
	if r == nil || r.Reason != decode.RejectStaleConnection {
		return nil
	}
	h := refusalHit(c, between(c, 0))
	h.Frames, h.Evidence = framesOf(facts(c).Older.Cleanup), framesOf(facts(c).Older.REQ, recovery(c).Mark)
	return h
}

func cmStaleConnectionWords(g *check.Group) check.Text {
	c := firstCase(g)
	r := c.Connection.Refusal
	keeper, forgetter, qpn := who(c, r.By), who(c, r.By.Other()), c.End(r.By.Other()).QPN
	cleaned := slices.IndexFunc(g.Examples, func(h *check.Hit) bool { return facts(h.Case).Older.Cleanup.Seen() })
	w := check.Text{
		Title: dialled(c),
		Seen: sentences(fmt.Sprintf("%s refused the connection at %s: reason 10, stale connection.", keeper, cite(r.Mark)),
			when(facts(c).Older.REQ.Seen(), "QPN %v of %s already belongs to %v, which began at %s.", qpn, forgetter, facts(c).Older.ID, cite(facts(c).Older.REQ)),
			others(g, "attempt")),
		Means:   fmt.Sprintf("%s reused a QPN that %s still has a connection with: it rebooted, or its DREQ was lost. Its application saw REJECTED status 10.", forgetter, keeper),
		Unknown: when(!facts(c).Older.REQ.Seen(), "Which connection had that QPN: the capture does not show its start."),
	}
	switch {
	case cleaned >= 0:
		w.Seen += fmt.Sprintf(" %s then cleaned up the old connection with a DREQ (%s).", keeper, cite(facts(g.Examples[cleaned].Case).Older.Cleanup))
		w.Next = "The next attempt should work." + when(len(g.Suspects) > 0, " If this recurs without a reboot, look for two adapters with one GUID (`ibv_devinfo`).")
	case g.Count > 1:
		w.Seen += " No cleanup DREQ followed."
		w.Means += fmt.Sprintf(" %s keeps the old connection, so every try with that QPN fails.", keeper)
		w.Next = fmt.Sprintf("Restart the service on %s to drop the old connection. Linux before late 2016 never sends the cleanup DREQ.", keeper)
	default:
		w.Seen += " The capture holds no cleanup DREQ."
		w.Next = fmt.Sprintf("If the next attempt fails too, restart the service on %s to drop the old connection.", keeper)
	}
	if recovery(g.Last.Case).Seen() {
		w.Seen = sentences(w.Seen, overcome(g.Last.Case, c.First))
		w.Next = "It is over. If " + forgetter + " was not rebooted, find out why its connection was not closed."
	}
	return w
}
