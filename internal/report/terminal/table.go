package terminal

import (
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

// fit picks the columns to show and their widths. A column without a value is left out.
func (t *table) fit(room int) []column {
	var shown []column
	for i, c := range t.columns {
		c.index = i
		for _, r := range t.rows {
			cell := r.cell(&c)
			c.width = max(c.width, width(cell))
			for word := range strings.SplitSeq(cell, " ") {
				c.longestWord = max(c.longestWord, width(word))
				if len(word) > c.longestAddress && (strings.Contains(word, ":") || strings.Contains(word, "0x")) {
					c.longestAddress = max(c.longestAddress, longestAddress(word))
				}
			}
		}
		if c.width > 0 {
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

func (s *Screen) table(t table) {
	t.rows = slices.Clone(t.rows)
	for i, r := range t.rows {
		t.rows[i].cells = make([]string, len(r.cells))
		for j, cell := range r.cells {
			t.rows[i].cells[j] = s.withNames(cell)
		}
	}
	shown := t.fit(s.Width)
	if len(shown) == 0 {
		return
	}
	headings := row{cells: make([]string, len(t.columns)), style: faint}
	for _, c := range shown {
		headings.cells[c.index] = c.heading
	}
	rows := t.rows
	if strings.Join(headings.cells, "") != "" {
		rows = append([]row{headings}, rows...)
	}
	var laidOut [][]string
	if len(rows) <= screenful {
		laidOut = layOut(shown, rows)
	}
	caption := ""
	for i, r := range rows {
		if r.caption != caption {
			caption = r.caption
			s.Heading(caption)
		}
		var lines []string
		if laidOut != nil {
			lines = laidOut[i]
		} else {
			lines = r.lines(shown)
		}
		for _, line := range lines {
			s.Line(t.indent + s.paint(r.style, strings.TrimRight(line, " ")))
		}
	}
}

// lines lays one row out as layOut would.
func (r *row) lines(shown []column) []string {
	var lines []string
	var line strings.Builder
	for n, height := 0, 1; n < height; n++ {
		line.Reset()
		for i := range shown {
			c := &shown[i]
			part := r.cell(c)
			if len(part) > c.width || strings.Contains(part, "\n") {
				parts := wrap(part, c.width, c.width)
				height, part = max(height, len(parts)), ""
				if n < len(parts) {
					part = parts[n]
				}
			} else if n > 0 {
				part = ""
			}
			if part = strings.TrimSpace(part); c.right {
				line.WriteString(padLeft(part, c.width))
			} else {
				line.WriteString(pad(part, c.width))
			}
			line.WriteString(gutter)
		}
		lines = append(lines, line.String())
	}
	return lines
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
