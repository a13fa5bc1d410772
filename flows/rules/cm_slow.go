package rules

import (
	"cmp"
	"fmt"
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/text"
	"github.com/madcap/madcap/pcaps"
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
		"application was slow. A delay of one CM timeout points to a lost message, even if the capture shows no repeat.",
	Advice:   "For a slow application, look at what it does before it accepts. Otherwise look for packet loss.",
	Kinds:    connections,
	Ordinary: true,
	Flow:     cmSlowHit,
	Describe: cmSlowWords,
}

func cmSlowHit(c *check.Case) *check.Hit {
	if end := connectEnd(c); c.Connection.REQ.Seen() && end.At-c.Connection.REQ.At > slowConnect {
		return &check.Hit{Subject: perService(c, "connect"), At: c.Connection.REQ, Frames: []pcaps.FrameNumber{c.Connection.MRA.Frame, c.Connection.REP.Frame, end.Frame}, Cost: end.At - c.Connection.REQ.At}
	}
	if conn := c.Connection; conn.DREQ.Seen() && conn.DREP.At-conn.DREQ.At > promptDREP && conn.DREP.At-conn.DREQ.At > disconnectTimeout(c) {
		return &check.Hit{Subject: perService(c, "disconnect"), At: conn.DREQ, Frames: []pcaps.FrameNumber{conn.DREP.Frame}, Cost: conn.DREP.At - conn.DREQ.At}
	}
	return nil
}

func cmSlowWords(g *check.Group) check.Text {
	c := firstCase(g)
	conn := c.Connection
	w := check.Text{Title: dialled(c), Next: findLoss(c.Transport)}
	more := sentences(others(g, "connection"), when(g.Hits > 1, "They took %s on average.", text.Duration(g.Cost/time.Duration(g.Hits))))
	if g.Examples[0].Subject.(subject).text == "disconnect" {
		w.Seen = sentences(fmt.Sprintf("The DREP (%s) came %s after the DREQ (%s); the timeout is %s.",
			cite(conn.DREP), elapsed(conn.DREQ, conn.DREP), cite(conn.DREQ), text.Duration(disconnectTimeout(c))), more)
		w.Means = fmt.Sprintf("A DREQ or DREP was lost, or the application on %s was slow to disconnect.", who(c, conn.EndedBy.Other()))
		return w
	}
	// Blame the longer of the two waits.
	end := connectEnd(c)
	from, to, message, slow := conn.REQ, end, "REQ", flow.Responder
	if conn.REP.Seen() && end.At-conn.REP.At > conn.REP.At-conn.REQ.At {
		from, message, slow = conn.REP, "REP", flow.Requester
	} else if conn.REP.Seen() {
		to = conn.REP
	}
	waited := fmt.Sprintf("Connecting took %s: the %s (%s) waited %s for its answer (%s).", elapsed(conn.REQ, end), message, cite(from), elapsed(from, to), cite(to))
	if end == conn.MRA {
		waited = fmt.Sprintf("The REQ (%s) was still neither accepted nor refused after %s.", cite(conn.REQ), elapsed(conn.REQ, c.Last))
	}
	w.Seen = sentences(waited, when(conn.MRA.Seen(), "An MRA (%s) asked for more time.", cite(conn.MRA)), more)
	timeout := conn.Request.LocalCMTimeout.Duration()
	switch wait := to.At - from.At; {
	case conn.MRA.Seen():
		w.Means = fmt.Sprintf("The kernel on %s had the message, and its application was slow to answer. The network is not at fault.", who(c, slow))
		w.Next = fmt.Sprintf("Look at what the application on %s does before it accepts.", who(c, slow))
	case len(conn.Repeats) > 0:
		w.Means = "A message was lost, and the connection had to wait for its retransmission."
	case wait > timeout*9/10 && wait < timeout*11/10:
		w.Means = fmt.Sprintf("The wait matches the CM timeout of %s, so likely a first answer was lost before the capture point and this is its retransmission.", text.Duration(timeout))
	default:
		w.Means = fmt.Sprintf("Likely the application on %s was slow to answer.", who(c, slow))
		w.Unknown = "Whether an earlier answer was lost before the capture point."
		w.Next = fmt.Sprintf("Look at the load on %s, and capture there.", who(c, slow))
	}
	return w
}

// connectEnd returns the message that ended the wait for a connection, or the MRA that shows it still going on.
func connectEnd(c *check.Case) pcaps.Mark {
	switch conn := c.Connection; {
	case conn.RTU.Seen():
		return conn.RTU
	case conn.REP.Seen():
		return conn.REP
	case !conn.MRA.Seen() || facts(c).Wait.Failed():
		return pcaps.Mark{}
	case conn.Refusal != nil:
		return conn.Refusal.Mark
	default:
		return conn.MRA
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
