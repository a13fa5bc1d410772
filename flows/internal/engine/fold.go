package engine

import (
	"cmp"
	"maps"
	"slices"

	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/flows/internal/store"
	"github.com/madcap/madcap/internal/text"
	"github.com/madcap/madcap/pcaps"
)

// placed is a hit with the rule whose finding it is part of.
type placed struct {
	*check.Hit
	rule  *check.Rule
	group *group
	// serial is that of its source.
	serial uint64
	// symptom is the hit as its own rule gave it, if causes are tested for it. cause is the one that is proven.
	symptom *check.Hit
	cause   *check.Cause
}

// sums adds hits up. Their order matters only among those that compare equal.
type sums struct {
	own, victims check.Tally
	severity     flow.Severity
	// senders holds those of the own hits, but for any in counted.
	senders, counted store.Counts
}

func (s *sums) addSender(h *check.Hit) {
	from, ok := h.Event.(fact.Sent)
	if h.Case != nil {
		from, ok = h.Case.Facts.(fact.Sent)
	}
	if !ok {
		return
	}
	sender := uint64(from.Requester())
	if s.counted.Get(sender) > 0 {
		return
	}
	s.senders.Add(sender)
	s.own.Senders = s.senders.Len() + s.counted.Len()
}

func (s *sums) add(p placed) {
	s.severity = max(s.severity, p.severity())
	t := &s.own
	if p.Victim {
		t = &s.victims
	} else {
		s.addSender(p.Hit)
	}
	t.Hits++
	t.Count += max(1, p.Count)
	t.Cost += p.Cost
	if t.Last == nil || compareHits(p.Hit, t.Last) > 0 {
		t.Last = p.Hit
	}
	if t.Costliest == nil || p.Cost > t.Costliest.Cost || p.Cost == t.Costliest.Cost && compareHits(p.Hit, t.Costliest) < 0 {
		t.Costliest = p.Hit
	}
	for _, end := range [...]pcaps.Mark{p.At, p.Until} {
		if end.Frame > t.Until.Frame {
			t.Until = end
		}
	}
	limit := cmp.Or(p.rule.Examples, flow.MaxFrames)
	if i, _ := slices.BinarySearchFunc(t.Examples, p.Hit, compareHits); i < limit {
		t.Examples = slices.Insert(t.Examples[:min(len(t.Examples), limit-1)], i, p.Hit)
	}
}

func compareHits(a, b *check.Hit) int {
	if c := cmp.Compare(a.At.Frame, b.At.Frame); c != 0 {
		return c
	}
	return cmp.Or(cmp.Compare(b.Count, a.Count), slices.Compare(a.Evidence, b.Evidence), cmp.Compare(a.Order, b.Order), cmp.Compare(flowStart(a), flowStart(b)))
}

func flowStart(h *check.Hit) pcaps.FrameNumber {
	if h.Case == nil {
		return 0
	}
	return h.Case.ID.Frame
}

// fold sums a group's hits, and gives their flows the names that are known by now.
func (e *Engine) fold(g *group) *check.Group {
	total := g.settled
	total.senders, total.counted = store.Counts{}, total.senders
	total.own.Examples, total.victims.Examples = slices.Clone(total.own.Examples), slices.Clone(total.victims.Examples)
	// Hits that compare equal, such as two gaps that one frame shows, must not come in the map's order.
	for _, p := range slices.SortedFunc(maps.Values(g.open), func(a, b placed) int { return cmp.Compare(a.serial, b.serial) }) {
		total.add(p)
	}
	for _, h := range slices.Concat(total.own.Examples, total.victims.Examples, []*check.Hit{total.own.Last, total.victims.Last, total.own.Costliest, total.victims.Costliest}) {
		if h != nil && h.Case != nil {
			h.Case.Facts.(*fact.Case).Rename(e.view)
		}
	}
	return &check.Group{Tally: total.own, Victims: total.victims, Subject: g.subject, Severity: total.severity, Capture: e.view}
}

func (e *Engine) finding(of *group) flow.Finding {
	g := e.fold(of)
	shown := slices.Concat(g.Examples[:min(len(g.Examples), flow.MaxFrames)], g.Victims.Examples[:min(len(g.Victims.Examples), flow.MaxFrames)])
	slices.SortStableFunc(shown, compareHits)
	suspects, ruledOut := e.weigh(shown)
	g.Suspects = suspects
	w := of.rule.Describe(g)
	finding := flow.Finding{
		Rule: of.rule.Name, Severity: cmp.Or(w.Severity, g.Severity), Count: cmp.Or(g.Count, g.Victims.Count), At: shown[0].At.At,
		Title: w.Title, Seen: w.Seen, Means: w.Means, Unknown: w.Unknown, Next: w.Next, Table: w.Table, RuledOut: ruledOut, LostSegment: w.LostSegment,
	}
	e.sign(&finding, of)
	escape(&finding, e.clock())
	var frames, evidence []pcaps.FrameNumber
	for _, h := range shown {
		frames = append(append(frames, h.At.Frame), h.Frames...)
		evidence = append(evidence, h.Evidence...)
		finding.Flows = addFlows(finding.Flows, h)
	}
	for _, r := range ruledOut {
		evidence = append(evidence, r.Frames...)
	}
	// What comes before the first offence can only be evidence.
	frames = sortedFrames(frames)
	offence, _ := slices.BinarySearch(frames, shown[0].At.Frame)
	finding.Frames = frames[offence:min(len(frames), offence+flow.MaxFrames)]
	evidence = sortedFrames(slices.Concat(evidence, frames[:offence], w.Evidence))
	finding.Evidence = slices.DeleteFunc(evidence, func(n pcaps.FrameNumber) bool { return slices.Contains(finding.Frames, n) })
	return finding
}

func addFlows(list []flow.ID, h *check.Hit) []flow.ID {
	ids := h.Flows
	if h.Case != nil {
		ids = []flow.ID{h.Case.ID}
	}
	for _, id := range ids {
		if len(list) < flow.MaxFrames && !slices.Contains(list, id) {
			list = append(list, id)
		}
	}
	return list
}

func (e *Engine) clock() text.Clock {
	if e.view.Zone == nil {
		return text.Clock{}
	}
	return text.Clock{Zone: e.view.Zone, Start: e.view.Summary().Start}
}

// escape words the moments, and keeps text from the wire printable, whatever a rule has put into its words.
func escape(f *flow.Finding, clock text.Clock) {
	finish := func(s string) string { return text.Printable(clock.Fill(s)) }
	for _, s := range []*string{&f.Title, &f.Seen, &f.Means, &f.Unknown, &f.Next} {
		*s = finish(*s)
	}
	for i := range f.RuledOut {
		r := &f.RuledOut[i]
		r.Cause, r.Why = finish(r.Cause), finish(r.Why)
	}
	if f.Table == nil {
		return
	}
	for _, row := range f.Table.Rows {
		for i, cell := range row {
			row[i] = finish(cell)
		}
	}
}

// sortedFrames sorts frames, and drops repeats and the zero that stands for a frame not seen.
func sortedFrames(frames []pcaps.FrameNumber) []pcaps.FrameNumber {
	slices.Sort(frames)
	return slices.DeleteFunc(slices.Compact(frames), func(n pcaps.FrameNumber) bool { return n == 0 })
}
