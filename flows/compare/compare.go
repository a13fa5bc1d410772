// Package compare matches two captures of one run, taken in two places, and finds the packets that
// left one place and never reached the other.
package compare

import (
	"slices"
	"time"

	"github.com/madcap/madcap/flows/internal/spill"
	"github.com/madcap/madcap/pcaps"
)

// listBudget is the memory for each list of packets. About a dozen are in use at once. A test lowers it.
var listBudget = 6 << 20

// Comparison is what two captures show together. It is a [Result] whose lists are read one item at a
// time, as often as wanted, by one goroutine.
type Comparison struct {
	Captures [2]Capture
	// Shared counts the MADs that are in both.
	Shared int
	Clock  Clock
	// Fates counts the MADs, and DataFates the other packets as [Data.Fates] does.
	Fates, DataFates map[Fate]int
	// Translations lists the hosts whose address differs between the captures.
	Translations []Translation
	// Start is the time on A's clock from which Packet.At and the other times count.
	Start time.Time
	// Zone may be set before the findings are read. Their tables then give clock times there.
	Zone *time.Location

	// collecting says that it will become a Result.
	collecting bool
	store      *spill.Store
	recordings [2]*recording
	paths
	// covered is the time that each capture is known to have run, on the clock of Packet.At.
	covered [2]struct{ from, to time.Duration }
	// firstShared is the first frame in each capture that the other holds too.
	firstShared [2]pcaps.FrameNumber
	// mads and data hold each packet once, in the order of time.
	mads *spill.Array[mad]
	data *spill.Array[datum]
	// histories has that of each message at the index of its first send.
	histories  *spill.Array[history]
	queuePairs *spill.Array[queuePair]
	// missesData says that a capture lacks data packets which must have arrived.
	missesData [2]bool
	// sharedFrames is the first and last frame in each capture that the other holds too, data included.
	sharedFrames [2]struct{ first, last pcaps.FrameNumber }
	// lacking holds, for each capture, the MADs that its capture-gap notes are about.
	lacking [2][Outside + 1]sample
}

// Stream reads both captures to their ends, compares them, and calls use. The Comparison is good until
// use returns. If no packet is in both, the error is a [*NothingSharedError].
//
// Memory does not grow with the captures' length. Those of more than some 10,000 packets take temporary
// files in [os.TempDir] instead, of about 450 bytes for each MAD that both hold.
func Stream(a, b *pcaps.Reader, use func(*Comparison) error) error {
	c := &Comparison{store: &spill.Store{Budget: listBudget}}
	return c.run(a, b, use)
}

// Captures is [Stream] with all of its result in memory, and with no temporary file. Memory grows in
// step with the MADs, of which a capture may have [MaxMADs], and with the data packets up to [MaxData].
func Captures(a, b *pcaps.Reader) (result *Result, err error) {
	c := &Comparison{store: &spill.Store{Budget: listBudget, InMemory: true}, collecting: true}
	err = c.run(a, b, func(c *Comparison) error {
		result = c.collect()
		return nil
	})
	return result, err
}

func (c *Comparison) run(a, b *pcaps.Reader, use func(*Comparison) error) error {
	return c.store.Run(func() (err error) {
		c.paths = newPaths(c.store)
		for side, reader := range []*pcaps.Reader{a, b} {
			if c.recordings[side], err = c.record(reader, Side(side)); err != nil {
				return err
			}
		}
		c.byEnds = nil
		if err := c.compare(); err != nil {
			return err
		}
		return use(c)
	})
}

func (c *Comparison) compare() error {
	c.translate()
	if sharedData := c.match(); c.Shared+sharedData == 0 {
		return &NothingSharedError{c.Captures}
	}
	c.missesData = [2]bool{A: c.recordings[B].hasUnsharedData(), B: c.recordings[A].hasUnsharedData()}
	c.placeByTiming(c.shared())
	c.merge(c.estimateClock())
	c.followMessages()
	c.judge()

	c.DataFates = map[Fate]int{}
	c.placeByTiming(c.dataSkews())
	c.mergeData()
	c.placeByDamage()
	c.judgeData()
	c.countData()
	return nil
}

func (c *Comparison) collect() *Result {
	r := &Result{
		Captures: c.Captures, Shared: c.Shared, Clock: c.Clock, Translations: c.Translations,
		Directions: slices.Collect(c.Directions()),
		Packets:    slices.AppendSeq(make([]Packet, 0, c.mads.Len()), c.Packets()),
		Data:       Data{Fates: c.DataFates, QueuePairs: slices.Collect(c.QueuePairs()), Lost: slices.Collect(c.LostData())},
		Findings:   slices.Collect(c.Findings()),
	}
	for p := range c.Lost() {
		r.Lost = append(r.Lost, Loss{p.SeenIn(), p.Frames[p.SeenIn()]})
	}
	return r
}
