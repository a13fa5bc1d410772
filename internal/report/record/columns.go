package record

import (
	"io"

	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/report/fields"
)

// Columns writes some fields of each packet.
type Columns struct {
	Picked []fields.Column
	fields.Picker

	line []byte
}

var fieldsPrefix = linePrefix("fields")

// WriteTabbed writes the values on a line, with tabs between them. w must keep its errors.
func (c *Columns) WriteTabbed(w io.Writer, step *flow.Step) {
	c.Start(step)
	c.line = c.line[:0]
	for i := range c.Picked {
		c.line = append(c.Append(c.line, &c.Picked[i]), '\t')
	}
	c.line[len(c.line)-1] = '\n'
	_, _ = w.Write(c.line)
}

// Object returns a JSON object, which is valid until the next call.
func (c *Columns) Object(step *flow.Step) []byte { return c.appendMembers("{", step) }

// Line returns a line of NDJSON, which is valid until the next call.
func (c *Columns) Line(step *flow.Step) []byte {
	c.line = append(c.appendMembers(fieldsPrefix, step), '\n')
	return c.line
}

func (c *Columns) appendMembers(prefix string, step *flow.Step) []byte {
	c.JSON, c.Typed = true, true
	c.Start(step)
	c.line = append(c.line[:0], prefix...)
	for i := range c.Picked {
		c.line = append(append(append(c.line, '"'), c.Picked[i].Name...), '"', ':')
		c.line = append(c.Append(c.line, &c.Picked[i]), ',')
		// A key of its own lets the other keep one type.
		if c.Repeats(&c.Picked[i]) {
			c.line = append(append(append(c.line, '"'), c.Picked[i].Name...), `[]":`...)
			c.line = append(c.AppendList(c.line, &c.Picked[i]), ',')
		}
	}
	c.line[len(c.line)-1] = '}'
	return c.line
}

// Names returns the headings of Cells.
func (c *Columns) Names() []string {
	return convert(c.Picked, func(column *fields.Column) string { return column.Name })
}

// Cells returns a row of CSV.
func (c *Columns) Cells(step *flow.Step) []string {
	c.Typed = true
	c.Start(step)
	return convert(c.Picked, func(column *fields.Column) string { return string(c.Append(nil, column)) })
}
