package html

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/report"
	"github.com/madcap/madcap/internal/report/detail"
	"github.com/madcap/madcap/internal/report/flowlist"
	"github.com/madcap/madcap/internal/report/ladder"
)

// flowView is a row of the flow table, and what it opens to.
type flowView struct {
	*flowlist.Row
	What, Result string
	Facts        []report.Field
	Sections     []detail.Section
	Segments     *drawing
	// Partners names the exchange of a transfer, or the transfers of an exchange.
	Partners []string
	Findings []*finding
	// Severity is that of the worst finding, and Marks names the rules.
	Severity flow.Severity
	Marks    []string
	Open     bool

	ladder ladder.Ladder
	rank   rank
}

func newFlowView(f *openFlow) *flowView {
	built := f.detail.Report()
	row := built.Flows[0].Row
	v := &flowView{
		Row: row, Result: flowlist.Outcome(row), Facts: built.Flows[0].Facts, Sections: built.Sections,
		Segments: f.segments.draw(), Partners: f.partners, Marks: slices.Clone(row.Rules), ladder: built.Ladder,
	}
	if c := row.Connection; c != nil {
		v.What = cmp.Or(c.Service, "the request was not captured")
	} else {
		v.What = row.Operation.String()
	}
	return v
}

// Ladder draws the flow's frames.
func (v *flowView) Ladder() ladderView { return newLadderView(v.ladder, v.Severity) }

// Retries counts the repeats of MADs and of data alike.
func (v *flowView) Retries() int {
	if v.Connection != nil {
		return v.Retransmissions + v.Connection.DataRetries
	}
	return v.Retransmissions
}

// Setup is how long a connection took to come up, or flowlist.Unknown.
func (v *flowView) Setup() time.Duration {
	if v.Connection != nil {
		return v.Connection.Setup
	}
	return flowlist.Unknown
}

// Weight orders the table at first: by severity, and then the flows that are evidence or eventful.
func (v *flowView) Weight() int {
	const perSeverity = int(uneventful + 1)
	return int(v.Severity)*perSeverity + int(uneventful-v.rank.tier)
}

// Evidence reports whether a finding rests on the flow without blaming it.
func (v *flowView) Evidence() bool { return v.rank.tier == evidence && len(v.Marks) == 0 }

func (v *flowView) attach(findings []*finding) {
	for _, f := range findings {
		if f.concerns(v.ID) {
			v.Findings = append(v.Findings, f)
			if !slices.Contains(v.Marks, f.Rule) {
				v.Marks = append(v.Marks, f.Rule)
			}
		}
		if slices.Contains(v.Marks, f.Rule) && (len(v.Findings) == 0 || slices.Contains(v.Findings, f)) {
			v.Severity = max(v.Severity, f.Severity)
		}
	}
}

func (p *page) addFlows(r *renderer, c *collector, withRules uint64) {
	var wanted []*flowView
	for _, v := range c.flows {
		if rank, chosen := c.chosen[v.ID]; chosen {
			v.rank, wanted = rank, append(wanted, v)
			v.attach(p.Findings)
		}
	}
	slices.SortFunc(wanted, func(a, b *flowView) int { return cmp.Compare(a.rank.place, b.rank.place) })
	p.Flows = fit(r, "flow", wanted, flowBytes)
	slices.SortFunc(p.Flows, func(a, b *flowView) int {
		return cmp.Or(cmp.Compare(b.Weight(), a.Weight()), flowlist.ByFrame.Compare(a.Row, b.Row))
	})
	p.openFirstFlows()

	for _, v := range p.Flows {
		if len(v.Rules) > 0 {
			withRules--
		}
	}
	if left := p.AllFlows - uint64(len(p.Flows)); left > 0 {
		blamed := "No rule fired on any of them"
		if withRules > 0 {
			blamed = fmt.Sprintf("A rule fired on %d of them", withRules)
		}
		p.LeftOut = append(p.LeftOut, fmt.Sprintf("%d of %d flows, all of which were examined. %s.", left, p.AllFlows, blamed))
	}
}

// openFirstFlows opens the first flow of the worst findings, or the only flow.
func (p *page) openFirstFlows() {
	const most = 3
	for _, f := range p.Findings[:min(len(p.Findings), most)] {
		if i := slices.IndexFunc(p.Flows, func(v *flowView) bool { return slices.Contains(v.Findings, f) }); i >= 0 && f.Severity > flow.Note {
			p.Flows[i].Open = true
		}
	}
	if len(p.Flows) == 1 {
		p.Flows[0].Open = true
	}
}

// Kinds lists the kinds of flow in the table.
func (p *page) Kinds() []flow.Kind {
	return slices.DeleteFunc(flow.Kinds(), func(kind flow.Kind) bool {
		return !slices.ContainsFunc(p.Flows, func(v *flowView) bool { return v.ID.Kind == kind })
	})
}

// Sampled reports whether the table lacks some flows.
func (p *page) Sampled() bool { return uint64(len(p.Flows)) < p.AllFlows }
