package html

import (
	"io"

	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/text"
)

// Analysis is what the first reading of a capture found.
type Analysis struct {
	Files []File
	// Overlap says that the files cover the same time.
	Overlap  bool
	Rules    []*check.Rule
	Summary  flow.Summary
	Findings []flow.Finding
	Fabric   flow.Fabric
	Clock    text.Clock
	// Hidden, which may be empty, says in a sentence which findings were taken out.
	Hidden string
}

// Builder makes a page from several readings of a capture. The first gives Consider each flow and
// ends in SetAnalysis. The others feed AddFrame and EndFlow, for as long as StartReading asks.
type Builder struct {
	analysis   Analysis
	candidates candidates
	verdicts   verdicts
	shown      []flow.Finding
	gathered   *collector
	readings   int
}

// Consider takes a flow that the page may show.
func (b *Builder) Consider(f *flow.Flow) {
	b.candidates.add(f)
	b.verdicts.add(f)
}

// Skip counts a flow that the reader did not ask for.
func (b *Builder) Skip(f *flow.Flow) {
	b.verdicts.add(f)
	if len(f.Rules) > 0 {
		b.candidates.withRules++
	}
}

// SetAnalysis takes the results of the first reading.
func (b *Builder) SetAnalysis(a Analysis) { b.analysis, b.shown = a, chooseFindings(a.Findings) }

// StartReading asks for a reading of the flows to show. That also tells which flows hold the frames
// that the findings cite; if one of those was not followed, it asks for one more.
func (b *Builder) StartReading() bool {
	var chosen map[flow.ID]rank
	switch b.readings {
	case 0:
		chosen = b.candidates.choose(b.shown, nil)
	case 1:
		chosen = b.candidates.choose(b.shown, b.gathered.cited)
		if b.followed(chosen) {
			b.gathered.chosen = chosen
			return false
		}
	default:
		return false
	}
	b.readings++
	b.gathered = newCollector(&b.analysis, b.shown, chosen)
	b.gathered.rules = b.verdicts.of(chosen)
	return true
}

// NeedsRules reports whether a later reading must run the rules, as they fired on too many flows to remember.
func (b *Builder) NeedsRules() bool { return b.verdicts.incomplete }

func (b *Builder) followed(chosen map[flow.ID]rank) bool {
	for id := range chosen {
		if _, followed := b.gathered.chosen[id]; !followed {
			return false
		}
	}
	return true
}

// AddFrame takes a frame of a later reading.
func (b *Builder) AddFrame(step *flow.Step) { b.gathered.add(step) }

// EndFlow takes a flow of a later reading.
func (b *Builder) EndFlow(f *flow.Flow) { b.gathered.end(f) }

// Write writes the page, which names the version of madcap.
func (b *Builder) Write(w io.Writer, version string) error {
	a := &b.analysis
	p := &page{Version: version, Overlap: a.Overlap, Clock: a.Clock, Hidden: a.Hidden, rules: make(map[string]*check.Rule)}
	for _, rule := range a.Rules {
		p.rules[rule.Name] = rule
	}
	p.describe(a.Files, a.Summary, a.Findings)
	r := newRenderer()
	r.clock, p.managers = a.Clock, a.Fabric.Managers
	p.addFindings(r, a.Findings, b.shown, b.gathered)
	if a.Hidden != "" {
		b.gathered.unmark(a.Findings)
	}
	p.addFlows(r, b.gathered, b.candidates.withRules)
	p.Timeline = b.gathered.traffic.draw(p.Findings)
	p.Fabric = newFabric(r, a.Fabric, a.Summary.Duration)
	if r.err != nil {
		return r.err
	}
	r.linkOnly(p)
	return r.templates.ExecuteTemplate(w, "page.tmpl", p)
}
