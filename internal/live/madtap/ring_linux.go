package madtap

import (
	"encoding/binary"
	"io"
	"slices"
	"time"

	"github.com/cilium/ebpf"
	"github.com/cilium/ebpf/ringbuf"
	"golang.org/x/sys/unix"
)

type kernelRing struct {
	links   []io.Closer
	reader  *ringbuf.Reader
	records *ebpf.Map
	sample  ringbuf.Record
	drops   *ebpf.Memory
	count   [8]byte
	// boot is the wall time, in nanoseconds, at which the kernel's monotonic clock was 0.
	boot int64
}

func openRing(shared *ebpf.Collection) (r *kernelRing, err error) {
	r = &kernelRing{boot: bootTime()}
	if r.drops, err = shared.Maps["dropped"].Memory(); err != nil {
		return nil, err
	}
	if r.records, err = shared.Maps["records"].Clone(); err != nil {
		return nil, err
	}
	if r.reader, err = ringbuf.NewReader(r.records); err != nil {
		r.records.Close()
		return nil, err
	}
	return r, nil
}

func bootTime() int64 {
	var monotonic unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_MONOTONIC, &monotonic) // that clock is always there
	return time.Now().UnixNano() - monotonic.Nano()
}

func (r *kernelRing) read(into *record, wait time.Duration) error {
	r.reader.SetDeadline(time.Now().Add(wait))
	err := r.reader.ReadInto(&r.sample)
	if err == nil {
		copy(into.bytes(), r.sample.RawSample)
	} else if boot := bootTime(); time.Duration(boot-r.boot).Abs() > time.Second { // the wall clock was set
		r.boot = boot
	}
	return err
}

func (r *kernelRing) time(ns uint64) time.Time { return time.Unix(0, r.boot+int64(ns)).UTC() }

func (r *kernelRing) dropped() uint64 {
	_, _ = r.drops.ReadAt(r.count[:], 0) // it is within the map
	return binary.NativeEndian.Uint64(r.count[:])
}

func (r *kernelRing) detach() {
	for _, l := range slices.Backward(r.links) {
		l.Close()
	}
	r.links = nil
}

func (r *kernelRing) close() {
	r.reader.Close()
	r.records.Close()
}
