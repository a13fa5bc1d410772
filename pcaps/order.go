package pcaps

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var (
	digits     = regexp.MustCompile(`[0-9]+`)
	compressed = regexp.MustCompile(`\.(gz|zst)$`)
	// logrotate gives the newest file the lowest number.
	logrotated = regexp.MustCompile(`\.[0-9]+(\.gz|\.zst)?$`)
	// tcpdump -C puts a number after the name, from the second file on. With -W it does so from 0, and comes round again.
	lastNumber = regexp.MustCompile(`[0-9]*$`)
)

// sortPieces puts pieces in the order in which they were written: that of their first timestamps or,
// as a clock can be set back, that of their names if those differ only in numbers.
func sortPieces(pieces []*piece) {
	// Pieces without a frame go last, where a capture that was killed leaves them.
	slices.SortStableFunc(pieces, func(a, b *piece) int {
		if a.start.IsZero() || b.start.IsZero() {
			return b.start.Compare(a.start)
		}
		return a.start.Compare(b.start)
	})
	if empty := slices.IndexFunc(pieces, func(p *piece) bool { return p.start.IsZero() }); empty >= 0 {
		pieces = pieces[:empty]
	}
	if len(pieces) < 2 {
		return
	}
	numbers := make(map[*piece][]string, len(pieces))
	stem := seriesStem(pieces[0].path)
	for _, p := range pieces {
		if !p.canReopen() || seriesStem(p.path) != stem || logrotated.MatchString(p.path) {
			return
		}
		numbers[p] = digits.FindAllString(p.path, -1)
	}
	byName := func(a, b *piece) int { return slices.CompareFunc(numbers[a], numbers[b], compareNumbers) }
	named, back := slices.SortedStableFunc(slices.Values(pieces), byName), 0
	for i, p := range named[1:] {
		if p.start.Before(named[i].start) {
			back++
		}
	}
	// A clock is set back now and then. Numbers that often go against it count something else.
	if back <= (len(pieces)+1)/3 && !isRing(pieces, byName) {
		copy(pieces, named)
	}
}

func seriesStem(path string) string {
	folder, name := filepath.Split(compressed.ReplaceAllString(path, ""))
	return folder + digits.ReplaceAllString(lastNumber.ReplaceAllString(name, ""), "0")
}

func compareNumbers(a, b string) int {
	a, b = strings.TrimLeft(a, "0"), strings.TrimLeft(b, "0")
	return cmp.Or(len(a)-len(b), strings.Compare(a, b))
}

// isRing reports whether pieces, in the order of time, are those of a tcpdump -W that has come round.
func isRing(pieces []*piece, byName func(a, b *piece) int) bool {
	first := slices.MinFunc(pieces, byName)
	number := lastNumber.FindString(compressed.ReplaceAllString(first.path, ""))
	turn := slices.Index(pieces, first)
	return number != "" && compareNumbers(number, "0") == 0 && slices.IsSortedFunc(slices.Concat(pieces[turn:], pieces[:turn]), byName)
}
