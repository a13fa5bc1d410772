package compare

import (
	"fmt"

	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/text"
)

const recapture = "Capture both directions again, with a larger buffer (tcpdump -B 65536)."

// gapWords has titles that take the capture which lacks the packets, and their count.
var gapWords = map[Fate]struct{ title, means, next string }{
	Missed:    {"%v missed %s that passed it.", "The receiver's capture or its answer shows the arrival, so the network lost none of these.", recapture},
	Undecided: {"%v lacks %s that may have been lost or only missed.", "The hosts' reactions do not tell a loss from a gap in the capture.", recapture},
	Outside: {
		"%v cannot tell what became of %s that had to be sent again.",
		"It has no frame from that time. Either it was not running, or nothing reached it.",
		"Start both captures before the run and stop them after it. Let the filter pass a ping, so that each file shows that it was running.",
	},
}

// noteGap takes each judged MAD that a capture lacks.
func (c *Comparison) noteGap(m *mad) {
	// Two captures seldom start and stop together, which matters only if something stalled meanwhile.
	suspect := m.fate == Outside && m.next != none && !m.answered && !c.arrived(m)
	if m.fate == Missed || m.fate == Undecided || suspect {
		c.lacking[m.seenIn().Other()][m.fate].add(m)
	}
}

// gaps returns the notes about the MADs that a capture lacks, and that are not known to be lost.
func (c *Comparison) gaps(side Side) (notes []flow.Finding) {
	for _, fate := range []Fate{Missed, Undecided, Outside} {
		if packets, gap := &c.lacking[side][fate], gapWords[fate]; packets.count > 0 {
			f := c.finding("capture-gap", flow.Note, packets)
			f.Title = fmt.Sprintf(gap.title, side, text.Count(packets.count, "MAD"))
			f.Seen, f.Means, f.Next = packets.cite(side.Other())+".", gap.means, gap.next
			notes = append(notes, f)
		}
	}
	return notes
}
