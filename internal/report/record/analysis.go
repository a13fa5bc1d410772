package record

import (
	"errors"
	"io"
	"strings"
	"time"

	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/report"
	"github.com/madcap/madcap/pcaps"
)

// Analysis is the result of analyze.
type Analysis struct {
	Schema   int       `json:"schema"`
	Capture  Capture   `json:"capture"`
	Findings []Finding `json:"findings"`
	Hidden   *Hidden   `json:"hidden,omitzero"`
}

// Capture says what was examined.
type Capture struct {
	Frames         uint64      `json:"frames"`
	MADs           uint64      `json:"mads"`
	Data           uint64      `json:"data"`
	Other          uint64      `json:"other"`
	Undecoded      uint64      `json:"undecoded"`
	Copies         uint64      `json:"copies"`
	Truncated      uint64      `json:"truncated"`
	Dropped        uint64      `json:"dropped"`
	ICRCChecked    uint64      `json:"icrc_checked"`
	ICRCBad        uint64      `json:"icrc_bad"`
	Time           *time.Time  `json:"time"`
	Duration       Seconds     `json:"duration_s"`
	Transports     []string    `json:"transports"`
	Classes        []count     `json:"classes"`
	OtherKinds     []count     `json:"other_kinds"`
	UndecodedKinds []count     `json:"undecoded_kinds"`
	UnreadBodies   []count     `json:"unread_bodies"`
	Outcomes       []flowCount `json:"outcomes"`
	Points         int         `json:"points,omitzero"`
	SeenElsewhere  uint64      `json:"seen_elsewhere,omitzero"`
	Tap            *tap        `json:"kernel_tap,omitzero"`
}

type tap struct {
	Events      uint64 `json:"events"`
	Unaddressed uint64 `json:"unaddressed"`
}

type count struct {
	Name   string `json:"name"`
	Frames uint64 `json:"frames"`
}

type flowCount struct {
	Kind    flow.Kind    `json:"kind"`
	Outcome flow.Outcome `json:"outcome"`
	Flows   uint64       `json:"flows"`
}

// Finding is one problem.
type Finding struct {
	ID         flow.FindingID      `json:"id"`
	Rule       string              `json:"rule"`
	Severity   flow.Severity       `json:"severity"`
	Key        flow.Key            `json:"key"`
	Subjects   []Subject           `json:"subjects"`
	Title      string              `json:"title"`
	Count      int                 `json:"count"`
	At         Seconds             `json:"at_s"`
	Until      Seconds             `json:"until_s"`
	Frames     []pcaps.FrameNumber `json:"frames"`
	Flows      []flow.ID           `json:"flows"`
	Evidence   []pcaps.FrameNumber `json:"evidence"`
	Seen       string              `json:"seen"`
	Means      string              `json:"means"`
	Unknown    string              `json:"unknown"`
	Next       string              `json:"next"`
	Filter     string              `json:"filter"`
	Table      *Table              `json:"table"`
	RuledOut   []ruledOut          `json:"ruled_out"`
	Withdrawn  bool                `json:"withdrawn,omitzero"`
	ReplacedBy flow.FindingID      `json:"replaced_by,omitzero"`
}

type ruledOut struct {
	Cause  string              `json:"cause"`
	Why    string              `json:"why"`
	Frames []pcaps.FrameNumber `json:"frames"`
}

func (r ruledOut) String() string { return flow.RuledOut(r).String() }

// Table is rows of text under headings.
type Table struct {
	Columns []string   `json:"columns"`
	Rows    [][]string `json:"rows"`
	Omitted int        `json:"omitted"`
}

// NewAnalysis makes the record of an analysis.
func NewAnalysis(s flow.Summary, findings []flow.Finding) Analysis {
	return Analysis{Schema: Schema, Capture: NewCapture(s), Findings: convert(findings, NewFinding)}
}

// NewCapture makes the record of a summary.
func NewCapture(s flow.Summary) Capture {
	counts := func(c *flow.Count) count { return count(*c) }
	c := Capture{
		Frames: s.Frames, MADs: s.MADs, Data: s.Data, Other: s.Other, Undecoded: s.Undecoded,
		Copies: s.Copies, Points: s.Points, SeenElsewhere: s.SeenElsewhere, Truncated: s.Truncated, Dropped: s.Dropped, ICRCChecked: s.ICRCChecked, ICRCBad: s.ICRCBad,
		Duration: Seconds(s.Duration), Transports: report.Strings(s.Transports),
		Classes: convert(s.Classes, counts), OtherKinds: convert(s.OtherKinds, counts), UndecodedKinds: convert(s.UndecodedKinds, counts),
		UnreadBodies: convert(s.UnreadBodies, counts),
		Outcomes:     convert(s.Flows, func(c *flow.OutcomeCount) flowCount { return flowCount(*c) }),
	}
	if s.Tap.Used {
		c.Tap = &tap{s.Tap.Events, s.Tap.Unaddressed}
	}
	if s.Frames > 0 {
		c.Time = new(s.Start.UTC())
	}
	return c
}

// NewFinding makes the record of a finding.
func NewFinding(f *flow.Finding) Finding {
	return Finding{
		ID: f.ID, Rule: f.Rule, Severity: f.Severity, Title: f.Title, Count: f.Count, At: Seconds(f.At),
		Key: f.Key, Subjects: convert(f.Subjects, NewSubject), Until: Seconds(f.Until),
		Frames: list(f.Frames), Flows: list(f.Flows), Evidence: list(f.Evidence),
		Seen: f.Seen, Means: f.Means, Unknown: f.Unknown, Next: f.Next, Filter: report.WiresharkFilter(f),
		Table: newTable(f.Table), Withdrawn: f.Withdrawn, ReplacedBy: f.ReplacedBy,
		RuledOut: convert(f.RuledOut, func(r *flow.RuledOut) ruledOut { return ruledOut{r.Cause, r.Why, list(r.Frames)} }),
	}
}

func newTable(t *flow.Table) *Table {
	if t == nil {
		return nil
	}
	return &Table{list(t.Columns), list(t.Rows), t.Omitted}
}

// WriteNDJSON writes the capture and then each finding.
func (a Analysis) WriteNDJSON(w io.Writer) error {
	return errors.Join(WriteLines(w, "capture", a.Capture), WriteLines(w, "finding", a.Findings...), a.Hidden.writeLine(w))
}

// WriteCSV writes one row a finding.
func (a Analysis) WriteCSV(w io.Writer) error {
	c := NewCSVWriter(w, "id", "rule", "severity", "title", "count", "at_s", "frames", "flows", "evidence", "seen", "means", "unknown", "next", "filter", "ruled_out", "key", "subjects", "until_s")
	for _, f := range a.Findings {
		c.addValues(f.ID, f.Rule, f.Severity, f.Title, f.Count, f.At, spaced(f.Frames), spaced(f.Flows), spaced(f.Evidence),
			f.Seen, f.Means, f.Unknown, f.Next, f.Filter, spaced(f.RuledOut),
			f.Key, strings.Join(convert(f.Subjects, func(s *Subject) string { return s.Address }), "; "), f.Until)
	}
	return c.Close()
}
