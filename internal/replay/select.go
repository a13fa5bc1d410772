package replay

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/report"
	"github.com/madcap/madcap/internal/text"
	"github.com/madcap/madcap/pcaps"
)

// Target is a frame or, if its Kind is set, a flow.
type Target flow.ID

// ParseTarget reads "12", "#12" or "cm-12". The ID of a finding of one of the rules stands for its first frame.
func ParseTarget(s string, rules []string) (Target, error) {
	s = strings.TrimSpace(s)
	if n, err := strconv.ParseUint(strings.TrimPrefix(s, "#"), 10, 64); err == nil && n > 0 {
		return Target{Frame: pcaps.FrameNumber(n)}, nil
	}
	if id, err := flow.ParseID(s); err == nil && id.Frame > 0 {
		return Target(id), nil
	}
	if rule, frame := report.SplitFindingID(s); frame > 0 && slices.Contains(rules, rule) {
		return Target{Frame: frame}, nil
	}
	return Target{}, fmt.Errorf("%q is neither a frame number (they count from 1) nor a flow ID such as cm-12", s)
}

// Selection is some flows of a capture.
type Selection struct {
	capture *Capture
	subnet  flow.Fabric
	frame   pcaps.FrameNumber // of the target
	// Flows is empty if the target is a frame that belongs to none. It starts with those of the target.
	Flows []flow.ID
	// Findings holds every finding of the capture.
	Findings []flow.Finding
	// Original is set if the target is the capture's copy of that frame.
	Original pcaps.FrameNumber
}

// partners ties each transfer to its exchange, and back.
type partners map[flow.ID][]flow.ID

func (p partners) note(step *flow.Step) {
	if len(step.Flows) < 2 {
		return
	}
	a, b := step.Flows[0].ID, step.Flows[1].ID
	if !slices.Contains(p[a], b) {
		p[a], p[b] = append(p[a], b), append(p[b], a)
	}
}

func (p partners) complete(ids []flow.ID) []flow.ID {
	for i := 0; i < len(ids); i++ {
		for _, partner := range p[ids[i]] {
			if !slices.Contains(ids, partner) {
				ids = append(ids, partner)
			}
		}
	}
	return ids
}

func flowsOf(step *flow.Step) (ids []flow.ID) {
	for _, m := range step.Flows {
		ids = append(ids, m.ID)
	}
	return ids
}

// Select finds the flow of a target, with the exchange or transfers that go with it. found, which
// may be nil, is called with the target's frame.
func (c *Capture) Select(t Target, found func(*flow.Step)) (*Selection, error) {
	s := &Selection{capture: c, frame: t.Frame}
	tied := make(partners)
	analyzer, err := c.Analyze(flows.Options{OnFrame: func(step *flow.Step) {
		tied.note(step)
		if step.Frame != t.Frame {
			return
		}
		s.Flows = flowsOf(step)
		if step.Packet.Content == decode.ContentMAD {
			s.Original = step.Original
		}
		if found != nil {
			found(step)
		}
	}})
	if err == nil && s.Original != 0 {
		_, err = c.AnalyzeUntil(s.Original, flows.Options{OnFrame: func(step *flow.Step) { s.Flows = flowsOf(step) }})
	}
	if err != nil {
		return nil, err
	}
	if frames := analyzer.Summary().Frames; uint64(t.Frame) > frames {
		return nil, fmt.Errorf("there is no frame %d: the capture has %s", t.Frame, text.Count(frames, "frame"))
	}
	if id := flow.ID(t); t.Kind != "" {
		switch {
		case len(s.Flows) == 0:
			return nil, fmt.Errorf("there is no flow %v: frame %d belongs to none; madcap flows lists them", id, t.Frame)
		case !slices.Contains(s.Flows, id):
			return nil, fmt.Errorf("there is no flow %v: frame %d belongs to %s", id, t.Frame, text.List(report.Strings(s.Flows)))
		}
		s.Flows = []flow.ID{id}
	}
	s.Flows, s.Findings, s.subnet = tied.complete(s.Flows), analyzer.Findings(), analyzer.Fabric()
	return s, nil
}

// Only returns the selection of one of its flows, without findings.
func (s *Selection) Only(id flow.ID) *Selection {
	return &Selection{capture: s.capture, Flows: []flow.ID{id}}
}

// membership returns a frame's place in the selection: in the exchange, if it has two.
func (s *Selection) membership(step *flow.Step) (flow.Membership, bool) {
	for _, m := range slices.Backward(step.Flows) {
		if slices.Contains(s.Flows, m.ID) {
			return m, true
		}
	}
	return flow.Membership{}, false
}

// Walk calls onFrame with each frame of the selection and onEnd with each flow when it is over.
// Either may be nil. It returns the findings on those flows, worst first.
func (s *Selection) Walk(onFrame func(*flow.Step, flow.Membership), onEnd func(*flow.Flow)) ([]flow.Finding, error) {
	cited := make(map[pcaps.FrameNumber]bool) // true once it is met in the selection
	for _, f := range s.Findings {
		for _, frame := range f.Frames {
			cited[frame] = frame == s.frame
		}
	}
	var fired []string
	_, err := s.capture.Analyze(flows.Options{
		OnFrame: func(step *flow.Step) {
			m, selected := s.membership(step)
			if !selected {
				return
			}
			if _, ok := cited[step.Frame]; ok {
				cited[step.Frame] = true
			}
			if onFrame != nil {
				onFrame(step, m)
			}
		},
		OnFlow: func(f *flow.Flow) {
			if !slices.Contains(s.Flows, f.ID) {
				return
			}
			fired = append(fired, f.Rules...)
			if onEnd != nil {
				onEnd(f)
			}
		},
	})
	own := slices.DeleteFunc(slices.Clone(s.Findings), func(f flow.Finding) bool {
		return !slices.ContainsFunc(f.Flows, func(id flow.ID) bool { return slices.Contains(s.Flows, id) }) &&
			!slices.ContainsFunc(f.Frames, func(n pcaps.FrameNumber) bool { return cited[n] })
	})
	for _, rule := range fired {
		if !slices.ContainsFunc(own, func(f flow.Finding) bool { return f.Rule == rule }) {
			own = append(own, s.onlyOverflowing(rule)...)
		}
	}
	slices.SortStableFunc(own, func(a, b flow.Finding) int { return int(b.Severity) - int(a.Severity) })
	return own, err
}

// onlyOverflowing returns the finding of a rule that has more flows than it lists, unless several have.
func (s *Selection) onlyOverflowing(rule string) []flow.Finding {
	candidates := slices.DeleteFunc(slices.Clone(s.Findings), func(f flow.Finding) bool { return f.Rule != rule || len(f.Flows) < flow.MaxFrames })
	if len(candidates) != 1 {
		return nil
	}
	return candidates
}
