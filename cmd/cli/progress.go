package cli

import (
	"io"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/madcap/madcap/pcaps"
)

// A read that ends within progressDelay shows no bar.
const (
	progressDelay    = 500 * time.Millisecond
	progressInterval = 100 * time.Millisecond
)

// withProgress runs read, under a progress bar if someone would see it.
func (c *console) withProgress(streaming bool, read func() error, readers ...*pcaps.Reader) error {
	defer c.startProgress(streaming, readers...)()
	return read()
}

func (c *console) startProgress(streaming bool, readers ...*pcaps.Reader) (stop func()) {
	if !isTerminal(c.stderr) || streaming && c.watched {
		return func() {}
	}
	return showProgress(c.stderr, func() (done, total int64) {
		for _, r := range readers {
			part, size := r.Progress()
			if size == 0 {
				return 0, 0
			}
			done, total = done+part, total+size
		}
		return done, total
	})
}

// showProgress draws a bar until stop is called, which erases it. Input of unknown size gets none.
func showProgress(w io.Writer, progress func() (done, total int64)) (stop func()) {
	_, total := progress()
	if total == 0 {
		return func() {}
	}
	stopped := make(chan struct{})
	var drawing sync.WaitGroup
	drawing.Go(func() {
		// The bar starts late, so a rate or a time left that it worked out would be wrong.
		bar := progressbar.NewOptions64(total, progressbar.OptionSetWriter(w), progressbar.OptionSetDescription("reading"),
			progressbar.OptionSetTheme(progressbar.ThemeASCII), progressbar.OptionSetPredictTime(false),
			progressbar.OptionSetElapsedTime(false), progressbar.OptionClearOnFinish())
		for wait := progressDelay; ; wait = progressInterval {
			select {
			case <-stopped:
				if wait != progressDelay {
					_ = bar.Finish() // a bar that cannot be drawn is no failure
				}
				return
			case <-time.After(wait):
				done, _ := progress()
				_ = bar.Set64(done)
			}
		}
	})
	return func() {
		close(stopped)
		drawing.Wait()
	}
}
