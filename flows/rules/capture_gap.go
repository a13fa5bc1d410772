package rules

import (
	"fmt"
	"math"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/internal/text"
)

var captureGap = &check.Rule{
	Name:     "capture-gap",
	Severity: flow.Note,
	Summary:  "The capture lacks packets that were on the wire.",
	Explanation: "The capture tool reports drops, or an end reacts to a packet that the capture does not hold. ibdump drops bursts " +
		"without a word. madcap does not blame the network for such a gap.",
	Advice:   "Capture with a larger buffer, and leave the bulk data out.",
	Events:   []check.Handler{check.On(dropsHit), check.On(gapHit)},
	Describe: captureGapWords,
}

func dropsHit(d *fact.Drops) *check.Hit {
	return &check.Hit{At: d.First, Count: int(min(d.Packets, math.MaxInt32))}
}

func gapHit(u *fact.Unseen) *check.Hit {
	if !u.Heard || u.CertainCount == 0 {
		return nil
	}
	return unseenHit(u.Certain, u.CertainCount)
}

func captureGapWords(g *check.Group) check.Text {
	w := check.Text{
		Title: "The capture misses some packets",
		Means: "The capture likely lost them, so madcap does not blame the network. A payload or a fault among them cannot be seen.",
		Next:  betterCapture(g) + when(transportOf(g) == decode.InfiniBand, " With `--writer-thread` that drops less."),
	}
	gaps := g.Count
	if drops := g.Capture.Summary().Dropped; drops > 0 {
		w.Seen = fmt.Sprintf("The capture tool reports that it dropped %s.", text.Count(drops, "packet"))
		if g.Capture.Summary().Tap.Used {
			w.Next = "Give the kernel tap a larger buffer: `madcap live --buffer 256M`."
		} else if transportOf(g) != decode.InfiniBand {
			w.Next = "Give the capture a larger buffer (`madcap live --buffer 256M`, `tcpdump -B 262144`), or leave the data packets out (`madcap live --no-data`)."
		}
		gaps -= int(min(drops, math.MaxInt32))
	}
	if unseen := check.Events[fact.Unseen](g); len(unseen) > 0 {
		m := unseen[0].Certain[0]
		w.Seen = sentences(w.Seen, fmt.Sprintf("%s shows that the capture lacks %s.", cite(m.Mark), m.What), when(gaps > 1, "There are %d such gaps.", gaps))
	}
	return w
}

func unseenHit(missing []fact.Missing, count int) *check.Hit {
	h := &check.Hit{At: missing[0].Mark, Count: count}
	for _, m := range missing {
		h.Frames = append(h.Frames, m.Frame)
		if m.Frame < h.At.Frame {
			h.At = m.Mark
		}
	}
	return h
}
