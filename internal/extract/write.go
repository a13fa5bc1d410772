// Package extract writes parts of a capture out: the frames that prove something, and RMPP payloads.
package extract

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/replay"
	"github.com/madcap/madcap/pcaps"
)

// ErrNoFrames says that the evidence is empty, and nothing was written.
var ErrNoFrames = errors.New("no packet matches")

// Written counts what went into an extract.
type Written struct {
	Frames int
	// Zeroed says that some held keys.
	Zeroed bool
}

// Write writes evidence as pcapng, with the findings and the names of ports as packet comments. It zeroes keys
// unless showKeys is set.
func Write(out io.Writer, e *replay.Evidence, showKeys bool) (Written, error) {
	var written Written
	var failed error
	w, ports := pcaps.NewWriter(out), newNamer(e.Fabric())
	err := e.Walk(func(step *flow.Step, citedBy []*flow.Finding) {
		if failed != nil {
			return
		}
		frame := *step.Raw
		frame.Origin = frame.Origin.WithNames(ports.names(step))
		if !e.Whole {
			frame.Dropped = 0
		}
		if !showKeys && zeroKeys(step, &frame) {
			written.Zeroed = true
		}
		written.Frames++
		failed = w.Write(forWireshark(&frame), comments(step.Frame, citedBy, e.Whole)...)
	})
	if err == nil && written.Frames == 0 && !e.Whole {
		return written, ErrNoFrames
	}
	return written, cmp.Or(err, failed, w.Flush())
}

func comments(frame pcaps.FrameNumber, citedBy []*flow.Finding, whole bool) (list []string) {
	if !whole {
		list = append(list, fmt.Sprintf("Frame %d of the original capture", frame))
	}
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
