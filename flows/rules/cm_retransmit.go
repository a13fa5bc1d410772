package rules

import (
	"fmt"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/text"
)

var cmRetransmit = &check.Rule{
	Name:     "cm-retransmit",
	Severity: flow.Warning,
	Summary:  "A CM message is repeated with the same comm ID.",
	Explanation: "Its sender heard no answer within the CM timeout, which is about 4 s with RDMA-CM. Either the message or its answer " +
		"was lost, or the receiving application was slow. The copies that a capture makes are not counted.",
	Advice:   "Look for packet loss between the two hosts; `madcap compare` on captures from both ends shows the direction.",
	Kinds:    connections,
	Flow:     cmRetransmitHit,
	Describe: cmRetransmitWords,
}

func cmRetransmitHit(c *check.Case) *check.Hit {
	repeats := c.Connection.Repeats
	if len(repeats) == 0 {
		return nil
	}
	h := &check.Hit{Subject: between(c, 0), At: repeats[0].Last, Count: c.Retransmissions}
	h.At.Frame = repeats[0].Frames[0]
	for _, r := range repeats {
		h.Frames = append(h.Frames, r.Frames...)
		if r.First.Seen() {
			h.Cost = max(h.Cost, r.Last.At-r.First.At)
		}
	}
	return h
}

func cmRetransmitWords(g *check.Group) check.Text {
	c := firstCase(g)
	var repeated []string
	for _, r := range c.Connection.Repeats {
		repeated = append(repeated, fmt.Sprintf("%s sent its %s %s.", who(c, r.By), cmMessage(r.Message), tries(r.Retries)))
	}
	first := c.Connection.Repeats[0]
	w := check.Text{
		Title: dialled(c),
		Seen:  sentences(sentences(repeated...), others(g, "connection")),
		Means: fmt.Sprintf("%s heard no answer in time: its %s, or the answer, was lost.", who(c, first.By), cmMessage(first.Message)),
		Next:  findLoss(c.Transport),
	}
	switch conn := c.Connection; {
	case conn.MRA.Seen():
		w.Means = fmt.Sprintf("The MRA (%s) shows that the message had arrived: the application was slow to answer it.", cite(conn.MRA))
		w.Next = "Find out what keeps that application from accepting connections."
	case first.Message == decode.AttrREP && conn.RTU.Seen() && conn.RTU.Frame < first.Frames[0]:
		w.Means = fmt.Sprintf("The RTU (%s) was lost after it passed the capture point.", cite(conn.RTU))
	}
	w.Means += fmt.Sprintf(" That cost %s%s.", text.Duration(g.Cost), when(g.Hits > 1, " in all"))
	return w
}
