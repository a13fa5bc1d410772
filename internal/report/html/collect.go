package html

import (
	"slices"
	"time"

	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/report"
	"github.com/madcap/madcap/internal/report/detail"
	"github.com/madcap/madcap/internal/report/fields"
	"github.com/madcap/madcap/pcaps"
)

// collector gathers, in one reading, all that the page shows of frames and flows.
type collector struct {
	// frames is how many the first reading saw. A file that is still being written has more by now.
	frames   pcaps.FrameNumber
	zone     *time.Location
	findings []flow.Finding
	chosen   map[flow.ID]rank
	// rules holds those that fired on the chosen flows in the first reading.
	rules map[flow.ID][]string
	open  map[flow.ID]*openFlow

	traffic *traffic
	cited   map[pcaps.FrameNumber]*citedFrame
	flows   []*flowView
}

type openFlow struct {
	detail   detail.Builder
	segments segments
	partners []string
}

// citedFrame is a frame that a finding rests on.
type citedFrame struct {
	Frame pcaps.FrameNumber
	At    time.Duration
	Words string
	Flows []flow.ID
	// first says that a finding begins here.
	first bool
}

func newCollector(a *Analysis, findings []flow.Finding, chosen map[flow.ID]rank) *collector {
	s := &a.Summary
	c := &collector{
		frames: pcaps.FrameNumber(s.Frames), zone: a.Clock.Zone, findings: findings, chosen: chosen, traffic: newTraffic(s.Duration),
		open: make(map[flow.ID]*openFlow), cited: make(map[pcaps.FrameNumber]*citedFrame),
	}
	for i := range findings {
		for _, frame := range report.CitedFrames(&findings[i]) {
			c.cited[frame] = &citedFrame{Frame: frame}
		}
	}
	for _, f := range findings {
		if len(f.Frames) > 0 {
			c.cited[f.Frames[0]].first = true
		}
	}
	return c
}

func (c *collector) add(step *flow.Step) {
	if step.Frame > c.frames {
		return
	}
	c.traffic.add(step)
	cited := c.cited[step.Frame]
	if cited != nil {
		cited.describe(step)
	}
	for _, m := range step.Flows {
		if _, chosen := c.chosen[m.ID]; !chosen {
			continue
		}
		f := c.open[m.ID]
		if f == nil {
			f = &openFlow{detail: detail.Builder{Findings: c.findings, Zone: c.zone}}
			f.segments.lost.segment = int64(detail.LostSegment(c.findings, m.ID))
			c.open[m.ID] = f
		}
		f.add(step, m, cited != nil && cited.first)
	}
}

func (cited *citedFrame) describe(step *flow.Step) {
	bare := *step
	bare.Flows = nil // the page gives them as links
	cited.At, cited.Words = step.At, fields.Line(&bare)
	if fields.IsRepeat(step) {
		cited.Words += " (sent again)"
	}
	for _, m := range step.Flows {
		cited.Flows = append(cited.Flows, m.ID)
	}
}

func (f *openFlow) add(step *flow.Step, m flow.Membership, offence bool) {
	const mostPartners = 4
	f.detail.Add(step, m)
	if m.ID.Kind == flow.RMPP {
		f.segments.add(step, m, offence)
	}
	for _, other := range step.Flows {
		if other.ID != m.ID && len(f.partners) < mostPartners && !slices.Contains(f.partners, other.ID.String()) {
			f.partners = append(f.partners, other.ID.String())
		}
	}
}

func (c *collector) end(f *flow.Flow) {
	if open := c.open[f.ID]; open != nil {
		delete(c.open, f.ID)
		judged := *f
		if judged.Rules == nil {
			judged.Rules = c.rules[f.ID]
		}
		open.detail.End(&judged)
		c.flows = append(c.flows, newFlowView(open))
	}
}

// unmark takes the rules whose findings are all hidden off the flows.
func (c *collector) unmark(shown []flow.Finding) {
	for _, v := range c.flows {
		v.Marks = slices.DeleteFunc(v.Marks, func(rule string) bool {
			return !slices.ContainsFunc(shown, func(f flow.Finding) bool { return f.Rule == rule })
		})
	}
}
