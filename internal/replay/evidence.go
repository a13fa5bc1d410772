package replay

import (
	"fmt"
	"slices"
	"strings"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows"
	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/report"
	"github.com/madcap/madcap/pcaps"
)

// Evidence is what goes into an extract: the MADs of some flows with the frames that some findings cite,
// or the MADs that pass a test, or the whole capture.
type Evidence struct {
	// Data adds the data packets of the flows, or those that pass.
	Data bool
	// Whole says that it is every frame.
	Whole bool

	subnet  flow.Fabric
	passes  func(*flow.Step) bool
	capture *Capture
	flows   map[flow.ID]bool
	// frames holds the findings that cite each frame.
	frames map[pcaps.FrameNumber][]*flow.Finding
	// sweptUntil is the frame up to which it holds every SMP.
	sweptUntil pcaps.FrameNumber
}

func newEvidence(c *Capture, subnet flow.Fabric, ids []flow.ID, findings []flow.Finding) *Evidence {
	e := &Evidence{capture: c, subnet: subnet, flows: make(map[flow.ID]bool), frames: make(map[pcaps.FrameNumber][]*flow.Finding)}
	e.addFlows(ids)
	for _, f := range findings {
		for _, frame := range report.CitedFrames(&f) {
			e.frames[frame] = append(e.frames[frame], &f)
		}
	}
	return e
}

func (e *Evidence) addFlows(ids []flow.ID) {
	for _, id := range ids {
		e.flows[id] = true
	}
}

// Evidence returns the selection's flows with the frames that their findings cite.
func (s *Selection) Evidence() (*Evidence, error) {
	findings, err := s.Walk(nil, nil)
	return newEvidence(s.capture, s.subnet, s.Flows, findings), err
}

// Passing returns the packets that pass a test, or every frame if that is nil.
func (c *Capture) Passing(passes func(*flow.Step) bool) (*Evidence, error) {
	analyzer, err := c.Analyze(flows.Options{})
	if err != nil {
		return nil, err
	}
	e := newEvidence(c, analyzer.Fabric(), nil, analyzer.Findings())
	e.Whole, e.passes = passes == nil, passes
	return e, nil
}

// Proof returns what proves a finding: the frames that it cites, its flows, and the flows that hold
// those frames. The name of a rule stands for its finding if there is only one.
func (c *Capture) Proof(id flow.FindingID) (*Evidence, error) {
	tied := make(partners)
	analyzer, err := c.Analyze(flows.Options{OnFrame: tied.note})
	if err != nil {
		return nil, err
	}
	finding, err := pick(analyzer.Findings(), id)
	if err != nil {
		return nil, err
	}
	e := newEvidence(c, analyzer.Fabric(), tied.complete(slices.Clone(finding.Flows)), []flow.Finding{finding})
	if len(e.flows)+len(e.frames) == 0 {
		return nil, fmt.Errorf("%s is about the capture as a whole and cites no frame", finding.ID)
	}
	if slices.ContainsFunc(c.Rules, func(r *check.Rule) bool { return r.Name == finding.Rule && r.Sweeps }) {
		e.sweptUntil = endOfSweep(e.subnet.Sweeps, slices.Max(report.CitedFrames(&finding)))
	}
	_, err = c.Analyze(flows.Options{Rules: noRules, OnFrame: func(step *flow.Step) {
		if e.frames[step.Frame] != nil {
			e.addFlows(tied.complete(flowsOf(step)))
		}
	}})
	return e, err
}

// endOfSweep returns the last frame of the sweep that a frame lies in, or else that frame.
func endOfSweep(sweeps []flow.Sweep, frame pcaps.FrameNumber) pcaps.FrameNumber {
	for _, s := range sweeps {
		if s.First.Frame <= frame && frame < s.Last.Frame {
			return s.Last.Frame
		}
	}
	return frame
}

func pick(findings []flow.Finding, id flow.FindingID) (flow.Finding, error) {
	named := slices.DeleteFunc(slices.Clone(findings), func(f flow.Finding) bool { return f.ID != id && f.Rule != string(id) })
	if len(named) == 1 {
		return named[0], nil
	}
	if len(named) == 0 {
		named = findings
	}
	const mostListed = 6
	var ids []string
	for _, f := range named[:min(len(named), mostListed)] {
		ids = append(ids, string(f.ID))
	}
	if len(named) > mostListed {
		ids = append(ids, "...")
	}
	if ids == nil {
		return flow.Finding{}, fmt.Errorf("there is no finding %s: the capture has none", id)
	}
	return flow.Finding{}, fmt.Errorf("%s does not name one finding; give one of %s", id, strings.Join(ids, ", "))
}

// Walk calls onFrame with each frame of the evidence, and the findings that cite it.
func (e *Evidence) Walk(onFrame func(step *flow.Step, citedBy []*flow.Finding)) error {
	_, err := e.capture.Analyze(flows.Options{Rules: noRules, OnFrame: func(step *flow.Step) {
		if e.holds(step) {
			onFrame(step, e.frames[step.Frame])
		}
	}})
	return err
}

func (e *Evidence) holds(step *flow.Step) bool {
	wanted := step.Packet.Content == decode.ContentMAD || e.Data && step.Packet.Content == decode.ContentData
	if e.passes != nil {
		return wanted && e.passes(step)
	}
	return e.Whole || e.frames[step.Frame] != nil || step.Frame <= e.sweptUntil && step.Packet.Content == decode.ContentMAD && step.Packet.MAD.Class.IsSMP() ||
		wanted && slices.ContainsFunc(step.Flows, func(m flow.Membership) bool { return e.flows[m.ID] })
}

// Fabric returns the subnet at the end of the capture.
func (e *Evidence) Fabric() flow.Fabric { return e.subnet }
