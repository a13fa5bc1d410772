package html

import (
	"fmt"
	"time"

	"github.com/madcap/madcap/internal/report"
	"github.com/madcap/madcap/internal/text"
)

// drawHistory gives each port that moved a lane, with a bar for each LID that it held.
func drawHistory(moved []*port, duration time.Duration) *drawing {
	const mostLanes, mostBars, laneHeight, barHeight = 24, 16, 42, 20
	if len(moved) == 0 {
		return nil
	}
	d := &drawing{Width: pageWidth, Label: "The LIDs of the ports that moved, over time"}
	if len(moved) > mostLanes {
		d.Caption = fmt.Sprintf("%d of the %d ports that moved.", mostLanes, len(moved))
		moved = moved[:mostLanes]
	}
	bottom := px(len(moved)) * laneHeight
	d.Height = bottom + 24
	across := newTraffic(duration).axis()
	across.draw(d, 0, bottom)
	for lane, p := range moved {
		y := px(lane)*laneHeight + 18
		d.text("", chartLeft, y-4, shorten(p.Label, longestLabel))
		d.last().Link = p.Anchor
		held := p.held[max(0, len(p.held)-mostBars):]
		for i, b := range held {
			class, until := "tenure", duration
			if i+1 < len(held) {
				class, until = "tenure former", held[i+1].At
			}
			left, lids := across.x(b.At), report.LIDRange(b.LID, b.LMC)
			width := max(2, across.x(until)-left-1)
			d.path(class, box(left, y, width, barHeight))
			d.last().Tip = fmt.Sprintf("LID %s from %s, frame %d", lids, text.Moment(b.At), b.Frame)
			d.text("over", left+4, y+14, lids)
			d.last().room = max(1, width-8)
		}
	}
	d.Legend = []legendEntry{{"tenure former", "an earlier LID"}, {"tenure", "the last LID seen"}}
	return d
}
