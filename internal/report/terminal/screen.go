// Package terminal renders reports as text that fits a terminal.
package terminal

import (
	"io"
	"slices"
	"strings"

	"github.com/olekukonko/tablewriter/pkg/twwidth"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/internal/report"
	"github.com/madcap/madcap/internal/text"
)

// DefaultWidth is the width of a report that does not go to a wider terminal.
const DefaultWidth = 80

// proseWidth is the longest line of running text that still reads well.
const proseWidth = 110

// Screen is where a report goes. It does not check for errors: give it a writer that keeps them.
type Screen struct {
	Out   io.Writer
	Width int
	Color bool
	Clock text.Clock
	// PortName, which may be nil, names the port of a GID.
	PortName func(decode.GUID) string
	// All turns off the folding of long lists.
	All bool
	// Files names the capture in the commands that a report suggests, and Flags go with it.
	Files, Flags []string

	// inDetail says that the reader has run show already.
	inDetail bool
	line     []byte
}

// style is the parameter of an SGR escape sequence.
type style string

const (
	plain  style = ""
	bold   style = "1"
	faint  style = "2"
	red    style = "1;31"
	yellow style = "1;33"
	cyan   style = "1;36"
)

func (s *Screen) paint(st style, text string) string {
	if !s.Color || st == plain || text == "" {
		return text
	}
	return "\x1b[" + string(st) + "m" + text + "\x1b[0m"
}

// Line writes a line as it is. A command goes out this way, so that it can be copied.
func (s *Screen) Line(line string) {
	s.line = s.line[:0]
	for part := range strings.SplitSeq(strings.TrimRight(line, " "), keepTogether) {
		s.line = append(append(s.line, part...), ' ')
	}
	s.line[len(s.line)-1] = '\n'
	_, _ = s.Out.Write(s.line)
}

// LongLine writes running text on one line, however long.
func (s *Screen) LongLine(line string) { s.Line(s.withNames(line)) }

// WrappedLine writes a line that goes on, indented, where the screen ends.
func (s *Screen) WrappedLine(line string) {
	const rest = "    "
	indent := ""
	for _, part := range wrap(s.withNames(line), s.Width, s.Width-len(rest)) {
		s.Line(indent + part)
		indent = rest
	}
}

// Command returns a madcap command line for the same capture.
func (s *Screen) Command(name string, args ...string) string {
	return report.Command(name, s.Files, slices.Concat(args, s.Flags)...)
}

// Paragraph writes running text, wrapped. A newline in it starts a new line.
func (s *Screen) Paragraph(indent, text string) { s.hanging(indent, indent, text, plain) }

// Heading writes a line that stands out.
func (s *Screen) Heading(text string) { s.hanging("", "  ", text, bold) }

// hanging writes wrapped text after first, and after rest from the second line on.
func (s *Screen) hanging(first, rest, text string, st style) {
	room := min(s.Width, proseWidth)
	for _, line := range wrap(s.withNames(text), room-width(first), room-width(rest)) {
		s.Line(first + s.paint(st, line))
		first = rest
	}
}

// Fields writes names with their values beside them.
func (s *Screen) Fields(indent string, fields []report.Field) {
	nameWidth := 0
	for _, f := range fields {
		nameWidth = max(nameWidth, width(f.Name))
	}
	for _, f := range fields {
		s.field(indent, nameWidth+2, f.Name, f.Value)
	}
}

func (s *Screen) field(indent string, nameWidth int, name, value string) {
	s.hanging(indent+pad(name, nameWidth), indent+pad("", nameWidth), value, plain)
}

// width returns how many columns a text takes.
func width(text string) (columns int) {
	for i := 0; i < len(text); i++ {
		switch {
		case text[i] >= ' ' && text[i] <= '~':
			columns++
		case strings.HasPrefix(text[i:], keepTogether):
			columns++
			i += len(keepTogether) - 1
		default:
			return twwidth.WidthWithOptions(text, twwidth.Options{})
		}
	}
	return columns
}

func pad(text string, to int) string { return text + strings.Repeat(" ", max(0, to-width(text))) }

func padLeft(text string, to int) string { return strings.Repeat(" ", max(0, to-width(text))) + text }
