package rules

import (
	"fmt"
	"time"

	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/internal/text"
	"github.com/madcap/madcap/pcaps"
)

var cmReconnectLoop = &check.Rule{
	Name:     "cm-reconnect-loop",
	Severity: flow.Error,
	Summary:  "3 or more times a connection ends after rc-retries and is dialled again.",
	Explanation: "Every handshake works, because MADs are small, and then the data fails in the same way. Where the capture shows why, " +
		"as path-mtu does, that finding takes this one's place.",
	Advice:   "Fix the data path; the connection manager is not at fault.",
	Replaces: []string{"rc-retries"},
	Kinds:    []flow.Kind{flow.CM},
	Series:   redials,
	Flow:     cmReconnectLoopHit,
	Describe: cmReconnectLoopWords,
}

func cmReconnectLoopHit(c *check.Case) *check.Hit {
	if !c.Run(redials).Proven() {
		return nil
	}
	h := caseStall(c).hit()
	h.Subject, h.Severity = c.Run(redials), flow.Error
	h.Frames = append(h.Frames, c.Connection.DREQ.Frame)
	return h
}

func cmReconnectLoopWords(g *check.Group) check.Text {
	c := firstCase(g)
	run := c.Run(redials)
	dials := run.State.(*redialled)
	w := stallWords(g, g.Examples[0])
	w.Seen = fmt.Sprintf("%d connections failed on their data and were dialled again, the last after %s. In the first, %s Each of their handshakes succeeded.",
		run.Score, text.Duration(dials.pause), w.Seen)
	w.Evidence = dials.frames
	return w
}

// redials gathers the connections that a data request has brought down. They score when they are dialled again.
var redials = &check.Series{Proof: seriesProof, Place: placeLoss, Follow: followRedials}

// redialled is the State of such a run.
type redialled struct {
	// loss is the latest one that a REQ has followed, and pause how soon.
	loss   pcaps.Mark
	pause  time.Duration
	frames []pcaps.FrameNumber
}

func placeLoss(c *check.Case) check.Place {
	if !fact.Serious(c.Connection.Data) {
		return check.Place{}
	}
	t, at := c.Connection.Data, c.Last
	for _, later := range []pcaps.Mark{t.Last, t.NAKs.Last} {
		if later.Frame > at.Frame {
			at = later
		}
	}
	if !caseStall(c).died() {
		return check.Place{}
	}
	return check.Place{Key: facts(c).Dial(), At: at}
}

func followRedials(c *check.Case, runs check.Runs) {
	req := c.Connection.REQ
	run := runs.Find(facts(c).Dial(), req)
	if run == nil || req.Frame < run.Last.Frame {
		return
	}
	if run.State == nil {
		run.State = new(redialled)
	}
	if dials := run.State.(*redialled); dials.loss != run.Last {
		dials.loss, dials.pause = run.Last, max(0, req.At-run.Latest.At)
		dials.frames = append(dials.frames[:min(len(dials.frames), flow.MaxFrames-1)], req.Frame)
		runs.Add(run, 1)
	}
}
