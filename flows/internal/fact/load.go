package fact

import (
	"math"
	"time"

	"github.com/madcap/madcap/flows/internal/hosts"
	"github.com/madcap/madcap/pcaps"
)

// SALoad compares the seconds in which an SA's requests had to be repeated with its best ones.
type SALoad struct {
	Status
	SA         Party
	Calm, Busy Load
}

// Load is the requests that an SA received in some seconds.
type Load struct {
	Seconds, Requests, Peak, Retried, Answered int
	First                                      pcaps.Mark
	// Until is the end of the last of those seconds.
	Until time.Duration
	// Retries lists the frames of the first retries.
	Retries    []pcaps.FrameNumber
	Latency    Histogram
	Requesters map[hosts.ID]int
}

// Rate returns the mean requests a second.
func (l *Load) Rate() int { return l.Requests / max(1, l.Seconds) }

// Histogram counts times in steps of a quarter octave, from 1 µs.
type Histogram [128]uint32

// Add counts one time.
func (h *Histogram) Add(d time.Duration) {
	// The bits of a number's fourth power count its quarter octaves.
	square := float64(max(1, d.Microseconds()))
	square *= square
	_, bits := math.Frexp(square * square)
	h[min(len(h), bits)-1]++
}

// Percentile returns the time that this percentage of all lies below, to within a tenth.
func (h *Histogram) Percentile(percent int) time.Duration {
	var total, seen int64
	for _, n := range h {
		total += int64(n)
	}
	for step, n := range h {
		if seen += int64(n); n > 0 && 100*seen >= int64(percent)*total {
			return time.Duration(math.Exp2((float64(step)+0.5)/4)) * time.Microsecond
		}
	}
	return 0
}
