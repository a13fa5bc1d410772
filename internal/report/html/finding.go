package html

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/report"
	"github.com/madcap/madcap/internal/text"
)

// finding is a finding with all that a reader needs who cannot look up its frames or its rule.
type finding struct {
	flow.Finding
	About  *check.Rule
	Filter string
	Cited  []*citedFrame
	When   string
	// Hosts is the first subjects, and MoreHosts counts the others.
	Hosts     []subject
	MoreHosts int
	// offences holds the times of Frames.
	offences []time.Duration
}

func (f *finding) Anchor() string { return string(f.ID) }

// ListsOnlySome reports whether the list of frames is at its limit.
func (f *finding) ListsOnlySome() bool { return len(f.Frames) == flow.MaxFrames }

// concerns reports whether the finding lists a flow, or one of its frames as an offence.
func (f *finding) concerns(id flow.ID) bool {
	return slices.Contains(f.Flows, id) || slices.ContainsFunc(f.Cited, func(c *citedFrame) bool {
		return slices.Contains(c.Flows, id) && slices.Contains(f.Frames, c.Frame)
	})
}

func (p *page) addFindings(r *renderer, all, chosen []flow.Finding, c *collector) {
	for _, f := range chosen {
		p.nameFiles(&f)
		view := &finding{Finding: f, About: p.rules[f.Rule], Filter: report.WiresharkFilter(&f)}
		view.When = p.when(&f)
		view.Hosts = p.subjects(f.Subjects)
		view.MoreHosts = len(f.Subjects) - len(view.Hosts)
		for _, frame := range report.CitedFrames(&f) {
			view.Cited = append(view.Cited, c.cited[frame])
		}
		for _, frame := range f.Frames {
			view.offences = append(view.offences, c.cited[frame].At)
		}
		p.Findings = append(p.Findings, view)
	}
	shown := make(map[flow.FindingID]*finding)
	for _, f := range fit(r, "finding", p.Findings, findingBytes) {
		shown[f.ID] = f
	}
	p.Findings = nil
	left := make(map[string]int)
	for _, f := range all {
		if view := shown[f.ID]; view != nil {
			p.Findings = append(p.Findings, view)
		} else {
			left[f.Rule]++
		}
	}
	if len(left) > 0 {
		var counts []string
		for _, rule := range slices.Sorted(maps.Keys(left)) {
			counts = append(counts, fmt.Sprint(left[rule], " ", rule))
		}
		p.LeftOut = append(p.LeftOut, fmt.Sprintf("%d of %d findings: %s.", len(all)-len(p.Findings), len(all), text.List(counts)))
	}
}

// when gives a finding's time on both clocks, or "" if it is about the capture as a whole.
func (p *page) when(f *flow.Finding) string {
	if len(f.Frames) == 0 {
		return ""
	}
	wall := text.Clock{Zone: cmp.Or(p.Clock.Zone, time.UTC), Start: p.summary.Start}
	words := fmt.Sprintf("%s, %s into the capture", wall.Dated(f.At), text.Clock{}.Words(f.At))
	if f.Until-f.At >= time.Millisecond {
		words += ", for " + text.Duration(f.Until-f.At)
	}
	return words
}

// subject is a port or an address that a finding is about.
type subject struct{ Label, Anchor, Role string }

func (p *page) subjects(all []flow.Subject) (list []subject) {
	const most = 12
	for _, s := range all[:min(len(all), most)] {
		view := subject{Label: s.String()}
		if s.GUID != 0 {
			view.Anchor = "port-" + s.GUID.String()
		}
		for _, m := range p.managers {
			if m.GUID != 0 && m.GUID == s.GUID || (m.GUID == 0 || s.GUID == 0) && m.LID != 0 && m.LID == s.LID {
				view.Role = "the subnet manager"
				if len(p.managers) > 1 {
					view.Role = "a subnet manager, last seen as " + m.History[len(m.History)-1].State.String()
				}
			}
		}
		list = append(list, view)
	}
	return list
}

// nameFiles keeps the paths of damaged files off the page.
func (p *page) nameFiles(f *flow.Finding) {
	f.Title = p.rename.Replace(f.Title)
	if f.Table == nil {
		return
	}
	table := flow.Table{Columns: f.Table.Columns, Omitted: f.Table.Omitted}
	for _, row := range f.Table.Rows {
		table.Rows = append(table.Rows, append([]string{p.rename.Replace(row[0])}, row[1:]...))
	}
	f.Table = &table
}

// Leading returns the findings that the verdict names.
func (p *page) Leading() []*finding {
	const most = 6
	return p.Findings[:min(len(p.Findings), most)]
}

// Gist is the first sentence of what was seen.
func (f *finding) Gist() string { return strings.TrimSpace(strings.SplitAfter(f.Seen, ". ")[0]) }
