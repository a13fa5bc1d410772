package replay

import (
	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/pcaps"
)

// withHindsight lifts the doubt from the segments that follow a gap, in the tables whose end shows that it was
// only a loss. The first such segment costs one more reading.
func (c *Capture) withHindsight(onFrame func(*flow.Step)) func(*flow.Step) {
	return func(step *flow.Step) {
		if step.Packet.Suspect == decode.Unplaced {
			if c.placed == nil {
				c.placed = c.findPlaced()
			}
			if c.placed[step.Frame] || c.placed[step.Original] {
				step.Packet.Suspect = 0
			}
		}
		onFrame(step)
	}
}

func (c *Capture) findPlaced() map[pcaps.FrameNumber]bool {
	placed, doubted := map[pcaps.FrameNumber]bool{}, map[flow.ID][]pcaps.FrameNumber{}
	aside := Capture{Paths: c.Paths, Interrupt: c.Interrupt, overlapsTested: true}
	// A failure leaves the doubt, and the reading in hand reports it.
	_, _ = aside.Analyze(flows.Options{
		Rules: noRules,
		OnFrame: func(step *flow.Step) {
			if step.Packet.Suspect == decode.Unplaced && len(step.Flows) > 0 {
				id := step.Flows[0].ID
				doubted[id] = append(doubted[id], step.Frame)
			}
		},
		OnFlow: func(f *flow.Flow) {
			if f.Transfer != nil && f.Transfer.CountedRightly() {
				for _, frame := range doubted[f.ID] {
					placed[frame] = true
				}
			}
			delete(doubted, f.ID)
		},
	})
	return placed
}
