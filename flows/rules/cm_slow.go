package rules

import (
	"cmp"
	"fmt"
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/text"
)

const (
	slowConnect = time.Second
	// promptDREP is the wait for a DREP that is never slow, whatever timeout was announced.
	promptDREP = 50 * time.Millisecond
)

var cmSlow = &check.Rule{
	Name:     "cm-slow",
	Severity: flow.Warning,
	Summary:  "Connecting takes over 1 s, or a DREP comes after the announced timeout.",
	Explanation: "A healthy connection is made in milliseconds. An MRA shows that the peer's kernel had the message and its " +
		"application was slow, and a DREP waits for the application too. A delay of one CM timeout points to a lost message, even if " +
		"the capture shows no repeat; where it shows one that is answered at once, the finding is cm-retransmit.",
	Advice:   "For a slow application, look at what it does before it accepts. Otherwise look for packet loss.",
	Kinds:    connections,
	Ordinary: true,
	Flow:     slowConnection,
	Causes:   delayCauses,
	Describe: cmSlowWords,
}

func slowConnection(c *check.Case) *check.Hit {
	conn := c.Connection
	if conn.REQ.Seen() && max(conn.REP.At, conn.RTU.At, conn.MRA.At)-conn.REQ.At > slowConnect {
		// Blame the longer of the two waits.
		message, by := decode.AttrREQ, flow.Requester
		if conn.REP.Seen() && max(conn.RTU.At, conn.MRA.At)-conn.REP.At > conn.REP.At-conn.REQ.At {
			message, by = decode.AttrREP, flow.Responder
		}
		if h := slowAnswer(c, message, by); h != nil {
			return h
		}
	}
	if wait := conn.DREP.At - conn.DREQ.At; conn.DREQ.Seen() && wait > promptDREP && wait > disconnectTimeout(c) {
		return slowAnswer(c, decode.AttrDREQ, conn.EndedBy)
	}
	return nil
}

func slowAnswer(c *check.Case, message decode.Attribute, by flow.Side) *check.Hit {
	d := cmDelay(c, message, by)
	if message == decode.AttrREQ && !d.answer.Seen() {
		d.answer = c.Connection.RTU // the capture lacks the REP
	}
	if d.Count > 0 && !d.heldUp() || facts(c).Wait.Failed() && !d.answer.Seen() {
		return nil
	}
	end := cmp.Or(d.answer, c.Last)
	return &check.Hit{
		Subject: subject{to: facts(c).Parties[by.Other()].Identity(), number: uint64(c.Connection.Request.ServiceID), text: d.message},
		At:      d.First, Frames: append(framesOf(d.mra, end), d.Frames...), Cost: end.At - d.First.At, Symptom: check.Delay, Side: by, Until: end, Detail: d,
	}
}

func cmSlowWords(g *check.Group) check.Text {
	c, d := firstCase(g), g.Examples[0].Detail.(*delay)
	waited := fmt.Sprintf("The %s (%s) waited %s for its answer (%s).", d.message, cite(d.First), elapsed(d.First, d.answer), cite(d.answer))
	switch {
	case !d.answer.Seen():
		waited = fmt.Sprintf("The %s (%s) was still neither accepted nor refused after %s.", d.message, cite(d.First), elapsed(d.First, c.Last))
	case d.message == "DREQ":
		waited = fmt.Sprintf("The DREP (%s) came %s after the DREQ (%s); the timeout is %s.", cite(d.answer), elapsed(d.First, d.answer), cite(d.First), text.Duration(disconnectTimeout(c)))
	}
	means, next := suspicion(g.Suspects)
	return check.Text{
		Title: dialledByAll(g),
		Seen: sentences(waited, when(d.Count > 0, "It was sent %d times meanwhile.", d.Count+1), when(d.mra.Seen(), "An MRA (%s) asked for more time.", cite(d.mra)),
			others(g, "connection"), when(g.Hits > 1, "They waited %s in all.", text.Duration(g.Cost))),
		Means: means,
		Next:  next,
	}
}

func disconnectTimeout(c *check.Case) time.Duration {
	const usual decode.Timeout = 20
	request := &c.Connection.Request
	timeout := request.RemoteCMTimeout
	if c.Connection.EndedBy == flow.Responder {
		timeout = request.LocalCMTimeout
	}
	return cmp.Or(timeout, usual).Duration()
}
