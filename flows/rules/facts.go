package rules

import (
	"slices"

	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/pcaps"
)

// seriesProof is how many times something must happen to be a pattern.
const seriesProof = 3

// facts returns what the trackers know of a flow besides its exported fields.
func facts(c *check.Case) *fact.Flow { return c.Facts.(*fact.Case).Flow }

// view returns what the trackers know of the capture as a whole.
func view(capture check.Capture) *fact.View { return capture.(*fact.View) }

// firstCase returns the flow of the first offence.
func firstCase(g *check.Group) *check.Case { return g.Examples[0].Case }

// subject says which hits of a rule are one problem.
type subject struct {
	from, to fact.Party
	number   uint64
	text     string
	// burst is the first frame of events that came together. Its type keeps it out of the finding's key.
	burst pcaps.FrameNumber
}

// between is the subject of the two ends of a flow.
func between(c *check.Case, number uint64) subject {
	parties := &facts(c).Parties
	return subject{from: parties[flow.Requester].Identity(), to: parties[flow.Responder].Identity(), number: number}
}

func endpoint(capture check.Capture, p fact.Party) (e flow.Endpoint) {
	view(capture).Name(p, &e)
	return e
}

// nameOf says who a party is, as in "host07, LID 14".
func nameOf(capture check.Capture, p fact.Party) string { return endpoint(capture, p).String() }

// nameIn names a party within a sentence, as in "host07 (LID 14)".
func nameIn(capture check.Capture, p fact.Party) string { return inline(endpoint(capture, p)) }

// sortedFrames sorts frames, and drops repeats and the zero that stands for a frame not seen.
func sortedFrames(frames []pcaps.FrameNumber) []pcaps.FrameNumber {
	slices.Sort(frames)
	return slices.DeleteFunc(slices.Compact(frames), func(n pcaps.FrameNumber) bool { return n == 0 })
}
