package live

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/madcap/madcap/internal/text"
)

const (
	// MaxQueued is how many bytes of output may wait for their reader.
	MaxQueued = 16 << 20
	// stallTime is how long a reader may take nothing before it counts as stalled.
	stallTime = 2 * time.Second
	// pieceLen is small enough for a slow reader to be seen reading.
	pieceLen = 16 << 10
)

// Patience says what a full Queue does.
type Patience int

const (
	// DropAtOnce suits a source that cannot wait.
	DropAtOnce Patience = iota
	// WaitForSlowReader drops only once the reader has stalled.
	WaitForSlowReader
	// WaitUntilStopped does so only after the run has been told to stop.
	WaitUntilStopped
)

// Queue writes the output on another goroutine, so that a reader that stalls does not stall the
// capture. It keeps the order of results and messages. What does not fit is dropped, in whole lines.
type Queue struct {
	run              context.Context
	results, message io.Writer
	// partial is the start of a result's line.
	partial []byte
	work    chan struct{}
	moved   chan struct{}

	mu       sync.Mutex
	patience Patience
	pieces   []piece
	size     int
	// since is when the piece that is being written was begun.
	since         time.Time
	dropped, told uint64
	err           error
}

type piece struct {
	bytes    []byte
	isResult bool
}

// NewQueue returns a queue for a run. Close it.
func NewQueue(run context.Context, results, messages io.Writer, patience Patience) *Queue {
	q := &Queue{run: run, results: results, message: messages, patience: patience, work: make(chan struct{}, 1), moved: make(chan struct{}, 1)}
	go func() {
		for range q.work {
			q.drain()
		}
	}()
	return q
}

type writerFunc func([]byte) (int, error)

func (w writerFunc) Write(p []byte) (int, error) { return w(p) }

// Results stands in for the writer of results.
func (q *Queue) Results() io.Writer {
	return writerFunc(func(p []byte) (int, error) {
		q.partial = append(q.partial, p...)
		end := bytes.LastIndexByte(q.partial, '\n') + 1
		err := q.put(q.partial[:end], true)
		q.partial = q.partial[:copy(q.partial, q.partial[end:])]
		return len(p), err
	})
}

// Messages stands in for the writer of messages.
func (q *Queue) Messages() io.Writer {
	return writerFunc(func(p []byte) (int, error) { return len(p), q.put(p, false) })
}

func (q *Queue) put(p []byte, isResult bool) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.await(MaxQueued - 1) {
		q.tellDropped()
		q.add(p, isResult)
	} else {
		q.dropped += uint64(bytes.Count(p, []byte{'\n'}))
	}
	return q.err
}

func (q *Queue) tellDropped() {
	if q.dropped > q.told {
		q.add(fmt.Appendf(nil, "madcap: warning: the output was not read in time, and lacks %s\n", text.Count(q.dropped-q.told, "line")), false)
		q.told = q.dropped
	}
}

func (q *Queue) add(p []byte, isResult bool) {
	if q.size == 0 {
		q.since = time.Now()
	}
	for part := range slices.Chunk(bytes.Clone(p), pieceLen) {
		q.pieces = append(q.pieces, piece{part, isResult})
	}
	q.size += len(p)
	signal(q.work)
}

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// await reports whether the queue came down to a size before its patience ran out. It is called with mu held.
func (q *Queue) await(size int) bool {
	for q.size > size {
		stalled := time.Since(q.since) > stallTime
		if q.patience == DropAtOnce || stalled && (q.patience == WaitForSlowReader || q.run.Err() != nil) {
			return false
		}
		q.mu.Unlock()
		select {
		case <-q.moved:
		case <-time.After(tickEvery):
		}
		q.mu.Lock()
	}
	return true
}

func (q *Queue) drain() {
	q.mu.Lock()
	defer q.mu.Unlock()
	for len(q.pieces) > 0 {
		next, to := q.pieces[0], q.message
		if next.isResult {
			to = q.results
		}
		q.mu.Unlock()
		_, err := to.Write(next.bytes)
		q.mu.Lock()
		if next.isResult && q.err == nil && err != nil {
			q.err = fmt.Errorf("cannot write the output: %w", err)
		}
		q.pieces[0] = piece{}
		q.pieces, q.size, q.since = q.pieces[1:], q.size-len(next.bytes), time.Now()
		signal(q.moved)
	}
}

// Dropped counts the lines that did not fit. It may be called from any goroutine.
func (q *Queue) Dropped() uint64 {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.dropped
}

// captureEnded lets the queue wait, as that can no longer cost a frame. A nil queue does nothing.
func (q *Queue) captureEnded() {
	if q != nil {
		q.mu.Lock()
		defer q.mu.Unlock()
		q.patience = WaitUntilStopped
	}
}

// Close waits for the reader to take the rest. It gives up on a stalled one if the run was told to stop.
func (q *Queue) Close() error {
	q.captureEnded()
	q.mu.Lock()
	defer q.mu.Unlock()
	defer close(q.work)
	q.tellDropped()
	if q.await(0) {
		return q.err
	}
	unread := q.dropped
	for _, p := range q.pieces {
		if p.isResult {
			unread += uint64(bytes.Count(p.bytes, []byte{'\n'}))
		}
	}
	return fmt.Errorf("the output is not being read, and lacks %s", text.Count(unread, "line"))
}
