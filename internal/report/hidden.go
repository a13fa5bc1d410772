package report

import (
	"fmt"
	"strings"

	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/text"
)

// Hidden is the findings that were taken out of a report.
type Hidden struct {
	// Ignored counts those that --ignore names, and Narrowed those of other times or hosts.
	Ignored, Narrowed int
	// Forgotten counts those of a live run that were over so long ago that it no longer holds them.
	Forgotten int
	// Known is those that the baseline has.
	Known []flow.Finding
}

// String counts them: "3 findings not shown: 1 ignored, 2 in the baseline". It is empty if there are none.
func (h Hidden) String() string {
	var parts []string
	add := func(n int, why string) {
		if n > 0 {
			parts = append(parts, fmt.Sprint(n, " ", why))
		}
	}
	add(h.Ignored, "ignored")
	add(len(h.Known), "in the baseline")
	add(h.Narrowed, "of other times or hosts")
	add(h.Forgotten, "long over")
	if parts == nil {
		return ""
	}
	return text.Count(h.Ignored+len(h.Known)+h.Narrowed+h.Forgotten, "finding") + " not shown: " + strings.Join(parts, ", ")
}
