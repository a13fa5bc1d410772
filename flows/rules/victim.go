package rules

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/pcaps"
)

// victim is a hit with a symptom, as the built-in causes see it.
type victim struct {
	*check.Hit
	*fact.View
	// from waited for to, or was refused by it.
	from, to fact.Party
	// flow is nil for a queue pair whose connection was not captured.
	flow *fact.Flow
}

func victimOf(h *check.Hit, capture check.Capture) victim {
	v := victim{Hit: h, View: view(capture)}
	if h.Case != nil {
		v.flow = facts(h.Case)
		v.from, v.to = v.flow.Parties[h.Side], v.flow.Parties[h.Side.Other()]
	} else if qp, ok := h.Event.(*fact.LoneQP); ok {
		v.from, v.to = qp.Src, qp.Dst
	}
	return v
}

// fitsSymptom reports whether the victim has what the built-in causes take for granted. An outside rule's need not.
func (v victim) fitsSymptom() bool {
	conn := v.connection()
	switch v.Symptom {
	case check.Silence, check.Delay:
		return conn != nil || v.exchange() != nil
	case check.Refusal:
		return conn != nil && conn.Refusal != nil || v.exchange() != nil
	case check.DataSilence:
		return conn != nil && conn.Data != nil || v.flow == nil && v.to != fact.Party{}
	}
	return true
}

// newCause makes a cause from functions of a victim.
func newCause(likelihood int, test func(victim) check.Verdict, describe func(victim) (claim, next string), of ...check.Symptom) *check.Cause {
	return &check.Cause{
		Of: of, Likelihood: likelihood,
		Test: func(h *check.Hit, c check.Capture) check.Verdict {
			if v := victimOf(h, c); v.fitsSymptom() {
				return test(v)
			}
			return impossible
		},
		Describe: func(h *check.Hit, c check.Capture) (string, string) { return describe(victimOf(h, c)) },
	}
}

// The verdicts that need no reason.
var (
	impossible = check.Verdict{Standing: check.Impossible}
	undecided  = check.Verdict{Standing: check.Open}
)

func openIf(possible bool) check.Verdict {
	if possible {
		return undecided
	}
	return impossible
}

func ruledOut(why string, at ...pcaps.Mark) check.Verdict {
	return check.Verdict{Standing: check.RuledOut, Why: why, Frames: framesOf(at...)}
}

// proven moves the victim to the finding with that subject. With a nil subject it stays with its symptom.
func proven(subject any, why string, at ...pcaps.Mark) check.Verdict {
	return check.Verdict{Standing: check.Proven, Subject: subject, Why: why, Frames: framesOf(at...)}
}

func framesOf(marks ...pcaps.Mark) (frames []pcaps.FrameNumber) {
	for _, m := range marks {
		frames = append(frames, m.Frame)
	}
	return frames
}

// native reports whether the victim's packets went over InfiniBand.
func (v victim) native() bool { return v.end(v.to, v.Side.Other()).LID != 0 }

// exchange returns the request that failed, or nil.
func (v victim) exchange() *flow.Exchange {
	if v.flow == nil {
		return nil
	}
	return v.flow.Exchange
}

// connection returns the connection or lookup that failed, or nil.
func (v victim) connection() *flow.Connection {
	if v.flow == nil {
		return nil
	}
	return v.flow.Connection
}

// wait returns the message that went unanswered. It is empty for other symptoms.
func (v victim) wait() *fact.Wait {
	if w, ok := v.Detail.(*fact.Wait); ok {
		return w
	}
	if v.flow != nil && v.Symptom == check.Silence {
		return &v.flow.Wait
	}
	return new(fact.Wait)
}

// pause returns the time between two tries, which is how long after the last one the sender gives up.
func (v victim) pause() time.Duration { return v.wait().Pause() }

// lastWords is how long after a request its peer may still be heard, and yet have died before it could answer.
const lastWords = 100 * time.Millisecond

// heardMeanwhile returns a packet that shows the peer alive while the victim waited.
func (v victim) heardMeanwhile() pcaps.Mark {
	if w := v.wait(); w.First.Seen() && w.PeerHeard.At > w.First.At+lastWords || w.PeerAnswered.Frame > w.First.Frame {
		return w.PeerHeard
	}
	// The sender waits one more pause after its last try, and a host that was down is not back so soon after it stopped.
	const quickestReturn = 5 * time.Second
	if w := v.wait(); w.Silence != nil && w.PeerHeard.Seen() && w.Silence.Back.Seen() && w.Silence.Back.At <= min(w.Last.At+w.Pause(), w.PeerHeard.At+quickestReturn) {
		return w.Silence.Back
	}
	return pcaps.Mark{}
}

// routed reports whether the peer is in another subnet, so that its LID is a router's.
func (v victim) routed() bool { return v.flow != nil && v.flow.Routed != decode.GID{} }

// sender and peer name the two ends within a sentence.
func (v victim) sender() string { return v.name(v.from, v.Side) }
func (v victim) peer() string   { return v.name(v.to, v.Side.Other()) }

func (v victim) name(p fact.Party, side flow.Side) string {
	if v.flow != nil {
		return who(v.Case, side)
	}
	return nameIn(v.View, p)
}

func (v victim) end(p fact.Party, side flow.Side) flow.Endpoint {
	if v.flow != nil {
		return v.flow.End(side)
	}
	return endpoint(v.View, p)
}

// suspicion words the causes that the capture leaves open, and the steps that tell them apart.
func suspicion(suspects []check.Suspect) (means, next string) {
	means, next = claimsAndSteps(suspects)
	return means, cmp.Or(next, captureBothEnds)
}

const captureBothEnds = "Capture at both ends, and run `madcap compare`."

// claimsAndSteps is suspicion for a rule with a step of its own: next is empty if no suspect has one.
func claimsAndSteps(suspects []check.Suspect) (means, next string) {
	const mostSteps = 2
	var claims, steps []string
	for _, s := range suspects {
		claims = append(claims, s.Claim)
		if s.Next != "" && len(steps) < mostSteps && !slices.Contains(steps, s.Next) {
			steps = append(steps, s.Next)
		}
	}
	switch {
	case len(suspects) == 0:
		return "The capture rules out the usual causes.", captureBothEnds
	case suspects[0].Standing == check.Proven:
		s := suspects[0]
		means = "The cause is that " + s.Claim + when(s.Why != "", ": %s", s.Why) + when(s.Frames != nil, " (%s)", citeAll(s.Frames...)) + "."
	case len(suspects) == 1:
		means = "Likely " + claims[0] + "."
	default:
		means = "Likeliest first: " + strings.Join(claims[:len(claims)-1], "; ") + "; or " + claims[len(claims)-1] + "."
	}
	return means, sentences(steps...)
}
