package check

import (
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/pcaps"
)

// Symptom is a failure that has many causes. All the rules that report one share its causes.
type Symptom string

// The symptoms of the built-in rules.
const (
	Silence     Symptom = "silence"      // a MAD was repeated and never answered
	Delay       Symptom = "delay"        // a MAD was answered, but late or only after a retry
	Refusal     Symptom = "refusal"      // a REJ, or an answer with an error status
	DataSilence Symptom = "data-silence" // a data request was repeated, and did not get through
)

// Cause is one thing that brings a symptom about, with a test against what the capture shows.
type Cause struct {
	Of []Symptom
	// Likelihood orders the causes, from 0 to 100. Of two that are proven, the likelier one counts.
	Likelihood int
	// Test weighs the cause for one hit with such a symptom. As evidence can come after the symptom, it
	// is asked again until 5 minutes after the flow has ended. It runs for every hit, so keep it cheap.
	Test func(victim *Hit, capture Capture) Verdict
	// Describe states the cause as a clause, such as "host08 is down", and gives the step that confirms or cures it.
	Describe func(victim *Hit, capture Capture) (claim, next string)
}

// Standing is what a capture says of a cause.
type Standing uint8

// The standings.
const (
	Impossible Standing = iota // it cannot occur on this transport, node type or protocol, and is not mentioned
	RuledOut
	Open
	Proven
)

// Verdict is the result of a cause's test.
type Verdict struct {
	Standing Standing
	// Why says what rules the cause out or proves it, as a clause such as "it answered another request".
	// Frames show that.
	Why    string
	Frames []pcaps.FrameNumber

	// Subject, for a proven cause, moves the hit to the Victims of the finding with that subject, of the rule
	// that lists the cause. Without one the symptom keeps its finding.
	Subject any
	// Severity overrides that rule's, and Detail becomes the victim's.
	Severity flow.Severity
	Detail   any
}

// Suspect is a cause that is not ruled out.
type Suspect struct {
	Cause       *Cause
	Claim, Next string
	Verdict
}
