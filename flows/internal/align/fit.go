package align

import (
	"cmp"
	"math"
	"slices"
	"time"
)

const (
	// maxDrift is four times what NTP can correct, and far beyond a working crystal.
	maxDrift = 2000e-6
	// usualDrift is that of a poor crystal.
	usualDrift = 100e-6
	// strayLimit is how far from the others a packet's skew may lie. A retry that was taken for the first send lies further.
	strayLimit = 5 * TransitAllowance
	// leastDriftSpan is the shortest time over which drift is measured.
	leastDriftSpan = time.Second
)

// Pair is a packet that two captures hold.
type Pair struct {
	// At is its time in the first capture, and Skew its time in the second less that.
	At, Skew time.Duration
	// Conversation numbers its two hosts, and Back tells the two directions between them apart.
	Conversation uint32
	Back         bool
}

// Line is how the clock of one capture runs against that of another: its skew is Offset + Drift × time.
type Line struct {
	Offset time.Duration
	Drift  float64
	// Bounded says that packets in both directions hold the skew to within Uncertainty. Otherwise it
	// includes the time in transit.
	Bounded     bool
	Uncertainty time.Duration
	// Strays counts the pairs that do not fit.
	Strays int
}

// Skew returns the skew at a time of the first capture.
func (l Line) Skew(at time.Duration) time.Duration {
	return l.Offset + time.Duration(l.Drift*float64(at))
}

// Fit returns the line through some pairs. There must be one at least.
func Fit(all []Pair) Line {
	pairs := slices.SortedStableFunc(slices.Values(all), func(a, b Pair) int { return cmp.Compare(a.At, b.At) })
	line := Line{Drift: roughDrift(pairs)}
	line.Offset = line.medianRest(pairs)
	pairs = slices.DeleteFunc(pairs, func(p Pair) bool { return (p.Skew - line.Skew(p.At)).Abs() > strayLimit })
	line.Strays = len(all) - len(pairs)

	if probes := line.probes(pairs); len(probes) > 0 {
		line.Drift = provenDrift(probes, line.Drift)
	}
	line.Offset = line.medianRest(pairs)
	low, high := time.Duration(math.MinInt64), time.Duration(math.MaxInt64)
	for _, p := range line.probes(pairs) {
		rest := p.skew - line.Skew(p.at)
		low, high, line.Bounded = max(low, rest-p.width), min(high, rest+p.width), true
	}
	if line.Bounded {
		// Bounds that cross show a clock that wanders, which is then the uncertainty.
		line.Offset += low + (high-low)/2
		line.Uncertainty = (high - low).Abs() / 2
	}
	return line
}

// medianRest returns the usual skew once the drift is taken out.
func (l Line) medianRest(pairs []Pair) time.Duration {
	rests := make([]time.Duration, len(pairs))
	for i, p := range pairs {
		rests[i] = p.Skew - Line{Drift: l.Drift}.Skew(p.At)
	}
	return Median(rests)
}

// roughDrift is the median slope between pairs that lie half the list apart, which a few strays
// cannot move. It is 0 unless it adds up to more than the time in transit could explain.
func roughDrift(pairs []Pair) float64 {
	var slopes []float64
	var longest time.Duration
	for i, late := range pairs[(len(pairs)+1)/2:] {
		span := late.At - pairs[i].At
		if slope := float64(late.Skew-pairs[i].Skew) / float64(span); span >= leastDriftSpan && math.Abs(slope) <= maxDrift {
			slopes = append(slopes, slope)
			longest = max(longest, span)
		}
	}
	if drift := Median(slopes); math.Abs(drift)*float64(longest) > float64(TransitAllowance)/2 {
		return drift
	}
	return 0
}

// probe is two packets in opposite directions. Transit adds to the skew of one and takes from that of
// the other, so the true skew lies between them, whichever capture is nearer to which host.
type probe struct{ at, skew, width time.Duration }

func (l Line) probes(pairs []Pair) (probes []probe) {
	latest := map[uint32]Pair{}
	for _, p := range pairs {
		if before, ok := latest[p.Conversation]; ok && before.Back != p.Back {
			gap := p.At - before.At
			spread := p.Skew - before.Skew - Line{Drift: l.Drift}.Skew(gap)
			probes = append(probes, probe{
				at: before.At + gap/2, skew: before.Skew + (p.Skew-before.Skew)/2,
				width: spread.Abs()/2 + Line{Drift: usualDrift}.Skew(gap)/2,
			})
		}
		latest[p.Conversation] = p
	}
	slices.SortStableFunc(probes, func(a, b probe) int { return cmp.Compare(a.at, b.at) })
	return probes
}

// provenDrift measures the drift between the narrowest probes of the first and the last third of the
// time. It keeps the rough one where that fits them.
func provenDrift(probes []probe, rough float64) float64 {
	early, late := probes[0], probes[len(probes)-1]
	start, end := early.at, late.at
	for _, p := range probes {
		if p.at <= start+(end-start)/3 && p.width < early.width {
			early = p
		}
		if p.at >= end-(end-start)/3 && p.width < late.width {
			late = p
		}
	}
	span, change := late.at-early.at, late.skew-early.skew
	if span < leastDriftSpan || (change-Line{Drift: rough}.Skew(span)).Abs() <= early.width+late.width {
		return rough
	}
	return min(max(float64(change)/float64(span), -maxDrift), maxDrift)
}
