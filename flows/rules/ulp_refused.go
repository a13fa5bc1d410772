package rules

import (
	"fmt"

	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/text"
	"github.com/madcap/madcap/internal/ulp"
	"github.com/madcap/madcap/pcaps"
)

var ulpRefused = &check.Rule{
	Name:     "ulp-refused",
	Severity: flow.Error,
	Summary:  "The connection is made, and one of the first answers above RDMA is a refusal.",
	Explanation: "The network and the CM work. The server refuses an NVMe Connect, an iSCSI login or an RPC call, and says why. " +
		"A refusal of an NFS version is a note, since clients go on to try another. Only the first 16 messages of a connection are read.",
	Advice:   "Fix the name or the access list that the finding points to.",
	Kinds:    []flow.Kind{flow.CM},
	Flow:     ulpRefusedHit,
	Describe: ulpRefusedWords,
}

func ulpRefusedHit(c *check.Case) *check.Hit {
	d := facts(c).Denial
	if d == nil {
		return nil
	}
	about := perService(c, d.Reason)
	about.from = about.to // one server's refusal is one finding for all of its clients
	h := &check.Hit{Subject: about, At: d.Mark, Evidence: []pcaps.FrameNumber{d.Asked}}
	if d.Negotiation {
		h.Severity = flow.Note
	}
	return h
}

func ulpRefusedWords(g *check.Group) check.Text {
	c := firstCase(g)
	d, client, server := facts(c).Denial, who(c, flow.Requester), who(c, flow.Responder)
	w := check.Text{
		Title: dialled(c),
		Seen: sentences(fmt.Sprintf("The connection was made (%s). Then, at %s, %s refused %s.", cite(c.Connection.REP), cite(d.Mark), server, d.Reason),
			when(d.Detail != "", "%s had asked for %s.", client, d.Detail), others(g, "connection")),
		Means: sentences(fmt.Sprintf("The network and RDMA work; it is the service on %s that turns the client away.", server),
			when(d.Logged != "", "The client reports %q.", d.Logged)),
		Next: d.Advice,
	}
	for _, h := range g.Examples {
		if other := facts(h.Case).Denial; who(h.Case, flow.Requester) != client || other.Detail != d.Detail {
			w.Title = fmt.Sprintf("%s %s refuses %s", server, ulp.Service(ulp.RequestOf(c.Connection)), text.Count(g.Hits, "connection"))
			w.Table = g.Table(func(h *check.Hit) []string {
				return []string{seconds(h.At), cite(h.At), who(h.Case, flow.Requester), facts(h.Case).Denial.Detail}
			}, "TIME", "FRAME", "CLIENT", "ASKED FOR")
			break
		}
	}
	return w
}
