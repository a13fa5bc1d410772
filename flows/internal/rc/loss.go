package rc

import (
	"cmp"
	"slices"
	"time"

	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/pcaps"
)

const (
	// shortestTimeout is longer than a capture takes to show a packet again.
	shortestTimeout = 10 * time.Millisecond
	// lossGap is the longest pause between losses that belong together.
	lossGap = 5 * time.Minute
)

// episode is a stuck request's share of its path's loss. It counts only once the request has gone through.
type episode struct {
	// shown is the NAK or the repeat that shows a loss, and is zero if nothing does.
	shown  pcaps.Mark
	sign   fact.LossSign
	from   time.Duration
	waited time.Duration
	// counted is the loss that holds it now, and alone says that it is an occasion of its own there.
	counted *fact.DataLoss
	alone   bool
}

// begin takes a request's first repeat. A plausible one continues what the queue pair was sending.
func (e *episode) begin(repeat pcaps.Mark, pause time.Duration, resumed, plausible bool) {
	switch {
	case e.shown.Seen() || !plausible:
	case pause >= shortestTimeout:
		e.shown, e.sign, e.from = repeat, fact.ByTimeout, repeat.At-pause
	case resumed:
		e.shown, e.sign, e.from = repeat, fact.ByGap, repeat.At-pause
	}
}

func (t *Tracker) countLoss(s *stuck) {
	out := t.find(s.requester.Host, s.responder.Host)
	if !s.shown.Seen() || s.NAKs.Count > 0 || s.counted != nil || out == nil {
		return
	}
	if old := out.loss; old == nil || !old.Proven() && s.from-old.Last.At > lossGap {
		if old != nil {
			old.Final = true
			t.out.Post(old)
		}
		out.loss = &fact.DataLoss{Src: s.requester, Dst: s.responder}
	}
	loss := out.loss
	s.counted, s.alone = loss, loss.Occasions == 0 || s.from > loss.Last.At
	s.addTo(loss, 1)
	loss.First = cmp.Or(loss.First, s.shown)
	if end := cmp.Or(s.Last, s.shown); end.Frame > loss.Last.Frame {
		loss.Last = end
	}
	if len(loss.Frames) < flow.MaxFrames {
		loss.Frames = append(loss.Frames, s.shown.Frame)
	}
	t.out.Post(loss)
}

// retract takes a request out of the loss again, as its answer proves not to have been the end of it.
func (t *Tracker) retract(s *stuck) {
	loss := s.counted
	if loss == nil {
		return
	}
	s.counted = nil
	s.addTo(loss, -1)
	loss.Frames = slices.DeleteFunc(loss.Frames, func(n pcaps.FrameNumber) bool { return n == s.shown.Frame })
	if loss.First == s.shown && len(loss.Frames) == 0 {
		loss.First = pcaps.Mark{}
	}
	t.out.Post(loss)
}

func (e *episode) addTo(loss *fact.DataLoss, times int) {
	loss.By[e.sign] += times
	loss.Cost[e.sign] += time.Duration(times) * e.waited
	if e.alone {
		loss.Occasions += times
	}
}
