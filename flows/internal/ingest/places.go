package ingest

import (
	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/pcaps"
)

// notePoint takes each frame that names its point.
func (w *Stage) notePoint(p *fact.Packet) {
	if w.points == nil {
		w.points = newPoints()
	}
	w.points.losses.frame(p)
}

// follows reports whether the trackers are to have this sighting of a packet. The census keeps only the first.
func (w *Stage) follows(p *fact.Packet) bool {
	packet, follow := w.points.sight(p)
	if len(packet.points) == 1 {
		if p.Content == decode.ContentMAD {
			w.unread.count(&p.MAD)
		}
		return follow
	}
	w.seenElsewhere++
	w.contents[p.Content]--
	if p.Content == decode.ContentMAD {
		w.classes[p.MAD.Class]--
	}
	if follow {
		p.Route.Home = packet.points[0] == w.hosts.Vantage() // only a directed-route answer is followed late
	} else {
		p.Original = packet.Frame
	}
	return follow
}

func (w *Stage) steppedBack(at pcaps.Mark) {
	if w.steps.Count == 0 {
		w.steps.First, w.steps.By = at, w.Timeline.Back
	}
	w.steps.Count++
	w.Timeline.Back = 0
	w.out.Post(&w.steps)
}

// Overlap records that two files hold the same packets, which explains why time steps back.
func (w *Stage) Overlap(o pcaps.Overlap) {
	w.out.Post(&fact.Overlap{Status: fact.Status{Final: true}, Overlap: o, At: pcaps.Mark{Frame: o.First, At: w.steps.First.At}})
	if w.steps.Count > 0 {
		w.steps.Withdrawn = true
		w.out.Post(&w.steps)
	}
}

// Close states what only the whole capture shows.
func (w *Stage) Close() {
	if w.points != nil {
		w.points.close(w.out)
	}
}
