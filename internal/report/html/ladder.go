package html

import (
	"strings"

	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/report"
	"github.com/madcap/madcap/internal/report/ladder"
)

// ladderView is a ladder diagram. It is text that the style sheet lays out, so it fits any width.
type ladderView struct {
	Left, Right string
	Rungs       []rungView
}

type rungView struct {
	ladder.Rung
	Class, Span string
}

// Timed reports whether the rung stands for frames.
func (r rungView) Timed() bool { return r.Kind != ladder.Silence }

// newLadderView gives the rungs at which findings begin the colour of a severity.
func newLadderView(l ladder.Ladder, severity flow.Severity) ladderView {
	v := ladderView{Left: l.Left, Right: l.Right}
	for _, r := range l.Rungs {
		classes := []string{string(r.Kind), string(r.Direction)}
		switch {
		case r.Lost:
			classes = append(classes, "lost", flow.Error.String())
		case r.Rules != nil:
			classes = append(classes, max(severity, flow.Note).String())
		case r.Trouble:
			classes = append(classes, flow.Warning.String())
		case r.Kind == ladder.Omitted:
			r.Note = ""
		}
		if r.Rules != nil {
			r.Note = strings.TrimSpace(r.Note + " ◀\u00a0" + strings.Join(r.Rules, ", "))
		}
		v.Rungs = append(v.Rungs, rungView{r, strings.Join(classes, " "), report.FrameSpan(r.First, r.Last)})
	}
	return v
}
