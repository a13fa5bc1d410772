// Package compare matches two captures of one run, taken in two places, and finds the packets that
// left one place and never reached the other.
package compare

import (
	"time"

	"github.com/madcap/madcap/pcaps"
)

// comparison is a Result in the making.
type comparison struct {
	Result
	recordings [2]*recording
	paths      paths
	// covered is the time that each capture is known to have run, on the clock of Packet.At.
	covered [2]struct{ from, to time.Duration }
	// firstShared is the first frame in each capture that the other holds too.
	firstShared [2]pcaps.FrameNumber
	// overlap holds the vantages of the shared packets, and of their answers.
	overlap map[vantage]bool
	// evidence runs parallel to Packets.
	evidence []evidence
	// data holds each data packet once.
	data []*datum
	// missesData says that a capture lacks data packets which must have arrived.
	missesData [2]bool
	// sharedFrames is the first and last frame in each capture that the other holds too, data included.
	sharedFrames [2]struct{ first, last pcaps.FrameNumber }
}

// Captures reads both captures to their ends and compares them. If no packet is in both, the error is
// a [*NothingSharedError]. Memory grows in step with the MADs, and with the data packets up to [MaxData].
func Captures(a, b *pcaps.Reader) (*Result, error) {
	c := comparison{paths: paths{byEnds: map[[2]address]*path{}}, overlap: map[vantage]bool{}}
	for side, reader := range []*pcaps.Reader{a, b} {
		r, err := record(reader, Side(side), &c.paths)
		if err != nil {
			return nil, err
		}
		c.recordings[side], c.Captures[side] = r, r.Capture
	}
	c.translate()
	recordings := c.recordings
	var sharedData int
	if c.Shared, sharedData = match(recordings[A], recordings[B]); c.Shared+sharedData == 0 {
		return nil, &NothingSharedError{c.Captures}
	}
	c.missesData = [2]bool{A: recordings[B].hasUnsharedData(), B: recordings[A].hasUnsharedData()}
	c.placeByTiming(c.shared())
	c.merge(c.estimateClock())
	c.followMessages()
	c.judge()
	c.markData()

	c.Data.Fates = map[Fate]int{}
	c.placeByTiming(dataSkews(recordings))
	c.mergeData(recordings)
	c.placeByDamage()
	c.judgeData(recordings)
	c.countData()
	c.Findings = c.findings()
	result := c.Result
	return &result, nil
}
