package flows

import (
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/flows/internal/prefetch"
	"github.com/madcap/madcap/pcaps"
)

// The batches are large enough to make handing them over cheap. More of them gain nothing.
const (
	batchLen   = 512
	batchCount = 4
)

// Read is [Analyzer.ReadSource] for a file.
func (a *Analyzer) Read(r *pcaps.Reader) error { return a.ReadSource(r) }

// ReadSource adds all of a source's frames, and its damage and drops. It does not call Close.
//
// It reads and decodes batches of frames on another goroutine, which makes it faster than Add. To
// follow a capture that is still being written, call Add.
func (a *Analyzer) ReadSource(source pcaps.Source) error {
	read := a.readInBatches
	if a.options.OnFrame != nil {
		read = a.readOneByOne
	}
	dropped, err := read(source)
	for _, damage := range source.Damage() {
		a.AddDamage(damage)
	}
	a.AddDropped(dropped)
	return err
}

// readOneByOne keeps each frame whole, as OnFrame needs it.
func (a *Analyzer) readOneByOne(source pcaps.Source) (dropped uint64, err error) {
	return pcaps.Each(source, func(f *pcaps.Frame) bool {
		a.Add(f)
		return true
	})
}

func (a *Analyzer) readInBatches(source pcaps.Source) (dropped uint64, err error) {
	empty, full := make(chan []fact.Reading, batchCount), make(chan []fact.Reading, batchCount)
	defer close(empty) // ends the goroutine if a callback panics
	for range batchCount - 1 {
		empty <- nil
	}
	go func() {
		defer close(full)
		var batch []fact.Reading
		dropped, err = pcaps.Each(source, func(f *pcaps.Frame) (wanted bool) {
			if batch == nil {
				batch = make([]fact.Reading, 0, batchLen)
			}
			claimAhead(batch[len(batch):batchLen])
			batch = batch[:len(batch)+1]
			r := &batch[len(batch)-1]
			r.Read(f)
			detach(r, a.sieve)
			if len(batch) < batchLen {
				return true
			}
			full <- batch
			batch, wanted = <-empty
			return wanted
		})
		full <- batch
	}()
	for batch := range full {
		for i := range batch {
			a.add(&batch[i], nil)
		}
		empty <- batch[:0]
	}
	return dropped, err
}

// claimAhead takes back a reading that the trackers had last, and the payload's room of one that was taken before.
func claimAhead(coming []fact.Reading) {
	const distance = 8
	if len(coming) > distance {
		prefetch.Value(&coming[distance])
		prefetch.Bytes(coming[distance/2].Payload)
	}
}
