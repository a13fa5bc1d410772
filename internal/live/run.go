// Package live runs the Analyzer on frames as they arrive, and reports while it runs.
package live

import (
	"cmp"
	"context"
	"errors"
	"io"
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows"
	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/filter"
	"github.com/madcap/madcap/internal/report"
	"github.com/madcap/madcap/internal/text"
	"github.com/madcap/madcap/pcaps"
)

// tickEvery is how often timers fire and findings are published.
const tickEvery = 200 * time.Millisecond

// Observer follows an analysis. Outcome, Flow and Finding are the callbacks of [flows.Options].
type Observer interface {
	Outcome(*flow.Flow)
	Flow(*flow.Flow)
	Finding(flow.Finding)
	// Forget says that a finding will not be heard of again.
	Forget(flow.FindingID)
	// Tick is called several times a second, with the wall time and the totals so far.
	Tick(now time.Time, totals flow.Summary)
}

// Output is the Observer that a user reads.
type Output interface {
	Observer
	// Notice tells of something that happened to the capture itself.
	Notice(message string)
	Flush() error
	End(flow.Summary, []flow.Finding, report.Hidden)
}

// Capture is one live run. Source and Output are required.
type Capture struct {
	Source    Source
	Output    Output
	Observers []Observer
	// File saves the frames. Run closes it.
	File *pcaps.FileWriter
	// CreateFile, if it is set in place of File, is called at the first frame.
	CreateFile func() (*pcaps.FileWriter, error)
	// Queue, which may be nil, is what Output writes to.
	Queue *Queue
	// Devices watches the RDMA ports behind the interface.
	Devices *DeviceWatch
	Names   map[decode.GUID]string
	Rules   []*check.Rule
	// Mute keeps findings from the Output, the Observers and the result.
	Mute filter.Mute
	// Clock, which may be nil, says how findings give times. The first frame sets its Start.
	Clock *text.Clock

	analyzer *flows.Analyzer
	all      []Observer
	// told holds the findings that the observers know of.
	told map[flow.FindingID]bool
	past past
	// clock is the latest time up to which every frame is known to have been analyzed.
	clock time.Time
}

// Run analyzes until ctx is done or the source ends, and returns the final findings. If it fails
// after the first frame, the output still gets its summary.
func (c *Capture) Run(ctx context.Context) ([]flow.Finding, error) {
	c.all = append([]Observer{c.Output}, c.Observers...)
	c.told, c.Clock = map[flow.FindingID]bool{}, cmp.Or(c.Clock, new(text.Clock))
	c.analyzer = flows.New(flows.Options{
		Zone:        c.Clock.Zone,
		Names:       c.Names,
		Rules:       c.Rules,
		OnOutcome:   toAll(c.all, Observer.Outcome),
		OnFlow:      toAll(c.all, Observer.Flow),
		OnFinding:   c.publish,
		OnForget:    c.forget,
		ForgetAfter: forgetAfter,
	})
	err := cmp.Or(c.follow(ctx), c.countDrops())
	if c.File != nil {
		err = cmp.Or(err, c.File.Close())
	}
	c.Queue.captureEnded()
	if err != nil && c.analyzer.Summary().Frames == 0 && !errors.Is(err, pcaps.ErrInterfaceGone) {
		return nil, err
	}
	// Ctrl-C also ends the program that feeds a pipe, at any byte.
	if ctx.Err() == nil {
		for _, damage := range c.Source.Damage() {
			c.analyzer.AddDamage(damage)
		}
	}
	c.analyzer.Close()
	findings, hidden := c.Mute.Sift(c.past.with(c.analyzer.Findings()), nil)
	hidden.Forgotten = c.past.dropped
	c.Output.End(c.analyzer.Summary(), findings, hidden)
	return findings, cmp.Or(err, c.Output.Flush())
}

// PortName returns the name that a port is known by so far, or "". It is for the Output, during Run.
func (c *Capture) PortName(guid decode.GUID) string { return c.analyzer.PortName(guid) }

// publish passes on a finding that is not muted. One that the observers know of goes on being passed, so
// that they learn how it ends.
func (c *Capture) publish(f flow.Finding) {
	if !c.told[f.ID] && (f.Withdrawn || c.Mute.Hides(&f)) {
		return
	}
	if f.Withdrawn {
		delete(c.told, f.ID)
	} else {
		c.told[f.ID] = true
	}
	toAll(c.all, Observer.Finding)(f)
}

func (c *Capture) forget(f flow.Finding) {
	if id := c.past.add(f, c.Mute.Hides(&f)); c.told[id] {
		delete(c.told, id)
		toAll(c.all, Observer.Forget)(id)
	}
}

func toAll[T any](observers []Observer, method func(Observer, T)) func(T) {
	return func(event T) {
		for _, o := range observers {
			method(o, event)
		}
	}
}

func (c *Capture) follow(ctx context.Context) error {
	var frame pcaps.Frame
	var nextTick time.Time
	busy, stopping := false, false
	for {
		now := time.Now()
		if !now.Before(nextTick) {
			if err := c.tick(now); err != nil {
				return err
			}
			if !stopping && ctx.Err() != nil {
				if err := c.Source.Stop(); err != nil {
					return err
				}
				stopping = true
			}
			nextTick = time.Now().Add(tickEvery)
		}
		// After a frame it does not wait, so that the output is flushed as soon as there is a lull.
		var wait time.Duration
		if !busy {
			wait = nextTick.Sub(now)
		}
		err := c.Source.Next(&frame, wait)
		busy = err == nil
		switch {
		case busy:
			err = c.add(&frame)
		case errors.Is(err, io.EOF):
			return nil
		case errors.Is(err, pcaps.ErrTimeout):
			// Only now may the clock pass the last frame. With frames waiting, the wall time would
			// run out timers whose answers are among them.
			c.clock = c.Source.Clock(now)
			err = cmp.Or(c.countDrops(), c.flush())
		case errors.Is(err, pcaps.ErrInterfaceDown):
			c.Output.Notice(err.Error() + "; the capture goes on when it is up again")
			err = nil
		case ctx.Err() != nil:
			return nil
		}
		if err != nil {
			return err
		}
	}
}

func (c *Capture) add(f *pcaps.Frame) (err error) {
	if c.Clock.Start.IsZero() {
		c.Clock.Start = f.Time
	}
	if c.File == nil && c.CreateFile != nil {
		if c.File, err = c.CreateFile(); err != nil {
			return err
		}
	}
	if c.File != nil {
		if err := c.File.Write(f); err != nil {
			return err
		}
	}
	if e := f.Origin.Event(); e != nil && e.OfPort() && e.Kind != pcaps.TapStarted {
		c.Output.Notice(text.Printable(f.Origin.Interface()) + " " + e.String())
	}
	c.analyzer.Add(f)
	c.clock = f.Time
	return nil
}

// countDrops records the drops that no frame has followed.
func (c *Capture) countDrops() error {
	dropped := c.Source.TakeDropped()
	c.analyzer.AddDropped(dropped)
	if dropped == 0 || c.File == nil {
		return nil
	}
	return c.File.WriteDropped(dropped)
}

func (c *Capture) tick(now time.Time) error {
	c.analyzer.Advance(c.clock)
	totals := c.analyzer.Summary()
	if c.Devices != nil {
		for _, message := range c.Devices.check(now, totals.Frames-totals.Other+totals.Dropped) {
			c.Output.Notice(message)
		}
	}
	for _, o := range c.all {
		o.Tick(now, totals)
	}
	return c.flush()
}

// flush writes the file first, so that it holds the frames that the output cites.
func (c *Capture) flush() error {
	if c.File != nil {
		if err := c.File.Flush(); err != nil {
			return err
		}
	}
	return c.Output.Flush()
}
