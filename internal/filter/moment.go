package filter

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// Moment is a time in a capture: a reading of a clock, or else the time since the first frame.
type Moment struct {
	at    time.Duration
	clock time.Time
	// lacks is what the reading leaves to the capture.
	lacks omission
	// Zone is that of a reading that names none. If it is nil, that is the local zone.
	Zone  *time.Location
	zoned bool
}

type omission uint8

const (
	nothing omission = iota + 1
	year
	date
)

// clockLayouts are those of RFC 3339, journalctl, syslog and OpenSM, dmesg -T, and Wireshark. Seconds may have a fraction.
var clockLayouts = []struct {
	layout string
	lacks  omission
}{
	{"2006-01-02T15:04:05Z07:00", nothing}, {"2006-01-02 15:04:05Z07:00", nothing}, {"2006-01-02T15:04:05Z0700", nothing},
	{"2006-01-02T15:04:05", nothing}, {"2006-01-02 15:04:05", nothing}, {"2006-01-02 15:04", nothing},
	{"Mon Jan 2 15:04:05 2006", nothing}, {"Jan 2, 2006 15:04:05", nothing},
	{"Jan 2 15:04:05", year}, {"15:04:05", date}, {"15:04", date},
}

// ParseMoment reads "2.5", "1m30s", seconds since 1970, or a clock time as logs spell it.
func ParseMoment(typed string) (*Moment, error) {
	const year2001 = 1e9 // no capture lasts that many seconds
	s := strings.Join(strings.Fields(strings.Trim(typed, "[] ")), " ")
	if seconds, err := strconv.ParseFloat(s, 64); err == nil && seconds >= 0 && seconds < time.Duration(math.MaxInt64).Seconds() {
		at, err := time.ParseDuration(s + "s") // exact, as a float is not
		if err != nil {
			at = time.Duration(math.Round(seconds * 1e9))
		}
		if seconds >= year2001 {
			return &Moment{clock: time.Unix(0, int64(at)), lacks: nothing, zoned: true}, nil
		}
		return &Moment{at: at}, nil
	}
	if at, err := time.ParseDuration(strings.ReplaceAll(s, " ", "")); err == nil && at >= 0 {
		return &Moment{at: at}, nil
	}
	s, utc := strings.CutSuffix(s, " UTC")
	for _, l := range clockLayouts {
		if clock, err := time.Parse(l.layout, s); err == nil {
			return &Moment{clock: clock, lacks: l.lacks, zoned: utc || strings.Contains(l.layout, "Z")}, nil
		}
	}
	return nil, fmt.Errorf("%q is not a time: give seconds since the first frame (2.5, 1m30s) or a clock time (12:00:05, 'Mar 1 12:00:05', 2026-03-01T12:00:05Z)", typed)
}

// after returns how long the moment lies after a frame with that timestamp and place in the capture.
func (m *Moment) after(stamp time.Time, at time.Duration) time.Duration {
	if m.lacks == 0 {
		return m.at - at
	}
	if !m.zoned || m.lacks != nothing {
		m.complete(stamp.Add(-at))
	}
	return m.clock.Sub(stamp)
}

// complete takes what the reading lacks from the start of the capture, which may run past midnight or New Year.
func (m *Moment) complete(start time.Time) {
	const halfDay, halfYear = 12 * time.Hour, 183 * 24 * time.Hour
	zone := time.Local
	if m.zoned {
		zone = m.clock.Location()
	} else if m.Zone != nil {
		zone = m.Zone
	}
	start = start.In(zone)
	y, month, day := m.clock.Date()
	switch m.lacks {
	case date:
		y, month, day = start.Date()
	case year:
		y = start.Year()
	}
	clock := time.Date(y, month, day, m.clock.Hour(), m.clock.Minute(), m.clock.Second(), m.clock.Nanosecond(), zone)
	switch early := start.Sub(clock); {
	case m.lacks == date && early > halfDay:
		clock = clock.AddDate(0, 0, 1)
	case m.lacks == year && early > halfYear:
		clock = clock.AddDate(1, 0, 0)
	}
	m.clock, m.lacks, m.zoned = clock, nothing, true
}

// during reports whether any part of a stretch of time lies between Since and Until.
func (n *Filter) during(stamp time.Time, at, length time.Duration) bool {
	return (n.Since == nil || n.Since.after(stamp, at) <= length) && (n.Until == nil || n.Until.after(stamp, at) >= 0)
}
