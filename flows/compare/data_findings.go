package compare

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/text"
	"github.com/madcap/madcap/pcaps"
)

// offences is some packets of one capture.
type offences struct {
	side   Side
	at     time.Duration
	count  int
	frames []pcaps.FrameNumber
}

func (o *offences) add(side Side, frame pcaps.FrameNumber, at time.Duration) {
	if o.count == 0 {
		o.side, o.at = side, at
	}
	o.count++
	if len(o.frames) < flow.MaxFrames {
		o.frames = append(o.frames, frame)
	}
}

func (o *offences) finding(rule string, severity flow.Severity, ends ...flow.Endpoint) flow.Finding {
	return signed(flow.Finding{
		ID: flow.FindingID(fmt.Sprintf("%s-%v%d", rule, o.side, o.frames[0])), Rule: rule, Severity: severity,
		Count: o.count, At: o.at, Frames: o.frames,
	}, ends...)
}

func (o *offences) cite() string {
	const most = 4
	if o.count > most {
		return fmt.Sprintf("%v %s and %d more", o.side, text.Frames(o.frames[:most-1]...), o.count-most+1)
	}
	return fmt.Sprintf("%v %s", o.side, text.Frames(o.frames...))
}

// dataLoss is the data of one direction.
type dataLoss struct {
	offences
	sent, missed int
	// The sizes of the smallest packet lost and of the largest that arrived: so far, and by the last loss.
	smallestLost, largestArrived, largestMeanwhile int
	// open says that some packet arrived after the first loss.
	open bool
}

// dataWarnings yields the findings about lost data, and then those about damaged packets.
func (c *Comparison) dataWarnings(yield func(flow.Finding) bool) {
	losses := map[path]*dataLoss{}
	var inOrder []path
	for _, d := range c.data.All() {
		if d.fate == Lost && losses[d.path] == nil {
			losses[d.path], inOrder = new(dataLoss), append(inOrder, d.path)
		}
	}
	for _, d := range c.data.All() {
		if l := losses[d.path]; l != nil {
			l.take(d, c.way(d.path).sender)
		}
	}
	for _, p := range inOrder {
		if !yield(losses[p].finding(c.direction(p), c.way(p))) {
			return
		}
	}
	for _, p := range slices.Sorted(maps.Keys(c.damaged)) {
		w := c.way(p)
		if damaged := &c.damaged[p][w.sender.Other()]; w.placed && damaged.count > 0 && !yield(changedInTransit(c.direction(p), c.pair(p).translated, damaged)) {
			return
		}
	}
}

// dataGaps returns the notes about the data packets that a capture lacks, and that are not known to be lost.
func (c *Comparison) dataGaps() (notes []flow.Finding) {
	var undecided, outside [2]offences
	for _, d := range c.data.All() {
		switch {
		case d.fate == Undecided:
			undecided[d.side].add(d.side, d.frame, d.at)
		case d.fate == Outside && d.resent:
			outside[d.side].add(d.side, d.frame, d.at)
		}
	}
	for side := range undecided {
		notes = append(notes, gapNote(&undecided[side], Undecided)...)
		notes = append(notes, gapNote(&outside[side], Outside)...)
	}
	return notes
}

func (l *dataLoss) take(d *datum, sender Side) {
	switch d.fate {
	case Outside, Elsewhere:
		return
	case Shared, Missed:
		l.largestArrived = max(l.largestArrived, int(d.size))
		l.open = l.open || l.count > 0
		if d.fate == Missed && d.side == sender {
			l.missed++
		}
	case Lost:
		l.add(d.side, d.frame, d.at)
		l.largestMeanwhile = l.largestArrived
		if l.smallestLost == 0 || int(d.size) < l.smallestLost {
			l.smallestLost = int(d.size)
		}
	}
	l.sent++
}

func (l *dataLoss) finding(p *Direction, w *way) flow.Finding {
	// Fewer losses than this may all be large by chance.
	const leastForSize = 3
	f := l.offences.finding("lost-in-transit", flow.Warning, p.From, p.To)
	f.Title = fmt.Sprintf("%s: %d of %s lost.", arrow(p), l.count, text.Count(l.sent, "data packet"))
	f.Seen = fmt.Sprintf("%v lacks %s, which had to be sent more than once.", l.side.Other(), l.cite())
	f.Means = fmt.Sprintf("Something between the two capture points drops packets on the way from %v to %v.", p.From, p.To)
	f.Unknown = "Which device between the two capture points dropped them."
	if l.missed > 0 {
		f.Unknown += fmt.Sprintf(" The exact count: %v also lacks %s that did arrive.", l.side.Other(), text.Count(l.missed, "packet"))
	}
	f.Next = nextOnLoss(p)
	arrived, open := max(l.largestMeanwhile, int(w.largestMAD)), l.open || w.lastShared[l.side] > l.frames[0]
	fitsAnyLink := 1280 // what IPv6 demands
	if p.From.LID != 0 {
		fitsAnyLink = 256 + mostHeaders
	}
	if l.count < leastForSize || !open || l.smallestLost <= max(arrived, fitsAnyLink) {
		return f
	}
	f.Title = strings.TrimSuffix(f.Title, ".") + fmt.Sprintf(", all of %d bytes or more.", l.smallestLost)
	f.Seen += fmt.Sprintf(" Smaller packets get through; the largest that had arrived by the last loss has %d bytes.", arrived)
	f.Means = "Likely a link between the two capture points has a smaller MTU than the hosts use."
	f.Next = "Compare the MTU of each port on the path (ibtracert, smpquery portinfo) with the path's."
	if p.From.LID == 0 {
		headers := 48
		if p.To.IP.Is4() {
			headers = 28
		}
		f.Next = fmt.Sprintf("On %v, `ping -M do -s %d %v` sends a packet of that size. Raise the MTU of each port on the path, or lower that of the hosts.",
			p.From, l.smallestLost-headers, p.To.IP)
	}
	return f
}

// noteICRCs takes a packet that both captures hold.
func (ps *paths) noteICRCs(p path, icrcs [2]icrc, frames [2]pcaps.FrameNumber, at time.Duration) {
	for _, side := range []Side{A, B} {
		if icrcs[side] == icrcWrong && icrcs[side.Other()] == icrcRight {
			if ps.damaged[p] == nil {
				ps.damaged[p] = new([2]offences)
			}
			ps.damaged[p][side].add(side, frames[side], at)
		}
	}
}

// placeByDamage places the captures where nothing else could: no packet is mended on its way. But an
// adapter may fill the ICRC in after its own host's capture point, so it takes a rewritten address.
func (c *Comparison) placeByDamage() {
	for p, bySide := range c.damaged {
		for side, damaged := range bySide {
			if damaged.count > 0 && c.pair(p).translated {
				c.vote(p, Side(side).Other())
			}
		}
	}
	c.elect()
}

func changedInTransit(p *Direction, translated bool, damaged *offences) flow.Finding {
	f := damaged.finding("bad-icrc", flow.Warning, p.From, p.To)
	f.Title = fmt.Sprintf("%s: %s changed on the way.", arrow(p), text.Count(damaged.count, "packet"))
	f.Seen = fmt.Sprintf("The ICRC is right in %v, and wrong in %s.", damaged.side.Other(), damaged.cite())
	f.Means = "Something between the two capture points damages or rewrites packets. Their receiver drops them."
	f.Next = "Check the error counters of the links on the path, and look for a device that rewrites packets."
	if translated {
		f.Title = fmt.Sprintf("%s: NAT spoils the ICRC of %s.", arrow(p), text.Count(damaged.count, "packet"))
		f.Means = "Something between the two capture points rewrites the addresses, which the ICRC covers. The receiver drops such packets."
		f.Next = "Exempt UDP port 4791 from NAT, or route between the two hosts without it."
	}
	return f
}

func gapNote(o *offences, fate Fate) []flow.Finding {
	if o.count == 0 {
		return nil
	}
	f, gap := o.finding("capture-gap", flow.Note), gapWords[fate]
	f.Title = fmt.Sprintf(gap.title, o.side.Other(), text.Count(o.count, "data packet"))
	f.Seen, f.Means, f.Next = fmt.Sprintf("%v lacks %s.", o.side.Other(), o.cite()), gap.means, gap.next
	return []flow.Finding{f}
}
