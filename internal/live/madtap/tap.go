// Package madtap reads MADs inside Linux's ib_core with eBPF, whatever the adapter, and gives them as
// frames with made-up headers. Only Open touches the kernel.
package madtap

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"time"

	"github.com/madcap/madcap/internal/live/rdmadev"
	"github.com/madcap/madcap/pcaps"
)

// lookEvery is how long a record may wait, as a MAD does not wake the reader.
const lookEvery = 50 * time.Millisecond

// Options says what to watch.
type Options struct {
	// Sys is the root of sysfs.
	Sys fs.FS
	// Wanted picks the ports, those that are added later too.
	Wanted func(rdmadev.Port) bool
	// BufferSize is rounded down to a power of two. 0 means 32 MiB.
	BufferSize int
}

// ring is the kernel's side of a tap.
type ring interface {
	// read returns os.ErrDeadlineExceeded if no record is there when the time is up.
	read(r *record, wait time.Duration) error
	// time turns a record's timestamp into wall time.
	time(ns uint64) time.Time
	dropped() uint64
	detach()
	close()
}

// Tap is a running capture. Its methods behave as those of [pcaps.Live].
type Tap struct {
	// Skipped says, for each hook that the tap can do without and this kernel lacks, what is lost.
	Skipped []string

	ring       ring
	translator *translator
	record     record
	taken      int
	number     pcaps.FrameNumber
	// dropped is the most that the kernel has been seen to count, and told what has been passed on.
	dropped, told uint64
	// behind says that records may be waiting.
	behind, stopped bool
}

// Open attaches to the kernel. Nothing stays attached once the tap is closed or the process ends.
func Open(options Options) (*Tap, error) {
	if err := Check(options.Sys); err != nil {
		return nil, err
	}
	start := time.Now().UTC()
	ring, skipped, err := attach(options)
	if err != nil {
		return nil, err
	}
	// The ports are read after the hooks are in place, so that no change is missed.
	return &Tap{Skipped: skipped, ring: ring, translator: newTranslator(newPorts(options.Sys, options.Wanted, start), start)}, nil
}

// Next gives the next frame, or pcaps.ErrTimeout, which may come early. After Stop it ends with io.EOF.
func (t *Tap) Next(f *pcaps.Frame, timeout time.Duration) error {
	const mostSkipped = 1024 // lest a storm on a port that is not watched keep the caller waiting
	for skipped := 0; t.taken == len(t.translator.frames); skipped++ {
		if skipped == mostSkipped {
			return pcaps.ErrTimeout
		}
		t.taken, t.translator.frames = 0, t.translator.frames[:0]
		if err := t.fill(min(timeout, lookEvery)); err != nil {
			return err
		}
		timeout = 0
	}
	*f = t.translator.frames[t.taken]
	t.taken++
	t.number++
	f.Number, f.Dropped = t.number, t.TakeDropped()
	return nil
}

func (t *Tap) fill(wait time.Duration) error {
	before, dropped := time.Now().UTC(), t.ring.dropped()
	err := t.ring.read(&t.record, wait)
	t.behind = err == nil
	if err == nil {
		t.countDrops(t.record.dropped)
		t.translator.add(&t.record, t.ring.time(t.record.ns))
		return nil
	}
	if !errors.Is(err, os.ErrDeadlineExceeded) {
		return err
	}
	t.countDrops(dropped)
	if t.stopped {
		return io.EOF
	}
	t.translator.advance(t.Clock(before))
	if len(t.translator.frames) == 0 {
		return pcaps.ErrTimeout
	}
	return nil
}

func (t *Tap) countDrops(total uint64) {
	if total > t.dropped {
		t.dropped = total
		t.translator.missed()
	}
}

// TakeDropped returns the records that found the buffer full, and that no frame has carried.
func (t *Tap) TakeDropped() (n uint64) {
	n, t.told = t.dropped-t.told, t.dropped
	return n
}

// Stop takes no more MADs.
func (t *Tap) Stop() error {
	t.ring.detach()
	t.stopped = true
	return nil
}

// Clock turns a moment at which no frame was waiting into a time that no frame still to come will precede.
func (t *Tap) Clock(quiet time.Time) time.Time {
	if t.behind {
		return t.translator.now
	}
	return quiet.Add(-2 * lookEvery)
}

// Damage is always empty.
func (*Tap) Damage() []pcaps.Damage { return nil }

// Close frees the buffer.
func (t *Tap) Close() error {
	t.ring.detach()
	t.ring.close()
	return nil
}
