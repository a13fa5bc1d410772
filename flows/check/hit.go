package check

import (
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/pcaps"
)

// Case is a flow before the rules. Do not keep it: its memory may be reused.
type Case struct {
	*flow.Flow
	// Request and Answer are the first MAD from each end, if it was captured and a rule has set Bodies.
	// Of a table, Answer is the first segment; the whole is the Transfer of its own flow.
	Request, Answer *decode.MAD
	// Runs holds the runs that the flow belongs to.
	Runs []*Run
	// Facts is for the built-in rules.
	Facts any
}

// Hit is one flow's or one event's share of a finding. A rule returns a new one each time.
type Hit struct {
	// Subject says what the problem is about. It must be comparable: a rule's hits with equal subjects are one finding.
	// The finding's Key is made of its values, or of a Run's Key. Those of a type that differs between captures, such as a
	// FrameNumber, a TID or a QPN, are left out. If it holds no host, the responders of the flows or the hosts in the events count.
	Subject any
	// At is the offence; for a flow it defaults to the first frame. Frames show it again, and Evidence is
	// what else the proof rests on.
	At               pcaps.Mark
	Frames, Evidence []pcaps.FrameNumber
	// Count is how often it happened, where that is more than once. Cost is the time that was lost.
	Count int
	Cost  time.Duration
	// Severity overrides the rule's.
	Severity flow.Severity
	// Order sorts the hits that one frame gives rise to.
	Order uint64
	// Flows lists the open flows that an event is about. The rule then counts as firing on them too.
	Flows []flow.ID
	// Victim says that the flow only suffers from what the rule's other hits report. It is summed apart.
	Victim bool
	// Detail is the rule's own, for Describe.
	Detail any

	// Symptom has the causes of that symptom tested. Side is then the end of the flow that suffered it,
	// and it lasted from At to Until.
	Symptom Symptom
	Side    flow.Side
	Until   pcaps.Mark

	// One of these is set once the rule has returned.
	Case  *Case
	Event any
}

// Tally sums hits.
type Tally struct {
	// Examples holds the earliest hits in order, and Last is the latest.
	Examples []*Hit
	Last     *Hit
	// Hits counts them all. Count and Cost are their sums.
	Hits, Count int
	Cost        time.Duration
	// These too are of all hits, as every count and time in a finding must be. Costliest has the highest Cost, and Until
	// is the latest At or Until. Senders counts the different requesters, among the rule's own hits only.
	Costliest *Hit
	Until     pcaps.Mark
	Senders   int
}

// Group is a finding before it has words.
type Group struct {
	// Tally is the rule's own hits, and Victims those that only suffer from it, such as the hits of other
	// rules that its Causes explain. One of them may be empty.
	Tally
	Victims Tally
	Subject any
	// Severity is the worst of any hit.
	Severity flow.Severity
	// Suspects lists the causes of the hits' symptom that the capture leaves open, the likeliest first.
	// If it proves one, that is the only one.
	Suspects []Suspect
	Capture  Capture
}

// Capture is what the frames so far show as a whole.
type Capture interface {
	Summary() flow.Summary
	Fabric() flow.Fabric
}

// Text is the words of a finding. See flow.Finding.
type Text struct {
	Title, Seen, Means, Unknown, Next string
	Table                             *flow.Table
	// Evidence adds frames that no single hit knows of.
	Evidence []pcaps.FrameNumber
	// LostSegment has the reports mark a segment of the first transfer as lost.
	LostSegment decode.SegmentNumber
	// Severity overrides that of the hits.
	Severity flow.Severity
}

// Events returns the events of one type among a group's examples.
func Events[E any](g *Group) []*E {
	var list []*E
	for _, h := range g.Examples {
		if e, ok := h.Event.(*E); ok {
			list = append(list, e)
		}
	}
	return list
}

// Table gives a row for each example, or nil if there is only one hit.
func (t *Tally) Table(row func(*Hit) []string, columns ...string) *flow.Table {
	if t.Hits < 2 {
		return nil
	}
	table := &flow.Table{Columns: columns, Omitted: t.Hits - len(t.Examples)}
	for _, h := range t.Examples {
		table.Rows = append(table.Rows, row(h))
	}
	return table
}
