package rules

import (
	"fmt"

	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
)

var cmMismatch = &check.Rule{
	Name:     "cm-mismatch",
	Severity: flow.Warning,
	Summary:  "The REP takes more RDMA reads in flight than the REQ allows.",
	Explanation: "A server whose initiator depth exceeds the client's responder resources may have more RDMA reads in flight than the " +
		"client can serve, which breaks the connection under load. Spare responder resources do no harm, and Linux's SRP target always has them.",
	Advice:   "Make the server accept with no more than the values of the connect request event.",
	Kinds:    []flow.Kind{flow.CM},
	Ordinary: true,
	Flow:     cmMismatchHit,
	Describe: cmMismatchWords,
}

func cmMismatchHit(c *check.Case) *check.Hit {
	conn := c.Connection
	if conn.Reply.InitiatorDepth <= conn.Request.ResponderResources || !conn.REQ.Seen() || conn.Request.Cut {
		return nil
	}
	return &check.Hit{Subject: perService(c, ""), At: conn.REP}
}

func cmMismatchWords(g *check.Group) check.Text {
	c := firstCase(g)
	conn, client, server := c.Connection, who(c, flow.Requester), who(c, flow.Responder)
	row := func(reads string, allowed, granted uint8, inREQ, inREP string) []string {
		return []string{reads, fmt.Sprint(inREQ, " ", allowed), fmt.Sprint(inREP, " ", granted) + when(granted > allowed, " (more)")}
	}
	return check.Text{
		Title: dialledByAll(g),
		Seen:  sentences(fmt.Sprintf("The REP (%s) grants more RDMA reads in flight than the REQ (%s) allows.", cite(conn.REP), cite(conn.REQ)), others(g, "connection")),
		Table: &flow.Table{Columns: []string{"READS BY", "REQ", "REP"}, Rows: [][]string{
			row("server", conn.Request.ResponderResources, conn.Reply.InitiatorDepth, "responder resources", "initiator depth"),
			row("client", conn.Request.InitiatorDepth, conn.Reply.ResponderResources, "initiator depth", "responder resources"),
		}},
		Means: fmt.Sprintf("%s may send more reads at once than %s can serve. That draws an \"invalid request\" NAK, which ends the connection.", server, client),
		Next:  fmt.Sprintf("Lower the initiator depth on %s to %d, or raise the responder resources on %s.", server, conn.Request.ResponderResources, client),
	}
}
