package rules

import (
	"fmt"
	"slices"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/text"
)

var cmRetransmit = &check.Rule{
	Name:     "cm-retransmit",
	Severity: flow.Warning,
	Summary:  "A CM message is repeated with the same comm ID.",
	Explanation: "Its sender heard no answer within the CM timeout, which is about 4 s with RDMA-CM, so the message or its answer " +
		"was lost. Repeats that only waited for a slow application are cm-slow, and the copies that a capture makes are not counted.",
	Advice:   "Look for packet loss between the two hosts; `madcap compare` on captures from both ends shows the direction.",
	Kinds:    connections,
	Flow:     repeatedMessage,
	Causes:   delayCauses,
	Describe: cmRetransmitWords,
}

// lostMessages returns the repeats that a slow application does not explain.
func lostMessages(c *check.Case) []flow.Repeat {
	return slices.DeleteFunc(slices.Clone(c.Connection.Repeats), func(r flow.Repeat) bool {
		return r.Message == decode.AttrMRA || cmDelay(c, r.Message, r.By).heldUp() && r.First.Seen() && awaitsAnswer(r.Message)
	})
}

func awaitsAnswer(message decode.Attribute) bool {
	return message == decode.AttrREQ || message == decode.AttrREP || message == decode.AttrDREQ
}

func repeatedMessage(c *check.Case) *check.Hit {
	repeats := lostMessages(c)
	if len(repeats) == 0 {
		return nil
	}
	first := repeats[0]
	h := &check.Hit{Subject: between(c, 0), At: first.Last, Symptom: check.Delay, Side: first.By, Until: first.Last, Detail: cmDelay(c, first.Message, first.By)}
	h.At.Frame = first.Frames[0]
	for _, r := range repeats {
		h.Frames = append(h.Frames, r.Frames...)
		h.Count += r.Count
		if r.First.Seen() {
			h.Cost = max(h.Cost, r.Last.At-r.First.At)
		}
	}
	return h
}

func cmRetransmitWords(g *check.Group) check.Text {
	c := firstCase(g)
	var repeated []string
	for _, r := range lostMessages(c) {
		repeated = append(repeated, fmt.Sprintf("%s sent its %s %s.", who(c, r.By), cmMessage(r.Message), tries(r.Retries)))
	}
	means, next := suspicion(g.Suspects)
	return check.Text{
		Title: dialled(c),
		Seen:  sentences(sentences(repeated...), others(g, "connection")),
		Means: fmt.Sprintf("%s That cost %s%s.", means, text.Duration(g.Cost), when(g.Hits > 1, " in all")),
		Next:  next,
	}
}
