package html

import (
	"fmt"
	"strconv"
	"time"
)

// roundStep returns the least of 1, 2, 5, 10, 20... that covers a span in so many steps.
func roundStep[N ~int64](span, steps N) N {
	for power := N(1); ; power *= 10 {
		for _, factor := range []N{1, 2, 5} {
			if step := power * factor; step > (span-1)/steps {
				return step
			}
		}
	}
}

// roundDuration gives a result of roundStep: "200 us", "20 ms" or "500 s".
func roundDuration(d time.Duration) string {
	switch {
	case d < time.Millisecond:
		return fmt.Sprint(d.Microseconds(), " us")
	case d < time.Second:
		return fmt.Sprint(d.Milliseconds(), " ms")
	}
	return fmt.Sprintf("%.0f s", d.Seconds())
}

// timeAxis maps a stretch of capture time onto a stretch of a drawing.
type timeAxis struct {
	from, until time.Duration
	left, right px
}

func (a timeAxis) x(at time.Duration) px {
	if a.until == a.from {
		return (a.left + a.right) / 2
	}
	return a.left + (a.right-a.left)*px(min(max(at, a.from), a.until)-a.from)/px(a.until-a.from)
}

// draw puts grid lines from top to bottom, and their times below them.
func (a timeAxis) draw(d *drawing, top, bottom px) {
	const labelRoom = 95
	d.Timed = true
	step := max(time.Microsecond, roundStep(a.until-a.from, time.Duration(max(1, (a.right-a.left)/labelRoom))))
	first := (a.from + step - 1) / step * step
	if first > a.until || a.right-a.left < labelRoom {
		first, step = a.from, max(time.Millisecond, a.until-a.from+1)
	}
	decimals := 0
	for unit := time.Second; unit > step || first%unit != 0 && unit > time.Millisecond; unit /= 10 {
		decimals++
	}
	var grid string
	for i := range (a.until-first)/step + 1 {
		at := first + i*step
		grid += line(a.x(at), top, a.x(at), bottom+4)
		d.text("faint middle", a.x(at), bottom+18, strconv.FormatFloat(at.Seconds(), 'f', decimals, 64)+" s")
		d.last().tick = &tick{at, decimals}
	}
	d.path("grid", grid)
}

// countAxis maps the numbers from 0 to a round one onto a height.
type countAxis struct {
	most, step  int64
	top, bottom px
}

func newCountAxis(most, steps int64, top, bottom px) countAxis {
	step := roundStep(most, steps)
	return countAxis{max(1, (most+step-1)/step) * step, step, top, bottom}
}

func (a countAxis) y(n int64) px { return a.bottom - (a.bottom-a.top)*px(min(n, a.most))/px(a.most) }

// draw puts grid lines from left to right, and their numbers before them.
func (a countAxis) draw(d *drawing, left, right px) {
	var grid string
	for n := int64(0); n <= a.most; n += a.step {
		grid += line(left-4, a.y(n), right, a.y(n))
		d.text("faint end", min(left, chartLeft)-6, a.y(n)+4, shortNumber(n))
	}
	d.path("grid", grid)
}

// shortNumber fits a round number into the margin of a chart.
func shortNumber(n int64) string {
	const units = "kMGTPE"
	if n < 1e5 {
		return fmt.Sprint(n)
	}
	value, unit := float64(n)/1e3, 0
	for ; value >= 1e3; unit++ {
		value /= 1e3
	}
	return fmt.Sprintf("%.4g%c", value, units[unit])
}
