package compare

import (
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/text"
	"github.com/madcap/madcap/pcaps"
)

// Findings yields [Result.Findings].
func (c *Comparison) Findings() iter.Seq[flow.Finding] {
	return func(yield func(flow.Finding) bool) {
		for i, m := range c.mads.All() {
			if m.fate == Lost && i == c.pair(m.path).firstLost && !yield(c.lostInTransit(c.lossesFrom(i))) {
				return
			}
		}
		for f := range c.dataWarnings {
			if !yield(f) {
				return
			}
		}
		slices.Values(slices.Concat(c.gaps(A), c.gaps(B), c.dataGaps()))(yield)
	}
}

// sample sums up any number of MADs that each lie in one capture only.
type sample struct {
	count int
	first mad
	until time.Duration
	// frames is the first few in the capture of the first.
	frames []pcaps.FrameNumber
	// held counts those in each capture, and cited words their frames.
	held  [2]int
	cited [2]text.FrameList
}

func (s *sample) add(m *mad) {
	if s.count == 0 {
		s.first = *m
	}
	side := m.seenIn()
	s.count++
	s.until = m.at
	s.held[side]++
	s.cited[side].Add(m.frames[side])
	if side == s.first.seenIn() && len(s.frames) < flow.MaxFrames {
		s.frames = append(s.frames, m.frames[side])
	}
}

// cite says where some packets are, as in "B #2 is not in A".
func (s *sample) cite(side Side) string {
	verb := "are"
	if s.held[side] == 1 {
		verb = "is"
	}
	return fmt.Sprintf("%v %v %s not in %v", side, &s.cited[side], verb, side.Other())
}

// finding starts a finding about some packets.
func (c *Comparison) finding(rule string, severity flow.Severity, s *sample) flow.Finding {
	return signed(flow.Finding{
		ID: flow.FindingID(fmt.Sprintf("%s-%v%d", rule, s.first.seenIn(), s.frames[0])), Rule: rule, Severity: severity,
		Count: s.count, At: s.first.at, Until: s.until, Frames: slices.Clone(s.frames),
	}, c.from(s.first.path), c.to(s.first.path))
}

// signed gives a finding about some hosts its subjects and its key.
func signed(f flow.Finding, ends ...flow.Endpoint) flow.Finding {
	for _, end := range ends {
		if s := flow.SubjectOf(end); s != (flow.Subject{}) {
			f.Subjects = append(f.Subjects, s)
		}
	}
	f.Key, f.Until = flow.NewKey(f.Rule, nil, f.Subjects), max(f.At, f.Until)
	return f
}

func (c *Comparison) lostInTransit(lost *losses) flow.Finding {
	p := c.direction(lost.first.path)
	f := c.finding("lost-in-transit", flow.Warning, &lost.sample)
	f.Title = c.lossTitle(p, lost)

	f.Seen = fmt.Sprintf("%s lost %d of %d; %s lost %d of %d. %s", arrow(p), p.Lost, p.Sent,
		arrow(p.Reverse), p.Reverse.Lost, p.Reverse.Sent, lost.cite(p.Sender))
	way := fmt.Sprintf("on the way from %v to %v", p.From, p.To)
	if p.Reverse.Lost > 0 {
		f.Seen += "; " + lost.cite(p.Reverse.Sender)
		way = "in both directions"
	}
	f.Seen += "."
	f.Means = fmt.Sprintf("Something between the two capture points drops packets %s.", way)
	if lost.stall > 0 {
		f.Means += " A lost MAD is sent again only after a timeout."
	}
	f.Unknown = "Which device between the two capture points dropped it."
	if lost.count > 1 {
		f.Unknown = "Which device between the two capture points dropped them."
	}
	if c.beforeOtherStarted(&lost.first) {
		f.Unknown += fmt.Sprintf(" Whether %v was running before its first frame: the loss is inferred from the prompt REP to the repeated REQ.", p.Reverse.Sender)
	}
	f.Next = nextOnLoss(p)
	if lost.count > 1 {
		f.Table = c.lossTable(lost)
	}
	return f
}

func nextOnLoss(p *Direction) string {
	next := "Read the drop counters and filter rules of each device on the path (ethtool -S, nft list ruleset, the switch ports)."
	if p.From.LID != 0 {
		next = "Read the error and discard counters of each port on the path (ibtracert, perfquery, ibqueryerrors)."
	}
	return next + " To narrow it down, capture at a point in between."
}

func arrow(d *Direction) string { return fmt.Sprintf("%v -> %v", d.From, d.To) }

func (c *Comparison) lossTitle(d *Direction, lost *losses) string {
	what := text.Count(lost.count, "lost MAD")
	if lost.oneMessage {
		what = fmt.Sprintf("%d lost sends of %s", lost.count, lost.first.label())
	}
	if lost.count == 1 {
		name, _, _ := strings.Cut(lost.first.label(), ",")
		what = "one lost " + name
	}
	if lost.oneAttempt && lost.stall > 0 {
		if took, connected := c.setupTime(lost.first.attempt()); connected {
			return fmt.Sprintf("Connecting took %s; %s cost %s.", text.Duration(took), what, text.Duration(lost.stall))
		}
	}
	switch {
	case lost.undelivered > 0:
		title := fmt.Sprintf("%s: %s; %s never arrived", hosts(d), what, text.Count(lost.undelivered, "message"))
		if lost.count == 1 {
			title = fmt.Sprintf("%s: %s never arrived", hosts(d), what)
		} else if lost.stall > 0 {
			title += ", and the others cost " + text.Duration(lost.stall)
		}
		return title + "."
	case lost.stall > 0:
		return fmt.Sprintf("%s: %s cost %s.", hosts(d), what, text.Duration(lost.stall))
	}
	return fmt.Sprintf("%s: %s, after an earlier send had arrived.", hosts(d), what)
}

func hosts(d *Direction) string {
	if d.Reverse.Lost > 0 {
		return fmt.Sprintf("%v <-> %v", d.From, d.To)
	}
	return arrow(d)
}

func (c *Comparison) lossTable(lost *losses) *flow.Table {
	clock := text.Clock{Zone: c.Zone, Start: c.Start}
	table := &flow.Table{Columns: []string{"FRAME", clock.Heading("TIME"), "TO", "LOST", "ARRIVED"}, Omitted: lost.count - len(lost.examples)}
	for i := range lost.examples {
		m, arrived := &lost.examples[i], "never"
		if m.replacement != none {
			arrived = "resent " + text.Duration(c.mads.Get(m.replacement).at-m.at) + " later"
		} else if c.everArrived(m) {
			arrived = "earlier"
		}
		table.Rows = append(table.Rows, []string{
			fmt.Sprintf("%v #%d", m.seenIn(), m.frames[m.seenIn()]), clock.Cell(m.at), c.to(m.path).String(), m.label(), arrived,
		})
	}
	return table
}
