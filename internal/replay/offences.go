package replay

import (
	"slices"

	"github.com/madcap/madcap/flows"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/pcaps"
)

// Offences ties flows to the rules that judge events, such as a LID change. Their findings list
// frames but no flows, and may be raised after the flow of such a frame is over.
type Offences struct {
	frames map[pcaps.FrameNumber][]string
	flows  map[flow.ID][]string
}

// Offences reads the capture for the frames at which these rules fire.
func (c *Capture) Offences(rules []string) (*Offences, error) {
	analyzer, err := c.Analyze(flows.Options{})
	if err != nil {
		return nil, err
	}
	o := &Offences{frames: map[pcaps.FrameNumber][]string{}, flows: map[flow.ID][]string{}}
	for _, f := range analyzer.Findings() {
		if len(f.Flows) == 0 && slices.Contains(rules, f.Rule) {
			for _, frame := range f.Frames {
				o.frames[frame] = append(o.frames[frame], f.Rule)
			}
		}
	}
	return o, nil
}

// Watch makes a second reading add those rules to the flows that hold the frames.
func (o *Offences) Watch(options *flows.Options) {
	if len(o.frames) == 0 {
		return
	}
	onFrame, onFlow := options.OnFrame, options.OnFlow
	options.OnFrame = func(step *flow.Step) {
		if onFrame != nil {
			onFrame(step)
		}
		if rules := o.frames[step.Frame]; rules != nil {
			for _, m := range step.Flows {
				o.flows[m.ID] = append(o.flows[m.ID], rules...)
			}
		}
	}
	options.OnFlow = func(f *flow.Flow) {
		for _, rule := range o.flows[f.ID] {
			if !slices.Contains(f.Rules, rule) {
				f.Rules = append(slices.Clip(f.Rules), rule)
			}
		}
		onFlow(f)
	}
}
