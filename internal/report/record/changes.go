package record

import (
	"io"
	"math"

	"github.com/madcap/madcap/internal/changes"
	"github.com/madcap/madcap/internal/report"
)

// Diff is the result of diff.
type Diff struct {
	Schema  int      `json:"schema"`
	Changes []change `json:"changes"`
	OnlyOld []node   `json:"only_old"`
	OnlyNew []node   `json:"only_new"`
}

type change struct {
	Kind changes.Kind `json:"kind"`
	node
	Port *uint8  `json:"port"`
	Peer *socket `json:"peer"`
	Old  *string `json:"old"`
	New  *string `json:"new"`
	With []node  `json:"with"`
	Text string  `json:"text"`
}

// NewDiff makes the record of what changed.
func NewDiff(r *changes.Result) Diff {
	list := convert(r.Changes, func(c *changes.Change) change {
		return change{
			c.Kind, newNode(&c.Of.Endpoint), nonZero(c.Of.Number), newSocket(c.Peer), nonZero(c.Old), nonZero(c.New),
			convert(c.With, newNode), report.ChangeText(c, math.MaxInt),
		}
	})
	return Diff{Schema, list, convert(r.Only[0], newNode), convert(r.Only[1], newNode)}
}

// WriteNDJSON writes each change.
func (d Diff) WriteNDJSON(w io.Writer) error { return WriteLines(w, "change", d.Changes...) }

// WriteCSV writes a row for each change.
func (d Diff) WriteCSV(w io.Writer) error {
	out := NewCSVWriter(w, "kind", "guid", "name", "port", "old", "new", "text")
	for _, c := range d.Changes {
		out.addValues(c.Kind, optional(c.GUID), c.Name, optional(c.Port), optional(c.Old), optional(c.New), c.Text)
	}
	return out.Close()
}
