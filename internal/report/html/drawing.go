package html

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/rivo/uniseg"
)

// Every drawing is about pageWidth wide, and its text is in a font of charWidth.
const (
	pageWidth px = 1080
	charWidth px = 7.25
)

// px is a length in a drawing.
type px float64

// String keeps one decimal. The nudge keeps processors that fuse multiplication and addition from
// rounding an exact half the other way.
func (p px) String() string {
	return strconv.FormatFloat(math.Floor(float64(p)*10+0.50001)/10, 'f', -1, 64)
}

// drawing is an SVG picture. The style sheet gives its shapes their looks, by class.
type drawing struct {
	Width, Height  px
	Label, Caption string
	Shapes         []shape
	Legend         []legendEntry
	// Timed says that it has a time axis, which makes it a chart.
	Timed bool
}

// shape is a path or, if it has none, a text.
type shape struct {
	Class, Path string
	X, Y        px
	Text        string
	// Upright turns the text to read from bottom to top.
	Upright bool
	// Tip is shown under the pointer, and Link is the anchor that a click leads to.
	Tip, Link string
	// room, unless it is 0, is the part of a chart that a text must stay within.
	room px
	tick *tick
}

// tick is the moment that a text on a time axis stands for.
type tick struct {
	at       time.Duration
	decimals int
}

type legendEntry struct{ Class, Text string }

func (d *drawing) path(class, path string) {
	if path != "" {
		d.Shapes = append(d.Shapes, shape{Class: class, Path: path})
	}
}

func (d *drawing) text(class string, x, y px, text string) {
	if text != "" {
		d.Shapes = append(d.Shapes, shape{Class: class, X: x, Y: y, Text: text})
	}
}

// last returns the latest shape, to give it a tip or a link.
func (d *drawing) last() *shape { return &d.Shapes[len(d.Shapes)-1] }

// series draws a path, and explains it in the legend, unless it is empty.
func (d *drawing) series(class, path, meaning string) {
	if path != "" {
		d.path(class, path)
		d.Legend = append(d.Legend, legendEntry{class, meaning})
	}
}

func line(x1, y1, x2, y2 px) string { return fmt.Sprintf("M%v %vL%v %v", x1, y1, x2, y2) }
func box(x, y, w, h px) string      { return fmt.Sprintf("M%v %vh%vv%vh%vz", x, y, w, h, -w) }

// dot is a line so short that only its caps show. With no length at all, some PDF viewers drop it.
func dot(x, y px) string { return fmt.Sprintf("M%v %vh.1", x, y) }

func textWidth(s string) px { return px(uniseg.StringWidth(s)) * charWidth }

// head returns as much of a text as fits.
func head(s string, room px) string {
	for i := range s {
		if _, size := utf8.DecodeRuneInString(s[i:]); i > 0 && textWidth(s[:i+size]) > room {
			return s[:i]
		}
	}
	return s
}

func shorten(s string, room px) string {
	if textWidth(s) <= room {
		return s
	}
	return head(s, room-charWidth) + "…"
}

// Wide reports whether the drawing scrolls on the widest screen too.
func (d *drawing) Wide() bool { return d.Width > pageWidth }

// Swatch returns the path that stands for the entry.
func (e legendEntry) Swatch() string {
	if strings.HasPrefix(e.Class, "dots") {
		return dot(6, 6)
	}
	return box(1, 1, 10, 10)
}
