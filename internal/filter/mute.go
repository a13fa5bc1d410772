package filter

import (
	"slices"
	"time"

	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/report"
	"github.com/madcap/madcap/pcaps"
)

// Ignore stands for the findings of a rule or, with a Host, for those of them that it is a subject of.
type Ignore struct {
	Rule string
	Host *Host
}

// Mute takes out the findings that someone knows of already. The zero Mute takes out none.
type Mute struct {
	Ignores  []Ignore
	Baseline Baseline
}

func (m *Mute) ignores(f *flow.Finding) bool {
	return slices.ContainsFunc(m.Ignores, func(i Ignore) bool {
		return i.Rule == f.Rule && (i.Host == nil || i.Host.isSubjectOf(*f))
	})
}

// Hides reports whether a finding is taken out.
func (m *Mute) Hides(f *flow.Finding) bool { return m.ignores(f) || m.Baseline.Has(f) }

// Sift returns the findings that stay, and an account of the others. passes may be nil.
func (m *Mute) Sift(findings []flow.Finding, passes func(*flow.Finding) bool) (shown []flow.Finding, hidden report.Hidden) {
	shown = make([]flow.Finding, 0, len(findings))
	for i := range findings {
		switch f := &findings[i]; {
		case m.ignores(f):
			hidden.Ignored++
		case m.Baseline.Has(f):
			hidden.Known = append(hidden.Known, *f)
		case passes != nil && !passes(f):
			hidden.Narrowed++
		default:
			shown = append(shown, *f)
		}
	}
	return shown, hidden
}

// LearnSubjects takes findings before [Filter.Resolve], as they may be about a host that is in no flow.
func (n *Filter) LearnSubjects(findings []flow.Finding) {
	for i := range n.Hosts {
		h := &n.Hosts[i]
		h.found = h.found || slices.ContainsFunc(findings, h.isSubjectOf)
	}
}

func (h *Host) isSubjectOf(f flow.Finding) bool {
	return slices.ContainsFunc(f.Subjects, func(s flow.Subject) bool { return h.Is(new(s.Endpoint())) })
}

// Finding reports whether a finding of a capture with that start passes the times and hosts. One that is
// about no frame, or about no host, is about them all.
func (n *Filter) Finding(f *flow.Finding, start time.Time) bool {
	if len(f.Frames) > 0 && !n.during(start.Add(f.At), f.At, f.Until-f.At) {
		return false
	}
	var first pcaps.FrameNumber
	if len(f.Frames) > 0 {
		first = f.Frames[0]
	}
	return len(n.Hosts) == 0 || len(f.Subjects) == 0 || slices.ContainsFunc(f.Subjects, func(s flow.Subject) bool {
		return n.isHost(new(s.Endpoint()), first)
	})
}
