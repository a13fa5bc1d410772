// Package text puts values into the words that every report and finding uses.
package text

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/madcap/madcap/pcaps"
)

// Printable escapes whatever in text from the wire is not a visible character or a space.
func Printable(s string) string {
	for i := range len(s) {
		if s[i] < ' ' || s[i] > '~' {
			quoted := strconv.Quote(s)
			return unescapeQuoting.Replace(quoted[1 : len(quoted)-1])
		}
	}
	return s
}

var unescapeQuoting = strings.NewReplacer(`\"`, `"`, `\\`, `\`)

// Duration gives a time to the precision that matters at its size: "85 us", "2.1 ms", "4.247 s".
func Duration(d time.Duration) string {
	switch {
	case d < time.Millisecond:
		return strconv.FormatInt(d.Microseconds(), 10) + " us"
	case d < 100*time.Millisecond:
		return fmt.Sprintf("%.1f ms", d.Seconds()*1000)
	case d < time.Second:
		return fmt.Sprintf("%d ms", d.Round(time.Millisecond).Milliseconds())
	case d < 10*time.Second:
		return fmt.Sprintf("%.3f s", d.Seconds())
	case d < 10*time.Minute:
		return fmt.Sprintf("%.1f s", d.Seconds())
	}
	return d.Round(time.Second).String()
}

// Rate gives how often something happens, in a unit that suits it: "300 a second", "2.5 a minute", "4.0 an hour".
func Rate(perSecond float64) string {
	n, unit := perSecond, "a second"
	switch {
	case perSecond >= 1e6:
		n, unit = perSecond/1e6, "million a second"
	case perSecond < 1.0/60:
		n, unit = perSecond*3600, "an hour"
	case perSecond < 1:
		n, unit = perSecond*60, "a minute"
	}
	if n < 9.95 {
		return fmt.Sprintf("%.1f %s", n, unit)
	}
	return fmt.Sprintf("%.0f %s", n, unit)
}

// ShortRate gives a rate for a table: "300/s", "20M/s", "2.5/min", "4.0/h".
func ShortRate(perSecond float64) string { return shortUnits.Replace(Rate(perSecond)) }

var shortUnits = strings.NewReplacer(" million a second", "M/s", " a second", "/s", " a minute", "/min", " an hour", "/h")

// Count puts a number before a noun, with an s unless it is 1.
func Count[N ~int | ~uint32 | ~uint64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// List joins items with commas and a final "and".
func List(items []string) string {
	if len(items) < 2 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:len(items)-1], ", ") + " and " + items[len(items)-1]
}

// Frames cites frames with runs folded, as in "#1-3,7". After four runs it ends with "...".
func Frames(frames ...pcaps.FrameNumber) string {
	var list FrameList
	for _, frame := range frames {
		list.Add(frame)
	}
	return list.String()
}

// FrameList is [Frames] for any number of frames, which it takes one at a time.
type FrameList struct {
	runs [4]struct{ first, last pcaps.FrameNumber }
	used int
	cut  bool
}

// Add takes the next frame.
func (l *FrameList) Add(frame pcaps.FrameNumber) {
	switch {
	case l.cut:
	case l.used > 0 && frame == l.runs[l.used-1].last+1:
		l.runs[l.used-1].last = frame
	case l.used == len(l.runs):
		l.cut = true
	default:
		l.runs[l.used].first, l.runs[l.used].last = frame, frame
		l.used++
	}
}

func (l *FrameList) String() string {
	var runs []string
	for _, r := range l.runs[:l.used] {
		run := fmt.Sprint(r.first)
		if r.last > r.first {
			run += fmt.Sprint("-", r.last)
		}
		runs = append(runs, run)
	}
	if l.cut {
		runs = append(runs, "...")
	}
	if runs == nil {
		return ""
	}
	return "#" + strings.Join(runs, ",")
}
