package record

import (
	"cmp"
	"errors"
	"io"
	"slices"

	"github.com/madcap/madcap/flows/compare"
	"github.com/madcap/madcap/pcaps"
)

// Comparison is the result of compare.
type Comparison struct {
	Schema int `json:"schema"`
	overlap
	Lost     []loss    `json:"lost"`
	Findings []Finding `json:"findings"`
	Hidden   *Hidden   `json:"hidden,omitzero"`
}

type overlap struct {
	Captures     []compared    `json:"captures"`
	Shared       int           `json:"shared"`
	Offset       Seconds       `json:"clock_offset_s"`
	Uncertainty  *Seconds      `json:"clock_uncertainty_s"`
	Directions   []direction   `json:"directions"`
	Data         comparedData  `json:"data"`
	Translations []translation `json:"translations"`
}

type comparedData struct {
	Shared     int         `json:"shared"`
	Lost       int         `json:"lost"`
	Missed     int         `json:"missed"`
	NotJudged  int         `json:"not_judged"`
	QueuePairs []queuePair `json:"queue_pairs"`
}

type queuePair struct {
	Src   string      `json:"src"`
	Dst   string      `json:"dst"`
	QPN   uint32      `json:"qpn"`
	Sizes []sizeCount `json:"sizes"`
}

type sizeCount struct {
	Smallest int `json:"smallest"`
	Largest  int `json:"largest"`
	InA      int `json:"in_a"`
	InB      int `json:"in_b"`
	Lost     int `json:"lost"`
}

type translation struct {
	InA string `json:"in_a"`
	InB string `json:"in_b"`
}

type compared struct {
	Name    compare.Side `json:"name"`
	Frames  int          `json:"frames"`
	MADs    int          `json:"mads"`
	Copies  int          `json:"copies"`
	Missed  int          `json:"missed"`
	Dropped uint64       `json:"dropped"`
	Data    int          `json:"data"`
}

type direction struct {
	Src  string `json:"src"`
	Dst  string `json:"dst"`
	Sent int    `json:"sent"`
	Lost int    `json:"lost"`
}

type loss struct {
	SeenIn  compare.Side      `json:"seen_in"`
	Frame   pcaps.FrameNumber `json:"frame"`
	At      Seconds           `json:"at_s"`
	Src     string            `json:"src"`
	Dst     string            `json:"dst"`
	Summary string            `json:"summary"`
}

// NewComparison makes the record of a comparison.
func NewComparison(r *compare.Result) Comparison {
	out := Comparison{Schema: Schema, Lost: []loss{}, Findings: convert(r.Findings, NewFinding)}
	out.Shared, out.Offset = r.Shared, Seconds(r.Clock.Offset)
	if r.Clock.Bounded {
		out.Uncertainty = new(Seconds(r.Clock.Uncertainty))
	}
	for side, c := range r.Captures {
		out.Captures = append(out.Captures, compared{compare.Side(side), c.Frames, c.MADs, c.Copies, c.Missed, c.Dropped, c.Data})
	}
	out.Directions = convert(r.Directions, func(d **compare.Direction) direction {
		return direction{(*d).From.Address(), (*d).To.Address(), (*d).Sent, (*d).Lost}
	})
	for i := range r.Packets {
		if p := &r.Packets[i]; p.Fate == compare.Lost {
			out.Lost = append(out.Lost, loss{p.SeenIn(), p.Frames[p.SeenIn()], Seconds(p.At), p.Direction.From.Address(), p.Direction.To.Address(), p.Label()})
		}
	}
	for _, p := range r.Data.Lost {
		out.Lost = append(out.Lost, loss{p.SeenIn, p.Frame, Seconds(p.At), p.Direction.From.Address(), p.Direction.To.Address(), p.Label()})
	}
	slices.SortStableFunc(out.Lost, func(a, b loss) int { return cmp.Compare(a.At, b.At) })
	out.Data = newComparedData(&r.Data)
	out.Translations = convert(r.Translations, func(t *compare.Translation) translation {
		return translation{t.Addresses[compare.A].Address(), t.Addresses[compare.B].Address()}
	})
	return out
}

func newComparedData(d *compare.Data) comparedData {
	return comparedData{
		Shared: d.Fates[compare.Shared], Lost: d.Fates[compare.Lost], Missed: d.Fates[compare.Missed],
		NotJudged: d.Fates[compare.Undecided] + d.Fates[compare.Outside] + d.Fates[compare.Elsewhere],
		QueuePairs: convert(d.QueuePairs, func(q **compare.QueuePair) queuePair {
			way := (*q).Direction
			return queuePair{way.From.Address(), way.To.Address(), uint32((*q).QPN), convert((*q).Sizes, func(n *compare.SizeCount) sizeCount {
				return sizeCount{n.Smallest, n.Largest, n.Held[compare.A], n.Held[compare.B], n.Lost}
			})}
		}),
	}
}

// WriteNDJSON writes the comparison, then each lost packet and each finding.
func (c Comparison) WriteNDJSON(w io.Writer) error {
	return errors.Join(WriteLines(w, "comparison", c.overlap), WriteLines(w, "lost", c.Lost...), WriteLines(w, "finding", c.Findings...), c.Hidden.writeLine(w))
}

// WriteCSV writes one row a lost packet.
func (c Comparison) WriteCSV(w io.Writer) error {
	table := NewCSVWriter(w, "seen_in", "frame", "at_s", "src", "dst", "summary")
	for _, l := range c.Lost {
		table.addValues(l.SeenIn, l.Frame, l.At, l.Src, l.Dst, l.Summary)
	}
	return table.Close()
}
