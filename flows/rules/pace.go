package rules

import (
	"fmt"
	"slices"
	"time"

	"github.com/madcap/madcap/internal/text"
)

// pace says how attempts were spread in time: evenly, in bursts, or with a back-off.
func pace(times []time.Duration) string {
	if len(times) < 2 {
		return ""
	}
	pauses := make([]time.Duration, len(times)-1)
	for i := range pauses {
		pauses[i] = times[i+1] - times[i]
	}
	shortest, longest := slices.Min(pauses), slices.Max(pauses)
	if longest <= shortest*3/2 {
		return text.Duration((times[len(times)-1]-times[0])/time.Duration(len(pauses))) + " apart"
	}
	if size, period := bursts(times, longest); size > 1 {
		return fmt.Sprintf("in bursts of %d, every %s", size, text.Duration(period))
	}
	growing := len(pauses) > 2
	for i := 1; i < len(pauses); i++ {
		growing = growing && pauses[i] >= pauses[i-1]*9/10
	}
	if growing {
		return fmt.Sprintf("with pauses growing from %s to %s", text.Duration(pauses[0]), text.Duration(longest))
	}
	return fmt.Sprintf("between %s and %s apart", text.Duration(shortest), text.Duration(longest))
}

// bursts returns the size and period of regular bursts, or 0. The first and the last may be cut short.
func bursts(times []time.Duration, longestPause time.Duration) (size int, period time.Duration) {
	var starts []int
	for i := 1; i < len(times); i++ {
		switch pause := times[i] - times[i-1]; {
		case pause >= longestPause*2/3:
			starts = append(starts, i)
		case pause > longestPause/10:
			return 0, 0
		}
	}
	if len(starts) < 2 {
		return 0, 0
	}
	size = starts[1] - starts[0]
	for i := 1; i < len(starts); i++ {
		if starts[i]-starts[i-1] != size {
			return 0, 0
		}
	}
	return size, (times[starts[len(starts)-1]] - times[starts[0]]) / time.Duration(len(starts)-1)
}
