// Package extract writes parts of a capture out: the frames that prove something, and RMPP payloads.
package extract

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/replay"
	"github.com/madcap/madcap/pcaps"
)

// Written counts what went into an extract.
type Written struct {
	Frames int
	// Zeroed says that some held keys.
	Zeroed bool
}

// Write writes evidence as pcapng, with the findings as packet comments. It zeroes keys
// unless showKeys is set.
func Write(out io.Writer, e *replay.Evidence, showKeys bool) (Written, error) {
	var written Written
	var failed error
	w := pcaps.NewWriter(out)
	err := e.Walk(func(step *flow.Step, citedBy []*flow.Finding) {
		if failed != nil {
			return
		}
		frame := *step.Raw
		frame.Dropped = 0
		if !showKeys && zeroKeys(step, &frame) {
			written.Zeroed = true
		}
		written.Frames++
		failed = w.Write(forWireshark(&frame), comments(step.Frame, citedBy)...)
	})
	return written, cmp.Or(err, failed, w.Flush())
}

func comments(frame pcaps.FrameNumber, citedBy []*flow.Finding) []string {
	list := []string{fmt.Sprintf("Frame %d of the original capture", frame)}
	for _, f := range citedBy {
		comment := fmt.Sprintf("%s %s: %s", strings.ToUpper(f.Severity.String()), f.Rule, f.Title)
		if !slices.Contains(f.Frames, frame) {
			comment = "Evidence for " + comment
		} else if frame == f.Frames[0] {
			comment += "\nSeen: " + f.Seen + "\nMeans: " + f.Means + "\nFrame numbers are those of the original capture."
		}
		list = append(list, comment)
	}
	return list
}
