package terminal

import (
	"bytes"
	"iter"
	"slices"
	"strings"

	"github.com/olekukonko/tablewriter"
	"github.com/olekukonko/tablewriter/renderer"
	"github.com/olekukonko/tablewriter/tw"

	"github.com/madcap/madcap/flows/flow"
)

const gutter = "  "

// screenful is the most rows that tablewriter lays out. Longer listings are written a row at a time, which is much faster.
const screenful = 100

type table struct {
	indent  string
	columns []column
	rows    []row
	// stream, if it is set, gives the rows of a listing that is too long to hold. It runs twice, and may reuse the cells.
	stream iter.Seq[row]
}

type column struct {
	heading string
	right   bool
	// optional columns are shown, from the first on, where there is room to spare.
	optional bool

	index, width, longestWord, longestAddress int
}

type row struct {
	// caption is a line above the row. It is left out if the row before has the same.
	caption string
	cells   []string
	style   style
}

// columns makes columns of headings. A heading that starts with > is aligned right, and one that
// ends with ? is optional.
func columns(headings ...string) []column {
	out := make([]column, len(headings))
	for i, heading := range headings {
		heading, out[i].right = strings.CutPrefix(heading, ">")
		out[i].heading, out[i].optional = strings.CutSuffix(heading, "?")
	}
	return out
}

func (t *table) add(cells ...string) { t.rows = append(t.rows, row{cells: cells}) }

// Table draws rows of text under their headings.
func (s *Screen) Table(t *flow.Table) { s.table(textTable("", t, len(t.Rows))) }

// textTable makes a table of the first rows of one from a model.
func textTable(indent string, from *flow.Table, mostRows int) table {
	t := table{indent: indent}
	for _, heading := range from.Columns {
		t.columns = append(t.columns, column{heading: heading})
	}
	for _, cells := range from.Rows[:min(len(from.Rows), mostRows)] {
		t.add(cells...)
	}
	return t
}

func (r *row) cell(c *column) string {
	if c.index >= len(r.cells) {
		return ""
	}
	return r.cells[c.index]
}

// measure widens a column for a cell.
func (c *column) measure(cell string) {
	c.width = max(c.width, width(cell))
	if len(cell) > c.longestAddress {
		c.longestAddress = max(c.longestAddress, longestAddress(cell))
	}
	if len(cell) > c.longestWord {
		for word := range strings.SplitSeq(cell, " ") {
			c.longestWord = max(c.longestWord, width(word))
		}
	}
}

// fit picks, of columns that were measured, those to show and their widths. A column without a value is left out.
func (t *table) fit(room int) []column {
	var shown []column
	for i, c := range t.columns {
		if c.width > 0 {
			c.index = i
			c.width, c.longestWord = max(c.width, width(c.heading)), max(c.longestWord, width(c.heading))
			shown = append(shown, c)
		}
	}
	excess := width(t.indent) - len(gutter) - room
	for _, c := range shown {
		if !c.optional {
			excess += c.width + len(gutter)
		}
	}
	shown = slices.DeleteFunc(shown, func(c column) bool {
		if !c.optional {
			return false
		}
		if excess+c.width+len(gutter) > 0 {
			return true
		}
		excess += c.width + len(gutter)
		return false
	})
	// Wrap the widest cells between words, and only then inside them. An address stays whole, even if the table is then too wide.
	for _, least := range []func(column) int{func(c column) int { return c.longestWord }, func(c column) int { return max(4, c.longestAddress) }} {
		for ; excess > 0; excess-- {
			widest := -1
			for i, c := range shown {
				if c.width > least(c) && (widest < 0 || c.width > shown[widest].width) {
					widest = i
				}
			}
			if widest < 0 {
				break
			}
			shown[widest].width--
		}
	}
	return shown
}

// rowsOf gives a table's rows, with the names of ports in their cells. The cells are reused.
func (s *Screen) rowsOf(t *table) iter.Seq[row] {
	rows := t.stream
	if rows == nil {
		rows = slices.Values(t.rows)
	}
	return func(yield func(row) bool) {
		var cells []string
		for r := range rows {
			cells = cells[:0]
			for _, cell := range r.cells {
				cells = append(cells, s.withNames(cell))
			}
			r.cells = cells
			if !yield(r) {
				return
			}
		}
	}
}

func (s *Screen) table(t table) {
	t.columns = slices.Clone(t.columns)
	var first []row
	for r := range s.rowsOf(&t) {
		for i, cell := range r.cells[:min(len(r.cells), len(t.columns))] {
			t.columns[i].measure(cell)
		}
		if len(first) < screenful {
			r.cells = slices.Clone(r.cells)
			first = append(first, r)
		}
	}
	w := rowWriter{screen: s, indent: t.indent, shown: t.fit(s.Width)}
	if len(w.shown) == 0 {
		return
	}
	headings := []row{{cells: make([]string, len(t.columns)), style: faint}}
	for _, c := range w.shown {
		headings[0].cells[c.index] = c.heading
	}
	if strings.Join(headings[0].cells, "") == "" {
		headings = nil
	}
	if len(first) < screenful {
		rows := slices.Concat(headings, first)
		for i, lines := range layOut(w.shown, rows) {
			w.startRow(&rows[i])
			for _, line := range lines {
				s.Line(t.indent + s.paint(rows[i].style, strings.TrimRight(line, " ")))
			}
		}
		return
	}
	for _, r := range headings {
		w.write(&r)
	}
	for r := range s.rowsOf(&t) {
		w.write(&r)
	}
}

// rowWriter writes rows one at a time.
type rowWriter struct {
	screen  *Screen
	indent  string
	shown   []column
	caption string
	// parts holds the lines of each cell of a row.
	parts [][]string
	line  []byte
}

func (w *rowWriter) startRow(r *row) {
	if r.caption != w.caption {
		w.caption = r.caption
		w.screen.Heading(r.caption)
	}
}

// write lays a row out as layOut would.
func (w *rowWriter) write(r *row) {
	w.startRow(r)
	if w.parts == nil {
		w.parts = make([][]string, len(w.shown))
	}
	height := 1
	for i := range w.shown {
		c := &w.shown[i]
		if cell := r.cell(c); len(cell) > c.width && width(cell) > c.width || strings.Contains(cell, "\n") {
			w.parts[i] = wrap(cell, c.width, c.width)
		} else {
			w.parts[i] = append(w.parts[i][:0], cell)
		}
		height = max(height, len(w.parts[i]))
	}
	for n := range height {
		w.line = w.line[:0]
		for i := range w.shown {
			part := ""
			if n < len(w.parts[i]) {
				part = strings.TrimSpace(w.parts[i][n])
			}
			w.line = append(w.shown[i].appendPadded(w.line, part), gutter...)
		}
		w.screen.Line(w.indent + w.screen.paint(r.style, string(bytes.TrimRight(w.line, " "))))
	}
}

func (c *column) appendPadded(line []byte, part string) []byte {
	if !c.right {
		line = append(line, part...)
	}
	for range c.width - width(part) {
		line = append(line, ' ')
	}
	if c.right {
		line = append(line, part...)
	}
	return line
}

// layOut returns the lines of each row.
func layOut(shown []column, rows []row) [][]string {
	widths, alignment := tw.NewMapper[int, int](), make([]tw.Align, len(shown))
	for i, c := range shown {
		widths[i], alignment[i] = c.width+len(gutter), tw.AlignLeft
		if c.right {
			alignment[i] = tw.AlignRight
		}
	}
	var out strings.Builder
	writer := tablewriter.NewTable(&out,
		tablewriter.WithRenderer(renderer.NewBlueprint(tw.Rendition{
			Borders:  tw.BorderNone,
			Settings: tw.Settings{Separators: tw.SeparatorsNone, Lines: tw.LinesNone},
		})),
		tablewriter.WithPadding(tw.Padding{Right: gutter, Overwrite: true}),
		tablewriter.WithColumnWidths(widths),
		tablewriter.WithRowAutoWrap(tw.WrapNone),
		tablewriter.WithTrimLine(tw.Off),
		tablewriter.WithRowAlignmentConfig(tw.CellAlignment{PerColumn: alignment}))
	heights := make([]int, len(rows))
	for i, r := range rows {
		cells := make([]string, len(shown))
		for j := range shown {
			lines := wrap(r.cell(&shown[j]), shown[j].width, shown[j].width)
			cells[j], heights[i] = strings.Join(lines, "\n"), max(heights[i], len(lines))
		}
		_ = writer.Append(cells) // strings cannot fail
	}
	_ = writer.Render() // nor can a strings.Builder
	lines := strings.Split(out.String(), "\n")
	byRow := make([][]string, len(rows))
	for i, height := range heights {
		height = min(height, len(lines))
		byRow[i], lines = lines[:height], lines[height:]
	}
	return byRow
}
