package rules

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/text"
)

// idleWaits is the ticks a second that a port waits even with little to send. A tick is some nanoseconds.
const idleWaits = 1000

var portCongested = &check.Rule{
	Name:     "port-congested",
	Severity: flow.Note,
	Summary:  "A port's PortXmitWait rises, and its error counters do not.",
	Explanation: "The port had packets to send and no credit from the far end. Every busy fabric shows some of this, so all such ports " +
		"are one finding, the worst first.",
	Advice:   "Follow the ports that wait most to the host at their end, which takes data slower than it comes.",
	Events:   []check.Handler{check.On(portCongestedEvent)},
	Describe: portCongestedWords,
}

func portCongestedEvent(r *flow.CountersRose) *check.Hit {
	if float64(r.By[flow.XmitWait]) <= idleWaits*(r.At-r.Since.At).Seconds() || r.Relinked || anyRose(r, flow.SymbolErrors, flow.XmitDiscards) {
		return nil
	}
	return &check.Hit{Subject: subject{}, At: r.Mark, Evidence: framesOf(r.Since)}
}

func portCongestedWords(g *check.Group) check.Text {
	ports := slices.DeleteFunc(view(g.Capture).Counters.List(), func(c flow.PortCounters) bool {
		return c.Of(flow.XmitWait).Rate() <= idleWaits || c.Faulty()
	})
	if len(ports) == 0 {
		ports = append(ports, g.Last.Event.(*flow.CountersRose).Port)
	}
	slices.SortStableFunc(ports, func(a, b flow.PortCounters) int {
		return cmp.Compare(b.Of(flow.XmitWait).Rate(), a.Of(flow.XmitWait).Rate())
	})
	worst := ports[0]
	h := worst.Of(flow.XmitWait)
	w := check.Text{
		Title: fmt.Sprintf("%v is congested%s%s", worst.Socket, when(worst.Peer.Known(), " towards %s", worst.Peer.Label()), when(len(ports) > 1, ", as are %s", text.Count(len(ports)-1, "more port"))),
		Seen: sentences(fmt.Sprintf("Its PortXmitWait rose by %d ticks in %s (%s to %s), %s.", h.Rise, elapsed(h.From, h.To), cite(h.From), cite(h.To), text.Rate(h.Rate())),
			when(h.Saturated, "It is saturated now, and can show no further rise.")),
		Means: "The port waits for credit: what lies beyond it takes packets slower than they come. That is load, and no fault of the cable.",
		Next:  "If jobs are slow, look at what sends through that port, and at the receiver's PCIe link and memory.",
	}
	if len(ports) > 1 {
		var rows [][]string
		for _, c := range ports {
			rows = append(rows, []string{cableName(c.Socket, c.Peer), text.Rate(c.Of(flow.XmitWait).Rate())})
		}
		w.Table = boundedTable(rows, "LINK", "TICKS")
	}
	return w
}
