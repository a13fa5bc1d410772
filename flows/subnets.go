package flows

import (
	"cmp"
	"slices"
	"strings"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/internal/text"
	"github.com/madcap/madcap/pcaps"
)

// subnets keeps InfiniBand subnets apart. An Analyzer follows subnet 0 itself, and numbers and
// times every frame. It hands those of each further subnet to an Analyzer of their own.
type subnets struct {
	others []*Analyzer
	// number is that of the subnet that this Analyzer follows, and port where it was captured.
	number uint8
	port   string
}

// other returns the Analyzer of a frame's subnet. That of an idle port is not made for its events alone.
func (a *Analyzer) other(r *fact.Reading) *Analyzer {
	if i := slices.IndexFunc(a.others, func(o *Analyzer) bool { return o.number == r.Origin.Subnet }); i >= 0 {
		return a.others[i]
	}
	if e := r.Origin.Event(); e != nil && e.Kind == pcaps.TapStarted {
		return nil
	}
	o := New(a.options)
	o.number = r.Origin.Subnet
	a.others = append(a.others, o)
	return o
}

// handOver takes a frame of another subnet, which has been stamped. It reports whether that has an Analyzer.
func (a *Analyzer) handOver(p *fact.Packet, raw *pcaps.Frame) bool {
	o := a.other(p.Reading)
	if o == nil {
		return false
	}
	p.Number, p.Drops, p.Origin.Subnet = p.Frame, 0, 0
	o.ingest.Timeline = a.ingest.Timeline
	o.add(p.Reading, raw)
	return true
}

func (a *Analyzer) notePort(p *fact.Packet) {
	if a.port == "" && p.Transport == decode.InfiniBand {
		a.port = text.Printable(p.Origin.Interface())
	}
}

// placed says in the title where a finding was seen, if a LID alone does not tell.
func (a *Analyzer) placed(f flow.Finding) flow.Finding {
	several := a.number != 0 || len(a.others) > 0
	if several && !strings.Contains(f.Title, a.port) && !strings.HasPrefix(f.Rule, "capture-") {
		f.Title += " (seen at " + a.port + ")"
	}
	return f
}

func (a *Analyzer) allFindings(findings []flow.Finding) []flow.Finding {
	for i := range findings {
		findings[i] = a.placed(findings[i])
	}
	if len(a.others) == 0 {
		return findings
	}
	for _, o := range a.others {
		findings = append(findings, o.Findings()...)
	}
	slices.SortStableFunc(findings, func(x, y flow.Finding) int {
		return cmp.Or(cmp.Compare(y.Severity, x.Severity), cmp.Compare(x.At, y.At))
	})
	return findings
}

func addSummary(s *flow.Summary, more flow.Summary) {
	if s.Frames == 0 || more.Start.Before(s.Start) {
		s.Start = more.Start
	}
	for sum, n := range map[*uint64]uint64{
		&s.Frames: more.Frames, &s.MADs: more.MADs, &s.Data: more.Data, &s.Other: more.Other, &s.Undecoded: more.Undecoded,
		&s.Copies: more.Copies, &s.Truncated: more.Truncated, &s.ICRCChecked: more.ICRCChecked, &s.ICRCBad: more.ICRCBad,
		&s.SeenElsewhere: more.SeenElsewhere, &s.Tap.Events: more.Tap.Events, &s.Tap.Unaddressed: more.Tap.Unaddressed,
	} {
		*sum += n
	}
	s.Points += more.Points
	s.Tap.Used = s.Tap.Used || more.Tap.Used
	s.LargestFrame = max(s.LargestFrame, more.LargestFrame)
	s.Transports = slices.Compact(slices.Sorted(slices.Values(append(s.Transports, more.Transports...))))
	s.Classes, s.UnreadBodies = addCounts(s.Classes, more.Classes), addCounts(s.UnreadBodies, more.UnreadBodies)
	s.OtherKinds, s.UndecodedKinds = addCounts(s.OtherKinds, more.OtherKinds), addCounts(s.UndecodedKinds, more.UndecodedKinds)
	s.Flows = addOutcomes(slices.Concat(s.Flows, more.Flows))
}

func addCounts(sums, more []flow.Count) []flow.Count {
	for _, c := range more {
		if i := slices.IndexFunc(sums, func(sum flow.Count) bool { return sum.Name == c.Name }); i >= 0 {
			sums[i].Frames += c.Frames
		} else {
			sums = append(sums, c)
		}
	}
	slices.SortStableFunc(sums, func(a, b flow.Count) int { return cmp.Compare(b.Frames, a.Frames) })
	return sums
}

func addOutcomes(counts []flow.OutcomeCount) (sums []flow.OutcomeCount) {
	for _, kind := range flow.Kinds() {
		for _, outcome := range kind.Outcomes() {
			sum := flow.OutcomeCount{Kind: kind, Outcome: outcome}
			for _, c := range counts {
				if c.Kind == kind && c.Outcome == outcome {
					sum.Flows += c.Flows
				}
			}
			if sum.Flows > 0 {
				sums = append(sums, sum)
			}
		}
	}
	return sums
}

// allFabrics shows a port or link once though several ports saw it, as they may be in one subnet after all.
func (a *Analyzer) allFabrics(all flow.Fabric) flow.Fabric {
	for _, o := range a.others {
		more := o.Fabric()
		all.Ports = union(all.Ports, more.Ports, func(p flow.Port) decode.GUID { return p.GUID })
		all.Managers = union(all.Managers, more.Managers, func(m flow.Manager) [2]uint64 { return [2]uint64{uint64(m.GUID), uint64(m.LID)} })
		all.Links = union(all.Links, more.Links, func(l flow.Link) [2]flow.LinkEnd { return [2]flow.LinkEnd{l.A, l.B} })
		all.Counters, all.Sweeps = append(all.Counters, more.Counters...), append(all.Sweeps, more.Sweeps...)
		all.Partitions, all.Groups = append(all.Partitions, more.Partitions...), append(all.Groups, more.Groups...)
		all.Requesters = append(all.Requesters, more.Requesters...)
		slices.SortStableFunc(all.Ports, func(x, y flow.Port) int { return cmp.Compare(x.LID-1, y.LID-1) })
	}
	return all
}

func union[T any, K comparable](first, second []T, key func(T) K) []T {
	known := make(map[K]bool, len(first))
	for _, item := range first {
		known[key(item)] = true
	}
	return append(first, slices.DeleteFunc(second, func(item T) bool { return known[key(item)] })...)
}
