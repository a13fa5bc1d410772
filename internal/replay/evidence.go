package replay

import (
	"fmt"
	"slices"
	"strings"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/report"
	"github.com/madcap/madcap/pcaps"
)

// Evidence is what goes into an extract: the MADs of some flows, and the frames that some findings cite.
type Evidence struct {
	capture *Capture
	flows   map[flow.ID]bool
	// frames holds the findings that cite each frame.
	frames map[pcaps.FrameNumber][]*flow.Finding
}

func newEvidence(c *Capture, ids []flow.ID, findings []flow.Finding) *Evidence {
	e := &Evidence{capture: c, flows: make(map[flow.ID]bool), frames: make(map[pcaps.FrameNumber][]*flow.Finding)}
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
	return newEvidence(s.capture, s.Flows, findings), err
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
	e := newEvidence(c, tied.complete(slices.Clone(finding.Flows)), []flow.Finding{finding})
	if len(e.flows)+len(e.frames) == 0 {
		return nil, fmt.Errorf("%s is about the capture as a whole and cites no frame", finding.ID)
	}
	_, err = c.Analyze(flows.Options{OnFrame: func(step *flow.Step) {
		if e.frames[step.Frame] != nil {
			e.addFlows(tied.complete(flowsOf(step)))
		}
	}})
	return e, err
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
	_, err := e.capture.Analyze(flows.Options{OnFrame: func(step *flow.Step) {
		citedBy := e.frames[step.Frame]
		inFlow := step.Packet.Content == decode.ContentMAD && slices.ContainsFunc(step.Flows, func(m flow.Membership) bool { return e.flows[m.ID] })
		if citedBy != nil || inFlow {
			onFrame(step, citedBy)
		}
	}})
	return err
}
