package flow

import (
	"fmt"
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/internal/text"
	"github.com/madcap/madcap/pcaps"
)

// MaxFrames bounds the lists of frames and flows in a finding.
const MaxFrames = 32

// Severity says how bad a finding is.
type Severity uint8

// The severities.
const (
	Note    Severity = iota + 1 // worth knowing
	Warning                     // it recovered, or is suspect
	Error                       // the protocol was broken or the operation failed
)

func (s Severity) String() string {
	switch s {
	case Note:
		return "note"
	case Warning:
		return "warning"
	case Error:
		return "error"
	}
	return fmt.Sprintf("severity %d", uint8(s))
}

// MarshalText gives "note", "warning" or "error".
func (s Severity) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText reads what MarshalText gives.
func (s *Severity) UnmarshalText(text []byte) error {
	for known := Note; known <= Error; known++ {
		if known.String() == string(text) {
			*s = known
			return nil
		}
	}
	return fmt.Errorf("%q is not a severity", text)
}

// FindingID names a finding by its rule and the frame at which it began, as in "lid-stale-1519".
// Where two captures are compared, it names the capture too: "lost-in-transit-B2".
type FindingID string

// Finding is one problem, however often it showed. Its texts hold no control characters.
type Finding struct {
	ID       FindingID
	Rule     string
	Severity Severity
	// Key is the same when another capture shows the same problem.
	Key Key
	// Subjects lists the ports and addresses that it is about, first those that the Key is made of.
	Subjects []Subject
	// Title says in one line who has which problem.
	Title string
	// Count is how often it happened.
	Count int
	// At is when the first offence happened, and Until when the problem last showed, counted from the first frame.
	At, Until time.Duration
	// Frames starts with the first offence. It and Flows hold at most MaxFrames entries.
	Frames []pcaps.FrameNumber
	Flows  []ID
	// Evidence lists the other frames that the proof rests on, such as those that bound a LID.
	Evidence []pcaps.FrameNumber

	// Seen holds only what is in the capture. Means may infer. Unknown, which may be empty, is what
	// the capture cannot show. Next is what to do.
	Seen, Means, Unknown, Next string
	// RuledOut lists the usual causes of such a symptom that the capture disproves.
	RuledOut []RuledOut
	// Table holds the cases behind the count, or the course of events. It may be nil.
	Table *Table

	// LostSegment, unless it is 0, is the segment of the first of Flows that the finding takes for lost.
	LostSegment decode.SegmentNumber

	// Withdrawn says that later packets disproved the finding, or that ReplacedBy explains it.
	Withdrawn  bool
	ReplacedBy FindingID
}

// RuledOut is a cause that the capture disproves.
type RuledOut struct {
	// Cause and Why are clauses, such as "host08 is down" and "it answered a directed route".
	Cause, Why string
	// Frames show it. They may be missing where the reason is something that never came.
	Frames []pcaps.FrameNumber
}

// String gives the sentence "That host08 is down: it answered a directed route (#935)."
func (r RuledOut) String() string {
	sentence := "That " + r.Cause + ": " + r.Why
	if len(r.Frames) > 0 {
		sentence += " (" + text.Frames(r.Frames...) + ")"
	}
	return sentence + "."
}

// Table is rows of text under headings.
type Table struct {
	Columns []string
	Rows    [][]string
	// Omitted counts the rows that were not kept.
	Omitted int
}
