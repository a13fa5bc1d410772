package compare

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/text"
	"github.com/madcap/madcap/pcaps"
)

func (c *comparison) findings() (findings []flow.Finding) {
	var pairs []*path
	lost := map[*path][]int{}
	for i := range c.Packets {
		if c.Packets[i].Fate != Lost {
			continue
		}
		pair := c.evidence[i].path
		if lost[pair.reverse] != nil {
			pair = pair.reverse
		} else if lost[pair] == nil {
			pairs = append(pairs, pair)
		}
		lost[pair] = append(lost[pair], i)
	}
	replacement, setup := c.replacements(), c.setupTimes()
	for _, pair := range pairs {
		findings = append(findings, c.lostInTransit(pair, lost[pair], replacement, setup))
	}
	warnings, notes := c.dataFindings()
	return slices.Concat(findings, warnings, c.gaps(A), c.gaps(B), notes)
}

// finding starts a finding about some packets. Its frames are those in the capture of the first.
func (c *comparison) finding(rule string, severity flow.Severity, packets []int) flow.Finding {
	first := &c.Packets[packets[0]]
	side, frames := first.SeenIn(), c.frames(first.SeenIn(), packets)
	return signed(flow.Finding{
		Until: c.Packets[packets[len(packets)-1]].At,
		ID:    flow.FindingID(fmt.Sprintf("%s-%v%d", rule, side, frames[0])), Rule: rule, Severity: severity,
		Count: len(packets), At: first.At, Frames: slices.Clone(frames[:min(len(frames), flow.MaxFrames)]),
	}, first.Direction.From, first.Direction.To)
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

func (c *comparison) frames(side Side, packets []int) (frames []pcaps.FrameNumber) {
	for _, i := range packets {
		if frame := c.Packets[i].Frames[side]; frame != 0 {
			frames = append(frames, frame)
		}
	}
	return frames
}

// cite says where some packets are, as in "B #2 is not in A".
func (c *comparison) cite(side Side, packets []int) string {
	frames, verb := c.frames(side, packets), "are"
	if len(frames) == 1 {
		verb = "is"
	}
	return fmt.Sprintf("%v %s %s not in %v", side, text.Frames(frames...), verb, side.Other())
}

func (c *comparison) lostInTransit(p *path, lost, replacement []int, setup map[attempt]time.Duration) flow.Finding {
	f := c.finding("lost-in-transit", flow.Warning, lost)
	total := c.cost(lost, replacement)
	f.Title = c.lossTitle(lost, total, setup)

	f.Seen = fmt.Sprintf("%s lost %d of %d; %s lost %d of %d. %s", arrow(&p.Direction), p.Lost, p.Sent,
		arrow(p.Reverse), p.Reverse.Lost, p.Reverse.Sent, c.cite(p.Sender, lost))
	way := fmt.Sprintf("on the way from %v to %v", p.From, p.To)
	if p.Reverse.Lost > 0 {
		f.Seen += "; " + c.cite(p.Reverse.Sender, lost)
		way = "in both directions"
	}
	f.Seen += "."
	f.Means = fmt.Sprintf("Something between the two capture points drops packets %s.", way)
	if total.stall > 0 {
		f.Means += " A lost MAD is sent again only after a timeout."
	}
	f.Unknown = "Which device between the two capture points dropped it."
	if len(lost) > 1 {
		f.Unknown = "Which device between the two capture points dropped them."
	}
	if c.beforeOtherStarted(lost[0]) {
		f.Unknown += fmt.Sprintf(" Whether %v was running before its first frame: the loss is inferred from the prompt REP to the repeated REQ.", p.Reverse.Sender)
	}
	f.Next = nextOnLoss(p)
	if len(lost) > 1 {
		f.Table = c.lossTable(lost, replacement)
	}
	return f
}

func nextOnLoss(p *path) string {
	next := "Read the drop counters and filter rules of each device on the path (ethtool -S, nft list ruleset, the switch ports)."
	if p.From.LID != 0 {
		next = "Read the error and discard counters of each port on the path (ibtracert, perfquery, ibqueryerrors)."
	}
	return next + " To narrow it down, capture at a point in between."
}

func arrow(d *Direction) string { return fmt.Sprintf("%v -> %v", d.From, d.To) }

func (c *comparison) lossTitle(lost []int, total cost, setup map[attempt]time.Duration) string {
	first := &c.Packets[lost[0]]
	what := text.Count(len(lost), "lost MAD")
	if !slices.ContainsFunc(lost, func(i int) bool { return c.evidence[i].history != c.evidence[lost[0]].history }) {
		what = fmt.Sprintf("%d lost sends of %s", len(lost), first.Label())
	}
	if len(lost) == 1 {
		name, _, _ := strings.Cut(first.Label(), ",")
		what = "one lost " + name
	}
	took, connected := setup[c.attempt(lost[0])]
	switch oneConnection := !slices.ContainsFunc(lost, func(i int) bool { return c.attempt(i) != c.attempt(lost[0]) }); {
	case connected && oneConnection && total.stall > 0:
		return fmt.Sprintf("Connecting took %s; %s cost %s.", text.Duration(took), what, text.Duration(total.stall))
	case len(total.undelivered) > 0:
		title := fmt.Sprintf("%s: %s; %s never arrived", c.hosts(lost[0]), what, text.Count(len(total.undelivered), "message"))
		if len(lost) == 1 {
			title = fmt.Sprintf("%s: %s never arrived", c.hosts(lost[0]), what)
		} else if total.stall > 0 {
			title += ", and the others cost " + text.Duration(total.stall)
		}
		return title + "."
	case total.stall > 0:
		return fmt.Sprintf("%s: %s cost %s.", c.hosts(lost[0]), what, text.Duration(total.stall))
	}
	return fmt.Sprintf("%s: %s, after an earlier send had arrived.", c.hosts(lost[0]), what)
}

func (c *comparison) hosts(i int) string {
	d := c.Packets[i].Direction
	if d.Reverse.Lost > 0 {
		return fmt.Sprintf("%v <-> %v", d.From, d.To)
	}
	return arrow(d)
}

func (c *comparison) lossTable(lost, replacement []int) *flow.Table {
	const maxRows = 10
	table := &flow.Table{Columns: []string{"FRAME", "TIME s", "TO", "LOST", "ARRIVED"}, Omitted: max(0, len(lost)-maxRows)}
	for _, i := range lost[:len(lost)-table.Omitted] {
		p, arrived := &c.Packets[i], "never"
		if r := replacement[i]; r != none {
			arrived = "resent " + text.Duration(c.Packets[r].At-p.At) + " later"
		} else if c.evidence[i].history.arrivals > 0 {
			arrived = "earlier"
		}
		table.Rows = append(table.Rows, []string{
			fmt.Sprintf("%v #%d", p.SeenIn(), p.Frames[p.SeenIn()]), fmt.Sprintf("%.3f", p.At.Seconds()), p.Direction.To.String(), p.Label(), arrived,
		})
	}
	return table
}
