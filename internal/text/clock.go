package text

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Clock words the moments of a capture. The zero Clock counts seconds from the first frame.
type Clock struct {
	// Zone, if it is set, has them given as clock times there. Start is the timestamp of the first frame.
	Zone  *time.Location
	Start time.Time
}

// Wall reports whether it gives clock times.
func (c Clock) Wall() bool { return c.Zone != nil }

// Heading adds the unit to the heading of a column of Cells.
func (c Clock) Heading(name string) string {
	if c.Wall() {
		return name
	}
	return name + " s"
}

// Cell gives "2.034" or "12:00:02.034".
func (c Clock) Cell(at time.Duration) string {
	if c.Wall() {
		return c.Start.Add(at).In(c.Zone).Format("15:04:05.000")
	}
	return fmt.Sprintf("%.3f", at.Seconds())
}

// Words gives "2.034 s" or "12:00:02.034".
func (c Clock) Words(at time.Duration) string { return c.Heading(c.Cell(at)) }

// Dated is Words with the date and the zone of a clock time.
func (c Clock) Dated(at time.Duration) string {
	if c.Wall() {
		return c.Start.Add(at).In(c.Zone).Format("2006-01-02 15:04:05.000 MST")
	}
	return c.Words(at)
}

// Moment stands for a moment in a sentence, until [Clock.Fill] words it. Its marks are noncharacters,
// which [Printable] lets no text from the wire keep.
func Moment(at time.Duration) string { return fmt.Sprint("\ufdd0", int64(at), "\ufdd1") }

var moments = regexp.MustCompile("\ufdd0(\\d+)\ufdd1")

// Fill words each [Moment] of a sentence.
func (c Clock) Fill(sentence string) string {
	if !strings.Contains(sentence, "\ufdd0") {
		return sentence
	}
	return moments.ReplaceAllStringFunc(sentence, func(moment string) string {
		at, _ := strconv.ParseInt(moments.FindStringSubmatch(moment)[1], 10, 64) // they are digits
		return c.Words(time.Duration(at))
	})
}
