package live

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

const testLineLen = 1000

// flood writes twice what a queue holds, in pieces that end within lines.
func flood(t *testing.T, q *Queue) (lines int) {
	lines = 2 * MaxQueued / testLineLen
	all := bytes.Repeat([]byte(strings.Repeat("x", testLineLen-1)+"\n"), lines)
	if _, err := io.CopyBuffer(q.Results(), struct{ io.Reader }{bytes.NewReader(all)}, make([]byte, 65521)); err != nil {
		t.Fatal(err)
	}
	return lines
}

func TestAStalledReaderCostsWholeLinesThatAreCounted(t *testing.T) {
	for _, patience := range []Patience{DropAtOnce, WaitForSlowReader} {
		synctest.Test(t, func(t *testing.T) {
			var results, messages bytes.Buffer
			resume := make(chan struct{})
			q := NewQueue(t.Context(), writerFunc(func(p []byte) (int, error) {
				<-resume
				return results.Write(p)
			}), &messages, patience)
			lines := flood(t, q)
			close(resume)
			if err := q.Close(); err != nil {
				t.Fatal(err)
			}
			dropped := int(q.Dropped())
			if dropped == 0 || results.Len() != (lines-dropped)*testLineLen || !strings.Contains(messages.String(), fmt.Sprint("lacks ", dropped, " lines")) {
				t.Errorf("of %d lines, %d bytes came and %d were dropped: %s", lines, results.Len(), dropped, &messages)
			}
		})
	}
}

func TestASlowReaderOfAPipeLosesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		read := 0
		q := NewQueue(t.Context(), writerFunc(func(p []byte) (int, error) {
			time.Sleep(time.Second)
			read += len(p)
			return len(p), nil
		}), io.Discard, WaitForSlowReader)
		lines := flood(t, q)
		if err := q.Close(); err != nil || read != lines*testLineLen {
			t.Errorf("%d of %d bytes: %v", read, lines*testLineLen, err)
		}
	})
}

func TestAStoppedRunDoesNotWaitForAStalledReader(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		reader, writer := io.Pipe()
		defer reader.Close()
		run, stop := context.WithTimeout(t.Context(), time.Hour)
		defer stop()
		q := NewQueue(run, writer, io.Discard, WaitUntilStopped)
		lines := flood(t, q)
		if run.Err() == nil {
			t.Error("it dropped lines of a file before it was stopped")
		}
		if err := q.Close(); err == nil || !strings.Contains(err.Error(), fmt.Sprint("lacks ", lines, " lines")) {
			t.Errorf("got %v", err)
		}
	})
}
