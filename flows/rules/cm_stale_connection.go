package rules

import (
	"fmt"
	"slices"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/pcaps"
)

var cmStaleConnection = &check.Rule{
	Name:     "cm-stale-connection",
	Severity: flow.Error,
	Summary:  "A connection is refused with reason 10: its QPN belongs to an older one.",
	Explanation: "One end has forgotten a connection that the other still holds, after a reboot or a lost DREQ, and uses its QPN again. " +
		"Linux refuses, then sends a DREQ for the old connection, so the next try works. Without that DREQ every try fails. " +
		"Two adapters with one GUID have the same effect.",
	Advice:   "If the cleanup DREQ followed, let the client retry. If not, restart the service that keeps the old connection.",
	Replaces: []string{"cm-rejected"},
	Kinds:    []flow.Kind{flow.CM},
	Flow:     cmStaleConnectionHit,
	Describe: cmStaleConnectionWords,
}

func cmStaleConnectionHit(c *check.Case) *check.Hit {
	r := c.Connection.Refusal
	if r == nil || r.Reason != decode.RejectStaleConnection {
		return nil
	}
	return &check.Hit{Subject: between(c, 0), At: r.Mark, Frames: []pcaps.FrameNumber{facts(c).Cleanup.Frame}, Evidence: []pcaps.FrameNumber{facts(c).OlderREQ.Frame}}
}

func cmStaleConnectionWords(g *check.Group) check.Text {
	c := firstCase(g)
	r := c.Connection.Refusal
	keeper, forgetter, qpn := who(c, r.By), who(c, r.By.Other()), c.End(r.By.Other()).QPN
	cleaned := slices.IndexFunc(g.Examples, func(h *check.Hit) bool { return facts(h.Case).Cleanup.Seen() })
	w := check.Text{
		Title: dialled(c),
		Seen: sentences(fmt.Sprintf("%s refused the connection at %s: reason 10, stale connection.", keeper, cite(r.Mark)),
			when(facts(c).OlderREQ.Seen(), "QPN %v of %s already belongs to %v, which began at %s.", qpn, forgetter, facts(c).Older, cite(facts(c).OlderREQ)),
			others(g, "attempt")),
		Means:   fmt.Sprintf("%s reused a QPN that %s still has a connection with: it rebooted, or its DREQ was lost. Its application saw REJECTED status 10.", forgetter, keeper),
		Unknown: when(!facts(c).OlderREQ.Seen(), "Which connection had that QPN: the capture does not show its start."),
	}
	switch {
	case cleaned >= 0:
		w.Seen += fmt.Sprintf(" %s then cleaned up the old connection with a DREQ (%s).", keeper, cite(facts(g.Examples[cleaned].Case).Cleanup))
		w.Next = "The next attempt should work. If this recurs without a reboot, look for two adapters with one GUID (`ibstat`)."
	case g.Count > 1:
		w.Seen += " No cleanup DREQ followed."
		w.Means += fmt.Sprintf(" %s keeps the old connection, so every try with that QPN fails.", keeper)
		w.Next = fmt.Sprintf("Restart the service on %s to drop the old connection. Linux before late 2016 never sends the cleanup DREQ.", keeper)
	default:
		w.Seen += " The capture holds no cleanup DREQ."
		w.Next = fmt.Sprintf("If the next attempt fails too, restart the service on %s to drop the old connection.", keeper)
	}
	return w
}
