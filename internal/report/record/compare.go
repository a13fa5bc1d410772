package record

import (
	"bytes"
	"io"
	"iter"

	"github.com/madcap/madcap/flows/compare"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/pcaps"
)

// Comparison is the result of compare. Its lists are read as they are written.
type Comparison struct {
	Of *compare.Comparison
	// Findings is those that are shown.
	Findings iter.Seq[flow.Finding]
	Hidden   *Hidden
}

type comparisonDocument struct {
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

// newOverlap leaves the long lists empty.
func newOverlap(c *compare.Comparison) overlap {
	out := overlap{Shared: c.Shared, Offset: Seconds(c.Clock.Offset), Directions: []direction{}}
	if c.Clock.Bounded {
		out.Uncertainty = new(Seconds(c.Clock.Uncertainty))
	}
	for side, c := range c.Captures {
		out.Captures = append(out.Captures, compared{compare.Side(side), c.Frames, c.MADs, c.Copies, c.Missed, c.Dropped, c.Data})
	}
	fates := c.DataFates
	out.Data = comparedData{
		Shared: fates[compare.Shared], Lost: fates[compare.Lost], Missed: fates[compare.Missed],
		NotJudged: fates[compare.Undecided] + fates[compare.Outside] + fates[compare.Elsewhere], QueuePairs: []queuePair{},
	}
	out.Translations = convert(c.Translations, func(t *compare.Translation) translation {
		return translation{t.Addresses[compare.A].Address(), t.Addresses[compare.B].Address()}
	})
	return out
}

func (c Comparison) directions() longList {
	return listOf("directions", c.Of.Directions(), func(d *compare.Direction) direction {
		return direction{d.From.Address(), d.To.Address(), d.Sent, d.Lost}
	})
}

func (c Comparison) queuePairs() longList {
	return listOf("queue_pairs", c.Of.QueuePairs(), func(q *compare.QueuePair) queuePair {
		return queuePair{q.Direction.From.Address(), q.Direction.To.Address(), uint32(q.QPN), convert(q.Sizes, func(n *compare.SizeCount) sizeCount {
			return sizeCount{n.Smallest, n.Largest, n.Held[compare.A], n.Held[compare.B], n.Lost}
		})}
	})
}

// losses yields the lost MADs and data packets in the order of time.
func (c Comparison) losses(yield func(loss) bool) {
	nextMAD, stop := iter.Pull(c.Of.Lost())
	defer stop()
	nextData, stop := iter.Pull(c.Of.LostData())
	defer stop()
	m, moreMADs := nextMAD()
	d, moreData := nextData()
	for moreMADs || moreData {
		var l loss
		if moreMADs && (!moreData || m.At <= d.At) {
			l = loss{m.SeenIn(), m.Frames[m.SeenIn()], Seconds(m.At), m.Direction.From.Address(), m.Direction.To.Address(), m.Label()}
			m, moreMADs = nextMAD()
		} else {
			l = loss{d.SeenIn, d.Frame, Seconds(d.At), d.Direction.From.Address(), d.Direction.To.Address(), d.Label()}
			d, moreData = nextData()
		}
		if !yield(l) {
			return
		}
	}
}

// WriteJSON writes one indented document.
func (c Comparison) WriteJSON(w io.Writer) error {
	var document bytes.Buffer
	if err := WriteJSON(&document, comparisonDocument{Schema, newOverlap(c.Of), []loss{}, []Finding{}, c.Hidden}); err != nil {
		return err
	}
	return splice(w, document.Bytes(), true, c.directions(), c.queuePairs(),
		listOf("lost", c.losses, func(l loss) loss { return l }),
		listOf("findings", c.Findings, func(f flow.Finding) Finding { return NewFinding(&f) }))
}

// WriteNDJSON writes the comparison, then each lost packet and each finding.
func (c Comparison) WriteNDJSON(w io.Writer) error {
	var line bytes.Buffer
	if err := WriteLines(&line, "comparison", newOverlap(c.Of)); err != nil {
		return err
	}
	if err := splice(w, line.Bytes(), false, c.directions(), c.queuePairs()); err != nil {
		return err
	}
	for l := range c.losses {
		if err := WriteLines(w, "lost", l); err != nil {
			return err
		}
	}
	for f := range c.Findings {
		if err := WriteLines(w, "finding", NewFinding(&f)); err != nil {
			return err
		}
	}
	return c.Hidden.writeLine(w)
}

// WriteCSV writes one row a lost packet.
func (c Comparison) WriteCSV(w io.Writer) error {
	table := NewCSVWriter(w, "seen_in", "frame", "at_s", "src", "dst", "summary")
	for l := range c.losses {
		table.addValues(l.SeenIn, l.Frame, l.At, l.Src, l.Dst, l.Summary)
	}
	return table.Close()
}
