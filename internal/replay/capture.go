// Package replay reads a capture as often as a question takes. An analysis is one pass and forgets
// each frame, but what a frame belongs to, and whether it matters, is only known later.
package replay

import (
	"context"
	"runtime"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows"
	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/text"
	"github.com/madcap/madcap/pcaps"
)

// Capture is the files of one capture, and what each analysis of them is given. One with a pipe
// among its Paths can be read only once, unless Spool is called first.
type Capture struct {
	Paths []string
	Names map[decode.GUID]string
	Rules []*check.Rule
	// Clock, which may be nil, says how findings give times. Each analysis sets its Start.
	Clock *text.Clock
	// Watch, which may be nil, is given each analysis to run.
	Watch func(r *Reading, read func() error) error
	// Interrupt, which may be nil, ends the pipes when it is done.
	Interrupt context.Context

	// Overlaps lists the files that the last analysis found to overlap in time.
	Overlaps []pcaps.Overlap

	latest  *flows.Analyzer
	spooled bool
	// first is what the first whole reading after Spool held.
	first          *contents
	interrupted    []pcaps.Damage
	shared         *pcaps.Overlap
	overlapsTested bool
	// placed holds the segments that came out of turn, but under their right numbers.
	placed map[pcaps.FrameNumber]bool
}

// noRules is for a reading that needs only frames and flows. Where much is wrong, the rules take most of the time.
var noRules = []*check.Rule{}

// Analyze runs the whole capture through a new Analyzer, and closes that. The rules are the capture's, unless options has some.
func (c *Capture) Analyze(options flows.Options) (*flows.Analyzer, error) {
	return c.AnalyzeUntil(0, options)
}

// AnalyzeUntil is Analyze that stops after the frame last, unless that is 0.
func (c *Capture) AnalyzeUntil(last pcaps.FrameNumber, options flows.Options) (*flows.Analyzer, error) {
	r, err := c.Open()
	if err != nil {
		return nil, err
	}
	defer r.Close()
	var source pcaps.Source = r
	if last != 0 {
		r.until = last
	} else if !c.spooled {
		source = r.Reader // a single reading has nothing to keep track of
	}
	if c.spooled && options.OnFrame != nil {
		options.OnFrame = c.withHindsight(options.OnFrame)
	}
	options.Names = c.Names
	if options.Rules == nil {
		options.Rules = c.Rules
	}
	if c.Clock != nil {
		options.Zone = c.Clock.Zone
	}
	analyzer := flows.New(options)
	defer analyzer.Close()
	c.latest = analyzer
	read := func() error { return analyzer.ReadSource(source) }
	if c.Watch != nil {
		err = c.Watch(r, read)
	} else {
		err = read()
	}
	if c.Clock != nil {
		c.Clock.Start = analyzer.Summary().Start
	}
	if err != nil || last != 0 {
		return analyzer, err
	}
	c.Overlaps = r.Overlaps()
	shared, err := c.sharedOverlap()
	if shared != nil {
		analyzer.AddOverlap(*shared)
	}
	return analyzer, err
}

// PortName returns the name of a port as the latest analysis knows it so far, or "".
func (c *Capture) PortName(guid decode.GUID) string {
	if c.latest == nil {
		return ""
	}
	return c.latest.PortName(guid)
}

// Gatherer collects frames and flows, where what one reading finds decides what the next collects.
type Gatherer interface {
	// StartReading reports whether another reading is needed, and prepares for it.
	StartReading() bool
	// NeedsRules reports whether the flows must say which rules fired on them.
	NeedsRules() bool
	AddFrame(*flow.Step)
	EndFlow(*flow.Flow)
}

// Gather reads the capture as often as g asks.
func (c *Capture) Gather(g Gatherer) error {
	for g.StartReading() {
		c.latest = nil
		runtime.GC() // or this analyzer would grow beside the remains of the last
		options := flows.Options{OnFrame: g.AddFrame, OnFlow: g.EndFlow}
		if !g.NeedsRules() {
			options.Rules = noRules
		}
		if _, err := c.Analyze(options); err != nil {
			return err
		}
	}
	return nil
}
