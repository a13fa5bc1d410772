// Package detail builds the full report of a flow: its facts, its ladder and the fields that matter.
package detail

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/gopacket"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/report"
	"github.com/madcap/madcap/internal/report/fields"
	"github.com/madcap/madcap/internal/report/flowlist"
	"github.com/madcap/madcap/internal/report/ladder"
	"github.com/madcap/madcap/internal/text"
	"github.com/madcap/madcap/pcaps"
)

// Report is all about one flow, or about an exchange together with its transfers.
type Report struct {
	// Flows is in the order of their first frames, an exchange before its transfer.
	Flows    []Flow
	Ladder   ladder.Ladder
	Sections []Section
}

// Rules lists the rules that fired on the flows.
func (r Report) Rules() (rules []string) {
	for _, f := range r.Flows {
		rules = append(rules, f.Row.Rules...)
	}
	slices.Sort(rules)
	return slices.Compact(rules)
}

// Flow is a flow with its facts in words.
type Flow struct {
	Row   *flowlist.Row
	Facts []report.Field
}

// Section is a table of fields.
type Section struct {
	Title string
	flow.Table
}

// Builder makes a report from the frames and the ends of flows that belong together.
type Builder struct {
	// ShowKeys leaves keys readable. All folds nothing, and keeps every record.
	ShowKeys, All bool
	// Findings marks the frames at which they begin.
	Findings []flow.Finding
	// Zone is that of the time at which a flow began, if not UTC.
	Zone *time.Location

	ladder      ladder.Builder
	left, right flow.Endpoint
	leader      flow.ID
	begins      map[pcaps.FrameNumber][]string
	// first holds the first MAD of each sort.
	first    []message
	flows    []Flow
	sections []Section
	// keysInDoubt says that the records of a table may have been read from the wrong bytes.
	keysInDoubt bool
}

// message is a MAD that outlives its frame.
type message struct {
	class     decode.Class
	method    decode.Method
	attribute decode.Attribute
	layers    []fields.Layer
	// private is the private data of a REP.
	private []byte
}

// Add takes a frame, and its place in one of the flows.
func (b *Builder) Add(step *flow.Step, m flow.Membership) {
	if b.begins == nil {
		b.start(step, m)
	}
	forward := m.Forward
	if m.ID != b.leader {
		forward = sameEnd(step.Src, b.left)
	}
	direction := ladder.Leftward
	if forward {
		direction = ladder.Rightward
	}
	if b.isLost(step) {
		b.ladder.LoseNext()
	}
	b.ladder.Add(step, direction, fields.IsRepeat(step), b.begins[step.Frame]...)
	if step.Packet.Content == decode.ContentMAD {
		b.keepFirst(step)
		b.keysInDoubt = b.keysInDoubt || step.Packet.KeysInDoubt()
	}
}

func (b *Builder) start(step *flow.Step, m flow.Membership) {
	b.ladder.Unfolded, b.leader, b.left, b.right = b.All, m.ID, step.Src, step.Dst
	if !m.Forward {
		b.left, b.right = b.right, b.left
	}
	b.begins = make(map[pcaps.FrameNumber][]string)
	for _, f := range b.Findings {
		if len(f.Frames) > 0 {
			b.begins[f.Frames[0]] = append(b.begins[f.Frames[0]], f.Rule)
		}
	}
}

// isLost reports whether a frame is the first send of a segment that a finding takes for lost.
func (b *Builder) isLost(step *flow.Step) bool {
	if len(step.Flows) == 0 || step.Flows[0].ID.Kind != flow.RMPP || step.Flows[0].Repeat {
		return false
	}
	var h decode.RMPP
	return h.DecodeFromBytes(step.Packet.MAD.LayerPayload(), gopacket.NilDecodeFeedback) == nil && h.Type == decode.RMPPData &&
		h.Segment != 0 && h.Segment == LostSegment(b.Findings, step.Flows[0].ID)
}

// LostSegment returns the segment of a transfer that a finding takes for lost, or 0.
func LostSegment(findings []flow.Finding, transfer flow.ID) decode.SegmentNumber {
	for i := range findings {
		if f := &findings[i]; f.LostSegment != 0 && len(f.Flows) > 0 && f.Flows[0] == transfer {
			return f.LostSegment
		}
	}
	return 0
}

func sameEnd(a, b flow.Endpoint) bool {
	return a.LID == b.LID && a.Route == b.Route && (a.LID != 0 || a.IP == b.IP)
}

func (b *Builder) keepFirst(step *flow.Step) {
	const mostSorts = 16
	mad := &step.Packet.MAD
	if len(b.first) == mostSorts || slices.ContainsFunc(b.first, func(m message) bool { return m.method == mad.Method && m.attribute == mad.Attribute }) {
		return
	}
	b.first = append(b.first, message{mad.Class, mad.Method, mad.Attribute, fields.Body(step, b.ShowKeys), replyPrivateData(mad)})
}

// End takes a flow that is over. Call it inside OnFlow.
func (b *Builder) End(f *flow.Flow) {
	var rows flowlist.List
	rows.Add(new(flowlist.Maker).Row(f))
	row := rows.Rows()[0]
	if f.ID == b.leader {
		b.left, b.right = *row.Src, *row.Dst
	}
	b.flows = append(b.flows, Flow{row, facts(f, row, cmp.Or(b.Zone, time.UTC))})
	switch {
	case f.Connection != nil:
		b.sections = append(b.sections, b.connectionSections(f)...)
	case f.Transfer != nil:
		b.sections = append(b.sections, b.records(f.Transfer))
	case f.Exchange != nil:
		b.sections = slices.Insert(b.sections, 0, b.exchangeSection())
	}
}

// Report returns the report, once every flow has ended.
func (b *Builder) Report() Report {
	slices.SortFunc(b.flows, func(x, y Flow) int { return flowlist.ByFrame.Compare(x.Row, y.Row) })
	return Report{
		Flows:    b.flows,
		Ladder:   ladder.Ladder{Left: b.left.String(), Right: b.right.String(), Rungs: b.ladder.Rungs()},
		Sections: slices.DeleteFunc(slices.Clone(b.sections), func(s Section) bool { return len(s.Rows) == 0 }),
	}
}

func facts(f *flow.Flow, r *flowlist.Row, zone *time.Location) []report.Field {
	var out []report.Field
	add := func(name string, parts ...string) {
		if parts = slices.DeleteFunc(parts, func(p string) bool { return p == "" }); len(parts) > 0 {
			out = append(out, report.Field{Name: name, Value: strings.Join(parts, ", ")})
		}
	}
	retries := ""
	if r.Retransmissions > 0 {
		retries = text.Count(r.Retransmissions, "retransmission")
	}
	add("When", report.FrameSpan(r.ID.Frame, r.LastFrame), "from "+f.Start.In(zone).Format("2006-01-02 15:04:05.000000 MST"))
	if l := r.Local; l != nil {
		add("Seen at", text.Printable(l.Interface))
		add("Process", flowlist.Process(r))
		if l.GaveUp.Seen() {
			add("Gave up", fmt.Sprintf("%s after its first try (#%d)", text.Duration(l.GaveUp.At-f.First.At), l.GaveUp.Frame))
		}
	}
	switch {
	case r.Connection != nil:
		c := r.Connection
		add("Outcome", flowlist.Outcome(r), timed("set up in ", c.Setup), timed("lived ", c.Lifetime), retries)
		add("Last RC event", c.RCEvent)
	case r.Exchange != nil:
		add("Request", r.Operation.String(), fmt.Sprintf("modifier %#x", r.Exchange.Modifier), "TID "+r.TID.String())
		add("About", r.Exchange.Subject)
		add("Outcome", flowlist.Outcome(r)+timed(" after ", r.Exchange.Latency), retries)
	case r.Transfer != nil:
		t, oui := f.Transfer, ""
		if t.Class.HasOUI() {
			oui = fmt.Sprintf("OUI 0x%06x", t.OUI)
		}
		add("Carries", r.Operation.String(), oui, "TID "+r.TID.String())
		add("Outcome", flowlist.Outcome(r)+timed(" after ", r.Duration), retries)
		add("Payload", payload(f, r.Transfer)...)
		if r.Transfer.Bytes > 0 {
			add("SHA-256", fmt.Sprintf("%x", r.Transfer.SHA256))
		}
	}
	return out
}

func timed(lead string, d time.Duration) string {
	if d == flowlist.Unknown {
		return ""
	}
	return lead + text.Duration(d)
}

func payload(f *flow.Flow, row *flowlist.Transfer) (parts []string) {
	t := f.Transfer
	if size, ok := t.Size(); ok {
		parts = append(parts, text.Count(uint64(size), "byte")+" in "+text.Count(t.Segments, "segment"))
	}
	if row.Records != flowlist.Unknown {
		parts = append(parts, text.Count(row.Records, "record"))
	}
	if row.Bytes == flowlist.Unknown {
		parts = append(parts, "not all captured ("+text.Count(t.Distinct, "segment")+" seen)")
	}
	return parts
}
