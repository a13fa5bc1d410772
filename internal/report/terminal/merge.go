package terminal

import (
	"fmt"

	"github.com/madcap/madcap/flows/merge"
	"github.com/madcap/madcap/internal/text"
)

// Clocks writes how the clock of each capture was corrected. names runs parallel to the plan's clocks.
func (s *Screen) Clocks(names []string, plan *merge.Plan) {
	t := table{columns: columns(">#", "CAPTURE", ">FRAMES?", ">AHEAD BY s", ">WITHIN", ">DRIFT ppm", "SHARES")}
	for i, c := range plan.Clocks {
		offset, within, drift := fmt.Sprintf("%.6f", c.Offset.Seconds()), "one way", "-"
		from := fmt.Sprintf("%d with #%d", c.Packets, c.Via+1)
		if c.Bounded {
			within = text.Duration(c.Uncertainty)
		}
		if c.Drift != 0 {
			drift = fmt.Sprintf("%.1f", c.Drift*1e6)
		}
		switch {
		case c.Via == i && plan.Aligned(i):
			offset, within, from = "0", "-", "reference"
		case c.Via == i:
			offset, within, from = "-", "-", "not aligned"
		}
		t.add(fmt.Sprint(i+1), text.Printable(names[i]), fmt.Sprint(c.Frames), offset, within, drift, from)
	}
	s.table(t)
}
